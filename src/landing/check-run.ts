// One check of one commit: a new clone, the set-up, the check and the teardown.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Snapshot } from '../git/changes.js';
import { makeClone, removeClone } from '../git/clone.js';
import { afterOn, awakeNow } from '../os/awake.js';
import { withoutLogin } from '../os/login.js';
import { CANNOT_RUN, type Ending, runProcess, type StopSignals } from '../os/run-process.js';
import type { Watch, Watchdog } from '../os/watchdog.js';
import { messageOf } from '../protocol/errors.js';
import { formatDuration } from '../protocol/units.js';
import { Log } from '../runner/log.js';
import { checkoutEnvironment, runTeardown } from '../runner/setup-commands.js';
import { takeSlot } from '../runner/state-folder.js';
import { newCheckLogName } from './check-log.js';
import type { LanderOptions } from './options.js';

const KILL_AFTER_MS = 5000;
const TAIL_BYTES = 16 * 1024;

export interface CheckJob extends Snapshot {
  /** The items that it holds on top of the tip. */
  items: string[];
  /** Its result sets the size of the next batch. */
  isBatch?: boolean | undefined;
}

interface Outcome {
  outcome: 'passed' | 'failed' | 'broken';
  why: string;
}

export interface CheckResult extends Outcome {
  /** The end of the output. */
  tail: string;
  tookMs: number;
  log?: string;
  logSha256?: string;
}

/** What the watchdog clears away if the lander dies. */
export interface Leftover {
  path: string;
  teardown?: { script: string; cwd: string; env: NodeJS.ProcessEnv; mark: string } | undefined;
}

export interface CheckPlace extends StopSignals {
  /** Where the clone is made. */
  path: string;
  watchdog: Watchdog;
  limitMs: number;
}

/** The output goes to a log, of which this keeps the hash and the end. */
class Output {
  readonly log: Log;
  readonly hash = createHash('sha256');
  tail = Buffer.alloc(0);
  failure: string | undefined;

  constructor(folder: string, tree: string) {
    this.log = new Log(folder, newCheckLogName(tree));
  }

  readonly write = (chunk: Buffer): void => {
    this.hash.update(chunk);
    this.tail = Buffer.concat([this.tail, chunk]).subarray(-TAIL_BYTES);
    try {
      this.log.write(chunk);
    } catch (error) {
      this.failure = `cannot write the log: ${messageOf(error)}`;
    }
  };
}

/** Gives nothing if it was stopped. */
export async function runCheck(
  options: LanderOptions,
  job: CheckJob,
  place: CheckPlace,
): Promise<CheckResult | undefined> {
  const began = awakeNow();
  const output = new Output(options.logFolder, job.tree);
  const [{ items }, log] = [job, output.log.path];
  options.onEvent({ type: 'checking', items, log });
  const ended = await inNewClone(options, job, place, output)
    .catch((error): Outcome => ({ outcome: 'broken', why: messageOf(error) }))
    .finally(() => output.log.close());
  if (!ended || (place.stop.aborted && ended.outcome === 'broken')) return undefined;
  const { outcome, why }: Outcome = output.failure ? { outcome: 'broken', why: output.failure } : ended;
  const tookMs = awakeNow() - began;
  options.onEvent({ type: 'checked', items, passed: outcome === 'passed', why, tookMs, log });
  return { outcome, why, tookMs, log, tail: output.tail.toString(), logSha256: output.hash.digest('hex') };
}

async function inNewClone(
  options: LanderOptions,
  { commit }: CheckJob,
  place: CheckPlace,
  output: Output,
): Promise<Outcome | undefined> {
  const { repository, prefix = '', teardown: script } = options;
  const { path, watchdog, stop, force } = place;
  const slot = await takeSlot(options.env);
  const env = checkoutEnvironment(withoutLogin(options.env), repository, slot.number);
  const [setupWatch, checkWatch] = [watchdog.watch(), watchdog.watch()];
  try {
    setupWatch.update({ cleanup: { path } satisfies Leftover });
    await makeClone(repository, path, commit, {
      signal: stop,
      warn: (text) => output.write(Buffer.from(`[workboard] ${text}\n`)),
    });
    // The folder that the user works in may not be on the target.
    const cwd = existsSync(join(path, prefix)) ? join(path, prefix) : path;
    const teardown = script === undefined ? undefined : { script, cwd, env, mark: setupWatch.mark };
    setupWatch.update({ cleanup: { path, teardown } satisfies Leftover });
    const ended = await runCommands(options, place, { cwd, env, setupWatch, checkWatch, output });
    const failure = await runTeardown(
      options,
      { cwd, env, watch: setupWatch, onOutput: output.write },
      force,
    );
    if (failure) options.onEvent({ type: 'notice', text: `${failure}; see ${output.log.path}` });
    return ended;
  } finally {
    await removeClone(path).catch((error) =>
      options.onEvent({ type: 'notice', text: `A checkout stays at ${path}: ${messageOf(error)}` }),
    );
    for (const watch of [setupWatch, checkWatch]) watch.end();
    slot.release();
  }
}

async function runCommands(
  { setup, check, killAfterMs = KILL_AFTER_MS }: LanderOptions,
  { limitMs, stop: cancel, force }: CheckPlace,
  clone: { cwd: string; env: NodeJS.ProcessEnv; setupWatch: Watch; checkWatch: Watch; output: Output },
): Promise<Outcome | undefined> {
  const { cwd, env, output } = clone;
  // `AbortSignal.any` does not keep a timeout signal from being collected, and then it never fires.
  const limit = new AbortController();
  const cancelLimit = afterOn(awakeNow, limitMs, () => limit.abort());
  const stopping = { stop: AbortSignal.any([cancel, limit.signal]), force, killAfterMs };
  const onOutput = (_stream: string, chunk: Buffer): void => output.write(chunk);
  const steps = [
    // A server that the set-up starts must last until the teardown.
    { name: 'the set-up', script: setup, watch: clone.setupWatch, leaveRunning: true },
    { name: 'the check', script: check, watch: clone.checkWatch, leaveRunning: false },
  ];
  try {
    for (const { name, script, ...watching } of steps) {
      if (script === undefined) continue;
      const argv = ['/bin/sh', '-c', script];
      const ending = await runProcess({ argv, cwd, env, input: '', onOutput, ...watching, ...stopping });
      if (cancel.aborted) return undefined;
      if (!ending) return { outcome: 'failed', why: `${name} timed out after ${formatDuration(limitMs)}` };
      if (ending.how !== 'exited' || ending.status !== 0) return failureOf(name, ending);
    }
    return { outcome: 'passed', why: 'exit status 0' };
  } finally {
    cancelLimit();
  }
}

function failureOf(name: string, ending: Ending): Outcome {
  if (ending.how === 'unstarted')
    return { outcome: 'broken', why: `${name} could not be started (${ending.code})` };
  if (ending.how === 'signalled') return { outcome: 'failed', why: `${name} was killed by ${ending.signal}` };
  const outcome = CANNOT_RUN.includes(ending.status) ? 'broken' : 'failed';
  return { outcome, why: `${name} ended with exit status ${ending.status}` };
}
