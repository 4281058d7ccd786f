// What a clone takes over from the user's repository besides its commits: settings, hooks and filters' keys.
import { appendFile, cp, lstat, readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { git, gitList, tryGit } from './git.js';

/** The entries of a git folder that are the state of one repository. The rest belongs to hooks and filters. */
const GIT_STATE =
  /^([A-Z_]+|objects|refs|reftable|packed-refs|logs|index|sharedindex\..*|config(\.worktree)?|description|branches|remotes|worktrees|modules|lfs|rr-cache|rebase-.*|sequencer|gc\..*|fsmonitor.*|\.?workboard.*|.*\.lock)$/;
const ALWAYS_COPIED = ['hooks', 'info', 'shallow'];
/** Keys are small. What is larger is some tool's cache. */
const MAX_COPIED = { files: 200, bytes: 1024 * 1024 };

export const USUAL_HOOKS = '.git/hooks';

export interface CloneSettings {
  gitFolder: string;
  objectFormat: string;
  /** Absolute, or from the top of a checkout. */
  hooksFolder: string;
  /** The text to add to a clone's own configuration. */
  config: string;
}

const settingsByRoot = new Map<string, CloneSettings>();

/** It is read once for each repository. Settings are included by path, so a clone still sees later changes. */
export async function cloneSettings(root: string): Promise<CloneSettings> {
  const settings = settingsByRoot.get(root) ?? (await readSettings(root));
  settingsByRoot.set(root, settings);
  return settings;
}

async function readSettings(root: string): Promise<CloneSettings> {
  const [facts, here, everywhere, lfsStorage, hooksFolder = USUAL_HOOKS] = await Promise.all([
    git(root, 'rev-parse', '--show-object-format', '--git-common-dir'),
    configFiles(root),
    configFiles('/'),
    tryGit(root, 'config', 'lfs.storage'),
    tryGit(root, 'config', '--type=path', 'core.hooksPath'),
  ]);
  const [objectFormat = '', folder = ''] = facts.split('\n');
  const gitFolder = resolve(root, folder);
  // Besides the repository's own file, these are those that `includeIf` gives to its path, often for an identity.
  const included = here.filter((file) => !everywhere.includes(file));
  const config = [
    ...included.map((file) => `[include]\npath = ${quoted(file)}`),
    '[core]\nbare = false\nsparseCheckout = false\nfsmonitor = false\nlogAllRefUpdates = true',
    '[index]\nsparse = false',
    // Large files that an attempt adds must outlast its clone.
    `[lfs]\nstorage = ${quoted(resolve(gitFolder, lfsStorage ?? 'lfs'))}\n`,
  ];
  return { gitFolder, objectFormat, hooksFolder, config: config.join('\n') };
}

export async function applySettings({ gitFolder, config }: CloneSettings, clone: string): Promise<void> {
  await appendFile(join(clone, '.git/config'), config);
  for (const name of await readdir(gitFolder)) {
    const from = join(gitFolder, name);
    const isWanted = ALWAYS_COPIED.includes(name) || (!GIT_STATE.test(name) && (await isSmall(from)));
    const filter = (path: string): boolean => !/\.sample$|\/info\/(sparse-checkout|refs)$/.test(path);
    if (isWanted)
      await cp(from, join(clone, '.git', name), { recursive: true, filter, dereference: name === 'info' });
  }
}

async function configFiles(cwd: string): Promise<string[]> {
  const fields = await gitList(cwd, 'config', '--list', '--name-only', '--show-origin', '-z');
  const files = fields.filter((field, at) => at % 2 === 0 && field.startsWith('file:'));
  return [...new Set(files.map((file) => resolve(cwd, file.slice('file:'.length))))];
}

/** It is also false for what cannot be copied, such as a socket, or a file that has just gone. */
async function isSmall(path: string): Promise<boolean> {
  const paths = [path];
  let bytes = 0;
  for (const next of paths) {
    const stat = await lstat(next).catch(() => undefined);
    if (stat?.isDirectory()) paths.push(...(await readdir(next)).map((name) => join(next, name)));
    else if (stat?.isFile() || stat?.isSymbolicLink()) bytes += stat.size;
    else return false;
    if (paths.length > MAX_COPIED.files || bytes > MAX_COPIED.bytes) return false;
  }
  return true;
}

function quoted(value: string): string {
  return `"${value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}
