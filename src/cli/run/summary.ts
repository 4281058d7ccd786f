// How a run ends: the DONE record or JSON on standard output, and a few lines for a person on standard error.
import { oneLine, plural } from '../../protocol/text.js';
import { formatUsd } from '../../protocol/units.js';
import type { Landing, Status } from '../../protocol/views.js';
import { totalIn } from '../../run/board.js';
import type { Closed, Unfinished } from '../../run/run-list.js';
import { describeRecord } from '../describe.js';
import { EXIT, outJson, outResult, say } from '../output.js';
import { type Step, stepsToGoOn, stepsToProve, stepsToRead, stepsToRevert } from './next-steps.js';

interface Context {
  /** The run's command line, after the program's name. */
  args: readonly string[];
  logs: string;
  json?: boolean;
  remote?: string;
}

export function printClosed(closed: Closed, { args, json, remote, logs }: Context): void {
  const { board, end, record, since, status } = closed;
  if (record && record.open_count > 0) process.exitCode = EXIT.refused;
  const steps = [
    ...stepsToRead(closed, status?.landing ?? null, remote),
    ...stepsToRevert(closed, args),
    ...stepsToProve(closed, args),
  ];
  const summary = status?.landing && { ...dataOf(status, steps), items: [], logs };
  outResult(
    { json },
    { board, end, record, ...since, ...summary },
    record ? describeRecord({ record, ...since }) : '',
  );
  // The record says all else that there is to say of a board that does not land.
  if (status && (status.landing || status.cost.usd !== null))
    say([...headLines(status, remote), ...steps.flatMap(stepLines)].join('\n'));
}

export function printUnfinished(unfinished: Unfinished, { args, json, remote, logs }: Context): void {
  const { board, end, status, stuck } = unfinished;
  const steps = [...stepsToRead(unfinished, status.landing, remote), ...stepsToGoOn(unfinished, args)];
  const lines = [...headLines(status, remote), ...(stuck?.lines ?? []), `Logs: ${logs}`];
  say([...lines, ...steps.flatMap(stepLines)].join('\n'));
  if (json) {
    const { next, ...figures } = dataOf(status, steps);
    outJson({ ok: true, board, end, record: null, ...figures, items: stuck?.items ?? [], logs, next });
  }
  process.exitCode = EXIT.refused;
}

function dataOf({ counts, cost, landing }: Status, steps: readonly Step[]): Record<string, unknown> {
  return { counts, cost, ...(landing && { landing }), next: steps.flatMap(([, ...commands]) => commands) };
}

function stepLines([why, ...commands]: Step): string[] {
  return [`${why}:`, ...commands.map((command) => `  ${command}`)];
}

function headLines(status: Status, remote: string | undefined): string[] {
  const { board, counts, cost, landing } = status;
  const unknown =
    cost.unknown_attempts > 0 ? ` (${plural(cost.unknown_attempts, 'attempt')} gave no cost)` : '';
  const noCost = landing ? ', no cost reported' : '';
  const spent = cost.usd === null ? noCost : `, ${formatUsd(cost.usd)} spent${unknown}`;
  const state = board.state === 'open' ? 'stays open' : 'is closed';
  const head = `\n${counts.done}/${totalIn(status)} done${spent}. Board ${board.name} ${state}.`;
  return [head, ...(landing ? landingLines(landing, remote) : [])];
}

function landingLines(landing: Landing, remote: string | undefined): string[] {
  const { branch, tip, landed, unchecked, reverted, reverts_waiting, reworks, flakes, suspended } = landing;
  const target = remote === undefined ? branch : `${branch} of ${remote}`;
  const parts = [
    tip === null
      ? `Nothing landed on ${target}`
      : `${plural(landed - reverted, 'item')} landed on ${target}, up to ${tip.slice(0, 12)}`,
    unchecked > 0 && `${unchecked} unchecked`,
    reverted > 0 && plural(reverted, 'revert'),
    reverts_waiting > 0 && `${plural(reverts_waiting, 'revert')} waiting`,
    reworks > 0 && plural(reworks, 'rework'),
    flakes > 0 && plural(flakes, 'flaky check'),
  ];
  const why = suspended ? [`Landing is suspended: ${oneLine(suspended.reason)}`] : [];
  return [`${parts.filter(Boolean).join('; ')}.`, ...why];
}
