// One clone and its set-up, from its making to its removal, with the record that outlasts a crash.
import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type CloneOptions, makeClone, removeClone } from '../../git/clone.js';
import { attemptBranch, type Origin } from '../../git/origin.js';
import { exclude } from '../../git/work/status.js';
import { acquireLock, describeHolder, type Lock } from '../../os/lock.js';
import type { Watch, Watchdog } from '../../os/watchdog.js';
import { messageOf } from '../../protocol/errors.js';
import { clip } from '../../protocol/text.js';
import { readOutput, Tail } from '../agent/output.js';
import type { CheckoutUser } from '../checkouts.js';
import { Log } from '../log.js';
import { RESULT_FILE, resultFileIn } from '../result-file.js';
import {
  checkoutEnvironment,
  runSetup,
  runTeardown,
  type SetupCommands,
  type SetupPlace,
} from '../setup-commands.js';
import { takeSlot } from '../state-folder.js';
import { type CheckoutRecord, lockOf, removeRecord, writeRecord } from './record.js';

export interface CloneContext extends SetupCommands {
  origin: Origin;
  board: string;
  /** Where the clones go. */
  folder: string;
  /** The runner's own folder, and the path to it from the top of the user's checkout. */
  cwd: string;
  prefix: string;
  env: NodeJS.ProcessEnv;
  logFolder: string;
  resultFolder: string;
  watchdog: Watchdog;
}

export class PreparedClone {
  readonly env: NodeJS.ProcessEnv;
  #needsTeardown = false;
  #log: Log | undefined;
  #tail = new Tail();

  private constructor(
    private readonly context: CloneContext,
    private readonly user: CheckoutUser,
    readonly record: CheckoutRecord,
    private readonly setupWatch: Watch,
    private readonly locks: Lock[],
  ) {
    const { root, board, name, slot } = record;
    this.env = {
      ...checkoutEnvironment(context.env, root, slot),
      WORKBOARD_BRANCH: attemptBranch(board, name),
    };
  }

  /** Takes a path and a slot. `close` gives them back. */
  static async reserve(
    context: CloneContext,
    user: CheckoutUser,
    work: Pick<CheckoutRecord, 'madeFrom' | 'message' | 'isResumed'>,
  ): Promise<PreparedClone> {
    const { origin, board, teardown, prefix } = context;
    const { name, watch } = user;
    const path = join(context.folder, name);
    const lock = await acquireLock(lockOf(path), { limitMs: 0 });
    if (!('release' in lock))
      throw new Error(`the checkout ${path} is in use by ${describeHolder(lock, lockOf(path))}`);
    const slot = await takeSlot(context.env);
    const setupWatch = context.watchdog.watch();
    const place = { root: origin.root, remote: origin.remote, board, name, path, cwd: resolve(path, prefix) };
    const spareResultFile = resultFileIn(context.resultFolder, name);
    const record = {
      ...place,
      ...work,
      spareResultFile,
      teardown,
      slot: slot.number,
      marks: [setupWatch.mark, watch.mark],
    };
    writeRecord(record);
    watch.update({ cleanup: path });
    return new PreparedClone(context, user, record, setupWatch, [slot, lock]);
  }

  /** Makes the clone, in place of any that is there, and runs `--setup`. Returns why that failed, if it did. */
  async make(commit: string, adjust?: CloneOptions['adjust']): Promise<string | undefined> {
    const { root, board, name, path, cwd } = this.record;
    await this.#tearDown();
    await removeClone(path);
    const env = { ...this.env, [this.setupWatch.mark]: '1' };
    const { stop: signal, notify: warn } = this.user;
    await makeClone(root, path, commit, { branch: attemptBranch(board, name), adjust, env, signal, warn });
    exclude(path, [`${RESULT_FILE}*`]);
    mkdirSync(cwd, { recursive: true });
    this.#needsTeardown = true;
    const failure = await runSetup(this.context, this.#place(), this.user);
    signal.throwIfAborted();
    return failure && this.#explained(failure);
  }

  async close(): Promise<void> {
    const { path, isKept, baseline } = this.record;
    try {
      await this.#tearDown();
      // Work that was never saved is left, with its record, for the next runner.
      if (baseline) return;
      if (!isKept) await removeClone(path);
      removeRecord(path);
    } catch (error) {
      this.user.notify(`cannot remove the checkout ${path}: ${messageOf(error)}`);
    } finally {
      this.setupWatch.end();
      this.#log?.close();
      for (const lock of this.locks) lock.release();
    }
  }

  async #tearDown(): Promise<void> {
    if (!this.#needsTeardown) return;
    this.#needsTeardown = false;
    mkdirSync(this.record.cwd, { recursive: true });
    const failure = await runTeardown(this.context, this.#place(), this.user.force);
    if (failure) this.user.notify(this.#explained(failure));
  }

  /** The output has a log of its own, because the attempt's log is read for the command's cost after a crash. */
  #place(): SetupPlace {
    const { setup, teardown, logFolder } = this.context;
    if ((setup ?? teardown) !== undefined) this.#log ??= new Log(logFolder, `${this.record.name}.setup`);
    this.#tail = new Tail();
    const onOutput = (chunk: Buffer): void => {
      this.user.onOutput?.();
      this.#tail.add(chunk);
      try {
        this.#log?.write(chunk);
      } catch {
        // A full disk also stops the attempt's own log, which says so.
      }
    };
    return { cwd: this.record.cwd, env: this.env, watch: this.setupWatch, onOutput };
  }

  #explained(failure: string): string {
    const { note } = readOutput(this.#tail.text(), '', {});
    return `${failure}${note ? `: ${clip(note, 200)}` : ''} (see ${this.#log?.path})`;
  }
}
