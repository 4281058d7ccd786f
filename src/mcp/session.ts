// Carries out one host's tool calls, filling in what a model should not have to: seat, attempt and op.
import { randomBytes, randomUUID } from 'node:crypto';
import pTimeout from 'p-timeout';
import { blockOnBrief, briefStatus, unreadBriefNotice } from '../client/brief.js';
import type { Client } from '../client/client.js';
import { maskFields } from '../client/secrets.js';
import { hasCode, messageOf } from '../protocol/errors.js';
import type { ItemDraft } from '../protocol/fields.js';
import { isKnowledgeVerb } from '../protocol/outline.js';
import { durationMs } from '../protocol/units.js';
import { validate } from '../protocol/validate.js';
import type { Reply, Request, Verb } from '../protocol/verbs/index.js';
import { Claims, type Held } from './claims.js';
import { callOnBase } from './facts.js';
import { isPaged, readPage } from './pages.js';
import { type ClaimResult, present } from './results.js';
import type { Tool, ToolRole } from './tools.js';

/** Hosts commonly give up on a call after 60 s. */
const MOST_WAIT = '50s';
const LAST_CALLS_MS = 3000;
const GIVE_BACK_MS = 15_000;
const UNCERTAIN_OPS_REMEMBERED = 100;
/** The client leaves these as a person wrote them, but a model may quote a program's output anywhere. */
const MODEL_TEXT = ['title', 'detail', 'data', 'component', 'subject'];

export interface SessionOptions {
  /** Called at the first tool call, so that a host can start before the service does. */
  connect(): Promise<Client>;
  roles: readonly ToolRole[];
  board?: string | undefined;
  can?: string[] | undefined;
  /** A claim that the runner around this process holds, renews and ends. */
  inherited?: Held | undefined;
  say(line: string): void;
}

interface Body {
  item?: string;
  attempt?: string;
  wait?: string;
  can?: string[];
  limit?: number;
  next?: boolean;
  items?: ItemDraft[];
}

export class Session {
  readonly claims = new Claims();
  /** Hosts start many servers from one configuration, so no configured name could tell them apart. */
  private readonly seat = `mcp-${randomBytes(5).toString('hex')}`;
  /** The `op` of each write whose outcome the model never saw, by its arguments. */
  private readonly uncertainOps = new Map<string, string>();
  private readonly calls = new Set<Promise<unknown>>();
  private client: Promise<Client> | undefined;

  constructor(private readonly options: SessionOptions) {
    if (options.inherited) this.claims.remember(options.inherited);
  }

  /** Gives the result for the model, or rejects with a `WorkboardError`. */
  async call(tool: Tool, input: unknown, signal: AbortSignal): Promise<object> {
    const calling = this.perform(tool, input, signal);
    this.calls.add(calling);
    return calling.finally(() => this.calls.delete(calling));
  }

  async close(): Promise<void> {
    // A `complete` that is on its way must not be overtaken by the abandon.
    await pTimeout(Promise.allSettled(this.calls), { milliseconds: LAST_CALLS_MS, message: false });
    await this.claims.abandonAll(AbortSignal.timeout(GIVE_BACK_MS), ({ item }, error) =>
      this.options.say(
        `${item} could not be given back, and returns when its lease lapses: ${messageOf(error)}`,
      ),
    );
    const client = await this.client?.catch(() => undefined);
    await client?.disconnect();
  }

  private async connected(): Promise<Client> {
    this.client ??= this.options.connect();
    const connecting = this.client;
    const forget = (): void => {
      if (this.client === connecting) this.client = undefined;
    };
    const client = await connecting.catch((error: unknown) => {
      forget();
      throw error;
    });
    if (!client.isDisconnected) return client;
    forget();
    return this.connected();
  }

  private async perform(tool: Tool, input: unknown, signal: AbortSignal): Promise<object> {
    const { verb } = tool;
    const given = validate(tool.input, input) as Body & { board?: string; whole?: boolean };
    const { board = this.options.board ?? '', whole = false, ...body } = given;
    if (body.wait !== undefined && durationMs(body.wait) > durationMs(MOST_WAIT)) body.wait = MOST_WAIT;
    if (tool.underClaim) body.attempt = this.claims.attemptOn(board, body.item ?? '', body.attempt);
    // The next claim would be on the runner's seat, and the runner takes its own.
    if (body.attempt === this.options.inherited?.attempt) delete body.next;
    // What a model posts under a claim is a follow-up, and counts against the board's limits on those.
    const origin = this.claims.heldOn(board)?.item;
    if (origin !== undefined && body.items)
      body.items = body.items.map((draft) =>
        draft.id === origin ? draft : { spawned_from: origin, ...draft },
      );
    const client = await this.connected();
    if (!tool.readOnly) Object.assign(body, await maskFields(body, MODEL_TEXT, client.mask));
    if (isKnowledgeVerb(verb))
      return callOnBase(client, verb, board, body, this.claims.heldOn(board), signal);
    const read = (limit?: number): Promise<object> =>
      client.request(verb, board, { ...body, limit } as Request<Verb>, { signal });
    if (isPaged(verb)) return readPage(verb, body.limit, read);
    if (tool.readOnly) return present(verb, await read(), whole);
    if (verb === 'claim') return present(verb, await this.claim(client, board, body, signal));
    return present(verb, await this.write(client, verb, board, body, signal));
  }

  private async claim(client: Client, board: string, body: Body, signal: AbortSignal): Promise<object> {
    try {
      const request = { can: this.options.can, ...body, seat: this.seat };
      return await this.keepGranted(client, board, await client.claim(board, request, { signal }));
    } catch (error) {
      if (hasCode(error, 'ALREADY_HOLDING')) {
        // The seat is this server's alone, so the claim is too, even if the reply that granted it was lost.
        const { item = '', attempt = '' } = error.details;
        const lease = await client.renew(board, { item, attempt }).catch(() => undefined);
        if (lease) this.claims.keep(client, { board, item, attempt }, lease);
      }
      throw error;
    }
  }

  /** Gives what the model is to hear of the claim. */
  private async keepGranted(client: Client, board: string, claim: Reply<'claim'>): Promise<ClaimResult> {
    if (!claim.item || !claim.held) return claim;
    const { id } = claim.item;
    this.claims.keep(client, { board, item: id, attempt: claim.attempt }, claim);
    const brief = await briefStatus(claim.item);
    if (brief === 'fine') return claim;
    if (brief === 'unread') return { ...claim, check_brief: unreadBriefNotice(claim.item) };
    await blockOnBrief(client, board, claim);
    this.claims.release(claim.attempt);
    return {
      item: null,
      why: 'brief',
      reason: `the brief of ${id} has changed, so it waits for a person; claim again`,
    };
  }

  /** A write runs to its end even if the host cancels it, so that what is held stays known. */
  private async write(
    client: Client,
    verb: Verb,
    board: string,
    body: Body,
    signal: AbortSignal,
  ): Promise<object> {
    const key = JSON.stringify([verb, board, body]);
    const op = this.uncertainOps.get(key) ?? randomUUID();
    this.uncertainOps.delete(key);
    const rememberOp = (): void => {
      this.uncertainOps.set(key, op);
      if (this.uncertainOps.size > UNCERTAIN_OPS_REMEMBERED)
        this.uncertainOps.delete(this.uncertainOps.keys().next().value ?? '');
    };
    if (signal.aborted) rememberOp();
    signal.addEventListener('abort', rememberOp);
    const { attempt = '' } = body;
    try {
      const reply = await client.request(verb, board, { ...body, op } as Request<Verb>);
      if (verb === 'complete' || verb === 'abandon' || (reply as Reply<'block'>).blocked)
        this.claims.release(attempt);
      const { next } = reply as Reply<'complete'>;
      return next ? { ...reply, next: await this.keepGranted(client, board, next) } : reply;
    } catch (error) {
      if (hasCode(error, 'UNCERTAIN', 'UNAVAILABLE')) rememberOp();
      if (hasCode(error, 'CLAIM_NOT_HELD', 'BOARD_CLOSED')) this.claims.release(attempt);
      throw error;
    } finally {
      signal.removeEventListener('abort', rememberOp);
    }
  }
}
