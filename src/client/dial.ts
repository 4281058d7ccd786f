// Making and ending a connection within a deadline, and leaving no socket behind.
import { AsyncLocalStorage } from 'node:async_hooks';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ConnectionOptions, NatsConnection } from '@nats-io/transport-node';
import pTimeout from 'p-timeout';
import { nats } from '../link/nats.js';
import { socketOf } from '../link/redial.js';

export const CONNECT_DEADLINE_MS = 3000;
const CLOSE_STEP = { milliseconds: 1000 };
/** How long a server may take to greet before it is taken to be waiting for a TLS handshake. */
const GREETING_MS = 300;

/** Sends what is pending if the server still answers, and ends within two seconds either way. */
export async function closeConnection(connection: NatsConnection): Promise<void> {
  if (connection.isClosed()) return;
  await pTimeout(connection.flush(), CLOSE_STEP).catch(() => undefined);
  await pTimeout(connection.close(), CLOSE_STEP).catch(() => undefined);
  // Closed while it redials a silent server, the client leaves that socket open, and so the process alive.
  socketOf(connection)?.destroy();
}

/** A deadline that this process used up itself, busy or starved of CPU, says nothing about the server. */
export async function dialAgainIfBusy(options: ConnectionOptions): Promise<NatsConnection> {
  const before = performance.eventLoopUtilization();
  try {
    return await dialEitherWay(options);
  } catch (error) {
    if (performance.eventLoopUtilization(before).active < CONNECT_DEADLINE_MS / 2) throw error;
    return dialEitherWay(options);
  }
}

/** A server with `handshake_first` says nothing until the client starts TLS. So if it is silent, that is tried too. */
async function dialEitherWay(options: ConnectionOptions): Promise<NatsConnection> {
  if (!options.tls || options.tls.handshakeFirst) return dial(options);
  const sockets: Socket[] = [];
  const [dropUsual, dropEarly] = [new AbortController(), new AbortController()];
  const usual = dial(options, dropUsual.signal, sockets);
  const isSilent = await Promise.race([
    usual.then(() => false),
    sleep(GREETING_MS, undefined, { ref: false }).then(() =>
      sockets.every(({ bytesRead }) => bytesRead === 0),
    ),
  ]);
  if (!isSilent) return usual;
  const early = dial({ ...options, tls: { ...options.tls, handshakeFirst: true } }, dropEarly.signal);
  const winner = await Promise.any(
    [usual, early].map((dialling) => dialling.then(() => ({ dialling }))),
  ).catch(
    // A server that has spoken by now was only slow, and the usual way's failure is the one that counts.
    () => ({ dialling: sockets.some(({ bytesRead }) => bytesRead > 0) ? usual : early }),
  );
  const [loser, drop] = winner.dialling === usual ? [early, dropEarly] : [usual, dropUsual];
  drop.abort();
  loser.then(closeConnection, () => {});
  return winner.dialling;
}

/**
 * The client never closes a socket whose server stayed silent, and a failed `connect` gives no handle to
 * it. So the sockets that this call makes are noted, and destroyed on failure.
 */
async function dial(
  given: ConnectionOptions,
  signal?: AbortSignal,
  sockets: Socket[] = [],
): Promise<NatsConnection> {
  // Node 20 does not announce a socket that starts with TLS, but ends it on a signal.
  const failed = new AbortController();
  const tls = { ...given.tls, signal: failed.signal };
  const options = given.tls?.handshakeFirst ? { ...given, tls } : given;
  const thisCall = new AsyncLocalStorage<boolean>();
  const note = (message: unknown): void => {
    if (thisCall.getStore()) sockets.push((message as { socket: Socket }).socket);
  };
  subscribe('net.client.socket', note);
  const connecting = thisCall.run(true, () => nats.connect(options));
  const forget = (): void => {
    unsubscribe('net.client.socket', note);
    thisCall.disable();
  };
  try {
    const connection = await pTimeout(connecting, {
      milliseconds: CONNECT_DEADLINE_MS + 250,
      message: 'timeout',
      ...(signal && { signal }),
    });
    forget();
    // The last socket is the one that answered.
    for (const socket of sockets.slice(0, -1)) socket.destroy();
    return connection;
  } catch (error) {
    const destroyAll = (): void => {
      failed.abort();
      for (const socket of sockets) socket.destroy();
    };
    destroyAll();
    // Past the deadline the client may still be trying other servers.
    void connecting.then(closeConnection, destroyAll).finally(forget);
    throw error;
  }
}
