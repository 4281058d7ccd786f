// What items have cost, with what was reported in entries that a merge made void.
import type { Attempt, Item, Spend, VoidCost } from './model.js';
import { addSpend } from './rules/merges.js';
import type { BoardState } from './state.js';

/** All that one attempt cost. One whose claim was lost in a merge is not among its item's `attempts`. */
export type Charge = Spend & Pick<Attempt, 'id' | 'worker' | 'actor' | 'isPriced'>;

/** Those of the attempts first, in their order. */
export function chargesOf({ attempts, voidCosts }: Pick<Item, 'attempts' | 'voidCosts'>): readonly Charge[] {
  if (!voidCosts?.length) return attempts;
  const charges = new Map<string, Charge>();
  for (const cost of [...attempts, ...voidCosts]) {
    const { id, worker, actor } = cost;
    const charge = charges.get(id) ?? { id, worker, actor, microUsd: null, tokens: null, isPriced: false };
    addSpend(charge, cost);
    charge.isPriced ||= cost.isPriced;
    charges.set(id, charge);
  }
  return [...charges.values()];
}

/** By item, the charges for items whose post was itself made void. */
export function chargesWithoutItem({ items, voidCosts }: BoardState): Map<string, readonly Charge[]> {
  const byItem = new Map<string, VoidCost[]>();
  for (const cost of voidCosts.values())
    if (!items.get(cost.item)?.voidCosts?.includes(cost))
      byItem.set(cost.item, [...(byItem.get(cost.item) ?? []), cost]);
  return new Map([...byItem].map(([item, costs]) => [item, chargesOf({ attempts: [], voidCosts: costs })]));
}
