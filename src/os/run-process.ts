// Running one command to its end, and leaving none of its processes behind.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { statOf } from './proc.js';
import { stopTree } from './process-tree.js';
import type { Watch } from './watchdog.js';

/** How long to go on reading pipes that something outside the tree holds open. */
const DRAIN_MS = 1000;
/** The shell's statuses for a program that it cannot execute or find. */
export const CANNOT_RUN: readonly unknown[] = [126, 127];

export interface Invocation {
  argv: readonly string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  input: string;
}

export interface StopSignals {
  /** Asks the processes to end, and kills those that do not in time. */
  stop: AbortSignal;
  /** After `stop`, kills them at once. */
  force?: AbortSignal;
}

export interface Launch extends Invocation, StopSignals {
  onOutput(stream: 'stdout' | 'stderr', chunk: Buffer): void;
  watch: Watch;
  killAfterMs: number;
  /** Files that its output is appended to, in place of `onOutput`. */
  outputFiles?: { stdout: string; stderr: string };
  /** The first signal that stops it, if that is not SIGTERM. */
  stopSignal?: NodeJS.Signals;
  /** If the command exits by itself, what it started goes on. The caller stops that later, by the watch's mark. */
  leaveRunning?: boolean;
}

export type Ending =
  | { how: 'exited'; status: number }
  | { how: 'signalled'; signal: string }
  | { how: 'unstarted'; code: string };

/** Returns nothing if the process was stopped before it ended by itself. */
export async function runProcess(launch: Launch): Promise<Ending | undefined> {
  const { argv, cwd, watch, stop } = launch;
  if (stop.aborted) return undefined;
  const env = { ...launch.env, PWD: cwd, [watch.mark]: '1' };
  const { outputFiles, stopSignal: signal } = launch;
  const files = outputFiles
    ? [outputFiles.stdout, outputFiles.stderr].map((path) => openSync(path, 'a', 0o600))
    : [];
  let child: ChildProcess;
  try {
    child = spawn(argv[0] ?? '', argv.slice(1), { cwd, env, detached: true, stdio: ['pipe', ...files] });
    if (child.pid === undefined) throw (await once(child, 'error'))[0];
  } catch (error) {
    return { how: 'unstarted', code: (error as NodeJS.ErrnoException).code ?? 'unknown' };
  } finally {
    for (const file of files) closeSync(file);
  }
  const tree = { mark: watch.mark, pid: child.pid, since: statOf(child.pid)?.started, signal };
  watch.update({ pid: child.pid, signal });
  // A command need not read its input.
  child.stdin?.on('error', () => {});
  child.stdin?.end(launch.input);
  child.stdout?.on('data', (chunk: Buffer) => launch.onOutput('stdout', chunk));
  child.stderr?.on('data', (chunk: Buffer) => launch.onOutput('stderr', chunk));

  const drained = new Promise((resolve) => child.once('close', resolve));
  const ending = await new Promise<Ending | undefined>((resolve) => {
    const onAbort = (): void => resolve(undefined);
    stop.addEventListener('abort', onAbort, { once: true });
    child.once('exit', (status, by) => {
      stop.removeEventListener('abort', onAbort);
      resolve(status === null ? { how: 'signalled', signal: String(by) } : { how: 'exited', status });
    });
  });
  const staysUp = ending !== undefined && launch.leaveRunning;
  if (!staysUp) await stopTree(tree, launch.killAfterMs, launch.force);
  watch.update({ pid: undefined, signal: undefined });
  await Promise.race([drained, sleep(DRAIN_MS, undefined, { ref: false })]);
  for (const pipe of [child.stdin, child.stdout, child.stderr]) {
    if (!pipe) continue;
    // A closed pipe would kill a daemon at its next line of output.
    if (staysUp) (pipe.removeAllListeners('data') as Socket).unref();
    else pipe.destroy();
  }
  return ending;
}
