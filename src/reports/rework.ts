import type { Outcome } from '../protocol/states.js';
import { countOf, groupBy, type Report, type RowOf, share } from './report.js';
import { type Try, triesOf } from './scope.js';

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

// Rework counts against the attempt that had to be done again, and not against the one that redid it.
function bandRow(label: string, tries: readonly Try[], lands: boolean): RowOf<typeof COLUMNS> {
  const redone = tries.filter(({ item, attempt }) => item.attempts.at(-1) !== attempt);
  const after = (outcome: Outcome): number => countOf(redone, ({ attempt }) => attempt.outcome === outcome);
  const byLander = countOf(redone, ({ attempt: { sentBack } }) => sentBack !== null && sentBack !== 'review');
  const items = new Set(tries.map(({ item }) => item)).size;
  const reworked = new Set(redone.map(({ item }) => item)).size;
  return {
    live_claims: label,
    items,
    reworked_items: reworked,
    rework_share: share(reworked, items),
    attempts: tries.length,
    takeovers: after('lapsed'),
    abandons: after('abandoned'),
    failed_reviews: after('failed') - byLander,
    answered_questions: after('blocked'),
    reopened: after('done'),
    ...(lands && { sent_back: byLander }),
  };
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
  rows(subject) {
    const tries = triesOf(subject).sort((a, b) => a.attempt.liveClaims - b.attempt.liveClaims);
    const bands = groupBy(tries, ({ attempt }) => bandOf(attempt.liveClaims, subject.query.steps));
    const lands = subject.board.settings.land !== undefined;
    return [...[...bands].map(([label, band]) => bandRow(label, band, lands)), bandRow('all', tries, lands)];
  },
};
