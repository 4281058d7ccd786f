// How long a client waits for a reply, and when it tries another server.
import type { Link } from '../link/link.js';
import { SLOW_RATE } from '../link/liveness.js';
import { LIMITS } from '../protocol/limits.js';

/** Short, so that a request to an instance that has just died is soon sent to another. */
const TRY_MS = 1500;
export const QUICK_TRIES = 4;
const MS_PER_ITEM = 5;
/** A request that is written crosses the service's link three times: to it, to the store, and back. */
const CROSSINGS = 3;
const LARGE_BYTES = 32 * 1024;
const MOST_SLACK_MS = 30_000;
/** Longer than one try, because one may be lost on any server. */
const STAY_MS = 2000;
/** Long enough to ask two more servers of a cluster. */
const SEARCH_MS = 2 * STAY_MS + 1500;

export class Pace {
  private hasBeenAnswered = false;
  private slackMs = 0;
  private servedAt = 0;
  private failing: { since: number; last: number } | undefined;

  constructor(private readonly link: Link | undefined) {}

  /** Whether to retry after "no responders": a service that has answered may be restarting, or another server may have one. */
  get expectsService(): boolean {
    if (this.hasBeenAnswered) return true;
    return (
      this.link?.canMove === true && (!this.failing || performance.now() - this.failing.since < SEARCH_MS)
    );
  }

  timeoutMs(tries: number, waitMs: number, bytes: number, items: number): number {
    const transferMs = bytes < LARGE_BYTES ? 0 : ((CROSSINGS * bytes) / SLOW_RATE) * 1000;
    const tryMs = TRY_MS * (tries <= QUICK_TRIES ? 1 : 2) + Math.max(MS_PER_ITEM * items, transferMs);
    return Math.round(Math.min(waitMs, LIMITS.waitMs) + tryMs + this.slackMs);
  }

  /** The service's link may be the slow one, and each needless try would put another large reply on it. */
  answered(bytes: number, tookMs: number, isServed: boolean): void {
    this.hasBeenAnswered = true;
    this.slackMs = bytes < LARGE_BYTES ? this.slackMs / 2 : Math.min(2 * tookMs, MOST_SLACK_MS);
    if (!isServed) return;
    this.servedAt = performance.now();
    this.failing = undefined;
  }

  /** A server that is cut off from its peers keeps its clients, so they leave one on which nothing is served. */
  failed(sentAt: number): void {
    const now = performance.now();
    if (sentAt < this.servedAt) return;
    const isNew = !this.failing || sentAt - this.failing.last > STAY_MS;
    this.failing = { since: isNew ? sentAt : (this.failing?.since ?? sentAt), last: now };
    if (now - this.failing.since >= STAY_MS) this.link?.move(STAY_MS);
  }
}
