// A client for the commands that also work when nobody serves the data folder, as after a `run`.
import { hasEmbeddedServer } from '../broker/local.js';
import type { Client } from '../client/client.js';
import type { ServiceChoice } from '../run/service.js';
import { dataDirOf, type GlobalFlags, openClient, withClient } from './context.js';
import { say } from './output.js';

export function namesServer({ server, creds, token, user }: GlobalFlags): boolean {
  return Boolean(server ?? creds ?? token ?? user);
}

/** The service for a command that can serve the data folder itself. */
export async function serviceChoice(
  flags: GlobalFlags & { port?: number },
  caller: Pick<ServiceChoice, 'say' | 'signal' | 'isBrief'>,
): Promise<ServiceChoice> {
  return {
    dataDir: dataDirOf(flags),
    namespace: flags.namespace,
    port: flags.port,
    external: namesServer(flags),
    connect: () => openClient(flags),
    log: (await import('./log.js')).createLog('error'),
    ...caller,
  };
}

/** Whether the boards are in the data folder, and not on a server that the user has named. */
function mayHaveToServe(flags: GlobalFlags): boolean {
  return !namesServer(flags) && hasEmbeddedServer(dataDirOf(flags));
}

/** Who keeps the boards served: a service that stays, a command that is at work on them, or nobody. */
export async function serverOf(flags: GlobalFlags): Promise<'service' | 'run' | 'nobody'> {
  if (!mayHaveToServe(flags)) return 'service';
  const { isServedForGood, isUsed } = await import('../run/folder-users.js');
  const dataDir = dataDirOf(flags);
  if (isServedForGood(dataDir)) return 'service';
  return isUsed(dataDir, 'working') ? 'run' : 'nobody';
}

/** Like `withClient`, but serves the data folder meanwhile if nobody else does. It never makes a new one. */
export async function withBoards<T>(flags: GlobalFlags, action: (client: Client) => Promise<T>): Promise<T> {
  if ((await serverOf(flags)) === 'service') return withClient(flags, action);
  const { withService } = await import('../run/service.js');
  // Ctrl-C ends the process at once, and the embedded server ends with it.
  const { signal } = new AbortController();
  return withService(await serviceChoice(flags, { say, signal, isBrief: true }), action);
}
