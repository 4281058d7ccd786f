// The picture of a run: one page that needs nothing but itself.
import { createHash } from 'node:crypto';
import type { Entry } from '../../board/events.js';
import type { Redactor } from '../../log/redact.js';
import { count, moment } from '../format.js';
import { type Row, runReport } from '../index.js';
import { charts } from './charts.js';
import { landingSections } from './landing.js';
import { html, Markup } from './markup.js';
import { figures, standing } from './overview.js';
import { foldRun, type Run } from './run.js';
import { SCRIPT } from './script.js';
import { STYLE } from './style.js';
import { attentionTable, dispositionTable, summaryTables } from './tables.js';
import { timeline } from './timeline.js';

function allowed(source: string): string {
  return `'sha256-${createHash('sha256').update(source).digest('base64')}'`;
}

// A second guard behind the escaping: the browser loads nothing, and runs only this style and script.
const POLICY = `default-src 'none'; style-src ${allowed(STYLE)}; script-src ${allowed(SCRIPT)}; base-uri 'none'; form-action 'none'`;

export interface PageData {
  /** The board's name, and its whole history. */
  name: string;
  entries: Iterable<Entry>;
  now: number;
  /** The rows of the attention report. They come apart from the history, which has no renewals. */
  attention: readonly Row[];
  /** The page is then made of shareable fields and of what stands for names. */
  redactor?: Redactor<Entry> | undefined;
}

/** From the history alone, since the given rows quote text and names. Nobody could run their commands. */
function redactedNeeds({ board, now }: Run): Row[] {
  return runReport(board, { name: 'attention', source: 'recorded' }, now).map((row) => ({
    ...row,
    command: null,
  }));
}

export function renderPage({ name, entries, now: present, attention, redactor }: PageData): string {
  const run = redactor
    ? foldRun(
        redactor.alias(name),
        Array.from(entries, (entry) => redactor.redact(entry)),
        present,
      )
    : foldRun(name, entries, present);
  const { board, now } = run;
  const { record, opened } = board;
  const needs = attentionTable(run, redactor ? redactedNeeds(run) : attention);
  return html`<!doctype html><html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${POLICY}">
    <meta http-equiv="x-dns-prefetch-control" content="off">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${board.name} · Workboard run report</title><style>${new Markup(STYLE)}</style></head>
    <body><header><h1>${board.name}</h1><span class="state">${record ? `closed: ${record.outcome}` : 'open'}</span>
      <p>opened ${moment(opened?.at ?? now)} by ${opened?.by} · ${record ? 'closed' : 'as of'} ${moment(now)} UTC</p></header>
    <main>${figures(run)}${needs}${standing(run)}
      ${landingSections(run)}${charts(run)}${timeline(run)}
      ${summaryTables(run)}${dispositionTable(run)}</main>
    <footer>Made by Workboard from ${redactor && 'a redacted copy of '}entries 1 to ${count(board.seq)}, digest <code>${board.digest}</code>.</footer>
    <script>${new Markup(SCRIPT)}</script></body></html>`.source;
}
