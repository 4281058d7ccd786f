// What landed, what was sent back and what waits.
import { chargesOf } from '../../board/charges.js';
import { isOnTarget } from '../../board/model.js';
import { reasonText } from '../../board/reasons.js';
import type { BoardState } from '../../board/state.js';
import { totalCost } from '../../board/views.js';
import { plural } from '../../protocol/text.js';
import { count, heading } from '../format.js';
import { type Row, runReport } from '../index.js';
import { countOf } from '../report.js';
import { type Content, html, type Markup } from './markup.js';
import { figure } from './overview.js';
import type { Run } from './run.js';
import { itemLink, shortHash, table } from './tables.js';

const FILES_SHOWN = 20;
const ROWS_SHOWN = 200;
const PENDING: readonly unknown[] = ['awaiting_pass', 'reverting', 'waiting', 'sent_back'];

function tally({ landing }: BoardState, rows: readonly Row[]): Markup {
  const having = (...statuses: string[]): number =>
    countOf(rows, ({ status }) => statuses.includes(String(status)));
  const sum = (column: string): number => rows.reduce((total, row) => total + Number(row[column]), 0);
  const unchecked = countOf(rows, ({ checked }) => checked === false);
  return html`<dl>
    ${figure('On the target', count(having('landed', 'reverting')), `${count(unchecked)} with no check`)}
    ${figure('Waiting to land', count(having('waiting', 'awaiting_pass')), `${count(having('awaiting_pass'))} for a person's pass`)}
    ${figure('Sent back', count(sum('reworks')), `${plural(sum('conflicts'), 'conflict')}, ${plural(sum('failed_checks'), 'failed check')}`)}
    ${figure('Unchanged', count(having('unchanged')), 'done with nothing to land')}
    ${figure('Reverted', count(landing.tally.reverted), `${count(having('reverting'))} more waiting`)}
    ${figure('Flakes', count(landing.tally.flakes), 'red, then green on one tree')}</dl>`;
}

function pendingTable(board: BoardState, rows: readonly Row[]): Content {
  const pending = PENDING.flatMap((status) =>
    rows.filter((row) => row.status === status && row.state !== 'parked'),
  );
  if (pending.length === 0) return null;
  const drawn = {
    item: (row: Row) => itemLink(board, row),
    status: (row: Row) => heading(String(row.status)),
  };
  return html`<section id="pending"><h2>On the way to the target <small>${count(pending.length)}</small></h2>
    ${table(['item', 'status', 'reworks', 'reason'], pending, drawn)}</section>`;
}

function conflictTable({ landing }: BoardState): Content {
  const files = [...landing.conflicts]
    .map(([file, { count: conflicts }]) => ({ file, conflicts }))
    .sort((a, b) => b.conflicts - a.conflicts);
  if (files.length === 0) return null;
  const caption =
    files.length > FILES_SHOWN ? `the ${FILES_SHOWN} worst of ${count(files.length)}` : count(files.length);
  return html`<section id="conflicts"><h2>Files that conflicted <small>${caption}</small></h2>
    ${table(['file', 'conflicts'], files.slice(0, FILES_SHOWN))}</section>`;
}

/** The item table has the older ones. */
function latest(id: string, title: string, columns: string[], rows: Row[], board: BoardState): Content {
  if (rows.length === 0) return null;
  const caption =
    rows.length > ROWS_SHOWN ? `the latest ${ROWS_SHOWN} of ${count(rows.length)}` : count(rows.length);
  const drawn = {
    item: (row: Row) => itemLink(board, row),
    commit: (row: Row) => shortHash(String(row.commit)),
  };
  const shown = rows
    .toReversed()
    .sort((a, b) => Number(b.seq) - Number(a.seq))
    .slice(0, ROWS_SHOWN);
  return html`<section id="${id}"><h2>${title} <small>${caption}</small></h2>${table(columns, shown, drawn)}</section>`;
}

function landedTable(board: BoardState): Content {
  const rows = board.items.all.filter(isOnTarget).map((item) => ({
    item: item.id,
    title: item.title,
    commit: item.landing?.commit ?? null,
    attempts: item.attempts.length,
    usd: totalCost(chargesOf(item)).usd,
    seq: item.landing?.seq ?? 0,
  }));
  return latest('landed', 'What landed', ['item', 'title', 'commit', 'attempts', 'usd'], rows, board);
}

function reworkTable(board: BoardState): Content {
  const rows = board.items.all.flatMap((item) =>
    item.attempts
      .filter(({ sentBack }) => sentBack !== null)
      .map(({ reason, fence }) => ({
        item: item.id,
        reason: reasonText(reason),
        state: item.state,
        seq: fence,
      })),
  );
  return latest('reworks', 'What was sent back', ['item', 'reason', 'state'], rows, board);
}

export function landingSections({ board, now }: Run): Content {
  const { settings, landing } = board;
  if (settings.land === undefined) return null;
  const rows = runReport(board, { name: 'landing' }, now);
  const tables = [reworkTable(board), conflictTable(board)];
  return html`<section id="landing">
    <h2>Landing on ${settings.land} <small>${landing.tip && html`last moved to ${shortHash(landing.tip)}`}</small></h2>
    ${tally(board, rows)}</section>${pendingTable(board, rows)}${landedTable(board)}${tables.some(Boolean) && html`<div class="pair">${tables}</div>`}`;
}
