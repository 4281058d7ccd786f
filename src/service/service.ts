// An instance on NATS: its requests, its peers and the rooms, started and stopped.
import { randomBytes } from 'node:crypto';
import type { NatsConnection } from '@nats-io/transport-node';
import pTimeout from 'p-timeout';
import type { Logger } from 'pino';
import type { CredentialChange } from '../protocol/credential-change.js';
import { revokedSubject, roomSubject } from '../protocol/subjects.js';
import type { Reply, Verb } from '../protocol/verbs/index.js';
import { openStore } from '../store/jetstream/open.js';
import type { Store } from '../store/store.js';
import { acceptAllLosses } from './accept-all-losses.js';
import { recordChange, takeChanges } from './audit/credentials.js';
import { Refusals } from './audit/refusals.js';
import { keepFileAnchor } from './file-anchor.js';
import type { Call } from './handlers/handler.js';
import { handle } from './handlers/index.js';
import { createInstance, type Instance } from './instance.js';
import { Intake } from './intake.js';
import type { Metrics, MetricsOptions } from './metrics/server.js';
import { Peers } from './peers.js';
import { Requests } from './requests.js';
import { type Capacity, DEFAULT_CAPACITY } from './shares.js';
import { StoreAnchor } from './store-anchor.js';

const FINISH_MS = 5000;

export interface ServiceOptions {
  connection: NatsConnection;
  namespace: string;
  log: Logger;
  /** Left out: as the namespace has, or for a new one three on a cluster. */
  replicas?: number | undefined;
  /** Left out: the namespace's buckets, on the connection. The service closes it when it stops. */
  store?: Store;
  durability?: Instance['durability'];
  /** Why the server's disk has no room for new entries, where this process can see that disk. */
  lackOfRoom?: (() => string | undefined) | undefined;
  capacity?: Partial<Capacity>;
  /** Where each store's anchor is kept. Left out, a loss that leaves the store consistent is not noticed at a start. */
  anchors?: string | undefined;
  /** A further anchor, in a file that `verify` can share. A store that is behind it is not served at all. */
  anchorFile?: string | undefined;
  /** Accepts whatever is found to be lost at the start. */
  acceptLoss?: boolean | undefined;
  metrics?: MetricsOptions | undefined;
  /** Awaited before any request is taken, with the means to put a change of a credential on the audit stream. */
  beforeRequests?: ((record: (change: CredentialChange) => Promise<void>) => Promise<void>) | undefined;
}

export interface Service {
  about: Pick<Reply<'ping'>, 'instance' | 'durability' | 'replicas' | 'server_version'>;
  /** Has this very instance carry out a valid request, where NATS would choose any. */
  handle<V extends Verb>(call: Call<V>): Promise<Reply<V>>;
  /** How many claims wait here for an item of the board. */
  waitingClaims(board: string): number;
  /** How many instances it knows to be up, itself included. */
  instanceCount(): number;
  /** Resolves with the reason if the instance has had to stop taking requests. Call `stop` then too. */
  failed: Promise<string>;
  /** Finishes the requests in flight, within a deadline. The connection stays open. */
  stop(): Promise<void>;
}

function withinDeadline(work: Promise<unknown>): Promise<unknown> {
  return pTimeout(work, { milliseconds: FINISH_MS, message: false });
}

/** Resolves once the instance has read the open boards and answers requests. */
export async function startService(options: ServiceOptions): Promise<Service> {
  const { connection, namespace, log, durability = 'unknown' } = options;
  const id = randomBytes(6).toString('hex');
  const store =
    options.store ??
    (await openStore(connection, namespace, options.replicas, options.lackOfRoom, durability));
  const announce = (board: string, text: string): void => {
    const bytes = Buffer.from(text);
    if (bytes.length > 0 && bytes.length <= store.describe().maxPayload && !connection.isClosed())
      connection.publish(roomSubject(namespace, board), bytes);
  };
  const peers: Peers = new Peers(connection, namespace, id, ({ board, worker, at }) =>
    instance.waitingClaims.replace(board, worker, at),
  );
  const instance = createInstance({ id, durability, peers, store, log, announce });
  let metrics: Metrics | undefined;
  const { anchors, anchorFile: path, acceptLoss } = options;
  const anchor = anchors === undefined ? undefined : new StoreAnchor(anchors, store, instance.view, log);
  instance.view.anchor = anchor;
  let anchorFile: Awaited<ReturnType<typeof keepFileAnchor>> | undefined;
  const halt = async (): Promise<void> => {
    for (const part of [instance.deadlines, instance.bases, instance.audit, peers, instance.view])
      part.stop();
    await Promise.all([anchor?.stop(), anchorFile?.stop(), metrics?.stop()]);
    store.close();
  };
  try {
    if (options.metrics)
      metrics = await (await import('./metrics/server.js')).serveMetrics(instance, options.metrics);
    if (metrics) log.info({ url: metrics.url }, 'serving metrics');
    // Before the view starts, since that may write lapses into a history that went back.
    if (path !== undefined) anchorFile = await keepFileAnchor(instance, { path, namespace, acceptLoss }, log);
    await instance.view.start();
    if (acceptLoss) await acceptAllLosses(instance, anchorFile?.losses, log);
    await options.beforeRequests?.((change) => recordChange(instance.access, change));
  } catch (error) {
    await halt();
    throw error;
  }

  instance.uptime.start();
  const refusals = new Refusals(instance.access, store.clock, log);
  const changes = takeChanges(connection, namespace, instance.access, log);
  const requests = new Requests(instance, {
    refusals,
    capacity: { ...DEFAULT_CAPACITY, ...options.capacity },
    log,
    observe: metrics?.observe,
    flush: () => withinDeadline(connection.flush().catch(() => {})),
  });
  const revocations = connection.subscribe(revokedSubject(namespace), {
    callback: (error, message) => void (error || requests.revoke(message.string())),
  });
  const intake = new Intake(connection, namespace, (error, message) =>
    error ? log.error({ err: error }, 'cannot receive requests') : requests.receive(message),
  );
  peers.onStaleRoute = (isPossible) => intake.outweighStaleRoute(isPossible);
  const failed = store.split?.finally(() => intake.close()) ?? new Promise<string>(() => {});
  peers.askForResend();
  await withinDeadline(connection.flush().catch(() => {}));
  metrics?.ready();

  const finish = async (): Promise<void> => {
    if (peers.connected) await intake.drain();
    instance.stopping = true;
    instance.waitingReads.stop();
    instance.waitingClaims.wakeAll();
    await requests.idle();
  };
  const stop = async (): Promise<void> => {
    await withinDeadline(finish());
    intake.close();
    revocations.unsubscribe();
    changes.unsubscribe();
    await withinDeadline(refusals.stop());
    await halt();
  };
  let stopped: Promise<void> | undefined;
  const { replicas, serverVersion } = store.describe();
  return {
    about: { instance: id, durability, replicas, server_version: serverVersion },
    handle: (call) => handle(instance, call),
    waitingClaims: (board) => instance.waitingClaims.count(board),
    instanceCount: () => peers.place.count,
    failed,
    stop: () => (stopped ??= stop()),
  };
}
