import type { Attempt, Item } from '../board/model.js';
import { type Report, type RowOf, share } from './report.js';

const COLUMNS = [
  'live_claims',
  'items',
  'reworked_items',
  'rework_share',
  'attempts',
  'takeovers',
  'abandons',
  'failed_reviews',
  'answered_questions',
  'reopened',
] as const;

/** The attempts that began at some numbers of live claims. They are added item by item. */
class Band {
  private readonly counts = { items: 0, reworked: 0, attempts: 0, byLander: 0 };
  /** The attempts that another followed, by how they ended. */
  private readonly redone = new Map<Attempt['outcome'], number>();
  private lastItem: Item | undefined;
  private lastReworked: Item | undefined;

  // Rework counts against the attempt that had to be done again, and not against the one that redid it.
  add(item: Item, attempt: Attempt): void {
    const { counts, redone } = this;
    counts.attempts++;
    if (item !== this.lastItem) counts.items++;
    this.lastItem = item;
    if (attempt === item.attempts.at(-1)) return;
    if (item !== this.lastReworked) counts.reworked++;
    this.lastReworked = item;
    redone.set(attempt.outcome, (redone.get(attempt.outcome) ?? 0) + 1);
    if (attempt.sentBack !== null && attempt.sentBack !== 'review') counts.byLander++;
  }

  row(label: string, lands: boolean): RowOf<typeof COLUMNS> {
    const { items, reworked, attempts, byLander } = this.counts;
    const after = (outcome: Attempt['outcome']): number => this.redone.get(outcome) ?? 0;
    return {
      live_claims: label,
      items,
      reworked_items: reworked,
      rework_share: share(reworked, items),
      attempts,
      takeovers: after('lapsed'),
      abandons: after('abandoned'),
      failed_reviews: after('failed') - byLander,
      answered_questions: after('blocked'),
      reopened: after('done'),
      ...(lands && { sent_back: byLander }),
    };
  }
}

function bandOf(liveClaims: number, steps: readonly number[] | undefined): string {
  if (!steps) return String(liveClaims);
  const from = (steps.findLast((step) => step < liveClaims) ?? 0) + 1;
  const to = steps.find((step) => step >= liveClaims);
  if (to === undefined) return `${from} or more`;
  // Not "1-10", which a spreadsheet reads as a date.
  return from === to ? String(to) : `${from} to ${to}`;
}

export const rework: Report = {
  columns: COLUMNS,
  landingColumns: ['sent_back'],
  key: ['live_claims'],
  takes: ['steps'],
  rows({ board, items, query }) {
    const [all, bands] = [new Band(), new Map<string, Band>()];
    for (const item of items) {
      for (const attempt of item.attempts) {
        const label = bandOf(attempt.liveClaims, query.steps);
        const band = bands.get(label) ?? new Band();
        bands.set(label, band);
        band.add(item, attempt);
        all.add(item, attempt);
      }
    }
    const lands = board.settings.land !== undefined;
    // A label starts with its lowest number.
    const inOrder = [...bands].sort(([a], [b]) => Number.parseInt(a, 10) - Number.parseInt(b, 10));
    return [...inOrder.map(([label, band]) => band.row(label, lands)), all.row('all', lands)];
  },
};
