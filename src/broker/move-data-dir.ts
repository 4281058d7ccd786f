// Moves a `.workboard` in a working tree to where `git clean` cannot delete it.
// No link is left in its place: a backup by `cp -a .workboard` would copy only the link, and seem to succeed.
import { existsSync, lstatSync, renameSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { findGitFolder } from '../git/git-folder.js';
import { livingHolder, tryLock } from '../os/lock.js';
import { messageOf } from '../protocol/errors.js';
import { DATA_FOLDER, followMove, movedPath } from './data-dir.js';
import { dataDirHolder } from './data-lock.js';

const TURN_WAIT_MS = 5000;

interface Protection {
  /** Whether something other than a server has files open in the folder. */
  isInUse(dataDir: string): boolean;
  say(line: string): void;
}

/** Gives the path to use from now on. A folder that is in use stays, and a later command moves it. */
export function protectDataDir(dataDir: string, { isInUse, say }: Protection): string {
  const git = basename(dataDir) === DATA_FOLDER ? findGitFolder(dirname(dataDir)) : undefined;
  if (!git) return dataDir;
  const target = movedPath(dataDir, git);
  const isMovable = (): boolean =>
    lstatSync(dataDir, { throwIfNoEntry: false })?.isDirectory() === true &&
    followMove(dataDir) === dataDir &&
    !dataDirHolder(dataDir) &&
    !isInUse(dataDir);
  try {
    if (isMovable()) inTurn(`${target}.lock`, () => isMovable() && move(dataDir, target, say));
  } catch (error) {
    if (followMove(dataDir) === dataDir) {
      const advice =
        'so "git clean -x" would delete it. Move it out of the repository, and name it with --data';
      say(`warning: ${dataDir} cannot be moved into the git folder (${messageOf(error)}), ${advice}`);
    }
  }
  return followMove(dataDir);
}

/** Commands that start together wait for the one that moves the folder, so that none makes it anew. */
function inTurn(path: string, work: () => unknown): void {
  const deadline = Date.now() + TURN_WAIT_MS;
  while (Date.now() < deadline) {
    const lock = livingHolder(path) ?? tryLock(path);
    if ('release' in lock) {
      try {
        return void work();
      } finally {
        lock.release();
      }
    }
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
  }
  throw new Error(`another process holds ${path}`);
}

function move(dataDir: string, target: string, say: (line: string) => void): void {
  if (existsSync(target)) {
    if (dataDirHolder(target)) return;
    const aside = `${target}.replaced-${Date.now()}`;
    renameSync(target, aside);
    say(`${dataDir} takes the place of an earlier data folder, which is kept at ${aside}.`);
  }
  renameSync(dataDir, target);
  say(`Moved ${dataDir} to ${target}, where "git clean" cannot delete it. Back it up from there.`);
}
