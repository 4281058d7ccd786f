// Whether a board that does not answer this client is down for everybody, so that no claim can lapse.
import { connect } from 'node:net';
import type { WorkboardError } from '../protocol/errors.js';
import { type Connection, isNoResponders } from './transport.js';

/** How long a runner or a lander that is to end by itself, and has nothing running, waits for a board that has gone. */
export const OUTAGE_LIMIT_MS = 120_000;
const DIAL_MS = 1000;
const LOOPBACK = /^(localhost|127(\.\d+){3}|::1)$/;

interface Server {
  host: string;
  port: number;
  /** It holds the store by itself. A cluster's or a leaf's server may be cut off from others that go on. */
  isAlone: boolean;
  isLocal: boolean;
}

function serverOf(connection: Connection): Server | undefined {
  const { info } = connection;
  const [, host, port] = /^\[?(.+?)\]?:(\d+)$/.exec(connection.getServer?.() ?? '') ?? [];
  if (!info || host === undefined) return undefined;
  return {
    host,
    port: Number(port),
    isAlone: info.jetstream === true && !info.cluster && !info.domain,
    // A proxy or a tunnel shows in another port or in the address that the server sees.
    isLocal: LOOPBACK.test(host) && info.port === Number(port) && LOOPBACK.test(info.client_ip ?? ''),
  };
}

function refuses({ host, port }: Server): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect({ host, port, timeout: DIAL_MS }).unref();
    const end = (error?: NodeJS.ErrnoException): void => {
      socket.destroy();
      resolve(error?.code === 'ECONNREFUSED');
    };
    socket.once('connect', end).once('timeout', end).once('error', end);
  });
}

export class OutageDetector {
  private server: Server | undefined;
  private dialling: Promise<boolean> | undefined;

  constructor(private readonly connection: Connection) {
    this.server = serverOf(connection);
  }

  /** `failure` is that of the latest try, if one has ended. False also where there is no telling. */
  async isBoardDown(failure: WorkboardError | undefined): Promise<boolean> {
    // The NATS client forgets its server while it redials.
    this.server = serverOf(this.connection) ?? this.server;
    const { server } = this;
    if (!server?.isAlone || this.connection.isClosed()) return false;
    // An error with no cause is the service's own answer. One that is only too busy still lapses claims.
    if (failure && failure.cause === undefined) return failure.details.share === undefined;
    if (server.isLocal || (failure && isNoResponders(failure.cause))) return true;
    if (!failure) return false;
    this.dialling ??= refuses(server).finally(() => {
      this.dialling = undefined;
    });
    return this.dialling;
  }
}
