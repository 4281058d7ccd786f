// Which items and attempts a report is about.
import { findItem } from '../board/guards.js';
import type { Attempt, Item } from '../board/model.js';
import type { BoardState } from '../board/state.js';
import { groupBy, type Query, type Subject } from './report.js';

export interface Try {
  item: Item;
  attempt: Attempt;
}

function partsOf(board: BoardState, whole: string): Set<Item> {
  const children = groupBy(board.items.all, (item) => item.partOf);
  const parts = new Set(children.get(findItem(board, whole).id));
  for (const part of parts) for (const child of children.get(part.id) ?? []) parts.add(child);
  return parts;
}

export function isWholeBoard({ component, state, part_of }: Query): boolean {
  return (component ?? state ?? part_of) === undefined;
}

export function itemsInScope(board: BoardState, query: Query): readonly Item[] {
  if (isWholeBoard(query)) return board.items.all;
  const { component, state, part_of } = query;
  const parts = part_of === undefined ? undefined : partsOf(board, part_of);
  return board.items.all.filter(
    (item) =>
      (component === undefined || item.component === component) &&
      (state === undefined || item.state === state) &&
      (parts?.has(item) ?? true),
  );
}

/** Tells whether an item of the board is one of `items`. */
export function scopeTest(board: BoardState, items: readonly Item[]): (item: Item) => boolean {
  if (items === board.items.all) return () => true;
  const inScope = new Set(items);
  return (item) => inScope.has(item);
}

export function triesOf({ items, query: { worker } }: Subject): Try[] {
  return items.flatMap((item) =>
    item.attempts
      .filter((attempt) => worker === undefined || attempt.worker === worker || attempt.actor === worker)
      .map((attempt) => ({ item, attempt })),
  );
}
