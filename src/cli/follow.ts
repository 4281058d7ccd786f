// Keeps a command such as `tail -f` reading, while runs on the data folder start and end.
import type { Client } from '../client/client.js';
import { waitUntil } from '../os/wait.js';
import { hasCode } from '../protocol/errors.js';
import { type GlobalFlags, withClient } from './context.js';
import { say } from './output.js';
import { serverOf, withBoards } from './served.js';

const LOOK_EVERY_MS = 200;

/** A command that keeps reading. Both functions go on from where the last call of either left off. */
export interface Follower {
  /** Reads what there is, and says whether that is all there will ever be. */
  catchUp(client: Client): Promise<boolean>;
  /** Reads until the end, or until the signal aborts. */
  follow(client: Client, signal: AbortSignal): Promise<void>;
  onWaiting?(message: string): void;
}

/**
 * Follows the boards from one run to the next. It holds the data folder only to catch up, so that it keeps
 * neither a `serve` from starting nor a run from ending.
 */
export async function followBoards(
  flags: GlobalFlags,
  follower: Follower,
  signal: AbortSignal,
): Promise<void> {
  if ((await serverOf(flags)) === 'service')
    return withClient(flags, (client) => follower.follow(client, signal));
  while (!signal.aborted) {
    if ((await serverOf(flags)) !== 'nobody') {
      if (await followWhileServed(flags, follower, signal)) return;
      continue;
    }
    const isFinished = await withBoards(flags, async (client) => {
      // A run that has started meanwhile may rely on this process's server, which then cannot let go.
      while (!signal.aborted && !(await follower.catchUp(client))) {
        if ((await serverOf(flags)) !== 'run') return false;
        if (await followWhileServed(flags, follower, signal)) break;
      }
      return true;
    });
    if (isFinished) return;
    (follower.onWaiting ?? say)(
      'Nothing is running on this data folder. Waiting for a run; Ctrl-C ends this.',
    );
    const mayGoOn = async (): Promise<boolean> => signal.aborted || (await serverOf(flags)) !== 'nobody';
    await waitUntil(mayGoOn, Number.POSITIVE_INFINITY, LOOK_EVERY_MS);
  }
}

/** Says whether the follower came to its end before the server did. */
async function followWhileServed(
  flags: GlobalFlags,
  follower: Follower,
  signal: AbortSignal,
): Promise<boolean> {
  const over = new AbortController();
  const isOver = async (): Promise<boolean> => over.signal.aborted || (await serverOf(flags)) === 'nobody';
  const watching = waitUntil(isOver, Number.POSITIVE_INFINITY, LOOK_EVERY_MS).then(() => over.abort());
  try {
    await withClient(flags, (client) => follower.follow(client, AbortSignal.any([signal, over.signal])));
    return !over.signal.aborted;
  } catch (error) {
    // A server does not answer in its first and last moments.
    if (!over.signal.aborted && !signal.aborted && (!hasCode(error, 'UNAVAILABLE') || error.details.why))
      throw error;
    return false;
  } finally {
    over.abort();
    await watching;
  }
}
