// Stacking the candidates on the tip, and finding those that cannot land.
import { globMatcher } from '../board/globs.js';
import {
  changesBetween,
  type FileChange,
  mergeBase,
  type Snapshot,
  trailersBetween,
} from '../git/changes.js';
import type { Merge, Merger } from '../git/merger.js';
import type { Origin } from '../git/origin.js';
import { findCommit } from '../git/repository.js';
import { itemId } from '../protocol/fields.js';
import { LIMITS } from '../protocol/limits.js';
import type { Request } from '../protocol/verbs/index.js';
import { coveringPaths, filesHeldByOthers, pathsOf, protectedFiles, someFiles } from './files.js';
import { commitMessage, ITEM_TRAILER } from './message.js';
import type { Candidate, Queue } from './options.js';

const READ_AT_ONCE = 8;

/** A candidate with the commit that it would get on the target. */
export interface Layer extends Snapshot {
  candidate: Candidate;
}

export interface Rejection extends Pick<Request<'rework'>, 'cause' | 'files' | 'with' | 'touches'> {
  candidate: Candidate;
}

export interface Stack {
  layers: Layer[];
  /** Each candidate that merges with the tip, by itself. Only under a bad target. */
  singles: Layer[];
  rejections: Rejection[];
  /** Why git could not merge a candidate, where that was no conflict. */
  failures: string[];
}

/** What landing a candidate does: it applies the difference between two commits. */
interface Change {
  from: string;
  to: string;
  changes: FileChange[];
  files: string[];
}

export function keyOf({ attempt, revert }: Candidate): string {
  return revert ? `revert ${attempt}` : attempt;
}

/** It remembers its merges, so building the same stack again costs nothing and gives the same commits. */
export class Stacker {
  readonly #changes = new Map<string, Change>();
  /** By the commit that they were made on. */
  readonly #merges = new Map<string, Map<string, Merge>>();
  #lastStack = new Set<string>();
  #union = '';

  constructor(
    private readonly origin: Origin,
    private readonly merger: Merger,
  ) {}

  /** Under a bad target nobody is kept back, since any candidate may be the one that mends it. */
  async build(tip: Snapshot, queue: Queue, most: number, isTargetBad: boolean): Promise<Stack> {
    const stack: Stack = { layers: [], singles: [], rejections: [], failures: [] };
    this.#forgetStale(queue);
    const candidates = this.#inOrder(queue.candidates);
    for (const [at, candidate] of candidates.entries()) {
      const isFull = stack.layers.length >= most && !this.#lastStack.has(keyOf(candidate));
      if (isFull && !isTargetBad) break;
      // Merges wait for each other, but reading changes need not. A failure shows again in its candidate's turn.
      if (at % READ_AT_ONCE === 0)
        await Promise.allSettled(
          candidates.slice(at, at + READ_AT_ONCE).map((one) => this.#changeOf(one, tip)),
        );
      const change = await this.#changeOf(candidate, tip);
      const isExempt = candidate.approved || candidate.revert;
      const files = change && !isExempt ? protectedFiles(change.changes, queue.board.protect) : [];
      if (!change) stack.rejections.push({ candidate, cause: 'missing' });
      else if (files.length > 0)
        stack.rejections.push({ candidate, cause: 'protected', files: someFiles(files) });
      else await this.#add(stack, tip, queue, candidate, change, isTargetBad);
    }
    this.#lastStack = new Set(stack.layers.map(({ candidate }) => keyOf(candidate)));
    const parents = new Set([tip, ...stack.layers].map(({ commit }) => commit));
    for (const parent of this.#merges.keys()) if (!parents.has(parent)) this.#merges.delete(parent);
    return stack;
  }

  /** After a failure of git, nothing that was made before is trusted to be there still. */
  async startOver(): Promise<void> {
    this.#changes.clear();
    this.#merges.clear();
    await this.merger.remove();
  }

  async #add(
    stack: Stack,
    tip: Snapshot,
    queue: Queue,
    candidate: Candidate,
    change: Change,
    isTargetBad: boolean,
  ): Promise<void> {
    const { layers } = stack;
    const mergeOn = (parent: Snapshot): Promise<Merge> => this.#merge(parent, queue, candidate, change);
    const waits =
      layers.some(({ commit }) => this.#merges.get(commit)?.get(keyOf(candidate))?.kind === 'conflict') ||
      (!isTargetBad && (await this.#isKeptBack(tip, queue, layers, candidate, change)));
    const stacked = waits ? undefined : await mergeOn(layers.at(-1) ?? tip);
    if (stacked?.kind === 'merged') {
      layers.push({ ...stacked, candidate });
      if (!isTargetBad) return;
    }
    // One that conflicts only with the stack stays, because that stack may never land.
    const alone = await mergeOn(tip);
    if (alone.kind === 'failed') stack.failures.push(`git cannot merge ${candidate.item} (${alone.why})`);
    else if (alone.kind === 'merged' && isTargetBad) stack.singles.push({ ...alone, candidate });
    else if (alone.kind === 'conflict' && stacked?.kind !== 'merged')
      stack.rejections.push(await this.#conflict(tip, queue, candidate, change, alone.files));
  }

  /** Those that were stacked before stay in front, so that the checks made on them still count. */
  #inOrder(candidates: readonly Candidate[]): Candidate[] {
    const places = new Map([...this.#lastStack].map((key, place) => [key, place]));
    const placeOf = (candidate: Candidate): number => places.get(keyOf(candidate)) ?? places.size;
    return candidates.toSorted((a, b) => placeOf(a) - placeOf(b));
  }

  #forgetStale({ board, candidates }: Queue): void {
    const waiting = new Set(candidates.map(keyOf));
    for (const key of this.#changes.keys()) if (!waiting.has(key)) this.#changes.delete(key);
    if (this.#union !== board.union.join('\n')) this.#merges.clear();
    this.#union = board.union.join('\n');
  }

  /** Nothing if a commit that it needs is nowhere to be found. */
  async #changeOf(candidate: Candidate, tip: Snapshot): Promise<Change | undefined> {
    const { root } = this.origin;
    const { commit, base, revert } = candidate;
    const known = this.#changes.get(keyOf(candidate));
    if (known) return known;
    if (!(await this.origin.obtain(commit, candidate.branch))) return undefined;
    const from = revert ? commit : (base ?? (await mergeBase(root, tip.commit, commit)));
    if (!from) return undefined;
    const to = revert ? `${commit}^` : commit;
    const changes = await changesBetween(root, from, to).catch(async (error) => {
      if (await findCommit(root, revert ? to : from)) throw error;
    });
    if (!changes) return undefined;
    const change = { from, to, changes, files: pathsOf(changes) };
    this.#changes.set(keyOf(candidate), change);
    return change;
  }

  async #merge(parent: Snapshot, { board }: Queue, candidate: Candidate, change: Change): Promise<Merge> {
    const merges = this.#merges.get(parent.commit) ?? new Map<string, Merge>();
    this.#merges.set(parent.commit, merges);
    const merge =
      merges.get(keyOf(candidate)) ??
      (await this.merger.apply(parent, {
        ...change,
        message: commitMessage(board.name, candidate),
        unionFiles: change.files.filter(globMatcher(board.union)),
      }));
    if (merge.kind !== 'failed') merges.set(keyOf(candidate), merge);
    return merge;
  }

  /** A holder that is lower in the stack lands first anyway. A revert is a person's wish, and never waits. */
  async #isKeptBack(
    tip: Snapshot,
    queue: Queue,
    layers: readonly Layer[],
    { item, revert }: Candidate,
    { files }: Change,
  ): Promise<boolean> {
    const holders = queue.reserved.filter(
      (holder) => !layers.some(({ candidate }) => candidate.item === holder.item),
    );
    const held = revert ? [] : filesHeldByOthers(item, files, holders);
    return (await this.#withoutUnion(tip, queue, held)).length > 0;
  }

  async #withoutUnion(tip: Snapshot, { board }: Queue, files: readonly string[]): Promise<string[]> {
    const isUnion = globMatcher(board.union);
    const rest = files.filter((file) => !isUnion(file));
    const byAttribute = await this.merger.unionFiles(tip, rest);
    return rest.filter((file) => !byAttribute.has(file));
  }

  async #conflict(
    tip: Snapshot,
    queue: Queue,
    candidate: Candidate,
    change: Change,
    conflicting: readonly string[],
  ): Promise<Rejection> {
    const files = someFiles(conflicting);
    const prefix = `${queue.board.name}/`;
    const landed = await trailersBetween(this.origin.root, change.from, tip.commit, ITEM_TRAILER, files);
    const ids = landed.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
    // Anyone can write a trailer, and the board would refuse the whole request for one that is no id.
    const others = new Set(ids.filter((id) => id !== candidate.item && itemId.safeParse(id).success));
    const touches = coveringPaths(await this.#withoutUnion(tip, queue, change.files));
    return { candidate, cause: 'conflict', files, with: [...others].slice(0, LIMITS.artifacts), touches };
  }
}
