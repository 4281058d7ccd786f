import { randomUUID } from 'node:crypto';
import pTimeout from 'p-timeout';
import { invalid, type WorkboardError } from '../protocol/errors.js';
import { extend } from '../protocol/extend.js';
import { isOnBoard, placeToken, takesOp, verbNames } from '../protocol/outline.js';
import { checkName, DEFAULT_NAMESPACE, NO_BOARD, requestSubject } from '../protocol/subjects.js';
import type { BoardlessVerb, Reply, Request, Verb } from '../protocol/verbs/index.js';
import type { Grant } from '../protocol/views.js';
import { closeConnection, openConnection } from './connection.js';
import { withContext } from './nats-context.js';
import { OutageDetector } from './outage.js';
import { defaultMask, type Mask, maskWrite } from './secrets.js';
import type { ConnectionSettings } from './settings.js';
import { type Connection, type Delivery, Transport } from './transport.js';

const DEFAULT_RETRY_MS = 30_000;
const GIVE_BACK_MS = 3000;

export interface ClientOptions extends ConnectionSettings {
  /** A connection of your own, from `nats` 2.x or the v3 transport. The client never closes it. */
  connection?: Connection | undefined;
  /** Who is asking. A credential file from `workboard user add` supplies it. */
  actor?: string | undefined;
  /** @internal Who is asking if neither `actor` nor the credential says. */
  defaultActor?: string | undefined;
  namespace?: string | undefined;
  /** How long a request is retried while the service is unavailable. Default 30 s. */
  retryMs?: number | undefined;
  /** Takes secrets out of notes, reasons and questions. By default it knows those of `process.env` and the login. */
  mask?: Mask | undefined;
}

export interface CallOptions {
  /** Ends the call at once. A claim that was granted meanwhile is given back. */
  signal?: AbortSignal | undefined;
  /** For `post`: told how many items are stored so far. */
  onProgress?: ((stored: number) => void) | undefined;
  /** @internal Told of each try that failed in a way that may pass. */
  onFailure?: Delivery['onFailure'];
}

type Arguments<V extends Verb> =
  Record<never, never> extends Request<V>
    ? [body?: Request<V>, options?: CallOptions]
    : [body: Request<V>, options?: CallOptions];

export type Method<V extends Verb> = V extends BoardlessVerb
  ? (...rest: Arguments<V>) => Promise<Reply<V>>
  : (board: string, ...rest: Arguments<V>) => Promise<Reply<V>>;

/** One method for each verb. Each resolves with the reply, or rejects with a `WorkboardError`. */
export type Client = { readonly [V in Verb]: Method<V> } & {
  readonly actor: string;
  readonly namespace: string;
  readonly isDisconnected: boolean;
  /** @internal */
  readonly mask: Mask;
  /** @internal Whether nobody else can reach the board either, going by the latest try's failure. */
  isBoardDown(failure: WorkboardError | undefined): Promise<boolean>;
  /** Sends a verb by name. */
  request<V extends Verb>(verb: V, board: string, body: Request<V>, options?: CallOptions): Promise<Reply<V>>;
  /** Ends the client, and its connection if it made that itself. (`close` closes a board.) */
  disconnect(): Promise<void>;
};

function grantIn(verb: Verb, reply: object): Grant | undefined {
  const claim = (verb === 'claim' ? reply : (reply as Reply<'complete'>).next) as Reply<'claim'> | undefined;
  return claim?.item && claim.held ? claim : undefined;
}

function build(
  transport: Transport,
  outages: OutageDetector,
  actor: string,
  namespace: string,
  release: () => Promise<void>,
  mask: Mask,
): Client {
  const givingBack = new Set<Promise<unknown>>();

  async function deliver(
    verb: Verb,
    board: string,
    given: object,
    { signal, onFailure }: CallOptions = {},
  ): Promise<object> {
    const place = placeToken(verb, board);
    const writes = takesOp(verb);
    const body: Delivery['body'] = writes ? await maskWrite(verb, given, mask) : given;
    return transport.deliver({
      subject: requestSubject(namespace, actor, place, verb),
      body: writes ? extend(body, { op: body.op ?? randomUUID() }) : { ...body },
      writes,
      signal,
      onFailure,
    });
  }

  /** An item that arrives after its caller left would otherwise lie idle for a whole lease. */
  async function giveBack(
    verb: Verb,
    board: string,
    body: Request<'claim'>,
    late: Promise<object>,
  ): Promise<void> {
    if (body.wait !== undefined) deliver('leave', board, { seat: body.seat }).catch(() => {});
    const grant = grantIn(verb, await late);
    if (!grant) return;
    const held = { item: grant.item.id, attempt: grant.attempt };
    await deliver('abandon', board, { ...held, reason: 'its caller had left', counts: false });
  }

  async function send<V extends Verb>(
    verb: V,
    board: string,
    body: Request<V>,
    options: CallOptions,
  ): Promise<Reply<V>> {
    const { signal } = options;
    signal?.throwIfAborted();
    const replying = deliver(verb, board, body as object, options) as Promise<Reply<V>>;
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        reject(signal?.reason);
        if (verb !== 'claim' && verb !== 'complete') return;
        const given: Promise<unknown> = giveBack(verb, board, body as Request<'claim'>, replying)
          .catch(() => {})
          .finally(() => givingBack.delete(given));
        givingBack.add(given);
      };
      signal?.addEventListener('abort', leave);
      replying.finally(() => signal?.removeEventListener('abort', leave)).then(resolve, reject);
    });
  }

  function request<V extends Verb>(
    verb: V,
    board: string,
    body = {} as Request<V>,
    options: CallOptions = {},
  ): Promise<Reply<V>> {
    const { knowledge } = body as Request<'configure'>;
    if ((verb === 'open' || verb === 'configure') && typeof knowledge === 'string')
      return send('kb-open', knowledge, { board: checkName('board', board) }, options).then(() =>
        send(verb, board, body, options),
      );
    if (verb !== 'post') return send(verb, board, body, options);
    const onBoard = <W extends Verb>(other: W, part: Request<W>): Promise<Reply<W>> =>
      send(other, board, part, options);
    // Loaded late, since a worker's command starts often and seldom posts.
    return import('./split-post.js').then(({ postInParts }) =>
      postInParts(onBoard, body as Request<'post'>, transport.maxPayload, options.onProgress),
    ) as Promise<Reply<V>>;
  }

  const methods = verbNames().map((verb) => [
    verb,
    isOnBoard(verb) ? request.bind(null, verb) : request.bind(null, verb, NO_BOARD),
  ]);
  return {
    ...Object.fromEntries(methods),
    actor,
    namespace,
    mask,
    get isDisconnected() {
      return transport.isClosed;
    },
    isBoardDown: async (failure: WorkboardError | undefined) =>
      !transport.isLoginRefused && outages.isBoardDown(failure),
    request,
    async disconnect() {
      await pTimeout(Promise.all(givingBack), { milliseconds: GIVE_BACK_MS, message: false });
      transport.close();
      await release();
    },
  };
}

/** Connects to a URL, or uses a connection that you have. */
export async function connect(options: ClientOptions): Promise<Client> {
  const settings = options.connection ? options : withContext(options);
  const opened = options.connection ? undefined : await openConnection(settings);
  const release = async (): Promise<void> => opened && closeConnection(opened.connection);
  try {
    const actor = options.actor ?? opened?.actor ?? options.defaultActor;
    if (actor === undefined) throw invalid('actor', 'say who is asking, with actor or a credential file');
    const namespace = checkName('namespace', options.namespace ?? opened?.namespace ?? DEFAULT_NAMESPACE);
    const connection = opened?.connection ?? (options.connection as Connection);
    const transport = new Transport(
      connection,
      namespace,
      checkName('actor', actor),
      options.retryMs ?? DEFAULT_RETRY_MS,
    );
    const mask = options.mask ?? defaultMask(settings);
    return build(transport, new OutageDetector(connection), actor, namespace, release, mask);
  } catch (error) {
    await release();
    throw error;
  }
}
