// The loopback port on which a runner's commands reach the board. Each has a login for its own attempt alone,
// whatever kind of server the runner uses and whatever rights it has there.
import { hash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { resolve } from 'node:path';
import type { Client } from '../../client/client.js';
import type { CredentialFile } from '../../client/credentials.js';
import { createMask } from '../../client/secrets.js';
import { NO_LOGIN } from '../../os/login.js';
import { inboxPrefix } from '../../protocol/subjects.js';
import { AttemptRequests, type Listener } from './attempt-requests.js';
import { Connection } from './connection.js';
import type { Scope } from './rights.js';

export type { Cost, Ending } from './attempt-requests.js';

const HOST = '127.0.0.1';
const MAX_CONNECTIONS = 2048;

export type Admission = Pick<Scope, 'item' | 'attempt' | 'role'> & Listener;

export interface Access {
  /** The variables to set for the command, with `undefined` for each one to remove. */
  env: NodeJS.ProcessEnv;
  /** Ends the login and its connections. */
  close(): void;
  /** Resolves once the writes that the command has sent are answered, even if it did not wait for that. */
  settled(): Promise<unknown>;
}

export class Gateway {
  private readonly sockets = new Set<Socket>();
  /** By the hash of the secret, so that the time of a look-up tells nothing. */
  private readonly logins = new Map<string, { requests: AttemptRequests; close(): void }>();
  private readonly server = createServer({ noDelay: true }, (socket) => {
    this.sockets.add(socket);
    socket.on('close', () => this.sockets.delete(socket));
    new Connection(socket, this.serverVersion, (secret) => this.logins.get(hash('sha256', secret))?.requests);
  });

  private constructor(
    private readonly client: Client,
    private readonly board: string,
    private readonly folder: string,
    private readonly env: NodeJS.ProcessEnv,
    /** That of the real server, which `doctor` judges. */
    private readonly serverVersion: string,
  ) {}

  /** The credential files go into `folder`. The secrets of `env` are masked in what commands write. */
  static async open(client: Client, board: string, folder: string, env = process.env): Promise<Gateway> {
    const gateway = new Gateway(client, board, folder, env, (await client.ping()).server_version);
    gateway.server.maxConnections = MAX_CONNECTIONS;
    await once(gateway.server.listen(0, HOST), 'listening');
    // A connection that could not be accepted is its client's to retry, and must not end the runner.
    gateway.server.on('error', () => {});
    return gateway;
  }

  admit(admission: Admission): Access {
    const { client, board } = this;
    const { actor, namespace } = client;
    const { item, attempt, role } = admission;
    const secret = randomBytes(32).toString('base64url');
    const server = `nats://${HOST}:${(this.server.address() as AddressInfo).port}`;
    const file = this.writeCredential({
      workboard_credential: 1,
      server,
      name: actor,
      secret,
      namespace,
      inbox_prefix: inboxPrefix(actor),
    });
    const mask = createMask({ ...this.env, WORKBOARD_ATTEMPT_SECRET: secret });
    const scope = { namespace, actor, board, item, attempt, role };
    const requests = new AttemptRequests(client, scope, mask, admission);
    const key = hash('sha256', secret);
    const close = (): void => {
      this.logins.delete(key);
      requests.close();
      rmSync(file, { force: true });
    };
    this.logins.set(key, { requests, close });
    const login = { NATS_URL: server, NATS_CREDS: file, WORKBOARD_AS: actor, WORKBOARD_NAMESPACE: namespace };
    return { env: { ...NO_LOGIN, ...login }, close, settled: () => requests.settled() };
  }

  async close(): Promise<void> {
    for (const login of this.logins.values()) login.close();
    const closed = new Promise((done) => this.server.close(done));
    for (const socket of this.sockets) socket.destroy();
    await closed;
  }

  /** It is not synced to disk, because it is of no use after a crash. */
  private writeCredential(credential: CredentialFile): string {
    const file = resolve(this.folder, `access-${randomBytes(8).toString('hex')}.json`);
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileSync(file, JSON.stringify(credential), { mode: 0o600, flag: 'wx' });
    return file;
  }
}
