// A lander's time on one board: rounds, the waits between them, and when to end.
import { setTimeout as sleep } from 'node:timers/promises';
import { OUTAGE_LIMIT_MS } from '../client/outage.js';
import { awakeNow } from '../os/awake.js';
import { hasCode, messageOf, WorkboardError } from '../protocol/errors.js';
import { clip } from '../protocol/text.js';
import { archiveFinished } from './archive.js';
import type { Landing } from './intent.js';
import { Lease } from './lease.js';
import type { LanderControl, LanderEnd, Queue, Suspended } from './options.js';
import type { RoundEnd, Rounds } from './rounds.js';

/** How often the tip is read while nothing else happens. */
const POLL_MS = { local: 1000, remote: 5000 };
const LONGEST_PAUSE_MS = 30_000;
/** With `untilEmpty`, a push or a fetch gets this many tries, and ready items this long to be claimed. */
const [TRIES, CLAIM_WAIT_MS] = [3, 3000];
/** Archiving reads every item and ref, so on a large board it pauses for a multiple of the time that took. */
const ARCHIVE_PAUSE = { leastMs: 5000, times: 20 };
const REASON_CHARS = 4000;

/** All of the board that a round depends on. Claims and notes change its `seq` far more often. */
function roundInputs({ board, landing, intent, candidates, reserved }: Queue): string {
  return JSON.stringify([board.state, board.union, board.protect, landing, intent, candidates, reserved]);
}

/** Each new try has a log of its own, which is not worth an entry in the history. */
function withoutLogs(reason: string): string {
  return reason.replace(/ \(see .*?\.log\)/g, '');
}

export class Loop {
  /** What keeps all that waits from landing, while no check that could end this is under way. */
  #stuck: Suspended | null = null;
  #hasSuspended = false;
  readonly #lease: Lease;
  #wake = new AbortController();
  /** Rounds in a row in which git or the board failed, or the move was refused. */
  #failures = 0;
  #unreachableSince: number | undefined;
  #said: { suspended?: string; rival?: string; archive?: string } = {};
  #quiet = { seq: -1, since: 0 };
  #archived = { seq: -1, nextAt: 0 };

  constructor(
    private readonly landing: Landing,
    private readonly rounds: Rounds,
    private readonly control: LanderControl,
  ) {
    this.#lease = new Lease(landing.client, landing.options.board);
  }

  async run(): Promise<LanderEnd> {
    const { stop } = this.control;
    const wake = (): void => this.#wake.abort();
    this.landing.checks.onResult = wake;
    await this.#lease.ask();
    this.#lease.keep(wake);
    stop.addEventListener('abort', wake);
    try {
      let end: LanderEnd['end'] | undefined;
      while (!end && !stop.aborted) end = await this.#turn().catch((error) => this.#survive(error));
      return { end: end ?? 'stopped', suspended: this.#stuck };
    } finally {
      stop.removeEventListener('abort', wake);
      await this.landing.checks.keepOnly([]);
      if (this.#lease.isHeld) await this.#archive();
      await this.#lease.release();
    }
  }

  async #turn(): Promise<LanderEnd['end'] | undefined> {
    const { client, options, checks } = this.landing;
    const { stop, revertOf } = this.control;
    this.#wake = new AbortController();
    const whole = await client.candidates(options.board, {}, { signal: stop });
    const own = whole.candidates.filter(({ item, revert }) => !revertOf || (revert && item === revertOf));
    const queue = { ...whole, candidates: own };
    this.#announce(queue.landing.suspended);
    if (own.length === 0 && revertOf) return 'empty';
    if (own.length === 0 && queue.board.state === 'closed') return 'closed';

    const round = this.#lease.isHeld ? await this.#round(queue) : await this.#standBy(queue);
    this.#unreachableSince = undefined;
    this.#stuck = (round.state === 'idle' && round.obstacle) || null;
    if (round.state === 'acted') return undefined;
    const { seq, nextAt } = this.#archived;
    if (this.#lease.isHeld && seq !== queue.board.seq && performance.now() >= nextAt)
      await this.#archive(queue.board.seq);
    if (this.#stuck?.cause === 'broken' && this.#failures === 0 && checks.hasOnlyBroken) return 'suspended';
    if (round.state === 'idle' && (await this.#isEmpty(queue))) return this.#stuck ? 'suspended' : 'empty';
    await this.#waitForNews(whole);
    return undefined;
  }

  async #round(queue: Queue): Promise<RoundEnd> {
    let hasFailed = false;
    const round = await this.rounds.next(queue).catch((error): RoundEnd => {
      if (error instanceof WorkboardError) throw error;
      hasFailed = true;
      return { state: 'idle', obstacle: { cause: 'broken', reason: messageOf(error) } };
    });
    this.#failures = hasFailed || round.obstacle?.cause === 'refused' ? this.#failures + 1 : 0;
    await this.#tellBoard(queue.landing.suspended, round);
    return round;
  }

  async #standBy({ candidates }: Queue): Promise<RoundEnd> {
    const { rival } = this.#lease;
    if (rival)
      this.#sayOnce('rival', `Another lander (${rival}) is at work on this board, and lands what waits.`);
    await this.landing.checks.keepOnly([]);
    return { state: candidates.length > 0 ? 'checking' : 'idle' };
  }

  async #tellBoard(stored: Suspended | null, { state, obstacle }: RoundEnd): Promise<void> {
    const { client, options } = this.landing;
    if (obstacle) {
      const suspended = { cause: obstacle.cause, reason: clip(obstacle.reason, REASON_CHARS) };
      const isNews =
        stored?.cause !== suspended.cause || withoutLogs(stored.reason) !== withoutLogs(suspended.reason);
      if (isNews) await client.suspend(options.board, suspended);
      this.#hasSuspended = true;
      return this.#announce(isNews ? suspended : stored);
    }
    // A check that is only being tried again has not ended a suspension yet.
    const { isTargetGreen } = this.rounds;
    const isOver = {
      red: isTargetGreen,
      broken: isTargetGreen && !this.#hasSuspended,
      checkout: true,
      refused: true,
    };
    if (stored && (state === 'idle' || (state === 'checking' && isOver[stored.cause])))
      await client.suspend(options.board, {});
  }

  #announce(suspended: Suspended | null): void {
    if (suspended?.reason === this.#said.suspended) return;
    this.#said.suspended = suspended?.reason;
    const { onEvent } = this.landing.options;
    onEvent(
      suspended
        ? { type: 'suspended', cause: suspended.cause, reason: suspended.reason }
        : { type: 'resumed' },
    );
  }

  #sayOnce(topic: 'rival' | 'archive', text: string): void {
    if (this.#said[topic] !== text) this.landing.options.onEvent({ type: 'notice', text });
    this.#said[topic] = text;
  }

  async #isEmpty(queue: Queue): Promise<boolean> {
    const { untilEmpty, revertOf, stop } = this.control;
    const mayClear = this.#stuck?.cause === 'checkout' || (this.#failures > 0 && this.#failures < TRIES);
    if (mayClear || !(untilEmpty || revertOf)) return false;
    if (revertOf) return true;
    const { board, counts, ready } = await this.landing.client.status(queue.board.name, {}, { signal: stop });
    if (board.seq !== this.#quiet.seq) this.#quiet = { seq: board.seq, since: performance.now() };
    if (counts.claimed > 0 || board.seq !== queue.board.seq) return false;
    const mayCome = ready > 0 || counts.review > queue.landing.awaiting_pass;
    return !mayCome || performance.now() - this.#quiet.since >= CLAIM_WAIT_MS;
  }

  /** Returns when a check ends, the queue changes, or it is time to look at the tip again. */
  async #waitForNews(queue: Queue): Promise<void> {
    const { client, options } = this.landing;
    const { signal } = this.#wake;
    const isEnding = this.control.untilEmpty && !this.landing.checks.isBusy;
    const usualMs = options.remote === undefined || isEnding ? POLL_MS.local : POLL_MS.remote;
    const deadline = performance.now() + (this.#failures > 0 ? this.#pauseMs() : usualMs);
    const before = roundInputs(queue);
    try {
      for (let latest = queue; roundInputs(latest) === before && performance.now() < deadline; ) {
        const wait = `${Math.max(1, Math.ceil(deadline - performance.now()))}ms`;
        latest = await client.candidates(options.board, { after: latest.board.seq, wait }, { signal });
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }

  #pauseMs(): number {
    return Math.min(250 * 2 ** this.#failures, LONGEST_PAUSE_MS);
  }

  /** A refusal means that the board has moved on, so the next round plans again. */
  async #survive(error: unknown): Promise<undefined> {
    const { stop, untilEmpty, revertOf } = this.control;
    if (stop.aborted || hasCode(error, 'NOT_READY', 'ILLEGAL_TRANSITION', 'BOARD_CLOSED')) return undefined;
    this.#unreachableSince ??= awakeNow();
    const isLastTry =
      (untilEmpty || revertOf) &&
      !this.landing.checks.isBusy &&
      awakeNow() - this.#unreachableSince > OUTAGE_LIMIT_MS;
    if (!hasCode(error, 'UNAVAILABLE', 'UNCERTAIN') || this.landing.client.isDisconnected || isLastTry)
      throw error;
    if (this.#failures++ === 0)
      this.landing.options.onEvent({
        type: 'notice',
        text: `The lander waits for the board: ${error.message}`,
      });
    await sleep(POLL_MS.local, undefined, { signal: stop }).catch(() => {});
    return undefined;
  }

  /** Branches that stay where they are harm nobody, so a failure here never holds up landing. */
  async #archive(seq = -1): Promise<void> {
    const began = performance.now();
    await archiveFinished(this.landing).catch((error) =>
      this.#sayOnce('archive', `The branches of finished items stay in the branch list: ${messageOf(error)}`),
    );
    const pauseMs = Math.max(ARCHIVE_PAUSE.leastMs, ARCHIVE_PAUSE.times * (performance.now() - began));
    this.#archived = { seq, nextAt: began + pauseMs };
  }
}
