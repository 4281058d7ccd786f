// A data folder as text: its files, and each bucket's keys and values as the server holds them.
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import type { Request, Verb } from '../../src/index.js';
import { NatsServer } from '../support/nats.js';
import { RELEASES, read } from './releases.js';

interface Bucket {
  config: Record<string, any>;
  revisions: [subject: string, value: string][];
}

export interface Stored {
  recorded_at: number;
  /** Where in the folder the server keeps its streams. */
  store: string;
  files: Record<string, string>;
  buckets: Bucket[];
  /** What the release answered to these requests. */
  answers: [verb: Verb, board: string, body: Request<Verb>, reply: any][];
  /** The claim that was live on the board `live`. */
  held: { item: string; attempt: string; until: string };
  /** The whole audit stream. Release 0.1.0 had none. */
  audit?: { cursor: string }[];
}

export const storedBy = (release: string): Stored => JSON.parse(read(RELEASES, release, 'stored.json'));

/** The state folder lies in the data folder, so that the anchor is recorded, and no two copies share one. */
export const stateIn = (data: string) => ({ XDG_STATE_HOME: join(data, 'state') });

/** Those that every supported server knows. */
const SETTINGS =
  /^(name|subjects|storage|retention|discard|max_msgs_per_subject|max_age|duplicate_window|num_replicas|deny_\w+|allow_(direct|rollup_hdrs))$/;

export async function dumpBuckets({ server, name, secret }: Record<string, string>) {
  const connection = await connect({ servers: server, user: name, pass: secret });
  const { streams } = await jetstreamManager(connection);
  const buckets: Bucket[] = [];
  for await (const { config, state } of streams.list()) {
    const revisions: Bucket['revisions'] = [];
    for (let seq = Math.max(1, state.first_seq); seq <= state.last_seq; seq++) {
      const message = await streams.getMessage(config.name, { seq });
      if (message) revisions.push([message.subject, message.string()]);
    }
    const settings = Object.entries(config).filter(([name]) => SETTINGS.test(name));
    buckets.push({ config: Object.fromEntries(settings), revisions });
  }
  await connection.close();
  return buckets;
}

/** Leases move by `laterMs`, as if their holders had gone on renewing, so that a claim is live on any day. */
async function loadBuckets(servers: string, buckets: Bucket[], laterMs: number) {
  const renew = (value: string) => value.replace(/(?<=:)\d{13}\b/g, (ms) => String(Number(ms) + laterMs));
  const connection = await connect({ servers, reconnect: false });
  const { streams } = await jetstreamManager(connection);
  const js = jetstream(connection, { timeout: 30_000 });
  for (const { config, revisions } of buckets) {
    await streams.add(config as { name: string });
    for (const [subject, value] of revisions)
      await js.publish(subject, config.name.includes('_leases') ? renew(value) : value);
  }
  await connection.close();
}

/** Makes `data` that folder again, key by key and file by file. Gives the time by which its leases were moved. */
export async function putBack({ recorded_at, files, store, buckets }: Stored, data: string) {
  const laterMs = Math.max(0, Date.now() - recorded_at) + 1000;
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(data, path)), { recursive: true });
    writeFileSync(join(data, path), text);
  }
  const server = await new NatsServer().start();
  try {
    await loadBuckets(server.url, buckets, laterMs);
    await server.kill('SIGINT');
    renameSync(join(server.storeDir, 'jetstream'), join(data, store));
  } finally {
    await server.remove();
  }
  return laterMs;
}
