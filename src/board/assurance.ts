// How well a delivered item's result is backed. The record of rules version 2 counts by this, so it never changes.
import { type Item, isDelivered, type Verdict } from './model.js';

/** Passed by someone else with evidence, passed by a check, or neither. */
export type Assurance = 'verified' | 'checked' | 'asserted';

/** The verdict that passed an item. One that passed it as dead says nothing for it once it is called delivered. */
export function passingVerdict(item: Item): Verdict | undefined {
  const verdict = item.verdicts.findLast(({ attempt }) => attempt === item.result?.id);
  const isCalledDelivered = item.dispositions.at(-1)?.delivered ?? true;
  return verdict?.pass && verdict.asDelivered === isCalledDelivered ? verdict : undefined;
}

/** Null unless the item is delivered. */
export function assuranceOf(item: Item): Assurance | null {
  if (!isDelivered(item)) return null;
  if (passingVerdict(item)?.hasEvidence) return 'verified';
  return item.landing?.check || item.result?.trace?.check?.passed ? 'checked' : 'asserted';
}

export function countAssurance(items: readonly Item[]): Record<Assurance | 'delivered', number> {
  const counts = { delivered: 0, verified: 0, checked: 0, asserted: 0 };
  for (const item of items) {
    const assurance = assuranceOf(item);
    if (!assurance) continue;
    counts.delivered++;
    counts[assurance]++;
  }
  return counts;
}

/** The keys of the item's effects that someone allowed to happen twice. */
export function duplicateRisks({ intents }: Item): string[] {
  return [...new Set(intents.filter(({ acceptedRisk }) => acceptedRisk).map(({ key }) => key))];
}
