// Remedies for ways in which the NATS client fails to reconnect. They read its internals, because its public API
// will not do: `stats()` counts only whole messages, `ignoreAuthErrorAbort` would retry a removed credential for
// ever, and nothing there ends a stuck write or orders the servers. If a release renames one of these
// internals, that remedy does nothing, and redial.test.ts fails.
import type { Socket } from 'node:net';
import type { NatsConnection } from '@nats-io/transport-node';

const CLOCK_CHECK_MS = 250;

interface Internals {
  protocol?: {
    lastError?: Error | undefined;
    transport?: { socket?: Socket };
    servers?: { getServers?(): { listen?: string; lastConnect?: number }[] };
  };
}

export function socketOf(connection: NatsConnection): Socket | undefined {
  return (connection as Internals).protocol?.transport?.socket;
}

/** The client spaces its dials by the wall clock, so after a step back it would wait until that had caught up. */
function forgetFutureDials(connection: NatsConnection): void {
  for (const server of (connection as Internals).protocol?.servers?.getServers?.() ?? []) {
    if ((server.lastConnect ?? 0) > Date.now()) server.lastConnect = 0;
  }
}

/** The client's first redial goes to the server that it has just left. */
export function dialOthersFirst(connection: NatsConnection): void {
  const servers = (connection as Internals).protocol?.servers?.getServers?.() ?? [];
  if (servers[0]?.listen === connection.getServer()) servers.push(...servers.splice(0, 1));
}

/** The client gives up at its second refused login, even if it has logged in with a renewed credential in between. */
function forgetRefusal(connection: NatsConnection): void {
  const { protocol } = connection as Internals;
  if (protocol) protocol.lastError = undefined;
}

export async function keepRedialling(connection: NatsConnection): Promise<void> {
  let whileDown: NodeJS.Timeout | undefined;
  for await (const { type } of connection.status()) {
    // The client waits for its last write before it redials, and a paused server never takes that write.
    if (type === 'staleConnection' || type === 'forceReconnect') socketOf(connection)?.destroy();
    if (type === 'disconnect' || type === 'reconnect') clearInterval(whileDown);
    if (type === 'reconnect') forgetRefusal(connection);
    if (type === 'disconnect') whileDown = setInterval(forgetFutureDials, CLOCK_CHECK_MS, connection).unref();
  }
  clearInterval(whileDown);
}
