import { existsSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { closeConnection, openConnection } from '../client/connection.js';
import { resolveSettings } from '../client/connection-options.js';
import { isIdentity, signal } from '../os/identity.js';
import { waitUntil } from '../os/wait.js';
import { hasCode, invalid, WorkboardError } from '../protocol/errors.js';
import { ROLES, type Role } from '../protocol/roles.js';
import { checkName, DEFAULT_NAMESPACE } from '../protocol/subjects.js';
import { quote } from '../protocol/text.js';
import { formatTime } from '../protocol/units.js';
import { noteChange, noteExpiries, tellService } from './changes.js';
import { userBlock } from './config.js';
import { writeJson } from './files.js';
import { hasEmbeddedServer, localSettings } from './local.js';
import {
  credentialFor,
  credentialPath,
  hasExpired,
  newSecret,
  type Registry,
  readRegistry,
  type User,
  withRegistry,
  writeRegistry,
} from './registry.js';
import { type Address, readState } from './state.js';

const RELOAD_LIMIT_MS = 10_000;

export interface NewUser {
  name: string;
  roles: string[];
  boards?: string[];
  bases?: string[];
  namespace?: string;
  /** The address and the certificate for the file, where they are not the embedded server's. */
  server?: string;
  tlsCa?: string;
  /** `server` is one that someone else runs, not another address of the embedded one. */
  foreign?: boolean;
  /** Where to write the file. By default it goes into the data folder. */
  out?: string;
  /** Gives an existing user a new secret and these rights. It keeps its expiry unless it is given another. */
  replace?: boolean;
  /** When it ends by itself, in milliseconds since the epoch. */
  expires?: number | undefined;
}

export type ListedUser = Omit<User, 'secret'>;

interface UserChange {
  user: ListedUser;
  /** Whether a running embedded server was seen to apply it. */
  applied: boolean;
  /** Whether it is on the audit stream. If not, the next service that runs on the folder puts it there. */
  recorded: boolean;
}

/** Adds a user and writes its credential file. `block` is its entry for a server that someone else runs. */
export async function addUser(
  dataDir: string,
  wanted: NewUser,
): Promise<UserChange & { file: string; server: string; block: string }> {
  const user: User = {
    name: checkName('name', wanted.name),
    namespace: checkName(
      'namespace',
      wanted.namespace ?? localSettings(dataDir)?.namespace ?? DEFAULT_NAMESPACE,
    ),
    roles: checkRoles(wanted.roles),
    boards: [...new Set(wanted.boards)].map((board) => checkName('board', board)),
    ...(wanted.bases && { bases: [...new Set(wanted.bases)].map((base) => checkName('base', base)) }),
    secret: newSecret(),
    added: new Date().toISOString(),
    ...(wanted.expires !== undefined && { expires: checkExpiry(dataDir, wanted.expires, wanted.foreign) }),
  };
  const file = resolve(wanted.out ?? credentialPath(dataDir, user.name));
  return withRegistry(dataDir, async (registry) => {
    // Names that differ only in case would share a file on many systems, and mislead a reader on all.
    const namesake = registry.users.find(({ name }) => name.toLowerCase() === user.name.toLowerCase());
    if (namesake && !(wanted.replace && namesake.name === user.name)) {
      throw invalid(
        'name',
        `the user ${namesake.name} exists; to give it a new secret, add it with --replace`,
      );
    }
    if (wanted.out && !wanted.replace && existsSync(file)) {
      throw invalid('out', `${file} exists; choose another path, or overwrite it with --replace`);
    }
    if (namesake) keepLimits(dataDir, namesake, user, wanted.foreign);
    const address = addressFor(dataDir, wanted);
    writeJson(file, credentialFor(user, address));
    const gone = [...noteExpiries(registry), ...(namesake ? [namesake] : [])];
    // Each namespace has a stream of its own, and for the old one the user is gone.
    const hasMoved = namesake && namesake.namespace !== user.namespace;
    if (hasMoved) noteChange(registry, 'removed', namesake);
    noteChange(registry, namesake && !hasMoved ? 'replaced' : 'added', user);
    registry.users = [...registry.users.filter((other) => other !== namesake), user];
    const change = await carryOut(dataDir, registry, user, gone);
    return { ...change, file, server: address.server, block: userBlock(user) };
  });
}

/** A new secret must not lift a limit that was only left unsaid. */
function keepLimits(dataDir: string, old: User, user: User, foreign: boolean | undefined): void {
  const otherwise = `or run "workboard user remove ${old.name}" first`;
  if (old.bases && !user.bases)
    throw invalid('base', `${old.name} was added with --base ${old.bases}; give --base again, ${otherwise}`);
  if (old.expires === undefined || user.expires !== undefined) return;
  if (hasExpired(old))
    throw invalid('expires', `${old.name} expired at ${old.expires}; give a new --expires, ${otherwise}`);
  if (!canExpire(dataDir, foreign))
    throw invalid(
      'expires',
      `${old.name} expires, which only the embedded server can enforce; use that, ${otherwise}`,
    );
  user.expires = old.expires;
}

export function listUsers(dataDir: string): ListedUser[] {
  return readRegistry(dataDir).users.map(listed);
}

/** Removes a user. A running embedded server also cuts its connections. */
export async function removeUser(dataDir: string, name: string): Promise<UserChange> {
  const unknown = invalid('name', `there is no user ${quote(name)}; "workboard user list" shows them`);
  if (!existsSync(dataDir)) throw unknown;
  return withRegistry(dataDir, async (registry) => {
    const user = registry.users.find((other) => other.name === name);
    if (!user) throw unknown;
    const gone = [...noteExpiries(registry), user];
    noteChange(registry, 'removed', user);
    registry.users = registry.users.filter((other) => other !== user);
    rmSync(credentialPath(dataDir, name), { force: true });
    return carryOut(dataDir, registry, user, gone);
  });
}

/** Ends the users whose time has come. They stay in the list, as expired. The caller holds the registry. */
export async function endExpiredUsers(dataDir: string, registry: Registry): Promise<void> {
  const gone = noteExpiries(registry);
  if (gone[0]) await carryOut(dataDir, registry, gone[0], gone);
}

/** Stores a changed registry, and has the running server and service follow it. */
async function carryOut(dataDir: string, registry: Registry, user: User, gone: User[]): Promise<UserChange> {
  const admitted = writeRegistry(dataDir, registry);
  const applied = await apply(dataDir, user, admitted.includes(user) ? 'admitted' : 'refused');
  await tellService(dataDir, registry, gone, applied);
  const recorded = registry.unrecorded.every(({ namespace }) => namespace !== user.namespace);
  return { user: listed(user), applied, recorded };
}

/** Has the running server reload, and waits until a login as this user goes as it now should. */
async function apply(dataDir: string, user: User, expected: 'admitted' | 'refused'): Promise<boolean> {
  const state = readState(dataDir);
  if (!state?.auth || !isIdentity(state.process) || !signal(state.process, 'SIGHUP')) return false;
  const creds = credentialPath(dataDir, '_trial');
  writeJson(creds, credentialFor(user, state.local));
  const login = (): Promise<string> =>
    openConnection({ creds }).then(
      ({ connection }) => closeConnection(connection).then(() => 'admitted'),
      (error) => (hasCode(error, 'FORBIDDEN') ? 'refused' : 'unknown'),
    );
  try {
    if (await waitUntil(async () => (await login()) === expected, RELOAD_LIMIT_MS)) return true;
  } finally {
    rmSync(creds, { force: true });
  }
  throw new WorkboardError(
    'UNCERTAIN',
    'the change is saved, but the server was not seen to apply it; restart serve',
  );
}

function addressFor(dataDir: string, { server, tlsCa, foreign }: NewUser): Address {
  const state = readState(dataDir);
  const local = localSettings(dataDir);
  const embedded = !foreign && state?.local.server === local?.server ? state?.advertised : undefined;
  // Resolving drops any login from the URL: it is the operator's, and must not reach the user's file.
  const resolved = resolveSettings({
    server: server ?? embedded?.server ?? local?.server,
    tlsCa: tlsCa ?? local?.tlsCa,
  });
  return { ...embedded, server: resolved.server, ca: resolved.options.tls?.ca ?? embedded?.ca };
}

/** Only the embedded server can be told to turn a user away, so elsewhere an expiry would be an empty promise. */
export function cannotExpire(): WorkboardError {
  return invalid(
    'expires',
    'a credential for a server that someone else runs cannot end by itself; leave out --expires, and ask its operator to remove the user or to issue a JWT that expires',
  );
}

function canExpire(dataDir: string, foreign: boolean | undefined): boolean {
  return !foreign && (hasEmbeddedServer(dataDir) || !localSettings(dataDir));
}

function checkExpiry(dataDir: string, expires: number, foreign: boolean | undefined): string {
  if (!canExpire(dataDir, foreign)) throw cannotExpire();
  if (expires <= Date.now())
    throw invalid(
      'expires',
      `${formatTime(expires)} is in the past; give a later time, or a duration such as 8h`,
    );
  return formatTime(expires);
}

function checkRoles(roles: string[]): Role[] {
  const unknown = roles.find((role) => !ROLES.includes(role as Role));
  if (roles.length > 0 && unknown === undefined) return ROLES.filter((role) => roles.includes(role));
  const fault = unknown === undefined ? 'a user needs a role' : `there is no role ${quote(unknown)}`;
  throw invalid('role', `${fault}; choose from ${ROLES.join(', ')}`);
}

function listed(user: User): ListedUser {
  const { secret: _secret, ...rest } = user;
  return hasExpired(user) ? { ...rest, expired: true } : rest;
}
