// One request to the service, retried under the same `op` until it has an answer.

import { setTimeout as sleep } from 'node:timers/promises';
import pRetry, { AbortError } from 'p-retry';
import { MOST_DELAY_MS, withDeadline } from '../link/deadline.js';
import { type Link, linkOf } from '../link/link.js';
import { invalid, messageOf, pastLimit, type WireError, WorkboardError } from '../protocol/errors.js';
import { NO_BOARD, noticeSubject, requestSubject } from '../protocol/subjects.js';
import { durationMs, isDuration } from '../protocol/units.js';
import { Pace, QUICK_TRIES } from './pace.js';
import { FOR_EVER } from './retry.js';

/** The part of a NATS connection that the client uses. `nats` 2.x and the v3 transport both have it. */
export interface Connection {
  readonly info?:
    | {
        max_payload: number;
        port?: number;
        client_ip?: string;
        jetstream?: boolean;
        cluster?: string;
        domain?: string;
      }
    | undefined;
  getServer?(): string;
  request(subject: string, data: Uint8Array, options: { timeout: number }): Promise<{ data: Uint8Array }>;
  subscribe(subject: string, options: { callback: () => void }): { unsubscribe(): void };
  status(): AsyncIterable<{ type: string; error?: unknown }>;
  isClosed(): boolean;
}

export interface Delivery {
  subject: string;
  body: { op?: string; wait?: string; items?: unknown[] };
  /** Whether a try that got no answer may have changed something. */
  writes: boolean;
  signal: AbortSignal | undefined;
  onFailure?: ((error: WorkboardError) => void) | undefined;
}

type Try = { reply: object } | { error: WorkboardError; final: boolean };

const BACKOFF = { ...FOR_EVER, minTimeout: 12, maxTimeout: 300, randomize: true };
const PROBE_MS = 3000;
const RETRY_ADVICE = 'it may have been written, so retry with the same op';
const DEFAULT_PAYLOAD_BYTES = 1024 * 1024;

const utf8 = new TextDecoder();

function bodyBytes(body: object): Uint8Array {
  // JSON turns NaN into null, which would lift a limit instead of being refused.
  const refuseLossy = (field: string, value: unknown): unknown => {
    if (typeof value !== 'number' || Number.isFinite(value)) return value;
    throw invalid(field, `${field} must be a finite number`);
  };
  const json = JSON.stringify(body);
  return Buffer.from(json.includes('null') ? JSON.stringify(body, refuseLossy) : json);
}

/** The server is up, and no service listens on it. `nats` 2.x gives only the status code. */
export function isNoResponders(cause: unknown): boolean {
  return /^503$|no responders/i.test(messageOf(cause));
}

function onlyIfAnswered(trying: Promise<Try>): Promise<Try> {
  return new Promise((resolve) => void trying.then((result) => 'reply' in result && resolve(result)));
}

export class Transport {
  /** The server is up, and refuses this client's login. */
  isLoginRefused = false;
  private readonly link: Link | undefined;
  private readonly pace: Pace;
  private closed = false;
  private isProbing = false;
  private knownPayload = DEFAULT_PAYLOAD_BYTES;
  private notices: { unsubscribe(): void } | undefined;
  private readonly waiting = new Set<() => void>();
  private readonly inFlight = new Set<(error: Error) => void>();

  constructor(
    private readonly connection: Connection,
    private readonly namespace: string,
    private readonly actor: string,
    private readonly retryMs: number,
  ) {
    this.link = linkOf(connection);
    this.pace = new Pace(this.link);
    this.watchConnection().catch(() => {});
  }

  get maxPayload(): number {
    // The NATS client forgets it while it redials.
    this.knownPayload = this.connection.info?.max_payload ?? this.knownPayload;
    return this.knownPayload;
  }

  get isClosed(): boolean {
    return this.closed || this.connection.isClosed();
  }

  async deliver({ subject, body, writes, signal, onFailure }: Delivery): Promise<object> {
    const waitMs = typeof body.wait === 'string' && isDuration(body.wait) ? durationMs(body.wait) : 0;
    const waitEnds = performance.now() + waitMs;
    const bytes = this.encode(body);
    let failingSince: number | undefined;
    let uncertain: WorkboardError | undefined;
    // The reply to an earlier try may only be slow, and is as good as any. A wait is replaced by its next try.
    const earlier: Promise<Try>[] = [];
    return pRetry(async (tries) => {
      const sentAt = performance.now();
      const callerHasLeft = signal?.aborted === true;
      // For a caller that has left, a try only finds out what an earlier one did.
      if (callerHasLeft && !uncertain) throw new AbortError('the caller has left');
      const waitLeft = callerHasLeft ? 0 : Math.max(0, Math.round(waitEnds - sentAt));
      const sent = tries > 1 && waitMs > 0 ? bodyBytes({ ...body, wait: `${waitLeft}ms` }) : bytes;
      const timeout = this.pace.timeoutMs(tries, waitLeft, sent.length, body.items?.length ?? 0);
      const replying = this.tryOnce(subject, sent, timeout + MOST_DELAY_MS, writes, waitLeft);
      const first = earlier.length === 0 ? replying : Promise.race([...earlier, replying]);
      const trying = withDeadline(first, timeout, this.link).catch((cause: unknown) => {
        if (waitMs === 0) earlier.push(onlyIfAnswered(replying));
        return this.failure(subject, cause, writes);
      });
      const outcome = await (waitLeft > 0 ? this.unlessWaitIsLost(trying) : trying);
      if (!outcome) {
        const lost = new WorkboardError(
          'UNCERTAIN',
          `the service went away during the wait; ${RETRY_ADVICE}`,
        );
        // The try that was left behind may still be carried out.
        if (writes) uncertain ??= lost;
        throw lost;
      }
      if ('reply' in outcome) return outcome.reply;
      const { error, final } = outcome;
      if (!error.retryable) throw new AbortError(error);
      onFailure?.(error);
      if (error.code === 'UNCERTAIN') uncertain = error;
      // Any other server would give the same answer about a board's trouble or a share.
      if (error.details.why === undefined && error.details.share === undefined) this.pace.failed(sentAt);
      failingSince ??= Math.min(performance.now(), sentAt + waitLeft);
      // With a `why`, a board needs an operator, unless another instance is of a newer release.
      const isPermanent = final || (error.details.why !== undefined && tries > QUICK_TRIES);
      const isLast =
        isPermanent || callerHasLeft || this.isClosed || performance.now() - failingSince >= this.retryMs;
      // Once one try may have been written, a later "nothing was written" is not the whole truth.
      throw isLast ? new AbortError(uncertain?.with({ op: body.op }) ?? error) : error;
    }, BACKOFF);
  }

  close(): void {
    this.closed = true;
    if (!this.connection.isClosed()) this.notices?.unsubscribe();
  }

  private encode(body: object): Uint8Array {
    const bytes = bodyBytes(body);
    if (bytes.length <= this.maxPayload) return bytes;
    throw pastLimit(
      'body',
      `the request takes ${bytes.length} bytes, and the server allows ${this.maxPayload}`,
    );
  }

  private async tryOnce(
    subject: string,
    bytes: Uint8Array,
    timeout: number,
    writes: boolean,
    waitMs: number,
  ): Promise<Try> {
    if (this.isClosed)
      return { error: new WorkboardError('UNAVAILABLE', 'the client is closed'), final: true };
    const sentAt = performance.now();
    try {
      const { data } = await new Promise<{ data: Uint8Array }>((resolve, reject) => {
        const replying = this.connection.request(subject, bytes, { timeout });
        this.inFlight.add(reject);
        replying.finally(() => this.inFlight.delete(reject)).then(resolve, reject);
      });
      const reply = JSON.parse(utf8.decode(data)) as { ok: boolean; error: WireError };
      const error = reply.ok ? undefined : WorkboardError.fromJSON(reply.error);
      this.pace.answered(
        bytes.length + data.length,
        waitMs > 0 ? 0 : performance.now() - sentAt,
        !error?.retryable,
      );
      return error ? { error, final: false } : { reply };
    } catch (cause) {
      return this.failure(subject, cause, writes);
    }
  }

  private failure(subject: string, cause: unknown, writes: boolean): Try {
    const words = messageOf(cause);
    const [, , actor, board, verb] = subject.split('.');
    if (/permissions.violation/i.test(words)) {
      const what = /subscription/i.test(words)
        ? `listen for replies; set the inbox prefix _INBOX_${actor}`
        : `send ${verb} as ${actor} on board ${board}; ask for one with the right name, role and boards`;
      return {
        error: new WorkboardError('FORBIDDEN', `this credential may not ${what}`, {}, { cause }),
        final: true,
      };
    }
    if (isNoResponders(cause)) {
      const message = `no service answers in the namespace ${this.namespace}; start one with "workboard serve"`;
      return {
        error: new WorkboardError('UNAVAILABLE', message, {}, { cause }),
        final: !this.pace.expectsService,
      };
    }
    const advice = writes ? RETRY_ADVICE : 'try again';
    return {
      error: new WorkboardError(
        writes ? 'UNCERTAIN' : 'UNAVAILABLE',
        `the service did not answer ${verb} (${words}); ${advice}`,
        {},
        { cause },
      ),
      final: false,
    };
  }

  /** A wait is held by one instance, and is lost with it or with the connection. Gives nothing if it may have been. */
  private unlessWaitIsLost(trying: Promise<Try>): Promise<Try | undefined> {
    if (!this.isClosed)
      this.notices ??= this.connection.subscribe(noticeSubject(this.namespace), {
        callback: this.resendWaits,
      });
    return new Promise((resolve) => {
      const resend = (): void => resolve(undefined);
      this.waiting.add(resend);
      void trying.then(resolve).finally(() => this.waiting.delete(resend));
      if (this.link?.canMove && !this.isProbing) void this.probeWhileWaiting();
    });
  }

  /** No notice reaches a server that is cut off from its peers. A ping fails there, and so moves the connection. */
  private async probeWhileWaiting(): Promise<void> {
    const subject = requestSubject(this.namespace, this.actor, NO_BOARD, 'ping');
    this.isProbing = true;
    while (this.waiting.size > 0 && !this.isClosed) {
      await sleep(PROBE_MS, undefined, { ref: false });
      if (this.waiting.size > 0)
        await this.deliver({ subject, body: {}, writes: false, signal: undefined }).catch(() => {});
    }
    this.isProbing = false;
  }

  private readonly resendWaits = (): void => {
    for (const resend of this.waiting) resend();
    this.waiting.clear();
  };

  private async watchConnection(): Promise<void> {
    for await (const { type, error } of this.connection.status()) {
      if (this.closed) return;
      // The NATS client would let each request wait out its timeout, for a reply that cannot come.
      if (type === 'disconnect') for (const fail of this.inFlight) fail(new Error('the connection was lost'));
      if (type === 'reconnect') {
        this.isLoginRefused = false;
        this.resendWaits();
      }
      if (type === 'error' && /authorization violation/i.test(messageOf(error))) this.isLoginRefused = true;
    }
  }
}
