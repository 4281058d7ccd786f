import { type Charge, chargesOf, chargesWithoutItem } from '../board/charges.js';
import { type Item, isDelivered, isFinal, isReverted } from '../board/model.js';
import { totalCost } from '../board/views.js';
import { toUsd } from '../protocol/units.js';
import { dispositionLabel } from './outcome.js';
import { byName, groupBy, type Report, type RowOf, type Subject } from './report.js';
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

/** An attempt whose claim was made void by a merge came to nothing. */
function linesOf({ board, items, query }: Subject): Line[] {
  const ofItems = items.flatMap((item) =>
    chargesOf(item).map((charge, index) => {
      const attempt = item.attempts[index];
      return lineOf(charge, !attempt || isLost({ item, attempt }), dispositionLabel(item), item);
    }),
  );
  const ofNone = [...(isWholeBoard(query) ? chargesWithoutItem(board) : [])].flatMap(([item, charges]) =>
    charges.map((charge) => lineOf(charge, true, VOID_ITEM, { id: item, component: null })),
  );
  return [...ofItems, ...ofNone].filter(
    ({ charge }) => query.worker === undefined || [charge.worker, charge.actor].includes(query.worker),
  );
}

function microUsdOf(lines: readonly Line[]): number {
  return lines.reduce((sum, { charge }) => sum + (charge.microUsd ?? 0), 0);
}

function groupRow(by: string, name: string | null, lines: readonly Line[]): RowOf<typeof COLUMNS> {
  const { usd, tokens, unknown_attempts } = totalCost(lines.map(({ charge }) => charge));
  const priced = lines.filter(({ charge }) => charge.microUsd !== null);
  const perItem = [...groupBy(priced, ({ item }) => item).values()].map(microUsdOf);
  const ifKnown = (microUsd: number): number | null => (usd === null ? null : toUsd(Math.round(microUsd)));
  return {
    by,
    name,
    items: new Set(lines.map(({ item }) => item)).size,
    attempts: lines.length,
    unknown_attempts,
    usd,
    lost_usd: ifKnown(microUsdOf(lines.filter((line) => line.isLost))),
    usd_per_item: ifKnown(microUsdOf(priced) / perItem.length),
    max_item_usd: ifKnown(perItem.reduce((most, amount) => Math.max(most, amount), 0)),
    tokens,
  };
}

export const cost: Report = {
  columns: COLUMNS,
  key: ['by', 'name'],
  takes: ['by', 'state', 'worker'],
  rows(subject) {
    const lines = linesOf(subject);
    const { by: only } = subject.query;
    return (only ? [only] : (['disposition', 'component', 'worker'] as const)).flatMap((by) =>
      byName(groupBy(lines, (line) => line[by])).map(([name, group]) => groupRow(by, name, group)),
    );
  },
};
