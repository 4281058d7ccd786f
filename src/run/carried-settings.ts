// What a run takes over from its list's board, or from the last one, where its command leaves flags out.
import { readSavedLander } from '../landing/saved.js';
import { invalid } from '../protocol/errors.js';
import type { Board } from '../protocol/views.js';
import { type Settings, settingsAfter } from './board.js';
import type { Series } from './series.js';
import type { Setup } from './work.js';

/** A command that leaves out `--land` relies on the last board for that, unless it asks for plain checkouts. */
export function boardToFollow(
  { open, previous }: Series,
  given: Settings,
  worktree = false,
): Board | undefined {
  return !open && previous?.land && given.land === undefined && !worktree ? previous : undefined;
}

/** One more glob does not lift a board's others, and "none" does. */
export function withGlobsOf(board: Board | undefined, given: Settings): Settings {
  const settings = { ...given };
  for (const list of ['union', 'protect'] as const)
    if (given[list]?.length) settings[list] = [...new Set([...(board?.[list] ?? []), ...given[list]])];
  return settings;
}

/** With the target come the budget and the protected files. */
export function settingsFollowing(last: Board, given: Settings): Settings {
  // Its reviewer is not on the board, and without one the work would be paid for and then wait.
  if (last.review && given.review === undefined)
    throw invalid('review', `board ${last.name} had a review; give --reviewer, --review or --no-review`);
  return { ...settingsAfter(last), ...withGlobsOf(last, given) };
}

/** A target that is taken from a board is on the remote where that board's lander had it. */
export function withRemoteOf(board: Board | undefined, setup: Setup): Setup {
  const remote = setup.checkout?.remote ?? (board && readSavedLander(setup.dataDir, board.name)?.remote);
  return { ...setup, checkout: { ...setup.checkout, remote } };
}
