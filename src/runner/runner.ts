// The runner's loop: keep the seats busy until the board, the operator or a fault says stop.
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import pRetry from 'p-retry';
import type { Client } from '../client/client.js';
import { OUTAGE_LIMIT_MS } from '../client/outage.js';
import { awakeNow } from '../os/awake.js';
import { Watchdog } from '../os/watchdog.js';
import { hasCode, WorkboardError } from '../protocol/errors.js';
import { formatDuration } from '../protocol/units.js';
import type { Status } from '../protocol/views.js';
import { requirePrice } from './budget.js';
import { claims } from './claims.js';
import type { AttemptContext, Intake, Source } from './options.js';
import { reviews } from './reviews.js';

const CUT_OFF = 'the server has closed the connection for good, as it does when a credential is removed';
const POLL_MS = 500;
const PAUSE_WORTH_SAYING_MS = 1500;

/** Once `drain` aborts, the running commands finish and nothing more is taken. */
type RunnerOptions = Intake & { jobs: number; drain?: AbortSignal };

/**
 * `tripped` means that the command failed quickly on item after item, and `unpriced` that a budget saw no cost.
 * `exhausted` carries the board's last status, because the server of a `run` may be gone a moment later.
 */
export type RunnerEnd =
  { end: 'closed' | 'stopped' | 'tripped' | 'drained' | 'unpriced' } | { end: 'exhausted'; status: Status };

export function startWatchdog(): Watchdog {
  return new Watchdog(new URL('./watchdog-main.js', import.meta.url));
}

/** Resolves, or throws, only once no command runs any more. */
export async function runRunner(context: AttemptContext, options: RunnerOptions): Promise<RunnerEnd> {
  const { client, board, boardWatch, throttle, signals } = context;
  const { drain = new AbortController().signal } = options;
  if (boardWatch.status.board.state === 'closed') return { end: 'closed' };
  requirePrice(boardWatch.status.board, options, context.command);
  const finished = new AbortController();
  const closed = signalOnClose(client, board, finished.signal);
  setMaxListeners(0, closed, signals.stop);
  const source = options.review ? reviews(context, options, closed) : claims(context, options, closed);
  const ending = AbortSignal.any([signals.stop, closed, throttle.halted, drain]);
  const running = new Map<string, Promise<void>>();
  const end = await dispatch(context, options, source, running, ending).finally(async () => {
    await Promise.all(running.values());
    finished.abort();
  });
  throttle.halted.throwIfAborted();
  if (signals.stop.aborted) return { end: 'stopped' };
  return drain.aborted && !closed.aborted ? { end: 'drained' } : end;
}

/** It asks for one item at a time, so a runner that must stop or slow down has no spare claims to give back. */
async function dispatch(
  { id, client, board, throttle, onEvent }: AttemptContext,
  { jobs, untilEmpty }: RunnerOptions,
  source: Source,
  running: Map<string, Promise<void>>,
  ending: AbortSignal,
): Promise<RunnerEnd> {
  const seats = Array.from({ length: jobs }, (_, index) => `${id}-${index + 1}`);
  // Aborts when a command ends, or the runner does, to cut short the pause of the current round.
  let wake = new AbortController();
  const pause = (ms: number): Promise<void> => sleep(ms, undefined, { signal: wake.signal }).catch(() => {});
  ending.addEventListener('abort', () => wake.abort());
  let unreachableSince: number | undefined;
  let wait = !untilEmpty;
  let isPaused = false;
  for (; !ending.aborted; wake = new AbortController()) {
    const seat = seats.find((name) => !running.has(name));
    const idle = running.size === 0;
    const pauseMs = throttle.pauseLeftMs(Date.now());
    if (pauseMs >= PAUSE_WORTH_SAYING_MS && !isPaused)
      onEvent({
        type: 'notice',
        text: `No new claims for ${formatDuration(Math.ceil(pauseMs / 1000) * 1000)}, since a command must try later.`,
      });
    isPaused = pauseMs > 0 && (isPaused || pauseMs >= PAUSE_WORTH_SAYING_MS);
    if (throttle.unpriced) return { end: 'unpriced' };
    if (throttle.tripped && idle) return { end: 'tripped' };
    if (seat === undefined || throttle.tripped || pauseMs > 0) {
      await pause(Math.min(pauseMs || POLL_MS, POLL_MS));
      continue;
    }
    try {
      // While commands run, no claim waits: it would take back an item that one of them just gave up.
      const work = await source.next(seat, wait && idle, ending);
      if (unreachableSince !== undefined) onEvent({ type: 'notice', text: 'The board answers again.' });
      unreachableSince = undefined;
      wait = !untilEmpty;
      if (work) {
        const freeSeat = (): void => {
          running.delete(seat);
          wake.abort();
        };
        const working = work().catch((error) => throttle.halt(error));
        running.set(seat, working.finally(freeSeat));
      } else if (!idle) await pause(POLL_MS);
      else if (untilEmpty) {
        const status = await client.status(board, {}, { signal: ending });
        if (source.isExhausted(status)) return { end: 'exhausted', status };
        wait = true;
      }
    } catch (error) {
      if (ending.aborted || hasCode(error, 'BOARD_CLOSED')) break;
      if (!(error instanceof WorkboardError && error.retryable)) throw error;
      // A board that has stopped waits for a person, who must be told.
      if (untilEmpty && idle && error.details.why === 'stopped') throw error;
      if (client.isDisconnected) throw new WorkboardError('UNAVAILABLE', CUT_OFF, {}, { cause: error });
      if (unreachableSince === undefined)
        onEvent({ type: 'notice', text: `Waiting for the board: ${error.message}` });
      unreachableSince ??= awakeNow();
      if (untilEmpty && idle && awakeNow() - unreachableSince > OUTAGE_LIMIT_MS) throw error;
      await pause(POLL_MS);
    }
  }
  return { end: 'closed' };
}

/** Watches until `signal` aborts. With a long lease, a renewal would find out about the close too late. */
function signalOnClose(client: Client, board: string, signal: AbortSignal): AbortSignal {
  const closed = new AbortController();
  const check = async (): Promise<void> => {
    let record = null;
    while (!record) ({ record } = await client.record(board, { wait: '60s' }, { signal }));
    closed.abort();
  };
  pRetry(check, { retries: Number.POSITIVE_INFINITY, factor: 1, minTimeout: POLL_MS, signal }).catch(
    () => {},
  );
  return closed.signal;
}
