// One screen of `status --watch`.

import type { Snapshot } from '../../client/watch.js';
import { statesOf } from '../../protocol/states.js';
import { oneLine, plural } from '../../protocol/text.js';
import type { Status } from '../../protocol/views.js';
import { cellText, count, heading, money } from '../../reports/format.js';
import type { Row } from '../../reports/index.js';
import { groupBy, type Need } from '../../reports/report.js';
import { landedSoFar } from '../describe-landing.js';
import { fit, tableLines } from '../table.js';

export interface Line {
  text: string;
  tone?: 'bold' | 'yellow' | 'red' | 'dim';
}

const BAR_CELLS = 20;
const ID_CELLS = 28;

const NOUNS: Record<Need['kind'], string> = {
  question: 'question',
  failed_review: 'failed review',
  review: 'awaited verdict',
  paused: 'pause',
  budget: 'spent budget',
  effect: 'unresolved effect',
  stall: 'stall',
  parked: 'parked item',
  stranded: 'stranded item',
  suspended: 'suspended landing',
  pass: 'protected change',
  revert: 'failed revert',
  conflict: 'conflicting file',
  merge: 'merge conflict',
  proposal: 'proposed fact',
  base: 'knowledge base',
};

const plain = (text: string): Line => ({ text });
const indented = (text: string): Line => plain(`  ${text}`);

/** The first of each kind, then the second of each, so that a flood of one kind hides no other. */
function fairShare(rows: readonly Row[], room: number): Row[] {
  const ranked = [...groupBy(rows, ({ kind }) => kind).values()].flatMap((group) => [...group.entries()]);
  const kept = new Set(
    ranked
      .sort(([a], [b]) => a - b)
      .slice(0, room)
      .map(([, row]) => row),
  );
  return rows.filter((row) => kept.has(row));
}

/** How many of a list to show in `room` lines, one of which may have to count the rest. */
function shownOf(length: number, room: number): number {
  return length <= room ? length : Math.max(0, room - 1);
}

function rest(hidden: number, command: string): Line[] {
  return hidden > 0 ? [{ text: `  and ${count(hidden)} more: workboard ${command}`, tone: 'dim' }] : [];
}

function needs({ attention, status }: Snapshot, room: number): Line[] {
  if (attention.length === 0) return [{ text: 'Nothing needs a person.', tone: 'dim' }];
  const kinds = [...groupBy(attention, ({ kind }) => String(kind))];
  const tally = kinds
    .map(([kind, { length }]) => plural(length, NOUNS[kind as Need['kind']] ?? kind))
    .join(', ');
  const shown = fairShare(attention, shownOf(attention.length, room - 1));
  const cells = shown.map(({ kind, id, item, items, age_s, what }) => [
    heading(String(kind)),
    fit(oneLine(String(item ?? id)), ID_CELLS) +
      (item !== null && Number(items) > 1 ? ` +${Number(items) - 1}` : ''),
    cellText('age_s', age_s),
    (kind === 'question' ? `${id}: ` : '') + oneLine(String(what), 500),
  ]);
  return [
    { text: `NEEDS A PERSON: ${tally}`, tone: 'yellow' },
    ...tableLines(cells, [{}, {}, { right: true }]).map(indented),
    ...rest(attention.length - shown.length, `report ${status.board.name} attention`),
  ];
}

function standing(status: Status): Line[] {
  const { board, counts, activity, summary, cost } = status;
  const states = statesOf(board);
  const landed = landedSoFar(status);
  const total = states.reduce((sum, state) => sum + counts[state], 0);
  const finished = counts.done + counts.withdrawn;
  const filled = Math.floor((BAR_CELLS * finished) / (total || 1));
  const budget = board.budget_usd === null ? '' : ` of ${money(board.budget_usd)}`;
  const spent = cost.usd === null ? '' : ` · ${money(cost.usd)}${budget} spent`;
  return [
    {
      text: `${board.name} · ${activity}: ${oneLine(summary)}`,
      tone: activity === 'stuck' || activity === 'starved' ? 'red' : 'bold',
    },
    plain(
      `${'█'.repeat(filled).padEnd(BAR_CELLS, '░')} ${count(finished)} of ${count(total)} finished${spent}`,
    ),
    plain(states.map((state) => `${count(counts[state])} ${state}`).join(' · ')),
    ...(landed ? [plain(landed)] : []),
  ];
}

function claims({ claims: held, status }: Snapshot, room: number): Line[] {
  const live = Math.max(held.length, status.counts.claimed);
  if (held.length === 0 || room < 4) return [];
  const shown = held.slice(0, shownOf(live, room - 2));
  const cells = shown.map(({ id, title, claim, attempt_count }) => [
    fit(oneLine(claim?.worker ?? ''), ID_CELLS),
    fit(oneLine(id), ID_CELLS),
    (attempt_count > 1 ? `(attempt ${attempt_count}) ` : '') + oneLine(title),
  ]);
  return [
    plain(''),
    { text: 'CLAIMED', tone: 'bold' },
    ...tableLines(cells).map(indented),
    ...rest(live - shown.length, `list ${status.board.name} --state claimed`),
  ];
}

function latest({ latest: entries }: Snapshot, room: number): Line[] {
  const lines = entries.flatMap(({ at, lines: [first] }) =>
    first ? `  ${at.slice(11, 19)} ${oneLine(first)}` : [],
  );
  if (lines.length === 0 || room < 3) return [];
  return [plain(''), { text: 'LATEST (UTC)', tone: 'bold' }, ...lines.slice(2 - room).map(plain)];
}

/** What needs a person comes first, and gets its lines before the rest. */
export function frame(snapshot: Snapshot, { columns, rows }: { columns: number; rows: number }): Line[] {
  const board = [plain(''), ...standing(snapshot.status)];
  const top = [
    ...needs(snapshot, Math.min(rows - board.length, Math.max(7, Math.floor(rows / 2)))),
    ...board,
  ];
  const left = rows - top.length;
  const held = claims(snapshot, left - Math.min(7, Math.floor(left / 3)));
  return [...top, ...held, ...latest(snapshot, left - held.length)]
    .slice(0, rows)
    .map((line) => ({ ...line, text: fit(line.text, columns) }));
}
