// Looks at the servers, the buckets and the service. Its one write expires by itself.

import type { StreamInfo } from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';
import { type Client, type ClientOptions, connect } from '../client/client.js';
import { closeConnection, openConnection } from '../client/connection.js';
import { pages } from '../client/pages.js';
import type { ConnectionSettings } from '../client/settings.js';
import { waitUntil } from '../os/wait.js';
import { hasCode, messageOf } from '../protocol/errors.js';
import { LIMITS } from '../protocol/limits.js';
import { DEFAULT_NAMESPACE } from '../protocol/subjects.js';
import type { JetStream } from '../store/jetstream/connection.js';
import { findJetStream } from '../store/jetstream/place.js';
import { type BucketPlan, faultsOf, PLANS, streamOf } from '../store/jetstream/provision.js';
import {
  type BucketFacts,
  type Facts,
  isSeen,
  type ServerFacts,
  type StoreFacts,
  timed,
  type Unseen,
} from './facts.js';
import { readMonitor } from './monitor.js';
import { testWrite } from './test-write.js';

const CATCH_UP_MS = 1000;

function serverOf({ info }: NatsConnection): ServerFacts[] {
  if (!info) return [];
  const { server_id: id, server_name: name, version, cluster } = info;
  return [{ id, name, version, clustered: Boolean(cluster) }];
}

/** A connection shows only the one server that it reached, so each is dialled by itself. */
async function dialEach(
  settings: ConnectionSettings,
  urls: string,
  unreached: string[],
): Promise<ServerFacts[]> {
  // One URL's login serves for all of them.
  const login = /(?:^|,|\/\/)([^/,]*@)/.exec(settings.server ?? '')?.[1] ?? '';
  const dial = async (url: string): Promise<ServerFacts[]> => {
    try {
      const { connection } = await openConnection({
        ...settings,
        server: url.replace('//', () => `//${login}`),
      });
      const found = serverOf(connection);
      await closeConnection(connection);
      return found;
    } catch {
      unreached.push(`${url} cannot be reached`);
      return [];
    }
  };
  return (await Promise.all(urls.split(',').map(dial))).flat();
}

/** A credential that is held to some boards may not list them. */
async function stoppedBoards(client: Client): Promise<string[]> {
  const names: string[] = [];
  try {
    for await (const { boards } of pages((cursor) => client.boards({ cursor, limit: LIMITS.page })))
      for (const { name, state } of boards) if (state === 'stopped') names.push(name);
  } catch (error) {
    if (!hasCode(error, 'FORBIDDEN')) throw error;
  }
  return names;
}

async function askService(options: ClientOptions): Promise<Facts['service']> {
  const client = await connect(options);
  try {
    const [reply, offsetOf] = await timed(() => client.ping());
    return { ...reply, clock: offsetOf(reply.time), stopped: await stoppedBoards(client) };
  } catch (error) {
    return { unseen: messageOf(error) };
  } finally {
    await client.disconnect();
  }
}

/** The bucket for people is made at its first use, and a namespace of release 0.1.0 lacks the one for leases. */
function plansFor(namespace: string, streams: string[]): BucketPlan[] {
  const optional = [PLANS.leases(namespace), PLANS.people(namespace)];
  const present = optional.filter(({ name }) => streams.includes(streamOf(name)));
  return [PLANS.history(namespace), PLANS.records(namespace), PLANS.clock(namespace), ...present];
}

function bucketOf(plan: BucketPlan, { config, cluster, state }: StreamInfo): BucketFacts {
  const faults = faultsOf(plan, config);
  if (plan.revisions === 'all' && state.messages < state.last_seq)
    faults.push(`it has lost ${state.last_seq - state.messages} of its ${state.last_seq} revisions`);
  const followers = cluster?.replicas ?? [];
  return {
    name: plan.name,
    faults,
    replicas: config.num_replicas,
    holders: [cluster?.leader ?? [], ...followers.map(({ name }) => name)].flat(),
    lagging: followers.filter(({ current, offline }) => offline || !current).map(({ name }) => name),
    leaderless: config.num_replicas > 1 && !cluster?.leader,
  };
}

/** A follower is behind for a moment after each write, which is no fault. */
async function readSettledStore(jetStream: JetStream, namespace: string): Promise<StoreFacts | Unseen> {
  let store!: StoreFacts | Unseen;
  await waitUntil(async () => {
    store = await readStore(jetStream, namespace);
    return !isSeen(store) || store.buckets.every(({ lagging }) => lagging.length === 0);
  }, CATCH_UP_MS);
  return store;
}

async function readStore({ manager }: JetStream, namespace: string): Promise<StoreFacts | Unseen> {
  const store: StoreFacts = { buckets: [], missing: [] };
  try {
    const names: string[] = [];
    for await (const name of manager.streams.names()) names.push(name);
    for (const plan of plansFor(namespace, names)) {
      if (!names.includes(streamOf(plan.name))) {
        store.missing.push(plan.name);
        continue;
      }
      const [info, offsetOf] = await timed(() => manager.streams.info(streamOf(plan.name)));
      store.buckets.push(bucketOf(plan, info));
      if (info.ts) store.clock = offsetOf(info.ts);
    }
    return store;
  } catch (error) {
    const denied = /permissions.violation/i.test(messageOf(error));
    return {
      unseen: denied
        ? "this credential may not look at the buckets; use the service's or the owner's"
        : `JetStream did not answer (${messageOf(error)}); is it enabled, with a majority of its servers up?`,
    };
  }
}

export async function observe(settings: ClientOptions, monitors: URL[]): Promise<Facts> {
  const opened = await openConnection(settings);
  const { connection } = opened;
  const namespace = settings.namespace ?? opened.namespace ?? DEFAULT_NAMESPACE;
  const actor = settings.actor ?? opened.actor ?? 'doctor';
  const unreached: string[] = [];
  try {
    const dialled = opened.server.includes(',') ? await dialEach(settings, opened.server, unreached) : [];
    const servers = [...new Map([...serverOf(connection), ...dialled].map((one) => [one.id, one])).values()];
    // One after the other, so that no round trip that times a clock waits behind other work.
    const service = await askService({ connection, actor, namespace, retryMs: settings.retryMs });
    const jetStream = await findJetStream(connection, namespace);
    const store = await readSettledStore(jetStream, namespace);
    for (const url of monitors)
      await readMonitor(url, servers).catch((error: unknown) =>
        unreached.push(`${url.origin}: ${messageOf(error)}`),
      );
    const write = await testWrite(jetStream, namespace, store);
    return { servers, unreached, service, store, write };
  } finally {
    await closeConnection(connection);
  }
}
