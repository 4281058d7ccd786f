// Copying a commit out of a clone into the repository whose objects that clone borrows.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { cloneSettings } from './clone-settings.js';
import { git, runGit } from './git.js';

export interface Clone {
  path: string;
  /** A commit that the repository has, with its history. Nothing of it is copied. */
  madeFrom: string;
}

/** `git fetch` would read every ref of the repository several times, and each attempt leaves a ref there. */
export async function copyCommit({ path, madeFrom }: Clone, commit: string, root: string): Promise<void> {
  const pack = join(path, '.git/workboard');
  const input = `${commit}\n^${madeFrom}\n`;
  const name = await runGit(path, ['-c', 'pack.packSizeLimit=0', 'pack-objects', '--quiet', '--revs', pack], {
    input,
  });
  await runGit(root, ['unpack-objects', '-q'], { input: { file: `${pack}-${name.trim()}.pack` } });
  // If either side is shallow, a commit may arrive without its parents, and a ref to it would damage the repository.
  const gitFolders = [join(path, '.git'), (await cloneSettings(root)).gitFolder];
  if (gitFolders.some((folder) => existsSync(join(folder, 'shallow'))))
    await git(root, 'rev-list', '--quiet', commit, `^${madeFrom}`, '--');
}
