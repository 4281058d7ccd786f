// What was measured at one step of a ramp.
import { type Attempt, isReverted } from '../board/model.js';
import { stallLimits } from '../board/stalls.js';
import { durationMs } from '../protocol/units.js';
import type { RAMP_DEFAULTS } from '../protocol/verbs/reports.js';
import { wentWrong } from './cost.js';
import { countOf, type Subject } from './report.js';
import type { Try } from './scope.js';
import { stallsOf } from './stalls.js';

export type Thresholds = typeof RAMP_DEFAULTS;

/** `count` of `of` attempts went wrong in one way. */
export interface Rate {
  count: number;
  of: number;
}

export interface Step {
  size: number;
  peak: number;
  rework: Rate;
  stalls: Rate;
  /** Settled attempts whose stalls were measured. */
  watched: number;
  /** Too few were, so `stalls` is only the least that the rate can be. */
  isPartial: boolean;
  /** The live claims that count as the step's load, and the attempts that ran under it and did not end in a question. */
  load: number;
  loaded: number;
}

/**
 * How an attempt turned out. Null if that has not shown, as for work that is live, in review or cut off by the close.
 * Rework counts at once: its item goes to the back of the queue, and the retry may be hours off.
 */
export function settledAs(tried: Try): 'accepted' | 'rework' | 'question' | null {
  const { item, attempt } = tried;
  if (wentWrong(tried)) return 'rework';
  if (attempt.outcome === 'blocked') return 'question';
  if (attempt.outcome !== 'done') return null;
  if (item.state === 'done' && item.result === attempt)
    return isReverted(item) || item.failedWhenDone ? 'rework' : 'accepted';
  return attempt.discarded || item.state === 'open' || item.attempts.at(-1) !== attempt ? 'rework' : null;
}

/** Of an attempt that has ended there is only the record, which was made by the board's own limits. */
function isWatched({ attempt }: Try, { board, query }: Subject): boolean {
  if (attempt.outcome === null && query.source !== 'recorded') return true;
  if (attempt.isUnwatched || query.source === 'live') return false;
  const { silent, idle } = stallLimits(attempt, board.settings.stall_after);
  return query.longer_than === undefined || durationMs(query.longer_than) >= Math.max(silent, idle);
}

/** All that a step needs of an attempt. On a large board, reading it once is far quicker than once for each figure. */
interface Sample extends Pick<Attempt, 'liveClaims' | 'startedAt' | 'endedAt'> {
  settled: ReturnType<typeof settledAs>;
  isWatched: boolean;
  isStalled: boolean;
}

function sampleOf(tried: Try, subject: Subject): Sample {
  const { liveClaims, startedAt, endedAt } = tried.attempt;
  const isStalled = stallsOf(tried.attempt, subject).length > 0;
  return {
    liveClaims,
    startedAt,
    endedAt,
    settled: settledAs(tried),
    isWatched: isWatched(tried, subject),
    isStalled,
  };
}

/** The attempts that were live when one began with at least `load` live claims. */
function underLoad(samples: readonly Sample[], load: number): Sample[] {
  const latestFirst = samples.toSorted((a, b) => b.startedAt - a.startedAt || b.liveClaims - a.liveClaims);
  let nextAt = Number.POSITIVE_INFINITY;
  return latestFirst.filter(({ liveClaims, startedAt, endedAt }) => {
    if (liveClaims >= load) nextAt = startedAt;
    return endedAt !== null && nextAt <= endedAt;
  });
}

export function measure(size: number, tries: readonly Try[], subject: Subject, limits: Thresholds): Step {
  const samples = tries.map((tried) => sampleOf(tried, subject));
  const settled = samples.filter((one) => one.settled !== null);
  const watched = countOf(settled, (one) => one.isWatched);
  const isPartial = watched < Math.min(limits.min_sample, settled.length);
  const counted = isPartial ? samples : samples.filter((one) => one.isWatched);
  // 0.28 * 25 is slightly over 7.
  const load = Math.ceil(limits.min_load * size - 1e-9);
  return {
    size,
    peak: samples.reduce((most, { liveClaims }) => Math.max(most, liveClaims), 0),
    rework: { count: countOf(settled, (one) => one.settled === 'rework'), of: settled.length },
    stalls: {
      count: countOf(counted, (one) => one.isStalled),
      of: countOf(counted, (one) => one.settled !== null || one.isStalled),
    },
    watched,
    isPartial,
    load,
    loaded: countOf(underLoad(samples, load), (one) => (one.settled ?? 'question') !== 'question'),
  };
}
