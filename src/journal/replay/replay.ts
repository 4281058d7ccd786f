// A board from the transcript of a chat in which it was run.

import type { Settings } from '../../board/events.js';
import { check, fold } from '../../board/fold.js';
import type { Renewals } from '../../board/leases.js';
import { defaultOutcome } from '../../board/rules/lifecycle.js';
import { type BoardState, DEFAULT_SETTINGS } from '../../board/state.js';
import type { Conflict } from '../../log/fold.js';
import { oneLine } from '../../protocol/text.js';
import { formatDuration, formatTime } from '../../protocol/units.js';
import type { DoneRecord } from '../../protocol/views.js';
import { ROOM } from './events.js';
import { markReopeningReverts, NOT_REBUILT } from './landing.js';
import { Room, type Setup } from './room.js';
import { type RecordDifference, recordDifferences } from './stated-record.js';
import { parseStatement, type Statement, UnreadableLine } from './statements.js';
import { DAY_MS, parseMoment, place } from './time.js';
import { type Message, readTranscript, type Unread } from './transcript.js';

export interface Replayed {
  board: BoardState;
  renewals: Renewals;
  conflicts: (Conflict & { line: number })[];
  /** If the transcript has no close, the record that a close at its end would give. */
  record: DoneRecord | null;
  unreadable: Unread[];
  differences: RecordDifference[];
  /** What the lines of a board that lands do not carry. */
  notRebuilt: string[];
}

interface ParsedMessage {
  statement: Statement;
  message: Message;
}

function settingsOf(statements: readonly Statement[]): Settings {
  const opening = statements.find((statement) => statement.kind === 'open');
  const stated = opening?.kind === 'open' ? opening : undefined;
  const { leaseMs, doneWhen = '', maxReworks } = stated ?? {};
  const land = stated?.land ?? statements.find((statement) => statement.kind === 'move')?.branch;
  const items = statements.filter((statement) => statement.kind === 'item');
  const deadline = parseMoment(doneWhen);
  const disposed = new Set(
    items.filter(({ verb }) => verb === 'DISPOSED').map(({ fields }) => fields[1] ?? ''),
  );
  for (const { name } of DEFAULT_SETTINGS.dispositions) disposed.delete(name);
  return {
    ...DEFAULT_SETTINGS,
    lease: leaseMs === undefined ? DEFAULT_SETTINGS.lease : formatDuration(leaseMs),
    done_when: deadline?.dated ? formatTime(deadline.ms) : /^empty/i.test(doneWhen) ? 'empty' : 'called',
    review: land ? stated?.review === true : items.some(({ verb }) => verb === 'SUBMITTED'),
    land,
    max_reworks: maxReworks,
    dispositions: [
      ...DEFAULT_SETTINGS.dispositions,
      ...[...disposed].map((name) => ({ name, delivered: true })),
    ],
  };
}

/** The first time that the transcript gives, on the day of its first date. */
function startOf(parsed: readonly ParsedMessage[], leaseMs: number, day: number | undefined): number {
  const moments = parsed.flatMap(({ statement, message: { at } }) => {
    const until = statement.kind === 'item' ? statement.until : undefined;
    return [...(at ? [{ ...at, lead: 0 }] : []), ...(until ? [{ ...until, lead: leaseMs }] : [])];
  });
  const dated = moments.find((moment) => moment.dated);
  const midnight = day ?? (dated ? dated.ms - (dated.ms % DAY_MS) : 0);
  const [first] = moments;
  if (!first) return midnight;
  const earliest = day === undefined && dated ? dated.ms - DAY_MS + 1 : midnight;
  return Math.max(0, place(first, earliest) - first.lead);
}

function setupOf(parsed: readonly ParsedMessage[], name: string, day: number | undefined): Setup {
  const statements = parsed.map(({ statement }) => statement);
  const [leaseMs] = statements.flatMap((statement) =>
    statement.kind === 'open' ? (statement.leaseMs ?? []) : [],
  );
  const room = statements.find((statement) => statement.kind === 'close')?.room ?? name;
  const start = startOf(parsed, leaseMs ?? 0, day);
  return { name, room, settings: settingsOf(statements), start, leaseKnown: leaseMs !== undefined };
}

function recordAtEnd({ board, entries }: Room): DoneRecord | null {
  if (board.record || !board.opened) return board.record;
  const copy = fold(board.name, entries);
  const body = { outcome: defaultOutcome(copy), cause: 'called' } as const;
  check(
    copy,
    { type: 'closed', item: null, body, text: {} },
    { actor: ROOM, at: copy.hlc.ms, seq: copy.seq },
  )();
  return copy.record;
}

/** `day` is the midnight before a transcript whose times have no date. `board.opened` is null if no line was of a board. */
export function replay(text: string, name: string, day?: number): Replayed {
  const { messages, unread } = readTranscript(text);
  const parsed = messages.flatMap((message): ParsedMessage[] => {
    try {
      const statement = parseStatement(message);
      return statement ? [{ statement, message }] : [];
    } catch (error) {
      if (!(error instanceof UnreadableLine)) throw error;
      unread.push({ line: message.line, text: message.text, why: error.message });
      return [];
    }
  });
  markReopeningReverts(parsed.map(({ statement }) => statement));
  const room = new Room(setupOf(parsed, name, day));
  for (const { statement, message } of parsed) room.read(statement, message);
  const close = parsed.find(({ statement }) => statement.kind === 'close')?.message;
  const record = recordAtEnd(room);
  // No server has this history, so the record must not point to one.
  const history = (line: string): string =>
    line.replace(/; history: workboard tail .*/, '; history: the transcript');
  return {
    board: room.board,
    renewals: room.renewals,
    conflicts: room.conflicts,
    record: record && { ...record, text: record.text.replace(/^record: .*$/m, history) },
    unreadable: unread
      .map((line) => ({ ...line, text: oneLine(line.text, 200) }))
      .sort((a, b) => a.line - b.line),
    differences: close ? recordDifferences(room.board, close.fields, close.line) : [],
    notRebuilt: room.board.settings.land === undefined ? [] : NOT_REBUILT,
  };
}
