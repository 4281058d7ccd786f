// Unfinished items of the board that their list no longer wants done.
import type { Problems } from '../problems.js';
import type { Change } from './changes.js';
import type { Known } from './known.js';
import type { MatchedList, MatchOptions } from './match.js';

/** The hold of an item whose entry is gone. */
export const TAKEN_OUT = 'it was taken out of the list';

export interface ItemReason {
  id: string;
  why: string;
}

export interface Leftovers {
  withdraw: ItemReason[];
  hold: Change[];
}

/**
 * They are held back unless they are pruned, since a hold can be undone: an entry that was cut may be pasted again.
 * `items` are those of the board that the importer can change.
 */
export function leftoversOf(
  list: MatchedList,
  items: Known,
  prune: MatchOptions['prune'],
  problems: Problems,
): Leftovers {
  const leftovers: Leftovers = { withdraw: [], hold: [] };
  // An empty list is more likely a command that failed than the end of all work.
  if (list.outline.entries.length === 0) return leftovers;
  const [listed, finished] = [new Set(list.items.map(({ item }) => item.id)), new Set(list.finished)];
  // A file that is posted with only new entries is the next batch, and takes nothing back.
  const isEdit = prune !== undefined || [...list.own].some((id) => listed.has(id) || finished.has(id));
  for (const [id, { state, now, imported }] of items) {
    const ticked = finished.has(id);
    if (listed.has(id) || !(ticked || list.own.has(id))) continue;
    const why = ticked ? 'finished in the list' : 'no longer in the list';
    if (prune === 'all' || (ticked && prune)) {
      leftovers.withdraw.push({ id, why });
      continue;
    }
    const hold = ticked ? 'it is finished in the list' : TAKEN_OUT;
    // If an import has set this hold before and it is gone, a person has reopened the item.
    const holds = (ticked || isEdit) && now.hold === undefined && imported.hold !== hold;
    if (holds) leftovers.hold.push({ id, amend: { hold } });
    const standing = holds || now.hold !== undefined ? ', and is held back' : ` but ${state} on the board`;
    problems.warn(`items ${why}`, undefined, `${id} is ${why}${standing}; --prune withdraws it`);
  }
  return leftovers;
}
