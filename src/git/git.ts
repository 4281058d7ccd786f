import { resolve } from 'node:path';
import { withoutLogin } from '../os/login.js';
import { invalid } from '../protocol/errors.js';
import { oneLine } from '../protocol/text.js';
import { DURATION_RULE, durationMs, formatDuration, isDuration } from '../protocol/units.js';
import { failedToRun, type GitCall, type GitControl, type GitExit, spawnGit } from './process.js';
import { Spawner } from './spawner.js';

// Git sets these inside a hook, where they would point every checkout at the user's own index.
const CHECKOUT_VARIABLE = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)$/;
const NO_BACKGROUND_WORK = ['--no-optional-locks', '-c', 'gc.auto=0', '-c', 'maintenance.auto=false'];
const UNATTENDED = { GIT_TERMINAL_PROMPT: '0', LANGUAGE: 'en' };
const LIMIT_MS = 600_000;
/** A short command would not make up for the spawner's own start. */
const CALLS_BEFORE_SPAWNER = 50;

export const NO_HOOKS = ['-c', 'core.hooksPath=/dev/null'];

export interface GitOptions extends Pick<GitControl, 'signal' | 'onOutput'> {
  input?: GitCall['input'];
  /** Added to this process's environment. */
  env?: NodeJS.ProcessEnv;
  /** Ten minutes by default. `WORKBOARD_GIT_TIMEOUT` overrides it. */
  limitMs?: number;
}

export class GitError extends Error {
  constructor(
    message: string,
    /** Null if git did not start, or was stopped. */
    readonly status: number | null,
    readonly stdout = '',
    readonly stderr = '',
  ) {
    super(message);
  }
}

export function withoutCheckoutVariables(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !CHECKOUT_VARIABLE.test(name)));
}

let calls = 0;
let spawner: Spawner | undefined;

function start(call: GitCall, { signal, onOutput }: GitOptions): Promise<GitExit> {
  if (++calls === CALLS_BEFORE_SPAWNER) spawner = new Spawner();
  if (spawner?.isReady && !onOutput) return spawner.run(call, signal);
  return spawnGit(call, { signal, onOutput }).catch(failedToRun);
}

/** Runs git and returns its output as it is. */
export async function runGit(
  cwd: string,
  args: readonly string[],
  options: GitOptions = {},
): Promise<string> {
  const limitMs = limitOf(options);
  options.signal?.throwIfAborted();
  // Git runs hooks and filters, which may run what an agent wrote.
  const env = { ...withoutCheckoutVariables(withoutLogin(process.env)), ...UNATTENDED, ...options.env };
  const call = {
    cwd: resolve(cwd),
    args: [...NO_BACKGROUND_WORK, ...args],
    env,
    input: options.input,
    limitMs,
  };
  const { status, stdout, stderr, stopped, fault } = await start(call, options);
  if (status === 0) return stdout;
  if (fault) throw new GitError(`cannot run git in ${cwd}: ${fault}`, null);
  const name = `git ${args.find((arg, at) => !arg.startsWith('-') && args[at - 1] !== '-c')}`;
  const late = `did not end within ${formatDuration(limitMs)} (WORKBOARD_GIT_TIMEOUT sets that limit)`;
  if (stopped)
    throw new GitError(`${name} ${stopped === 'late' ? late : 'was stopped'}`, null, stdout, stderr);
  const said = oneLine(stderr || stdout, 300) || `exit status ${status}`;
  throw new GitError(`${name}: ${said}`, status, stdout, stderr);
}

export async function git(cwd: string, ...args: string[]): Promise<string> {
  return (await runGit(cwd, args)).trim();
}

/** For commands that were given `-z`. */
export async function gitList(cwd: string, ...args: string[]): Promise<string[]> {
  return (await runGit(cwd, args)).split('\0').slice(0, -1);
}

/** For questions that git answers with "no" by failing. A git that gave no answer is still an error. */
export function tryGit(cwd: string, ...args: string[]): Promise<string | undefined> {
  return git(cwd, ...args).catch((error) => {
    if (error instanceof GitError && error.status !== null) return undefined;
    throw error;
  });
}

/** The options with which no hook, passphrase or missing identity can hold up a commit or a merge. */
export async function unattended(cwd: string): Promise<string[]> {
  const hasIdentity = await tryGit(cwd, 'var', 'GIT_COMMITTER_IDENT');
  const identity = hasIdentity ? [] : ['-c', 'user.name=workboard', '-c', 'user.email=workboard@localhost'];
  return [...NO_HOOKS, '-c', 'commit.gpgSign=false', ...identity];
}

export async function gitUnattended(cwd: string, ...args: string[]): Promise<string> {
  return git(cwd, ...(await unattended(cwd)), ...args);
}

function limitOf({ limitMs = LIMIT_MS }: GitOptions): number {
  const given = process.env.WORKBOARD_GIT_TIMEOUT;
  if (!given) return limitMs;
  if (isDuration(given) && durationMs(given) > 0) return durationMs(given);
  throw invalid(
    'WORKBOARD_GIT_TIMEOUT',
    `WORKBOARD_GIT_TIMEOUT must be ${DURATION_RULE}, and more than zero`,
  );
}
