// Saving and removing the checkout of a runner that has died.
import { copyFileSync, existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { removeClone } from '../../git/clone.js';
import { acquireLock } from '../../os/lock.js';
import { stopTree } from '../../os/process-tree.js';
import { unwatched } from '../../os/watchdog.js';
import type { Notify } from '../checkouts.js';
import { RESULT_FILE } from '../result-file.js';
import { checkoutEnvironment, runTeardown } from '../setup-commands.js';
import { trySlot } from '../state-folder.js';
import { type CheckoutRecord, hasRecord, lockOf, readRecord, removeRecord } from './record.js';
import { saveWork } from './save.js';

const KILL_AFTER_MS = 1000;

/** It does nothing if a living process still uses the checkout after `limitMs`. */
export async function recoverCheckout(
  path: string,
  env: NodeJS.ProcessEnv,
  notify: Notify,
  wait: { limitMs: number; signal?: AbortSignal },
): Promise<void> {
  if (!hasRecord(path)) return;
  const lock = await acquireLock(lockOf(path), wait);
  if (!('release' in lock)) return;
  try {
    const record = readRecord(path);
    if (!record) return;
    const say: Notify = (text) => notify(`${record.name}: ${text}`);
    // The command outlives a runner and a watchdog that are killed together.
    await Promise.all(record.marks.map((mark) => stopTree({ mark }, KILL_AFTER_MS)));
    const { artifacts, unshared } = await saveWork(record, say);
    if (artifacts.length > 0) say(`saved the work that a dead runner left, as ${artifacts.join(' and ')}`);
    if (unshared) say(unshared);
    keepResultFile(record);
    await tearDown(record, env, say);
    if (!record.isKept) await removeClone(path);
    removeRecord(path);
  } finally {
    lock.release();
  }
}

function keepResultFile({ path, spareResultFile }: CheckoutRecord): void {
  const file = join(path, RESULT_FILE);
  // The folder is gone once its runner's attempts are reported.
  if (statSync(file, { throwIfNoEntry: false })?.isFile() && existsSync(dirname(spareResultFile)))
    copyFileSync(file, spareResultFile);
}

async function tearDown(record: CheckoutRecord, env: NodeJS.ProcessEnv, say: Notify): Promise<void> {
  const { root, cwd, teardown, marks } = record;
  if (teardown === undefined || !existsSync(cwd)) return;
  // It would take down the database or the server of whoever has the slot now.
  const slot = await trySlot(env, record.slot);
  if (!slot) return say(`--teardown was not run, because slot ${record.slot} is in use again`);
  const watch = unwatched(marks[0] ?? '');
  const place = { cwd, env: checkoutEnvironment(env, root, slot.number), watch, onOutput() {} };
  const failure = await runTeardown({ teardown }, place).finally(slot.release);
  if (failure) say(failure);
}
