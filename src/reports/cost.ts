import { type Charge, chargesOf, chargesWithoutItem } from '../board/charges.js';
import { type Item, isDelivered, isFinal, isReverted, type Spend } from '../board/model.js';
import { addSpend } from '../board/rules/merges.js';
import { toUsd } from '../protocol/units.js';
import { dispositionLabel } from './outcome.js';
import { byName, type Report, type RowOf, type Subject } from './report.js';
import { isWholeBoard, type Try } from './scope.js';

const COLUMNS = [
  'by',
  'name',
  'items',
  'attempts',
  'unknown_attempts',
  'usd',
  'lost_usd',
  'usd_per_item',
  'max_item_usd',
  'tokens',
] as const;

/** One attempt's cost, with the names by which the report groups it. */
interface Line {
  charge: Charge;
  isLost: boolean;
  disposition: string;
  component: string | null;
  worker: string;
  item: string;
}

// A disposition's name has no space.
const VOID_ITEM = 'void item';

/** Whether the attempt ended in a way that needs another. Asking a question does not count. */
export function wentWrong({ attempt: { outcome } }: Try): boolean {
  return outcome === 'lapsed' || outcome === 'abandoned' || outcome === 'failed';
}

/** Work that was sent back is carried on by the next attempt, so it is lost only if nothing comes of the item. */
function isLost(tried: Try): boolean {
  const { item, attempt } = tried;
  if (attempt.discarded || isReverted(item)) return true;
  return attempt.sentBack ? isFinal(item) && !isDelivered(item) : wentWrong(tried);
}

function lineOf(
  charge: Charge,
  isLost: boolean,
  disposition: string,
  item: Pick<Item, 'id' | 'component'>,
): Line {
  return { charge, isLost, disposition, component: item.component, worker: charge.worker, item: item.id };
}

/** An attempt whose claim was made void by a merge came to nothing. The lines of one item's id follow each other. */
function* linesOf({ board, items, query }: Subject): Generator<Line> {
  const voids = isWholeBoard(query) ? chargesWithoutItem(board) : new Map<string, readonly Charge[]>();
  const takeVoid = (id: string): Line[] => {
    const charges = voids.get(id) ?? [];
    voids.delete(id);
    return charges.map((charge) => lineOf(charge, true, VOID_ITEM, { id, component: null }));
  };
  for (const item of items) {
    for (const [index, charge] of chargesOf(item).entries()) {
      const attempt = item.attempts[index];
      yield lineOf(charge, !attempt || isLost({ item, attempt }), dispositionLabel(item), item);
    }
    if (voids.has(item.id)) yield* takeVoid(item.id);
  }
  for (const id of voids.keys()) yield* takeVoid(id);
}

/** One row, added up line by line, so that a large board's lines are never all in memory. */
class Group implements Spend {
  microUsd: number | null = null;
  tokens: number | null = null;
  private items = 0;
  private pricedItems = 0;
  private attempts = 0;
  private unknown = 0;
  private lostMicroUsd = 0;
  private mostMicroUsd = 0;
  private item: string | undefined;
  private itemMicroUsd: number | null = null;

  add({ charge, isLost, item }: Line): void {
    if (item !== this.item) {
      this.items++;
      this.item = item;
      this.itemMicroUsd = null;
    }
    this.attempts++;
    if (!charge.isPriced) this.unknown++;
    addSpend(this, charge);
    if (charge.microUsd === null) return;
    if (isLost) this.lostMicroUsd += charge.microUsd;
    if (this.itemMicroUsd === null) this.pricedItems++;
    this.itemMicroUsd = (this.itemMicroUsd ?? 0) + charge.microUsd;
    this.mostMicroUsd = Math.max(this.mostMicroUsd, this.itemMicroUsd);
  }

  row(by: string, name: string | null): RowOf<typeof COLUMNS> {
    const ifKnown = (microUsd: number): number | null =>
      this.microUsd === null ? null : toUsd(Math.round(microUsd));
    return {
      by,
      name,
      items: this.items,
      attempts: this.attempts,
      unknown_attempts: this.unknown,
      usd: ifKnown(this.microUsd ?? 0),
      lost_usd: ifKnown(this.lostMicroUsd),
      usd_per_item: ifKnown((this.microUsd ?? 0) / this.pricedItems),
      max_item_usd: ifKnown(this.mostMicroUsd),
      tokens: this.tokens,
    };
  }
}

export const cost: Report = {
  columns: COLUMNS,
  key: ['by', 'name'],
  takes: ['by', 'state', 'worker'],
  rows(subject) {
    const { by: only, worker } = subject.query;
    const ways = only ? [only] : (['disposition', 'component', 'worker'] as const);
    const tables = ways.map((by) => ({ by, groups: new Map<string | null, Group>() }));
    for (const line of linesOf(subject)) {
      if (worker !== undefined && worker !== line.charge.worker && worker !== line.charge.actor) continue;
      for (const { by, groups } of tables) {
        const group = groups.get(line[by]) ?? new Group();
        groups.set(line[by], group);
        group.add(line);
      }
    }
    return tables.flatMap(({ by, groups }) => byName(groups).map(([name, group]) => group.row(by, name)));
  },
};
