// One git process, from its start to its end.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterOn, awakeNow } from '../os/awake.js';

/** How long git has to remove its lock files once it is told to stop, and for its output to be read. */
const GRACE_MS = 1000;

/** This and `GitExit` travel as JSON. */
export interface GitCall {
  cwd: string;
  args: readonly string[];
  env: NodeJS.ProcessEnv;
  input?: string | { file: string };
  limitMs: number;
}

export interface GitExit {
  status: number | null;
  stdout: string;
  stderr: string;
  stopped?: 'aborted' | 'late';
  /** Why it did not run. */
  fault?: string;
}

export interface GitControl {
  signal?: AbortSignal;
  /** Takes standard output as it comes, which is then not kept. */
  onOutput?(chunk: Buffer): void;
  onStart?(pid: number): void;
}

/** It has a process group of its own, so Ctrl-C never cuts it short. */
export async function spawnGit(
  { cwd, args, env, input, limitMs }: GitCall,
  { signal, onOutput, onStart }: GitControl,
): Promise<GitExit> {
  const child = spawn('git', args, { cwd, env, detached: true });
  const { pid } = child;
  if (pid === undefined) throw (await once(child, 'error'))[0];
  onStart?.(pid);
  const [out, err]: [Buffer[], Buffer[]] = [[], []];
  child.stdout.on('data', onOutput ?? ((chunk: Buffer) => out.push(chunk)));
  child.stderr.on('data', (chunk: Buffer) => err.push(chunk));
  // Git need not read all of its input, and fails by itself if that is cut short.
  if (typeof input === 'object') pipeline(createReadStream(input.file), child.stdin).catch(() => {});
  else child.stdin.on('error', () => {}).end(input);

  let stopped: GitExit['stopped'];
  const stop = (why: GitExit['stopped']): void => {
    stopped = why;
    stopGit(pid);
  };
  const onAbort = (): void => stop('aborted');
  const cancelLimit = afterOn(awakeNow, limitMs, () => stop('late'));
  signal?.addEventListener('abort', onAbort);
  const [closed, printed] = [once(child, 'close'), once(child.stdout, 'close')];
  const [status] = await once(child, 'exit');
  // A daemon that a hook or ssh has started may hold standard error open for good.
  await Promise.race([closed, printed.then(() => sleep(GRACE_MS, undefined, { ref: false }))]);
  child.stderr.destroy();
  cancelLimit();
  signal?.removeEventListener('abort', onAbort);
  return { status, stdout: Buffer.concat(out).toString(), stderr: Buffer.concat(err).toString(), stopped };
}

export function failedToRun(error: Error): GitExit {
  return { status: null, stdout: '', stderr: '', fault: error.message };
}

/** Stops its hooks and filters too. */
export function stopGit(pid: number): void {
  signalGroup(pid, 'SIGTERM');
  setTimeout(() => signalGroup(pid, 'SIGKILL'), GRACE_MS);
}

function signalGroup(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-pid, signal);
  } catch {
    // All of it has ended.
  }
}
