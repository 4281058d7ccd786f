import type { Status } from '../protocol/views.js';

/** Whether a lander has work that it can get on with. What it sends back, or lands, may give workers more. */
export function isLanding({ counts, landing }: Status): boolean {
  if (!landing || counts.landing + landing.reverts_waiting === 0) return false;
  return landing.suspended === null || landing.suspended.cause === 'checkout';
}

/** Tells when a worker that finds nothing to claim may end, because nothing can come by itself. */
export class Exhaustion {
  private quietAt: number | undefined;

  /** `awaitVerdicts` says whether a review is waited for. Left out, it is while any item is open. */
  constructor(private readonly awaitVerdicts?: boolean | ((status: Status) => boolean)) {}

  /** The `wait` for the next claim. A short one notices the end of others' work, and a quiet board needs none. */
  get wait(): string | undefined {
    return this.quietAt === undefined ? '500ms' : undefined;
  }

  /** Give it the status after each empty claim. True once two in a row show the same `seq` and nothing under way. */
  isReached(status: Status): boolean {
    const { counts, board, landing } = status;
    // A change to protected files waits for a person, who may take days.
    const { awaitVerdicts: waits = counts.open > 0 } = this;
    const awaited =
      counts.review > (landing?.awaiting_pass ?? 0) && (typeof waits === 'boolean' ? waits : waits(status));
    const moving = counts.claimed > 0 || awaited || isLanding(status) || (board.paused && counts.open > 0);
    const before = this.quietAt;
    this.quietAt = moving ? undefined : board.seq;
    return !moving && before === this.quietAt;
  }
}
