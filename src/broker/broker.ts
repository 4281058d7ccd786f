import { join, resolve } from 'node:path';
import pRetry from 'p-retry';
import type { ConnectionSettings } from '../client/settings.js';
import { writePrivate } from '../os/files.js';
import { isIdentity } from '../os/identity.js';
import { checkName, OWNER } from '../protocol/subjects.js';
import { findServer } from './binary.js';
import { serverConfig } from './config.js';
import { lockDataDir } from './data-lock.js';
import { writeJson } from './files.js';
import { endOrphan, launch, type ServerProcess } from './launch.js';
import { addressesOf, checkExposure, firstFreePort, type TlsFiles, USUAL_PORT } from './listener.js';
import { recordLocal, SERVER_CONFIG } from './local.js';
import {
  credentialFor,
  credentialPath,
  type Registry,
  SERVICE,
  withRegistry,
  writeRegistry,
} from './registry.js';
import { restarting } from './restart.js';
import { readState, writeState } from './state.js';

export interface BrokerOptions {
  dataDir: string;
  namespace: string;
  /** That port or none; 0 for any. Left out: the folder's last, or 4222, or any free one. */
  port?: number;
  host?: string;
  auth?: boolean;
  tls?: TlsFiles;
  /** Allows listening beyond loopback without TLS or credentials. */
  insecure?: boolean;
  sync?: 'always' | 'relaxed';
  /** How long to wait for another process to give up the folder. Default: long enough for a killed one. */
  lockWaitMs?: number;
  say: (line: string) => void;
  /** Ends a start that is waiting for the folder or fetching the server. */
  signal?: AbortSignal;
}

export interface Broker {
  url: string;
  version: string;
  durability: 'always' | 'relaxed';
  /** How the service connects. */
  service: ConnectionSettings;
  /** Resolves with the reason if the server has ended and is not started again, and never after `stop`. */
  exited: Promise<string>;
  /** Ends the server and frees the folder. Call it after `exited` too. */
  stop(): Promise<void>;
}

type Plan = BrokerOptions & { host: string; auth: boolean; binary: string };

/** Runs nats-server on a data folder, which it holds alone until `stop`. */
export async function startBroker(options: BrokerOptions): Promise<Broker> {
  const { say, signal, auth = true } = options;
  const host = options.host || '127.0.0.1';
  const dataDir = resolve(options.dataDir);
  checkName('namespace', options.namespace);
  checkExposure(host, { ...options, auth });
  const lock = await lockDataDir(dataDir, { limitMs: options.lockWaitMs, signal });
  try {
    const orphan = readState(dataDir)?.process;
    if (isIdentity(orphan)) await endOrphan(orphan, say);
    const { path, version } = await findServer(say, signal);
    const plan: Plan = { ...options, dataDir, host, auth, binary: path };
    const started = await withRegistry(dataDir, (registry) => startOnFreePort(plan, registry));
    const { server: first, port, ...running } = started;
    const startAgain = async (): Promise<ServerProcess> =>
      (await withRegistry(dataDir, (registry) => startOn(port, plan, registry))).server;
    const server = restarting(first, { dataDir, startAgain, say });

    let stopping: Promise<void> | undefined;
    return {
      ...running,
      version,
      exited: new Promise((report) => void server.ended.then((reason) => stopping || report(reason))),
      stop: () => (stopping ??= server.stop().finally(lock.release)),
    };
  } catch (error) {
    lock.release();
    throw error;
  }
}

type Running = Pick<Broker, 'url' | 'durability' | 'service'> & { server: ServerProcess; port: number };

async function startOnFreePort(plan: Plan, registry: Registry): Promise<Running> {
  const last = readState(plan.dataDir)?.port;
  const ports = plan.port === undefined ? [last ?? USUAL_PORT, 0] : [plan.port];
  let port: number | undefined;
  const start = async (): Promise<Running> => {
    port = await firstFreePort(plan.host, ports);
    return startOn(port, plan, registry);
  };
  const running = await pRetry(start, {
    retries: 4,
    minTimeout: 0,
    // Someone can take the port between the probe and the server's own bind.
    shouldRetry: ({ error }) => error.message.includes('address already in use'),
  });
  if (plan.port === undefined && port !== ports[0]) {
    const advice = `. Credential files still name the old port, so their users need --server ${running.url}`;
    const hasUsers = registry.users.length > 0;
    plan.say(`Port ${ports[0]} is in use, so this folder's server takes ${port}${hasUsers ? advice : ''}`);
  }
  return running;
}

async function startOn(port: number, plan: Plan, registry: Registry): Promise<Running> {
  const { dataDir, auth, namespace } = plan;
  const addresses = addressesOf(plan.host, port, plan.tls);
  const config = join(dataDir, SERVER_CONFIG);
  const { text, syncs } = serverConfig({ ...plan, port, sync: plan.sync !== 'relaxed' });
  writePrivate(config, text);
  writeRegistry(dataDir, registry);
  const server = await launch(
    { path: plan.binary, config },
    (process) => writeState(dataDir, { port, auth, ...addresses, process }),
    plan.say,
  );
  try {
    const url = addresses.local.server;
    // Written without `auth` too: the file also says which certificate to trust, and the server ignores the rest.
    const settingsOf = (name: keyof Registry['trusted']) => {
      const creds = credentialPath(dataDir, name);
      writeJson(creds, credentialFor({ name, secret: registry.trusted[name], namespace }, addresses.local));
      return { server: url, creds };
    };
    recordLocal(dataDir, { ...settingsOf(OWNER), namespace });
    return { server, port, url, durability: syncs ? 'always' : 'relaxed', service: settingsOf(SERVICE) };
  } catch (error) {
    await server.stop();
    throw error;
  }
}
