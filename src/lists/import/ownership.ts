// Which of a board's items are this list's. A board may be fed by several lists, and a list may be moved.
import { groupBy } from '../groups.js';
import { looksDerived } from '../ids.js';
import type { WorkList } from '../read.js';
import { titleKey } from '../titles.js';
import type { Known, KnownItem } from './known.js';

export interface Ownership {
  /** Surely this list's, so that they may be pruned. */
  own: Set<string>;
  /** These and those that may be, with which its entries are compared. */
  related: Set<string>;
}

/** Gives a function for how much some items and the list have in common: 1 if all of the smaller are in the larger. */
export function overlapWith({ outline: { entries } }: WorkList): (items: readonly KnownItem[]) => number {
  const details = groupBy(entries, ({ title }) => titleKey(title));
  return (items) => {
    // One title may well stand in two lists, so a lone one counts only with its detail.
    const isCommon = ({ imported }: KnownItem): boolean =>
      details
        .get(titleKey(imported.title ?? ''))
        ?.some(({ detail }) => entries.length > 1 || detail === imported.detail) ?? false;
    return items.filter(isCommon).length / Math.max(1, Math.min(items.length, entries.length));
  };
}

export function ownershipOf(list: WorkList, known: Known, keys: readonly string[]): Ownership {
  const ownership: Ownership = { own: new Set(), related: new Set() };
  const { entries } = list.outline;
  let overlap: ReturnType<typeof overlapWith> | undefined;
  let names: Set<string | undefined> | undefined;
  for (const [origin, items] of groupBy(known, ([, item]) => item.origin?.id)) {
    const theirs = items[0]?.[1].origin?.keys ?? [];
    let [isOwn, isRelated] = [theirs.some((key) => keys.includes(key)), true];
    if (origin !== undefined && !isOwn && keys.length > 0 && theirs.length > 0) {
      overlap ??= overlapWith(list);
      isRelated = overlap(items.map(([, item]) => item)) >= 0.5;
    } else if (origin !== undefined && !isOwn) {
      // With no name to go by, only what the two have in common tells.
      names ??= new Set(
        entries.flatMap(({ id, title }) => [id && /\p{L}/u.test(id) ? id : undefined, titleKey(title)]),
      );
      isOwn =
        items.filter(([id, { imported }]) => names?.has(id) || names?.has(titleKey(imported.title ?? '')))
          .length *
          2 >=
        items.length;
    }
    for (const [id] of items) {
      if (isOwn) ownership.own.add(id);
      if (origin === undefined ? looksDerived(id) : isRelated) ownership.related.add(id);
    }
  }
  return ownership;
}
