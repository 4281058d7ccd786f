// From the wire to a handler and back.

import type { Msg } from '@nats-io/transport-node';
import pTimeout from 'p-timeout';
import type { Logger } from 'pino';
import { faultOf, hasCode, invalid, uncertain, WorkboardError } from '../protocol/errors.js';
import { isVerb, placeOf, placeToken } from '../protocol/outline.js';
import { checkName, mayReplyTo, NO_BOARD } from '../protocol/subjects.js';
import { oneLine, quote } from '../protocol/text.js';
import { validate } from '../protocol/validate.js';
import type { Declaration } from '../protocol/verbs/declare.js';
import { type Request, VERBS, type Verb } from '../protocol/verbs/index.js';
import type { Refusals } from './audit/refusals.js';
import { encodeReply } from './fit.js';
import type { Call } from './handlers/handler.js';
import { handle } from './handlers/index.js';
import type { Instance } from './instance.js';
import { type Capacity, Pool, requireMemory } from './shares.js';
import { ActorQueue, kindOf, SMALL_BYTES } from './turns.js';

const LOG_EVERY_MS = 10_000;
const MOST_LOGGED = 32;
/** A refusal is sent after this long, even if it is not on the audit stream yet. */
const NOTE_MS = 500;

/** Told of each answered request. `verb` is a known verb or "unknown". */
export type Observer = (verb: string, error: WorkboardError | undefined, seconds: number) => void;

export interface RequestsOptions {
  capacity: Capacity;
  log: Logger;
  refusals: Refusals;
  observe: Observer | undefined;
  /** Resolves once the replies so far have left the process, or are lost. It never rejects. */
  flush(): Promise<unknown>;
}

const utf8 = new TextDecoder('utf-8', { fatal: true });

function parseBody(data: Uint8Array): unknown {
  try {
    return data.length === 0 ? {} : JSON.parse(utf8.decode(data));
  } catch (error) {
    const where = /position \d+/.exec((error as Error).message)?.[0];
    throw invalid(
      'body',
      `the body is not valid JSON in UTF-8${where ? ` (at ${where})` : ''}; send a JSON object`,
    );
  }
}

function parseCall(tokens: readonly string[], data: Uint8Array): Call<Verb> {
  const [namespace, , actor = '', board = '', verb = ''] = tokens;
  if (tokens.length !== 5)
    throw invalid('subject', `the subject must be ${namespace}.v1.<actor>.<board>.<verb>`);
  if (!isVerb(verb))
    throw invalid('verb', `unknown verb ${quote(verb)}; the verbs are ${Object.keys(VERBS).join(', ')}`);
  const declared: Declaration = VERBS[verb];
  checkName('actor', actor);
  if (placeToken(verb, board) !== board)
    throw invalid('board', `${verb} takes ${NO_BOARD} as the board in its subject`);
  return { verb, actor, board, request: validate(declared.request, parseBody(data)) as Request<Verb> };
}

export class Requests {
  private readonly pools: Record<keyof Capacity, Pool>;
  private readonly queues = new Map<string, ActorQueue>();
  private readonly inFlight = new Set<Promise<unknown>>();
  /** The shares whose refusal was logged lately, so that a flood does not fill the log too. */
  private logged = { since: 0, shares: new Set<string>() };

  constructor(
    private readonly instance: Instance,
    private readonly options: RequestsOptions,
  ) {
    const pool = (share: keyof Capacity): Pool => new Pool(share, options.capacity[share]);
    this.pools = { requests: pool('requests'), waits: pool('waits'), bytes: pool('bytes') };
  }

  receive(message: Msg): void {
    const { log } = this.options;
    const tokens = message.subject.split('.');
    if (message.reply && mayReplyTo(message.reply, tokens[2] ?? '')) {
      const answered = this.answer(message, tokens)
        .catch((error: unknown) => log.error({ err: error }, 'a request could not be answered'))
        .finally(() => this.inFlight.delete(answered));
      this.inFlight.add(answered);
    } else log.debug('dropped a request whose reply subject is not an inbox');
  }

  /** Ends the waits of an actor whose credential is gone, and refuses its requests that have not begun. */
  revoke(actor: string): void {
    const turns = this.queues.get(actor)?.turns ?? new Set();
    for (const turn of turns) turn.revoked = true;
    this.options.log.info({ actor: oneLine(actor, 80), requests: turns.size }, 'a credential was revoked');
    this.instance.waitingClaims.replaceAll(actor);
    this.instance.waitingReads.wakeAll();
  }

  /** Resolves once every request received so far has its reply. */
  idle(): Promise<unknown> {
    return Promise.all(this.inFlight);
  }

  private async answer(message: Msg, tokens: readonly string[]): Promise<void> {
    const started = performance.now();
    const [, , actor = '', , named = ''] = tokens;
    const verb = isVerb(named) ? named : 'unknown';
    const send = (outcome: object): number => {
      const error = outcome instanceof WorkboardError ? outcome : undefined;
      if (error?.details.share) this.logShare(actor, error);
      const bytes = this.respond(
        message,
        verb,
        error ? { ok: false, error: error.toJSON() } : { ok: true, ...outcome },
      );
      this.options.observe?.(verb, error, (performance.now() - started) / 1000);
      return bytes;
    };
    const held: (() => void)[] = [];
    try {
      // Before the body is looked at, so that a request past its share costs next to nothing.
      held.push(this.pools.bytes.take(actor, message.data.length));
      held.push(this.pools.requests.take(actor, 1));
    } catch (error) {
      held.pop()?.();
      return void send(this.failure(error, verb));
    }

    const queue = this.queues.get(actor) ?? new ActorQueue();
    this.queues.set(actor, queue);
    const turn = queue.newTurn(kindOf(verb, message.data.length));
    await turn.take();
    try {
      const outcome = await queue
        .run(async () => this.carryOut({ turn, ...parseCall(tokens, message.data) }, held))
        .catch((cause: unknown) => this.failure(cause, verb));
      await queue.run(async () => {
        const bytes = send(outcome);
        if (bytes > SMALL_BYTES) await queue.sending(bytes, this.options.flush());
      });
    } finally {
      for (const release of held) release();
      turn.release();
      queue.turns.delete(turn);
      if (queue.turns.size === 0) this.queues.delete(actor);
    }
  }

  /** The last of `held` is the one request that the call has counted as so far. */
  private carryOut(call: Call<Verb>, held: (() => void)[]): Promise<object> {
    const { actor, verb, request, turn } = call;
    const { wait, items } = request as { wait?: string; items?: unknown[] };
    turn?.requireCredential();
    requireMemory(this.instance.view, actor, verb);
    if (wait !== undefined) {
      held.pop()?.();
      held.push(this.pools.waits.take(actor, 1));
    } else if (items) held.push(this.pools.requests.take(actor, items.length - 1));
    return handle(this.instance, call).catch(async (error: unknown) => {
      if (hasCode(error, 'FORBIDDEN')) await this.noteRefusal(call);
      throw error;
    });
  }

  /** Of the request and the message only the item's id is kept, since the rest may be text that must be erasable. */
  private async noteRefusal({ actor, verb, board, request }: Call<Verb>): Promise<void> {
    const place = placeOf(verb);
    const { item = null } = place === 'board' ? (request as { item?: string }) : {};
    const noted = this.options.refusals.note({ actor, verb, item, ...(place && { [place]: board }) });
    await pTimeout(noted, { milliseconds: NOTE_MS, message: false });
  }

  private failure(cause: unknown, verb: string): WorkboardError {
    if (cause instanceof WorkboardError) return cause;
    this.options.log.error({ err: cause, verb }, 'a request failed unexpectedly');
    return uncertain('the service failed unexpectedly, and has logged why');
  }

  /** Gives the size of what it sent. */
  private respond(message: Msg, verb: string, reply: object): number {
    try {
      const bytes = Buffer.from(encodeReply(reply, this.instance.store.describe().maxPayload));
      message.respond(bytes);
      return bytes.length;
    } catch (error) {
      this.options.log.warn({ err: error, verb }, 'a reply could not be sent');
      return 0;
    }
  }

  private logShare(actor: string, error: WorkboardError): void {
    const now = performance.now();
    if (now - this.logged.since > LOG_EVERY_MS) this.logged = { since: now, shares: new Set() };
    const { share } = error.details;
    const { shares } = this.logged;
    if (shares.size === MOST_LOGGED || shares.has(`${actor} ${share}`)) return;
    shares.add(`${actor} ${share}`);
    const about = { actor: oneLine(actor, 80), share, reason: oneLine(faultOf(error), 300) };
    this.options.log.warn(about, 'refusing requests past a share');
  }
}
