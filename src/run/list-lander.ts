// The lander of a `run`, made from the runner's setup.
import { resolve } from 'node:path';
import type { Repository } from '../git/repository.js';
import { Lander } from '../landing/lander.js';
import type { LanderEvent } from '../landing/options.js';
import { invalid } from '../protocol/errors.js';
import { hasPlaceholder } from '../runner/agent/arguments.js';
import type { Settings } from './board.js';
import { requireRepository } from './checkouts.js';
import { withLastCheck } from './last-check.js';
import type { Series } from './series.js';
import { type Control, logFolderOf, type Setup, type WorkEvent } from './work.js';

export type FromLander = { type: 'lander'; event: LanderEvent };

export interface LandingOptions {
  /** Default: the attempts' check. */
  check?: string;
  jobs?: number;
}

function landerCheckOf({ command }: Setup, { check = command.check }: LandingOptions): string | undefined {
  if (check?.trim() === '') throw invalid('check', "the lander's check is empty, and so would pass anything");
  if (check === undefined || !hasPlaceholder(check)) return check;
  const rule = "the lander checks many items at once, so its check cannot have an item's placeholder";
  throw invalid('land-check', `${rule}; give it a command without one, with --land-check`);
}

/** A flag that did nothing would leave its user believing that the work was checked or guarded. */
function refuseIdleFlags(
  board: string,
  { union, protect }: Settings,
  { check, jobs }: LandingOptions,
  setup: Setup,
): void {
  const given = (flags: object): string | undefined =>
    Object.entries(flags).find(([, value]) => value !== undefined)?.[0];
  const flag = given({ 'land-check': check, 'land-jobs': jobs, union, protect });
  if (flag)
    throw invalid(flag, `--${flag} is for a board that lands, and ${board} does not; add --land BRANCH`);
  // The runner would refuse these too, but by then the board would be open, and could never land.
  const forCheckouts = setup.repository ? undefined : given(setup.checkout ?? {});
  if (forCheckouts)
    throw invalid(forCheckouts, `--${forCheckouts} is for checkouts; add --land BRANCH or --worktree`);
}

/** An open board lands as it was opened. */
export async function prepareLanding(
  { name: board, open, previous }: Series,
  settings: Settings,
  options: LandingOptions,
  setup: Setup,
  { onEvent }: Control<WorkEvent | FromLander>,
): Promise<{ setup: Setup; lander?: Lander }> {
  const say = (text: string): void => onEvent({ type: 'notice', text });
  const branch = open?.land ?? settings.land;
  if (branch === undefined) {
    refuseIdleFlags(board, settings, options, setup);
    if (previous?.land && !open)
      say(
        `With --worktree and no --land, ${board} does not land on ${previous.land} as ${previous.name} did.`,
      );
    return { setup };
  }
  const given = { ...setup.checkout, check: landerCheckOf(setup, options) };
  const { check, ...checkout } = withLastCheck(given, setup.dataDir, [board, previous?.name ?? board], say);
  const repository = setup.repository ?? (await requireRepository(setup, 'landing'));
  const ready = { ...setup, repository, checkout };
  const lander = createLander({ board, branch, repository, check }, ready, options, (event) =>
    onEvent({ type: 'lander', event }),
  );
  return { setup: ready, lander };
}

function createLander(
  target: { board: string; branch: string; repository: Repository; check: string | undefined },
  setup: Setup,
  options: LandingOptions,
  onEvent: (event: LanderEvent) => void,
): Lander {
  const { board, branch, repository, check } = target;
  const { command, checkout = {} } = setup;
  return new Lander({
    board,
    branch,
    repository: repository.root,
    prefix: repository.prefix,
    remote: checkout.remote,
    check,
    setup: checkout.setup,
    teardown: checkout.teardown,
    // The limit of an attempt and its check says nothing of how long another check may take.
    timeoutMs: options.check === undefined ? command.timeoutMs : undefined,
    killAfterMs: command.killAfterMs,
    jobs: options.jobs,
    logFolder: logFolderOf(setup, board),
    dataDir: resolve(setup.dataDir),
    env: setup.env,
    onEvent,
  });
}
