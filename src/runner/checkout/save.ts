// Getting all of a command's work out of its clone and into the user's repository.
import { existsSync } from 'node:fs';
import { attemptBranch, Origin } from '../../git/origin.js';
import type { Baseline } from '../../git/work/baseline.js';
import { commitWork } from '../../git/work/commit.js';
import { strayCommits } from '../../git/work/stray.js';
import { messageOf } from '../../protocol/errors.js';
import { listSome } from '../../protocol/text.js';
import type { Notify, SavedWork } from '../checkouts.js';
import { withUnresolved } from './conflicts.js';
import { type CheckoutRecord, writeRecord } from './record.js';

export type Saved = SavedWork & { commit?: string };

/** If any of the work stays behind, the record says that the checkout is to be kept. */
export async function saveWork(record: CheckoutRecord, notify: Notify): Promise<Saved> {
  const { path, baseline } = record;
  if (!baseline) return { artifacts: [] };
  const { left, ...saved } = await commitAndPublish(record, baseline, notify).catch(
    (error): Saved & { left: string } => ({
      artifacts: [],
      left: `its work could not be committed (${messageOf(error)})`,
    }),
  );
  record.baseline = undefined;
  record.isKept = left !== undefined && existsSync(path);
  writeRecord(record);
  if (left === undefined) return saved;
  if (!record.isKept) return { ...saved, fault: 'it removed its checkout' };
  const fault = `${left}, so the checkout stays at ${path}`;
  notify(fault);
  return { ...saved, artifacts: [...saved.artifacts, path], fault };
}

/** Puts the commit on the attempt's branch. */
export async function publishAttempt(record: CheckoutRecord, commit: string): Promise<SavedWork> {
  const { root, remote, board, name } = record;
  const [origin, branch] = [new Origin(root, remote), attemptBranch(board, name)];
  const artifacts = [`git:${branch}@${commit}`];
  await origin.store(commit, `refs/heads/${branch}`, record);
  return origin.share(commit, `refs/heads/${branch}`).then(
    () => ({ artifacts }),
    (error) => ({ artifacts, unshared: `cannot push ${branch} to ${remote}: ${messageOf(error)}` }),
  );
}

async function commitAndPublish(
  record: CheckoutRecord,
  baseline: Baseline,
  notify: Notify,
): Promise<Saved & { left?: string }> {
  const { root, board, name, path, isResumed, unresolved = [] } = record;
  const message = withUnresolved(record.message, unresolved);
  const { commit, unheld, mixed, isRebasing } = await commitWork(
    path,
    baseline,
    message,
    unresolved.length > 0,
  );
  if (mixed.length > 0)
    notify(`its edits overlap those of --setup in ${listSome(mixed, 5)}, so the commit has both`);
  const published =
    isResumed || commit !== baseline.start ? await publishAttempt(record, commit) : { artifacts: [] };
  for (const stray of await strayCommits(path, baseline.known, [commit])) {
    const ref = `refs/workboard/${board}/kept/${name}/${stray.name}`;
    await new Origin(root).store(stray.commit, ref, record);
    notify(`work that is not in its commit is kept as ${ref}`);
  }
  const left = `a commit cannot hold its work in ${listSome(unheld, 5)} (a submodule or an inner repository)`;
  const fault = isRebasing ? 'it left a rebase unfinished' : undefined;
  return { ...published, commit, fault, left: unheld.length > 0 ? left : undefined };
}
