// Where commits are read from and published to: the user's repository, and with `--remote` that remote too.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import pRetry from 'p-retry';
import { invalid } from '../protocol/errors.js';
import { git, gitUnattended, NO_HOOKS, runGit, tryGit } from './git.js';
import { findCommit } from './repository.js';
import { type Clone, copyCommit } from './transfer.js';

// Fetches run side by side, so they write nothing that another fetch writes.
const FETCH = [
  'fetch',
  '--quiet',
  '--no-tags',
  '--no-write-fetch-head',
  '--no-recurse-submodules',
  '--no-prune',
];
export const PUSH = [
  'push',
  '--porcelain',
  '--no-verify',
  '--no-follow-tags',
  '--no-signed',
  '--recurse-submodules=no',
];
const RETRY = { retries: 2, minTimeout: 200 };
const LOG_FILE = 'check.log';

/** `name` is from `attemptName`. */
export const attemptBranch = (board: string, name: string): string => `workboard/${board}/${name}`;
export const retiredRef = (board: string, name: string): string => `refs/workboard/${board}/attempts/${name}`;
const logRef = (board: string, name: string): string => `refs/workboard/${board}/logs/${name}`;

export class Origin {
  /** `root` is the top folder of the user's checkout. */
  constructor(
    readonly root: string,
    readonly remote?: string,
  ) {}

  /** The branch's commit, on the remote if there is one. The repository has that commit afterwards. */
  tip(branch: string): Promise<string | undefined> {
    return this.fetch(`refs/heads/${branch}`);
  }

  /** Like `tip`, for the first of these full ref names that exists. It throws if the remote does not answer. */
  async fetch(...refs: string[]): Promise<string | undefined> {
    const { root, remote } = this;
    if (remote === undefined) return (await this.#findLocal(refs))?.commit;
    // The ref may be moved or deleted between the look and the fetch.
    return pRetry(async () => {
      const found = await this.#findRemote(remote, refs);
      if (!found || (await findCommit(root, found.commit))) return found?.commit;
      await git(root, ...NO_HOOKS, ...FETCH, '--refmap=', '--', remote, found.ref);
      await git(root, 'cat-file', '-e', found.commit);
      // It keeps the commit, and shortens the next fetch. Of two that write it at once, either may win.
      await tryGit(
        root,
        ...NO_HOOKS,
        'update-ref',
        found.ref.replace('refs/', 'refs/workboard-fetched/'),
        found.commit,
      );
      return found.commit;
    }, RETRY);
  }

  /** Sets one of Workboard's own refs, here and on the remote. */
  async publish(commit: string, ref: string): Promise<void> {
    await this.store(commit, ref);
    await this.share(commit, ref);
  }

  /** The part of `publish` that needs the remote. Without one it does nothing. */
  async share(commit: string, ref: string): Promise<void> {
    if (this.remote !== undefined) await pRetry(() => this.push(commit, ref, true), RETRY);
  }

  /** The part of `publish` that needs no remote. `clone` has the commit, if the repository does not. */
  async store(commit: string, ref: string, clone?: Clone): Promise<void> {
    await pRetry(async () => {
      if (clone) await copyCommit(clone, commit, this.root);
      await git(this.root, ...NO_HOOKS, 'update-ref', ref, commit);
    }, RETRY);
  }

  /** One push, without the user's hooks. If it is refused, the `GitError` has git's porcelain as `stdout`. */
  async push(commit: string, ref: string, force = false): Promise<void> {
    const { root, remote } = this;
    if (remote === undefined) throw new Error('there is no remote to push to');
    // The `pre-push` hook would have done this.
    if (await this.#hasLfsObjects()) await git(root, 'lfs', 'push', remote, commit);
    await git(root, ...NO_HOOKS, ...PUSH, '--', remote, `${force ? '+' : ''}${commit}:${ref}`);
  }

  /** The commit of an attempt, whether or not its item is finished. The repository has it afterwards. */
  async findAttempt(board: string, name: string): Promise<string | undefined> {
    const refs = [`refs/heads/${attemptBranch(board, name)}`, retiredRef(board, name)];
    return (await this.#findLocal(refs))?.commit ?? (this.remote && (await this.fetch(...refs)));
  }

  /** Says whether the repository has an artifact's commit, after fetching its branch if need be. */
  async obtain(commit: string, branch?: string | null): Promise<boolean> {
    if (await findCommit(this.root, commit)) return true;
    if (this.remote === undefined || !branch) return false;
    const [, board, name] = /^workboard\/([^/]+)\/(.+)$/.exec(branch) ?? [];
    await this.fetch(`refs/heads/${branch}`, ...(board && name ? [retiredRef(board, name)] : []));
    return (await findCommit(this.root, commit)) !== undefined;
  }

  /** Publishes a check's output as a commit, so that it reaches other machines and stays out of the history. */
  async saveLog(board: string, name: string, text: string): Promise<void> {
    const write = async (args: string[], input: string): Promise<string> =>
      (await runGit(this.root, args, { input })).trim();
    const blob = await write(['hash-object', '-w', '--stdin'], text);
    const tree = await write(['mktree'], `100644 blob ${blob}\t${LOG_FILE}\n`);
    const commit = await gitUnattended(
      this.root,
      'commit-tree',
      '-m',
      `The check's output for ${name}`,
      tree,
    );
    await this.publish(commit, logRef(board, name));
  }

  async readLog(board: string, name: string): Promise<string | undefined> {
    const commit = await this.fetch(logRef(board, name));
    return commit && tryGit(this.root, 'cat-file', 'blob', `${commit}:${LOG_FILE}`);
  }

  /** Refuses a remote that does not answer, and a branch whose name git cannot have beside the attempts'. */
  async requireUsable(board?: string): Promise<void> {
    const refs = ['refs/heads/workboard', ...(board ? [`refs/heads/workboard/${board}`] : [])];
    const { remote } = this;
    const local = await this.#findLocal(refs);
    const found =
      local ??
      (remote === undefined
        ? undefined
        : await this.#findRemote(remote, refs).catch((cause) => {
            throw invalid('remote', `cannot read the remote ${remote}: ${cause.message}`, cause);
          }));
    if (!found) return;
    const branch = found.ref.replace('refs/heads/', '');
    throw invalid(
      'worktree',
      `${local ? 'this repository' : `the remote ${remote}`} has a branch named ${branch}, so git cannot make the attempts' branches under ${branch}/; rename that branch`,
    );
  }

  async #findLocal(refs: string[]): Promise<Found | undefined> {
    // A pattern also matches the refs below it, unless it has a wildcard.
    const patterns = refs.map((ref) => ref.replace(/\w(?=\W*$)/, '[$&]'));
    return firstOf(
      refs,
      await git(this.root, 'for-each-ref', '--format=%(objectname)%09%(refname)', ...patterns),
    );
  }

  async #findRemote(remote: string, refs: string[]): Promise<Found | undefined> {
    return firstOf(refs, await git(this.root, 'ls-remote', '--', remote, ...refs));
  }

  async #hasLfsObjects(): Promise<boolean> {
    const gitFolder = resolve(this.root, await git(this.root, 'rev-parse', '--git-common-dir'));
    const storage = await tryGit(this.root, 'config', 'lfs.storage');
    return existsSync(join(resolve(gitFolder, storage ?? 'lfs'), 'objects'));
  }
}

type Found = { ref: string; commit: string };

function firstOf(refs: string[], listing: string): Found | undefined {
  const lines = listing.split('\n').map((line) => line.split('\t'));
  for (const ref of refs) {
    const commit = lines.find(([, name]) => name === ref)?.[0];
    if (commit) return { ref, commit };
  }
  return undefined;
}
