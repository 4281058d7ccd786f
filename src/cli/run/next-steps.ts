// What a person can do after a run. Each command works with no server running.
import type { Status } from '../../protocol/views.js';
import { command } from '../../reports/command.js';
import type { Closed, Unfinished } from '../../run/run-list.js';
import { isOverBudget } from '../../run/stuck.js';
import { atSamePlace, commandAgain, commandLine, itemCommand } from './again.js';

export type Step = [why: string, ...commands: string[]];

/** `args` are those of the run's own command line. */
export function stepsToGoOn({ board, end, status, stuck }: Unfinished, args: readonly string[]): Step[] {
  const again = (...extra: string[]): string => commandAgain(args, ...extra);
  const { questions = [], awaitingPass = [], awaitingNewPass = [] } = stuck ?? {};
  const steps: Step[] = [];
  if (stuck?.removed)
    steps.push(['To drop the items whose entries were taken out of the list', again('--prune')]);
  if (stuck && stuck.held > stuck.removed)
    steps.push(['To run what the list holds back, change that in the list, then', again()]);
  if (status.counts.parked > (stuck?.held ?? 0))
    steps.push(['Mend the cause, then try the parked items again', again('--retry-failed')]);
  if (questions.length > 0)
    steps.push(['To answer', again(...questions.flatMap((id) => ['--answer', `${id}=YOUR ANSWER`]))]);
  if (awaitingPass.length > 0) {
    steps.push(
      [
        'To read the changes that need your pass',
        ...awaitingPass.map((id) => itemCommand(args, 'diff', board, id)),
      ],
      [
        'To let them land (--reject ITEM=REASON sends one back instead)',
        ...awaitingNewPass.map(({ item, attempt }) =>
          atSamePlace(args, command('verdict', board, [item], ['--attempt', attempt, '--pass'])),
        ),
        again(
          ...awaitingPass
            .filter((id) => !awaitingNewPass.some(({ item }) => item === id))
            .flatMap((id) => ['--approve', id]),
        ),
      ],
    );
  }
  if (isOverBudget(status)) steps.push(['To spend more', again('--budget-usd', 'AMOUNT')]);
  if (end === 'unpriced')
    steps.push(['To count each attempt of unknown cost at a cap', again('--max-attempt-usd', 'AMOUNT')]);
  else if (end !== 'stuck') steps.push(['To carry on', again()]);
  else if (status.landing?.suspended) steps.push(['Mend what keeps the work from landing, then', again()]);
  if (steps.length === 0)
    steps.push(['Change the list or the flags as the reasons above ask, then', again('--prune')]);
  return steps;
}

/** A run has no lander for a closed board, so `revert` itself must finish what it began. */
export function stepsToRevert({ board, reverts = [] }: Closed, args: readonly string[]): Step[] {
  if (reverts.length === 0) return [];
  return [
    ['To carry out the reverts that wait', ...reverts.map((id) => itemCommand(args, 'revert', board, id))],
  ];
}

export function stepsToProve({ board, status }: Closed, args: readonly string[]): Step[] {
  if (!status?.landing?.landed) return [];
  const page = command('report', board, [], ['--html', `${board}.html`]);
  const bundle = command('export', board, [], ['--bundle', `${board}.tar`]);
  return [
    ['To see the run as a page, and to keep its proof', atSamePlace(args, page), atSamePlace(args, bundle)],
  ];
}

export function stepsToRead(
  { board }: Closed | Unfinished,
  landing: Status['landing'],
  remote: string | undefined,
): Step[] {
  if (!landing?.landed) return [];
  const log = ['git', 'log', '--stat', '-F', '--grep', `Workboard-Item: ${board}/`];
  const line =
    remote === undefined
      ? commandLine(...log, landing.branch, '--')
      : `${commandLine('git', 'fetch', remote, landing.branch)} && ${commandLine(...log, 'FETCH_HEAD', '--')}`;
  return [['To read what landed', line]];
}
