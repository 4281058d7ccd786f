import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { makeClone } from '../../src/git/clone.js';
import { Origin } from '../../src/git/origin.js';
import { lacks, useFolders } from '../runner/folder.js';

const folder = useFolders();

describe.skipIf(lacks('git'))('a clone', () => {
  test('is not made if git cannot write one of its files', async () => {
    const [user, path] = [folder(), join(folder().dir, 'clone')];
    user.initGit();
    const blob = user.git('rev-parse', 'HEAD:README');
    rmSync(join(user.dir, '.git/objects', blob.slice(0, 2), blob.slice(2)));
    await expect(makeClone(user.dir, path, user.git('rev-parse', 'HEAD'))).rejects.toThrow(
      /cannot make a checkout: .*README/,
    );
    expect(existsSync(path)).toBe(false);
  });

  test('that has fetched older history gives a shallow repository no ref into it', async () => {
    const [whole, user, clone] = [folder(), folder(), folder()];
    whole.initGit();
    whole.git('commit', '-q', '--allow-empty', '-m', 'Second');
    user.git('clone', '-q', '--depth=1', `file://${whole.dir}`, '.');
    const madeFrom = user.git('rev-parse', 'HEAD');
    await makeClone(user.dir, clone.dir, madeFrom);
    clone.git('fetch', '-q', '--unshallow', 'origin');
    const store = (parent: string, ref: string) => {
      const commit = clone.git('commit-tree', '-p', parent, '-m', 'Work', 'HEAD^{tree}');
      return new Origin(user.dir).store(commit, ref, { path: clone.dir, madeFrom });
    };
    await expect(store('HEAD^', 'refs/workboard/old')).rejects.toThrow(/git rev-list/);
    await store('HEAD', 'refs/workboard/new');
    expect(user.git('log', '--all', '--format=%s')).toBe('Work\nSecond');
  });
});
