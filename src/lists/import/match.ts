// A list as it stands on a board that has items from its earlier versions.
import { quote } from '../../protocol/text.js';
import type { Entry } from '../entry.js';
import { itemsOf } from '../items.js';
import { Problems } from '../problems.js';
import type { WorkList } from '../read.js';
import { describeDoubt, doneInSteps, findDoubts } from './doubts.js';
import { isUnclaimed, type Known } from './known.js';
import { ownershipOf } from './ownership.js';
import { Pairing, type Posted } from './pairing.js';
import { pairByToolIds, pairSurely } from './sure-pairs.js';

export interface MatchOptions {
  /** The list's name, for messages. */
  name: string;
  /** What the list is known by on the board. */
  keys: readonly string[];
  /** Entries that are new work, whatever they look like, or `all`. */
  newEntries?: readonly string[];
  /** From an entry's id to the item that it is a new wording of. */
  renamed?: Record<string, string>;
  /** Withdraw the list's items that it marks finished, or those too that it no longer has. */
  prune?: 'finished' | 'all';
  /** Items whose entries were ticked during their own attempts, which does not make them done. */
  ownTicks?: ReadonlySet<string>;
  /** An entry that may be new or renamed holds up only its item and what comes after that, and not the whole list. */
  isRunning?: boolean;
}

export interface MatchedList extends WorkList {
  /** The items that this list surely posted. */
  own: ReadonlySet<string>;
  idOf(entry: Entry): string;
  /** With `isRunning`, the items that such entries may stand for, each with the question. */
  doubts?: ReadonlyMap<string, string>;
}

/** Gives each entry the id of its item. Where it cannot be told whether an entry is new, it refuses. */
export function matchList(list: WorkList, known: Known, options: MatchOptions): MatchedList {
  if (known.size === 0) return { ...list, own: new Set(), idOf: ({ id }) => id as string };
  const problems = new Problems(options.name);
  const { own, related } = ownershipOf(list, known, options.keys);
  const entries = list.outline.entries.filter(({ isGroup }) => !isGroup);
  const pairing = new Pairing(entries, known, related);
  pairAsTold(pairing, options, problems);
  if (list.hasToolIds) pairByToolIds(pairing, own);
  else pairSurely(pairing);
  const alreadyDone = doneInSteps(pairing);
  const isGoing = ({ item, itemId }: Posted): boolean =>
    options.prune === 'all' && own.has(itemId) && isUnclaimed(item);
  const doubts = new Map<string, string>();
  for (const doubt of findDoubts(pairing, isGoing, options.newEntries ?? [], list.hasToolIds)) {
    const { listed, posted } = doubt;
    if (options.isRunning && !doubts.has(posted.itemId)) {
      pairing.pair(listed, posted);
      doubts.set(posted.itemId, problems.error(listed.entry, describeDoubt(doubt, true)).message);
    } else problems.doubt(listed.entry, describeDoubt(doubt, options.isRunning === true));
  }
  problems.throwDoubts();

  const ids = new Map<Entry, string>();
  const taken = new Set([...known.keys(), ...entries.map(({ id }) => id)]);
  for (const listed of pairing.listed) {
    const posted = pairing.pairs.get(listed);
    // A withdrawn item is final, so an entry that has come back needs another.
    const isBack = posted?.item.wasPruned && !listed.entry.finished;
    let id = posted && !isBack ? posted.itemId : listed.id;
    if ((!posted || isBack) && known.has(id)) {
      for (let count = 2; taken.has(id); count++) id = `${listed.id}~${count}`;
      taken.add(id);
    }
    ids.set(listed.entry, id);
  }
  const idOf = (entry: Entry): string => ids.get(entry) ?? (entry.id as string);
  const itemOf = (entry: Entry): ReturnType<Known['get']> =>
    entry.isGroup ? undefined : known.get(idOf(entry));
  const isFinished = (entry: Entry): boolean => {
    const item = itemOf(entry);
    if (!item || item.state === 'done' || item.state === 'withdrawn')
      return entry.finished || alreadyDone.has(entry);
    // An attempt that is under way decides for itself, and a tick from before a revert no longer holds.
    return entry.finished && isUnclaimed(item) && !item.hasRevert && !options.ownTicks?.has(idOf(entry));
  };
  const isDoneOnBoard = (entry: Entry): boolean => {
    const item = itemOf(entry);
    return item?.state === 'done' && !(entry.finished && (item.disposition !== null || item.hasRevert));
  };
  const items = itemsOf(list.outline, { idOf, isFinished, isDoneOnBoard }, problems);
  for (const { item } of doubts.size > 0 ? items : [])
    if (item.after?.some((id) => doubts.has(id))) item.hold ??= 'an entry that it waits for may be new work';
  return { ...list, items, finished: entries.filter(isFinished).map(idOf), own, idOf, doubts };
}

function pairAsTold(pairing: Pairing, { renamed = {} }: MatchOptions, problems: Problems): void {
  for (const [id, itemId] of Object.entries(renamed)) {
    const listed = pairing.listed.find((one) => one.id === id);
    const posted = pairing.posted.find((one) => one.itemId === itemId);
    if (!posted)
      throw problems.error(undefined, `--renamed names the item ${quote(itemId)}, which is not on the board`);
    // The entry may have been edited again since the flag was written.
    if (listed) pairing.pair(listed, posted);
  }
}
