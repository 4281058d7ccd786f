// A clone that borrows the objects of the user's repository, and has its own refs, index and stash.
import { existsSync } from 'node:fs';
import { chmod, mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { messageOf } from '../protocol/errors.js';
import { applySettings, cloneSettings, USUAL_HOOKS } from './clone-settings.js';
import { type GitOptions, git, gitList, NO_HOOKS, runGit } from './git.js';
import { findCommit } from './repository.js';

/** Slow preparation belongs in `--setup`, which has no such limit. */
const HOOK_LIMIT_MS = 30_000;
const UNBORN = 'workboard-unborn';
/** Without `--force`, git exits with 0 although it could not write a file, as on a full disk. */
export const CHECKOUT = ['checkout', '--quiet', '--force', '--no-recurse-submodules'];

export interface CloneOptions extends Pick<GitOptions, 'signal' | 'env'> {
  /** The branch to make at the commit. Without one, HEAD is detached. */
  branch?: string;
  /** Runs on the plain files, before the hook and the submodules, and returns the commit to check out instead. */
  adjust?(): Promise<string>;
  /** Told of a submodule that stays empty. */
  warn?(text: string): void;
}

/** Makes a full checkout of a commit that the repository at `root` has. If that fails, nothing is left at `path`. */
export async function makeClone(
  root: string,
  path: string,
  commit: string,
  options: CloneOptions = {},
): Promise<void> {
  await mkdir(path, { recursive: true });
  if ((await readdir(path)).length > 0) throw new Error(`cannot make a checkout: ${path} is not empty`);
  try {
    await fillClone(root, path, commit, options);
  } catch (cause) {
    await removeClone(path);
    throw new Error(`cannot make a checkout: ${messageOf(cause)}`, { cause });
  }
}

export async function removeClone(path: string): Promise<void> {
  const remove = (): Promise<void> => rm(path, { recursive: true, force: true, maxRetries: 2 });
  // Some tools, such as Go's, leave folders that cannot be written to.
  await remove().catch(() => makeWritable(path).then(remove));
}

/** It is what `git clone --shared` makes, which that command will not do for a shallow repository. */
async function fillClone(root: string, path: string, commit: string, options: CloneOptions): Promise<void> {
  const settings = await cloneSettings(root);
  const init = ['init', '--quiet', '--template=', `--object-format=${settings.objectFormat}`];
  const [refs] = await Promise.all([
    runGit(root, [
      'for-each-ref',
      '--format=%(objectname) %(refname)',
      'refs/heads',
      'refs/tags',
      'refs/remotes',
    ]),
    runGit(path, [...init, `--initial-branch=${UNBORN}`], {
      env: { GIT_DEFAULT_REF_FORMAT: 'files' },
    }),
  ]);
  await writeFile(join(path, '.git/objects/info/alternates'), `${join(settings.gitFolder, 'objects')}\n`);
  await writeFile(join(path, '.git/packed-refs'), refs);
  await applySettings(settings, path);
  await checkOut(path, commit, settings.hooksFolder, options);
  await fillSubmodules(root, path, options);
}

async function checkOut(
  path: string,
  commit: string,
  hooksFolder: string,
  options: CloneOptions,
): Promise<void> {
  const { branch, adjust, signal, env } = options;
  const hook = resolve(path, hooksFolder, 'post-checkout');
  // The files are written first, so that a hook has a time limit of its own and an error can name it.
  if (hooksFolder !== USUAL_HOOKS || existsSync(hook))
    await runGit(path, ['read-tree', '--reset', '-u', '--no-recurse-submodules', commit], { signal, env });
  let start = commit;
  if (adjust) {
    await runGit(path, [...NO_HOOKS, ...CHECKOUT, '--detach', commit], { signal, env });
    start = await adjust();
    // A hook knows a new checkout by its having no earlier HEAD.
    await git(path, ...NO_HOOKS, 'symbolic-ref', 'HEAD', `refs/heads/${UNBORN}`);
  }
  const hasHook = existsSync(hook);
  const args = [...CHECKOUT, ...(branch ? ['-B', branch] : ['--detach']), start];
  await runGit(path, args, { signal, env, limitMs: hasHook ? HOOK_LIMIT_MS : undefined }).catch((cause) => {
    throw hasHook ? new Error(`the post-checkout hook failed: ${messageOf(cause)}`, { cause }) : cause;
  });
}

/** The submodules and other repositories that the index records, each with its commit. */
export async function gitlinks(path: string): Promise<Map<string, string>> {
  const entries = await gitList(path, 'ls-files', '--stage', '-z');
  const links = entries.filter((entry) => entry.startsWith('160000 '));
  return new Map(links.map((entry) => [entry.slice(entry.indexOf('\t') + 1), entry.split(' ')[1] ?? '']));
}

/**
 * Puts each submodule at the commit that the index records. The user's copy is preferred:
 * it needs no network, and may have commits that were never pushed.
 */
async function fillSubmodules(root: string, path: string, options: CloneOptions = {}): Promise<void> {
  if (!existsSync(join(path, '.gitmodules'))) return;
  const { signal, env, warn } = options;
  for (const [name, commit] of await gitlinks(path)) {
    const [theirs, ours] = [join(root, name), join(path, name)];
    // A `post-checkout` hook may have filled it in.
    if (existsSync(join(ours, '.git'))) continue;
    const userHasIt = existsSync(join(theirs, '.git'));
    if (userHasIt && (await findCommit(theirs, commit))) {
      await mkdir(ours, { recursive: true });
      await fillClone(theirs, ours, commit, { signal, env, warn });
      continue;
    }
    const update = ['submodule', 'update', '--quiet', '--init', '--recursive', '--', `:(literal)${name}`];
    await runGit(path, [...NO_HOOKS, ...update], { signal, env }).catch((cause) => {
      const why = `the submodule ${name} cannot be filled in: ${messageOf(cause)}`;
      // One that the user works without may be private, or optional.
      if (userHasIt) throw new Error(why, { cause });
      warn?.(why);
    });
  }
}

async function makeWritable(folder: string): Promise<void> {
  await chmod(folder, 0o700);
  for (const entry of await readdir(folder, { withFileTypes: true }))
    if (entry.isDirectory()) await makeWritable(join(folder, entry.name));
}
