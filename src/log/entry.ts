// Making entries and reading them back.
import { quote } from '../protocol/text.js';
import {
  type Envelope,
  FORMAT_VERSION,
  isErased,
  type LogEntry,
  type LogEvent,
  type Origin,
} from './envelope.js';
import { hashOf } from './hash.js';
import type { EntryFormat } from './kind.js';
import { hasText } from './salt.js';

/** An entry that is corrupt, or from a newer version. */
export class UnreadableEntry extends Error {
  override readonly name = 'UnreadableEntry';

  /** `mayBeNewer`: the entry calls for an upgrade, and must not be given up as lost. */
  constructor(
    message: string,
    readonly mayBeNewer = false,
  ) {
    super(message);
  }
}

function textHash(text: object): string | null {
  return hasText(text) ? hashOf(text) : null;
}

/** The id covers the text by its hash alone, so that text can be erased from an entry that still verifies. */
export function entryId({ id: _id, text: _text, ...covered }: LogEntry): string {
  return hashOf(covered);
}

/** `origin` also has the field that names the log. */
export function seal<Event extends LogEvent, From extends Origin>(
  event: Event,
  origin: From,
): Envelope & From & Event {
  const entry = { id: '', v: FORMAT_VERSION, ...origin, ...event, text_hash: textHash(event.text) };
  entry.id = entryId(entry);
  return entry;
}

function requireShape<E extends LogEntry>(format: EntryFormat<E>, value: unknown): asserts value is E {
  if (value === null || typeof value !== 'object') throw new UnreadableEntry('it is not an entry');
  const { v, rules, type } = value as Record<string, unknown>;
  if (Number(v) > FORMAT_VERSION || Number(rules) > format.latestRules) {
    throw new UnreadableEntry(
      `it is from a newer version (format ${Number(v)}, rules ${Number(rules)}); upgrade Workboard`,
      true,
    );
  }
  const schema = format.schemas.get(type);
  if (!schema)
    throw new UnreadableEntry(
      `its type ${quote(String(type))} is unknown; it may be from a newer version`,
      true,
    );
  const issue = schema.safeParse(value).error?.issues[0];
  if (!issue) return;
  const mayBeNewer = issue.code === 'unrecognized_keys';
  const hint = mayBeNewer ? '; it may be from a newer version' : '';
  throw new UnreadableEntry(
    `its field ${quote(issue.path.join('.'))} is wrong: ${quote(issue.message)}${hint}`,
    mayBeNewer,
  );
}

function hashFault(entry: LogEntry): string | undefined {
  try {
    if (entryId(entry) !== entry.id) return 'its id does not match its content';
    if (isErased(entry) || textHash(entry.text) === entry.text_hash) return undefined;
    return 'its text does not match its hash';
  } catch {
    return 'it has no canonical form';
  }
}

/** Checks that a value is an entry of a version that this release knows, and that it matches its hashes. */
export function readEntry<E extends LogEntry>(format: EntryFormat<E>, value: unknown): E {
  requireShape(format, value);
  const fault = hashFault(value);
  if (fault) throw new UnreadableEntry(fault);
  return value;
}
