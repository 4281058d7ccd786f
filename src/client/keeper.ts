import { awakeNow, onWaking } from '../os/awake.js';
import { hasCode, WorkboardError } from '../protocol/errors.js';
import type { Renewal } from '../protocol/views.js';
import type { Client } from './client.js';

const LEAST_INTERVAL_MS = 25;
const MOST_MARGIN_MS = 1000;
/** How often to try again, and to judge again whether the work may go on, while renewals fail. */
const RETRY_MS = 250;
/** How long a process that was frozen waits for the board's answer. It may have to connect again. */
const ASK_MS = 5000;

export interface KeeperOptions {
  /** The time since the work last showed life. */
  idleMs?: (() => number | undefined) | undefined;
  /** Renew at least this often, to notice sooner that the claim was ended from outside. Default 30 s. */
  maxIntervalMs?: number | undefined;
  /** Told, on the scale of `performance.now()`, when the work must have stopped unless a renewal moves that. */
  onDeadline?: ((deadline: number) => void) | undefined;
  /**
   * For work that can be suspended. If the lease runs out while others may still reach the board, this is told
   * `true` and the signal does not fire. It is told `false` once the work may go on.
   */
  onDoubt?: ((isInDoubt: boolean) => void) | undefined;
}

export interface Keeper {
  /** Fires, with a `WorkboardError` as its reason, when the claim is lost or ran out while others may reach the board. */
  signal: AbortSignal;
  stop(): void;
}

type Kept = Renewal & { item: { id: string }; attempt: string };

class ClaimKeeper {
  readonly lost = new AbortController();
  private isStopped = false;
  /** Set while a renewal is under way. */
  private renewing: AbortController | undefined;
  private readonly stopListening = onWaking((uncountedMs) => this.wake(uncountedMs));
  private expiry: NodeJS.Timeout | undefined;
  private nextRenewal: NodeJS.Timeout | undefined;
  private deadline = 0;
  private intervalMs = 0;
  private isInDoubt = false;
  /** Why the latest try since the last renewal failed, and whether that holds for everybody. */
  private failure: WorkboardError | undefined;
  private isBoardDown = false;
  /** Until when the answer to the first try after a freeze is waited for. */
  private askingUntil = 0;

  constructor(
    private readonly client: Client,
    private readonly board: string,
    private readonly held: { item: string; attempt: string },
    private readonly options: KeeperOptions,
  ) {}

  readonly stop = (): void => {
    clearTimeout(this.expiry);
    clearTimeout(this.nextRenewal);
    this.stopListening();
    this.isStopped = true;
    this.renewing?.abort();
  };

  /**
   * The work stops a little early, so that it never overlaps with a takeover. After retries the reply may be to
   * any try since `from`, so it proves little time, and a fresh renewal follows at once.
   */
  extend(from: number, { expires_in_ms, renew_in_ms }: Renewal, wasRetried = false): void {
    const deadline = from + expires_in_ms - Math.min(expires_in_ms / 10, MOST_MARGIN_MS);
    this.deadline = deadline;
    if (!wasRetried) [this.failure, this.isBoardDown] = [undefined, false];
    if (performance.now() < deadline) this.goOnUntil(deadline);
    this.judgeAfter(deadline - performance.now());
    this.intervalMs = renew_in_ms;
    this.renewAfter(wasRetried ? 0 : from + renew_in_ms - performance.now());
  }

  private lose(error: unknown): void {
    this.stop();
    this.lost.abort(error);
  }

  private goOnUntil(deadline: number): void {
    this.options.onDeadline?.(deadline);
    this.doubt(false);
  }

  private doubt(isInDoubt: boolean): void {
    if (isInDoubt !== this.isInDoubt) this.options.onDoubt?.(isInDoubt);
    this.isInDoubt = isInDoubt;
  }

  /** What was known before a freeze says nothing now, and a board on another machine has counted all of it. */
  private wake(uncountedMs: number): void {
    this.askingUntil = performance.now() + ASK_MS;
    this.isBoardDown = false;
    this.deadline -= uncountedMs;
    this.judgeAfter(this.deadline - performance.now());
    this.renewAfter(0);
  }

  private judgeAfter(ms: number): void {
    clearTimeout(this.expiry);
    this.expiry = setTimeout(() => void this.judge(), Math.max(0, ms));
  }

  /** The lease has run out. The work goes on only while nobody else can be given the item. */
  private async judge(): Promise<void> {
    // After a freeze, this timer may be the first to fire.
    awakeNow();
    const { expiry } = this;
    const isAsking = performance.now() < this.askingUntil;
    if (!this.failure && !isAsking) this.isBoardDown = await this.client.isBoardDown(undefined);
    if (this.isStopped || this.expiry !== expiry) return;
    const isOver = this.failure?.code === 'NOT_RENEWABLE' || this.client.isDisconnected;
    if (!isOver && this.isBoardDown) this.goOnUntil(performance.now() + 2 * RETRY_MS);
    else if (!isOver && (isAsking || this.options.onDoubt)) this.doubt(true);
    else return this.expire();
    this.judgeAfter(RETRY_MS);
  }

  private expire(): void {
    const { failure, held } = this;
    const message = `the claim on ${held.item} could not be renewed in time${failure ? `: ${failure.message}` : ''}`;
    const details = { ...held, why: failure?.details.why };
    this.lose(new WorkboardError('CLAIM_NOT_HELD', message, details, { cause: failure }));
  }

  private renewAfter(delayMs: number): void {
    const { maxIntervalMs = 30_000 } = this.options;
    clearTimeout(this.nextRenewal);
    this.nextRenewal = setTimeout(
      () => void this.renew(),
      Math.max(LEAST_INTERVAL_MS, Math.min(delayMs, maxIntervalMs)),
    );
  }

  private async renew(): Promise<void> {
    if (this.renewing || this.isStopped) return;
    this.renewing = new AbortController();
    const { signal } = this.renewing;
    const asked = performance.now();
    let wasRetried = false;
    const onFailure = (failure: WorkboardError): void => {
      wasRetried = true;
      this.failure = failure;
      void this.client.isBoardDown(failure).then((isDown) => {
        if (this.failure === failure) this.isBoardDown = isDown;
      });
    };
    try {
      const idle = this.options.idleMs?.();
      const body = {
        ...this.held,
        idle: idle === undefined ? undefined : `${Math.max(0, Math.round(idle))}ms`,
      };
      const renewal = await this.client.renew(this.board, body, { signal, onFailure });
      if (!signal.aborted) this.extend(asked, renewal, wasRetried);
    } catch (error) {
      if (signal.aborted) return;
      if (!hasCode(error, 'UNAVAILABLE', 'UNCERTAIN', 'NOT_RENEWABLE')) return this.lose(error);
      if (!error.retryable || !this.failure) this.failure = error;
      this.renewAfter(error.retryable ? RETRY_MS : this.intervalMs);
    } finally {
      this.renewing = undefined;
    }
  }
}

/** Renews a claim until `stop`. It goes by durations alone, so the local clock may be wrong. */
export function keepClaim(client: Client, board: string, grant: Kept, options: KeeperOptions = {}): Keeper {
  const keeper = new ClaimKeeper(client, board, { item: grant.item.id, attempt: grant.attempt }, options);
  keeper.extend(performance.now(), grant);
  return { signal: keeper.lost.signal, stop: keeper.stop };
}
