// The checkout of one attempt or review: what it starts from, what its command did, and what the check sees.
import { join } from 'node:path';
import { git, tryGit } from '../../git/git.js';
import { Origin } from '../../git/origin.js';
import { takeBaseline } from '../../git/work/baseline.js';
import { changedFiles } from '../../git/work/markers.js';
import { untrackedFingerprint } from '../../git/work/status.js';
import { messageOf } from '../../protocol/errors.js';
import { listSome, oneLine } from '../../protocol/text.js';
import type { Item } from '../../protocol/views.js';
import type { Checkout, CheckoutUser, SavedWork } from '../checkouts.js';
import { RESULT_FILE } from '../result-file.js';
import {
  type Conflicts,
  describeConflicts,
  markersLeft,
  readConflicts,
  untouchedConflicts,
} from './conflicts.js';
import { type CloneContext, PreparedClone } from './prepared-clone.js';
import { writeRecord } from './record.js';
import { publishAttempt, saveWork } from './save.js';
import { mergeStart, type Start, type StartPlan } from './start.js';

export interface CheckoutPlan extends StartPlan {
  isReview?: boolean;
  hasCheck: boolean;
  lands?: boolean;
  isTargetSuspect?(): Promise<boolean>;
}

export class AttemptCheckout implements Checkout {
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  readonly resultFile: string;
  readonly notices: string[] = [];
  #start: Start;
  #conflicts: Conflicts = { marked: new Map(), unmarked: new Map() };
  #commit: string;
  /** The fingerprint of what the set-up made, and the tracked files that it edited. Unset if the set-up failed. */
  #setUp?: { fingerprint: string; edited: string[] };

  private constructor(
    private readonly clone: PreparedClone,
    private readonly plan: CheckoutPlan,
    private readonly user: CheckoutUser,
    readonly runnerCwd: string,
  ) {
    this.cwd = clone.record.cwd;
    this.env = clone.env;
    this.resultFile = join(clone.record.path, RESULT_FILE);
    this.#start = { commit: plan.tip, base: plan.tip, conflicts: [] };
    this.#commit = plan.tip;
  }

  static async open(
    context: CloneContext,
    item: Item,
    plan: CheckoutPlan,
    user: CheckoutUser,
  ): Promise<Checkout> {
    const message = `${oneLine(item.title)}\n\nItem ${item.id} of board ${context.board}.`;
    const clone = await PreparedClone.reserve(context, user, {
      madeFrom: plan.tip,
      message,
      isResumed: plan.earlier !== undefined,
    });
    const checkout = new AttemptCheckout(clone, plan, user, context.cwd);
    await checkout.#prepare().catch(async (error) => {
      await clone.close();
      throw error;
    });
    return checkout;
  }

  async #prepare(): Promise<void> {
    const { plan, clone } = this;
    const { path } = clone.record;
    const merge = async (): Promise<string> => {
      this.#start = await mergeStart(path, plan);
      return this.#start.commit;
    };
    const needsMerge = plan.earlier !== undefined || plan.prerequisites.length > 0;
    const failure = await clone.make(plan.tip, needsMerge ? merge : undefined);
    const { commit, conflicts } = this.#start;
    // Earlier work, or a marker in a manifest, can break the set-up. Then it is for the command to mend or judge.
    if (failure && !(plan.earlier || plan.isReview || conflicts.length > 0)) throw new Error(failure);
    if (needsMerge) this.#conflicts = await readConflicts(path, conflicts, plan.tip);
    if (plan.earlier)
      this.notices.push(
        'The files have the work of an earlier attempt, with the latest changes merged in. Go on from there.',
      );
    this.notices.push(...describeConflicts(this.#conflicts));
    if (failure) {
      this.user.notify(failure);
      this.notices.push(`The checkout is not fully prepared, perhaps because of that work: ${failure}`);
    }
    const baseline = await takeBaseline(path, commit);
    const edited = baseline.setupEdits?.files ?? [];
    if (plan.hasCheck && !failure)
      this.#setUp = { fingerprint: await untrackedFingerprint(path, edited), edited };
    // If the runner dies, nobody knows which of these the command has resolved.
    const { unmarked } = this.#conflicts;
    Object.assign(clone.record, { baseline, unresolved: [...unmarked.keys()] });
    writeRecord(clone.record);
  }

  get hasConflicts(): boolean {
    return this.#conflicts.marked.size + this.#conflicts.unmarked.size > 0;
  }

  async commit(): Promise<SavedWork> {
    const { record } = this.clone;
    const { path } = record;
    const untouched = await untouchedConflicts(path, this.#conflicts);
    record.unresolved = untouched;
    const { commit, ...saved } = await saveWork(record, this.user.notify);
    if (commit === undefined) return saved;
    this.#commit = commit;
    // A command that went back in the history must not seem to undo all that came after.
    const base = await tryGit(path, 'merge-base', this.#start.base, commit);
    if (base === undefined)
      return { ...saved, fault: saved.fault ?? 'its commit shares no history with its start' };
    const changed = await changedFiles(path, base, commit);
    const unresolved = [...untouched, ...(await markersLeft(path, this.#conflicts, changed, this.plan.tip))];
    const fault =
      unresolved.length > 0
        ? `it left conflict markers, or conflicts unresolved, in ${listSome(unresolved, 5)}`
        : undefined;
    const tree = this.plan.hasCheck ? await git(path, 'rev-parse', `${commit}^{tree}`) : undefined;
    return { ...saved, base, changed, tree, fault: saved.fault ?? fault };
  }

  async prepareCheck(): Promise<string | undefined> {
    const { path, isKept } = this.clone.record;
    const before = this.#setUp;
    if (isKept || (before && before.fingerprint === (await untrackedFingerprint(path, before.edited))))
      return undefined;
    // A commit that adds nothing to the prerequisites' merges is only in this clone so far.
    if (this.#commit === this.#start.commit && this.#commit !== this.plan.tip)
      await publishAttempt(this.clone.record, this.#commit);
    return this.clone.make(this.#commit);
  }

  async isTargetSuspect(): Promise<boolean> {
    return (await this.plan.isTargetSuspect?.()) ?? false;
  }

  async shareOutput(read: () => Promise<string>): Promise<void> {
    const { root, remote, board, name } = this.clone.record;
    if (remote === undefined) return;
    await new Origin(root, remote)
      .saveLog(board, name, await read())
      .catch((error) => this.user.notify(messageOf(error)));
  }

  async keepUnchanged(): Promise<string[]> {
    if (this.plan.lands) return [];
    const { artifacts, unshared } = await publishAttempt(this.clone.record, this.#commit);
    if (unshared) throw new Error(unshared);
    return artifacts;
  }

  close(): Promise<void> {
    return this.clone.close();
  }
}
