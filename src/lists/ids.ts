import { createHash } from 'node:crypto';
import { quote } from '../protocol/text.js';
import type { Entry } from './entry.js';
import { addTo, groupBy } from './groups.js';
import type { Problems } from './problems.js';

const SLUG_CHARS = 24;
const HASH_CHARS = 8;

export type Identified = Entry & { id: string };

/** Whether an id has the form of those that are made from a title. */
export function looksDerived(id: string): boolean {
  return /^[a-z0-9-]+-[a-z0-9]{8}(?:-\d+)?$/.test(id);
}

/**
 * Gives every entry an id, in place, and returns them by id in the file's order. Boards hold the derived
 * ids, so any change to how they are made would post every list again.
 */
export function identify(entries: Entry[], problems: Problems): Map<string, Identified> {
  // A plan may start its numbers again in each section, and then they are no ids.
  for (const same of groupBy(entries, ({ id }) => id).values()) {
    for (const entry of same.length > 1 ? same.filter(({ isNumbered }) => isNumbered) : []) {
      entry.aliases = [...(entry.aliases ?? []), entry.id as string];
      entry.id = undefined;
    }
  }
  const namesakes = groupBy(
    entries.filter(({ id }) => id === undefined),
    ({ scope = [], title }) => JSON.stringify([...scope, title].map(normalize)),
  );
  for (const [key, group] of namesakes) derive(key, group, problems);

  const byId = new Map<string, Identified>();
  for (const entry of entries as Identified[]) {
    const first = byId.get(entry.id);
    if (!first) byId.set(entry.id, entry);
    else if (!first.finished || !entry.finished) {
      throw problems.error(
        entry,
        `the id ${quote(entry.id)} is also ${first.file ? `in ${first.file}` : `on line ${first.line}`}; change one`,
      );
    }
  }
  return byId;
}

/**
 * Entries with one title are told apart by their other text. Their place in the file would not do:
 * removing the first would hand its id, perhaps done by then, to the second.
 */
function derive(key: string, group: Entry[], problems: Problems): void {
  const contents = group.length === 1 ? [''] : group.map(contentOf);
  const differ = contents.some((content) => content !== contents[0]);
  const twins = new Map<string, Entry[]>();
  for (const [index, entry] of group.entries()) {
    const id = `${slug(entry.title)}-${hash(differ ? key + contents[index] : key)}`;
    addTo(twins, id, entry);
    const { length: count, 0: first } = twins.get(id) as Entry[];
    entry.id = count === 1 ? id : `${id}-${count}`;
    entry.isDerived = true;
    if (count === 1 || entry.finished || entry.isGroup) continue;
    problems.warn('repeated entries', entry, `the same as line ${first?.line}; it is an item of its own`);
  }
}

function contentOf({ detail, component, data }: Entry): string {
  const fields = Object.entries(data ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
  return JSON.stringify([normalize(detail ?? ''), component, fields]);
}

function normalize(text: string): string {
  return text.normalize('NFC').replace(/\s+/g, ' ').trim();
}

/** ASCII only, since ids end up in file and branch names. */
function slug(title: string): string {
  const plain = title.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  const words = plain.match(/[a-z0-9]+/g)?.join('-') ?? 'item';
  if (words.length <= SLUG_CHARS) return words;
  const cut = words.lastIndexOf('-', SLUG_CHARS);
  return words.slice(0, cut > 0 ? cut : SLUG_CHARS);
}

function hash(text: string): string {
  const number = createHash('sha256').update(text).digest().readUIntBE(0, 6);
  return number.toString(36).padStart(HASH_CHARS, '0').slice(-HASH_CHARS);
}
