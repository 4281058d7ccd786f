import type { NatsConnection } from '@nats-io/transport-node';
import { Link } from '../link/link.js';
import { nats } from '../link/nats.js';
import { WorkboardError } from '../protocol/errors.js';
import { resolveSettings } from './connection-options.js';
import { CONNECT_DEADLINE_MS, dialAgainIfBusy } from './dial.js';
import { withContext } from './nats-context.js';
import type { ConnectionSettings } from './settings.js';

export { closeConnection } from './dial.js';

interface OpenedConnection {
  connection: NatsConnection;
  /** The actor and the namespace that a Workboard credential is bound to. */
  actor?: string;
  namespace?: string;
  /** The address, without secrets. */
  server: string;
}

/** Connects or fails within a deadline. Once made, the connection reconnects for ever. */
export async function openConnection(
  given: ConnectionSettings,
  extra: { name?: string; inboxPrefix?: string } = {},
): Promise<OpenedConnection> {
  const settings = withContext(given);
  const { options, server, file } = resolveSettings(settings);
  // The names of the service and the owner start with `_`, and are no actors.
  const actor = file?.name.startsWith('_') ? undefined : file?.name;
  // A Workboard user may listen under no other prefix than its own.
  const inboxPrefix = actor ? options.inboxPrefix : (extra.inboxPrefix ?? options.inboxPrefix);
  try {
    const connection = await dialAgainIfBusy({
      ...options,
      name: extra.name,
      inboxPrefix,
      // Each server has its share of the deadline, so that a silent one does not hide the rest.
      timeout: Math.max(1000, CONNECT_DEADLINE_MS / server.split(',').length),
      maxReconnectAttempts: -1,
      reconnectTimeWait: 200,
      reconnectJitter: 100,
      reconnectJitterTLS: 100,
      noAsyncTraces: true,
    });
    Link.watch(connection, settings.jsDomain || undefined);
    return { connection, actor, namespace: file?.namespace, server };
  } catch (cause) {
    throw refusal(cause, server, Boolean(options.user ?? options.token ?? options.authenticator));
  }
}

function refusal(cause: unknown, server: string, hadCredentials: boolean): WorkboardError {
  if (cause instanceof nats.AuthorizationError || cause instanceof nats.UserAuthenticationExpiredError) {
    const message = hadCredentials
      ? `${server} refused the credentials: they were removed or replaced, or belong to another server`
      : `${server} requires credentials: pass --creds with a file from "workboard user add", or, for your own serve, run this in its folder or name that with --data`;
    return new WorkboardError('FORBIDDEN', message, {}, { cause });
  }
  const words = cause instanceof Error ? cause.message : '';
  // The client speaks of an undefined error when the other side hangs up before it has said a word.
  const reason = words === '' || words.includes('undefined error') ? 'the connection was closed' : words;
  const advice = /certificate|tls|ssl/i.test(reason)
    ? 'Check the TLS settings on both sides'
    : 'Start one with "workboard serve", or name another with --server';
  return new WorkboardError(
    'UNAVAILABLE',
    `cannot connect to a server at ${server} (${reason}). ${advice}`,
    {},
    { cause },
  );
}
