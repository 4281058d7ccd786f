// Whether it is safe to take the next step of a ramp.

import { given } from '../board/rules/rule.js';
import { invalid } from '../protocol/errors.js';
import { plural } from '../protocol/text.js';
import { RAMP_DEFAULTS } from '../protocol/verbs/reports.js';
import { measure, type Rate, type Step, type Thresholds } from './ramp-steps.js';
import { countOf, groupBy, type Report, type RowOf, type Subject, share } from './report.js';
import { type Try, triesOf } from './scope.js';

const COLUMNS = [
  'verdict',
  'step',
  'next_step',
  'peak_live_claims',
  'sample',
  'rework_rate',
  'stall_rate',
  'previous_step',
  'previous_sample',
  'previous_rework_rate',
  'previous_stall_rate',
  'reason',
] as const;

const percent = (part: number): string => `${Number((part * 100).toFixed(2))}%`;
const rateOf = ({ count, of }: Rate): number => (of === 0 ? 0 : count / of);
// 0.15 - 0.1 is slightly under 0.05, and 0.4 - 0.35 slightly over.
const exceeds = (value: number, limit: number): boolean => value > limit + 1e-9;

function breaches(present: Step, previous: Step | undefined, limits: Thresholds): string[] {
  return (['rework', 'stalls'] as const).flatMap((kind) => {
    const rate = present[kind];
    const [most, mostRise] = [limits[`max_${kind}`], limits[`max_${kind}_rise`]];
    // A small sample is enough for a no-go if no good attempts to come could bring it under the limit.
    const atBest = rate.count / Math.max(rate.of, limits.min_sample);
    const found = `${kind} at ${percent(rateOf(rate))} (${rate.count} of ${rate.of})`;
    if (exceeds(atBest, most)) return [`${found}, over the limit of ${percent(most)}`];
    if (!previous || (kind === 'rework' ? previous.rework.of : previous.watched) < limits.min_sample)
      return [];
    const before = rateOf(previous[kind]);
    if (!exceeds(atBest - before, mostRise)) return [];
    return [
      `${found}, up from ${percent(before)} at step ${previous.size} by more than ${percent(mostRise)}`,
    ];
  });
}

function sampleGap({ size, rework, watched }: Step, needed: number): string[] {
  if (rework.of < needed)
    return [`step ${size} has ${plural(rework.of, 'settled attempt')} of the ${needed} needed`];
  return watched < needed
    ? [`stalls were measured for ${watched} of the ${needed} attempts needed at step ${size}`]
    : [];
}

/** One attempt at full load says little about a step, and a question nothing about how work ends. */
function loadGap({ size, peak, load, loaded, rework }: Step, minSample: number): string[] {
  if (peak < load) return [`step ${size} was tried with at most ${plural(peak, 'live claim')}`];
  const needed = Math.ceil(minSample / 2);
  if (rework.of < minSample || loaded >= needed) return [];
  return [
    `step ${size} has ${plural(loaded, 'settled attempt')} of the ${needed} needed that ran with ${plural(load, 'live claim')} or more and did not end in a question`,
  ];
}

function gaps(present: Step, previous: Step | undefined, { min_sample }: Thresholds): string[] {
  const small = [present, previous ?? []].flat().flatMap((step) => sampleGap(step, min_sample));
  return [...small, ...loadGap(present, min_sample)];
}

function stallRate(step: Step | undefined): number | null {
  return !step || step.isPartial ? null : share(step.stalls.count, step.stalls.of);
}

function judge(present: Step, previous: Step | undefined, limits: Thresholds): [string, string[]] {
  const against = breaches(present, previous, limits);
  if (against.length > 0) return ['no-go', against];
  const missing = gaps(present, previous, limits);
  if (missing.length > 0) return ['insufficient data', missing];
  const compared = previous ? `, and close to those at step ${previous.size} or lower` : '';
  return ['go', [`rework and stalls at step ${present.size} are within the limits${compared}`]];
}

function rampRow(subject: Subject): RowOf<typeof COLUMNS> {
  const { board, query } = subject;
  const limits = { ...RAMP_DEFAULTS, ...given(query) };
  const { steps } = limits;
  const indexOf = ({ attempt }: Try): number =>
    Math.min(
      countOf(steps, (size) => size < attempt.liveClaims),
      steps.length - 1,
    );
  const byStep = groupBy(triesOf(subject), indexOf);
  const index = query.step === undefined ? Math.max(0, ...byStep.keys()) : steps.indexOf(query.step);
  const [previous, present] = [index - 1, index].map((at) => {
    const size = steps[at];
    return size === undefined ? undefined : measure(size, byStep.get(at) ?? [], subject, limits);
  });
  if (!present) throw invalid('step', `step must be one of the steps: ${steps.join(', ')}`);
  const [verdict, reasons] = judge(present, previous, limits);
  const isOfRecord = query.source !== 'live' && query.longer_than === undefined;
  if (board.settings.stall_after === null && isOfRecord && (present.isPartial || previous?.isPartial))
    reasons.push(
      'on a board from before rules version 2, only attempts under a stall_after are known to be measured',
    );
  return {
    verdict,
    step: present.size,
    next_step: steps[index + 1] ?? null,
    peak_live_claims: present.peak,
    sample: present.rework.of,
    rework_rate: share(present.rework.count, present.rework.of),
    stall_rate: stallRate(present),
    previous_step: previous?.size ?? null,
    previous_sample: previous?.rework.of ?? null,
    previous_rework_rate: previous ? share(previous.rework.count, previous.rework.of) : null,
    previous_stall_rate: stallRate(previous),
    reason: reasons.join('; '),
  };
}

export const ramp: Report = {
  columns: COLUMNS,
  key: ['step'],
  takes: ['step', 'longer_than', 'source', ...(Object.keys(RAMP_DEFAULTS) as (keyof Thresholds)[])],
  rows: (subject) => [rampRow(subject)],
};
