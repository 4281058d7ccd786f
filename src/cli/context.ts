// The flags that every command takes, and the connection that they describe.
import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { basename, resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { DATA_FOLDER, findDataDir, followMove, followMovedFile } from '../broker/data-dir.js';
import { localSettings } from '../broker/local.js';
import { type Client, type ClientOptions, connect } from '../client/client.js';
import { withContext } from '../client/nats-context.js';
import type { ConnectionSettings } from '../client/settings.js';
import { UNDER_RUNNER } from '../os/login.js';
import { WorkboardError } from '../protocol/errors.js';
import { say } from './output.js';

/** Longer than a change of leader takes, and short enough for a person to sit through. */
export const RETRY_MS = 16_000;

export interface GlobalFlags extends ConnectionSettings {
  as?: string;
  namespace?: string;
  data?: string;
  json?: boolean;
}

const GLOBALS: [flag: string, about: string, field: keyof GlobalFlags, variable: string][] = [
  ['--server <url>', 'the NATS server (default: the local serve)', 'server', 'NATS_URL'],
  ['--creds <file>', 'a credential, NATS creds or nkey file', 'creds', 'NATS_CREDS'],
  ['--as <actor>', "who is asking (default: the credential's name, or your user name)", 'as', 'WORKBOARD_AS'],
  ['--namespace <name>', 'the namespace (default: workboard)', 'namespace', 'WORKBOARD_NAMESPACE'],
  ['--data <folder>', 'the data folder (default: .git/workboard, or .workboard)', 'data', 'WORKBOARD_DATA'],
  ['--tls-ca <file>', 'the certificate authority to trust', 'tlsCa', 'NATS_CA'],
  [
    '--context <name>',
    'a context of the nats command, for the settings that are left out',
    'context',
    'NATS_CONTEXT',
  ],
  ['--js-domain <name>', 'the JetStream domain that holds the boards', 'jsDomain', 'WORKBOARD_JS_DOMAIN'],
];

/** Secrets come from the environment alone: any user of a machine can read a command line. */
const VARIABLES: [field: keyof GlobalFlags, variable: string][] = [
  ...GLOBALS.map(([, , field, variable]): [keyof GlobalFlags, string] => [field, variable]),
  ['token', 'NATS_TOKEN'],
  ['user', 'NATS_USER'],
  ['password', 'NATS_PASSWORD'],
  ['tlsCert', 'NATS_CERT'],
  ['tlsKey', 'NATS_KEY'],
];

export function addGlobalFlags(program: Command): void {
  for (const [flag, about, , variable] of GLOBALS) program.addOption(new Option(flag, about).env(variable));
  program.option('--json', 'print the reply as JSON');
  program.hook('preAction', (_program, command) => moveExposedDataDir(command));
}

/** A command's own flags with the global ones, and what the environment adds. An empty variable is unset. */
export function flagsOf<T extends object = object>(command: Command): T & GlobalFlags {
  const flags = command.optsWithGlobals();
  for (const [field, variable] of VARIABLES)
    flags[field] = flags[field] || process.env[variable] || undefined;
  flags.creds &&= followMovedFile(flags.creds);
  return withContext(flags as T & GlobalFlags);
}

/** Whether a runner or a lander has started this process, or one of its ancestors. */
export function isUnderRunner(): boolean {
  return Boolean(process.env[UNDER_RUNNER]);
}

export function dataDirOf(flags: GlobalFlags): string {
  if (flags.data !== undefined) return followMove(resolve(flags.data));
  if (!isUnderRunner()) return followMove(findDataDir(process.cwd()));
  throw new WorkboardError(
    'FORBIDDEN',
    "a program that a runner or a lander starts does not use the data folder, which has the owner's login; an item's command reaches its board through the NATS_URL and NATS_CREDS that it was given",
  );
}

/** Before any command, moves a data folder that is in a working tree to where `git clean` cannot delete it. */
async function moveExposedDataDir(command: Command): Promise<void> {
  const data = command.optsWithGlobals<GlobalFlags>().data || undefined;
  if (data === undefined && isUnderRunner()) return;
  const dataDir = dataDirOf({ data });
  if (basename(dataDir) !== DATA_FOLDER || !existsSync(dataDir)) return;
  const { protectDataDir } = await import('../broker/move-data-dir.js');
  const { livingRunners } = await import('../run/registry.js');
  protectDataDir(dataDir, { isInUse: (folder) => livingRunners(folder).length > 0, say });
}

/** What was given, filled in from the local `serve` where no login of its own was. */
export function settingsOf(flags: GlobalFlags): ConnectionSettings & { namespace?: string } {
  const { server, creds, token, user, password, tlsCa, tlsCert, tlsKey, namespace } = flags;
  const { tlsFirst, jsDomain, inboxPrefix } = flags;
  const given = Object.entries({
    server,
    creds,
    token,
    user,
    password,
    tlsCa,
    tlsCert,
    tlsKey,
    tlsFirst,
    jsDomain,
    inboxPrefix,
    namespace,
  });
  const isNamed = creds ?? token ?? user ?? (isUnderRunner() && flags.data === undefined && server);
  const local = isNamed ? undefined : localSettings(dataDirOf(flags), server);
  return {
    ...local,
    ...Object.fromEntries(
      given.filter(([name, value]) => value !== undefined && !(local && name === 'server')),
    ),
  };
}

function localUser(): string {
  let name = '';
  try {
    name = userInfo().username;
  } catch {
    // A container's user may have no name.
  }
  return (
    name
      .replace(/[^A-Za-z0-9_-]/g, '-')
      .replace(/^[_-]+/, '')
      .slice(0, 64) || 'cli'
  );
}

export function openClient(flags: GlobalFlags, options: ClientOptions = {}): Promise<Client> {
  return connect({
    ...settingsOf(flags),
    actor: flags.as,
    defaultActor: localUser(),
    retryMs: RETRY_MS,
    ...options,
  });
}

export async function withClient<T>(flags: GlobalFlags, action: (client: Client) => Promise<T>): Promise<T> {
  const client = await openClient(flags);
  try {
    return await action(client);
  } finally {
    await client.disconnect();
  }
}

export class Interrupted extends Error {
  constructor(readonly signal: 'SIGINT' | 'SIGTERM' | 'SIGHUP') {
    super(`stopped by ${signal}`);
  }
}

/** Fires on the first Ctrl-C or SIGTERM, which then no longer ends the process by itself. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  // npm passes a terminal's Ctrl-C on, so a second signal is often the same key press.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
    process.on(signal, () => controller.abort(new Interrupted(signal)));
  return controller.signal;
}
