// The file beside each checkout, with which another process can save its work after a crash or a reboot.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { readJson, writeJson } from '../../broker/files.js';
import type { Baseline } from '../../git/work/baseline.js';

export interface CheckoutRecord {
  /** The user's checkout. */
  root: string;
  remote?: string;
  board: string;
  name: string;
  path: string;
  cwd: string;
  /** The commit of the user's repository that it was first made from. */
  madeFrom: string;
  /** The commit message for changes that are left uncommitted. */
  message: string;
  /** Where its result file goes if its runner dies, since the checkout is then removed. */
  spareResultFile: string;
  teardown?: string;
  slot: number;
  /** The marks of the processes that run in it. */
  marks: string[];
  /** It starts from an earlier attempt's work, so its commit is worth keeping even if it adds nothing. */
  isResumed: boolean;
  /** Set only while it may have work that is not saved. Before and after, what changes is not the command's. */
  baseline?: Baseline;
  /** The conflicts without markers that its commit passes on to the next attempt. */
  unresolved?: string[];
  /** It has work that no commit holds, so it is never removed. */
  isKept?: boolean;
}

const SUFFIX = '.checkout.json';

/** Whoever uses or recovers the checkout at `path` holds this lock. */
export const lockOf = (path: string): string => `${path}.lock`;

export const hasRecord = (path: string): boolean => existsSync(path + SUFFIX);
export const readRecord = (path: string): CheckoutRecord | undefined => readJson(path + SUFFIX);
export const writeRecord = (record: CheckoutRecord): void => writeJson(record.path + SUFFIX, record);
export const removeRecord = (path: string): void => rmSync(path + SUFFIX, { force: true });

/** The paths of the checkouts in this folder that are in use, or were when their runner died. */
export function recordedCheckouts(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(SUFFIX)) : [];
  return names.map((name) => join(folder, name.slice(0, -SUFFIX.length)));
}
