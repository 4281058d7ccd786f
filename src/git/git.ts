import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterOn, awakeNow } from '../os/awake.js';
import { withoutLogin } from '../os/login.js';
import { invalid } from '../protocol/errors.js';
import { oneLine } from '../protocol/text.js';
import { DURATION_RULE, durationMs, formatDuration, isDuration } from '../protocol/units.js';

// Git sets these inside a hook, where they would point every checkout at the user's own index.
const CHECKOUT_VARIABLE = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)$/;
const NO_BACKGROUND_WORK = ['--no-optional-locks', '-c', 'gc.auto=0', '-c', 'maintenance.auto=false'];
const UNATTENDED = { GIT_TERMINAL_PROMPT: '0', LANGUAGE: 'en' };
const LIMIT_MS = 600_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** How long git has to remove its lock files once it is told to stop, and for its output to be read. */
const GRACE_MS = 1000;

export const NO_HOOKS = ['-c', 'core.hooksPath=/dev/null'];

export interface GitOptions {
  input?: string | Buffer | Readable;
  /** Added to this process's environment. */
  env?: NodeJS.ProcessEnv;
  /** Ten minutes by default. `WORKBOARD_GIT_TIMEOUT` overrides it. */
  limitMs?: number;
  signal?: AbortSignal;
  /** Takes standard output as it comes, which is then not kept. */
  onOutput?: (chunk: Buffer) => void;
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

/** Runs git and returns its output as it is. It has a process group of its own, so Ctrl-C never cuts it short. */
export async function runGit(
  cwd: string,
  args: readonly string[],
  options: GitOptions = {},
): Promise<string> {
  const limitMs = limitOf(options);
  options.signal?.throwIfAborted();
  // Git runs hooks and filters, which may run what an agent wrote.
  const env = { ...withoutCheckoutVariables(withoutLogin(process.env)), ...UNATTENDED, ...options.env };
  const child = spawn('git', [...NO_BACKGROUND_WORK, ...args], { cwd, env, detached: true });
  const { pid } = child;
  if (pid === undefined)
    throw new GitError(`cannot run git in ${cwd}: ${(await once(child, 'error'))[0].message}`, null);
  const [out, err]: [Buffer[], Buffer[]] = [[], []];
  child.stdout.on('data', options.onOutput ?? ((chunk: Buffer) => out.push(chunk)));
  child.stderr.on('data', (chunk: Buffer) => err.push(chunk));
  // Git need not read all of its input, and fails by itself if that is cut short.
  if (options.input instanceof Readable) pipeline(options.input, child.stdin).catch(() => {});
  else child.stdin.on('error', () => {}).end(options.input);

  let stopped: string | undefined;
  const stop = (why: string): void => {
    stopped = why;
    signalGroup(pid, 'SIGTERM');
    setTimeout(() => signalGroup(pid, 'SIGKILL'), GRACE_MS);
  };
  const onAbort = (): void => stop('was stopped');
  const late = `did not end within ${formatDuration(limitMs)} (WORKBOARD_GIT_TIMEOUT sets that limit)`;
  const cancelLimit = afterOn(awakeNow, limitMs, () => stop(late));
  options.signal?.addEventListener('abort', onAbort);
  const [closed, printed] = [once(child, 'close'), once(child.stdout, 'close')];
  const [status] = await once(child, 'exit');
  // A daemon that a hook or ssh has started may hold standard error open for good.
  await Promise.race([closed, printed.then(() => sleep(GRACE_MS, undefined, { ref: false }))]);
  child.stderr.destroy();
  cancelLimit();
  options.signal?.removeEventListener('abort', onAbort);

  const [stdout, stderr] = [Buffer.concat(out).toString(), Buffer.concat(err).toString()];
  if (status === 0) return stdout;
  const name = `git ${args.find((arg, at) => !arg.startsWith('-') && args[at - 1] !== '-c')}`;
  if (stopped) throw new GitError(`${name} ${stopped}`, null, stdout, stderr);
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
  if (isDuration(given) && durationMs(given) > 0) return Math.min(durationMs(given), LONGEST_TIMER_MS);
  throw invalid(
    'WORKBOARD_GIT_TIMEOUT',
    `WORKBOARD_GIT_TIMEOUT must be ${DURATION_RULE}, and more than zero`,
  );
}

function signalGroup(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-pid, signal);
  } catch {
    // All of it has ended.
  }
}
