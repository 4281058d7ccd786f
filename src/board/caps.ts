// Limits on what an attempt and an item may cost, and what they reserve of the budget. All in micro-dollars.

import type { Caps, Cost } from './events.js';
import type { Attempt, Item } from './model.js';
import type { Reason } from './reasons.js';
import type { BoardState } from './state.js';

export const NO_CAPS: Caps = Object.freeze({});

function lowest(...limits: (number | null | undefined)[]): number | null {
  const set = limits.filter((limit) => typeof limit === 'number');
  return set.length === 0 ? null : Math.min(...set);
}

/** What an attempt holds of the budget beyond its reported cost. An unknown cost counts at the cap. */
export function reservedBy({ capMicroUsd: cap, microUsd, isPriced, outcome }: Attempt): number {
  if (cap === null) return 0;
  if (microUsd === null || !isPriced) return cap;
  return outcome === null ? Math.max(0, cap - microUsd) : 0;
}

export function committed(board: BoardState): number {
  return (board.spend.microUsd ?? 0) + board.reservedMicroUsd;
}

/** A cost that the entry being checked will add. */
export interface NewCost {
  attempt: Attempt;
  cost: Cost | undefined;
  isReview?: boolean | undefined;
}

/** What the item has cost since it was last reopened, with every attempt taken as ended. */
function spentOn(item: Item, charge?: NewCost): { spent: number; unknown: number } {
  const total = { spent: 0, unknown: 0 };
  for (const attempt of item.attempts.slice(item.attemptsBeforeReopen)) {
    const added = attempt === charge?.attempt ? charge.cost?.micro_usd : undefined;
    const isPriced = attempt.isPriced || (added !== undefined && !charge?.isReview);
    total.spent += (attempt.microUsd ?? 0) + (added ?? 0);
    if (isPriced || attempt.capMicroUsd === null) continue;
    total.spent += attempt.capMicroUsd;
    total.unknown++;
  }
  return total;
}

/** The cap that a claim on the item would get. It is 0 if the item has spent its own. */
export function capOfClaim({ settings }: BoardState, item: Item, caps: Caps): number | null {
  const itemCap = lowest(settings.max_item_micro_usd, caps.max_item_micro_usd);
  const left = itemCap === null ? null : Math.max(0, itemCap - spentOn(item).spent);
  const cap = lowest(settings.max_attempt_micro_usd, caps.max_attempt_micro_usd, left);
  // A budget of 0 stops every claim by itself, and must not read as the item's fault.
  return cap === null ? null : lowest(cap, settings.budget_micro_usd || null);
}

/** The reason to park an item that has spent its cap: the board's, or that of its latest claim. */
export function spentCap({ settings }: BoardState, item: Item, charge?: NewCost): Reason | undefined {
  const cap = lowest(settings.max_item_micro_usd, item.attempts.at(-1)?.caps.max_item_micro_usd);
  if (cap === null) return undefined;
  const { spent, unknown } = spentOn(item, charge);
  return spent >= cap ? { code: 'item_cap', spent, cap, unknown } : undefined;
}
