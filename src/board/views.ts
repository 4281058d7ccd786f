// The fold's state as replies show it.

import { extend } from '../protocol/extend.js';
import { LIMITS } from '../protocol/limits.js';
import { durationMs, formatTime, toUsd } from '../protocol/units.js';
import type * as View from '../protocol/views.js';
import { assuranceOf, duplicateRisks } from './assurance.js';
import { costObstacle } from './budget.js';
import { committed, NO_CAPS } from './caps.js';
import { type Charge, chargesOf } from './charges.js';
import { ERASED } from './events.js';
import { noSuchBoard } from './guards.js';
import { itemLandingView, landingStatus, landingView } from './landing-views.js';
import { leaseOf, NO_RENEWALS, type Renewals } from './leases.js';
import {
  type Attempt,
  deliverablesOf,
  type Intent,
  type Item,
  isDelivered,
  isReady,
  latestIntents,
  type Question,
  type Spend,
} from './model.js';
import {
  activityOf,
  blockedCounts,
  boardObstacle,
  notDeliveredText,
  prerequisiteObstacle,
  prerequisitesOf,
} from './readiness.js';
import { reasonText } from './reasons.js';
import { pathsToReserve, reservationObstacle } from './reservations.js';
import { addSpend } from './rules/merges.js';
import type { BoardState } from './state.js';
import { versionOf } from './versions.js';

/** The most ids in a list that is not paged. */
export const IDS_SHOWN = 500;

function usdOrNull(microUsd: number | null | undefined): number | null {
  return typeof microUsd === 'number' ? toUsd(microUsd) : null;
}

function costView({ microUsd, tokens }: Spend): NonNullable<View.Attempt['cost']> {
  return { usd: usdOrNull(microUsd), tokens };
}

/** What the attempts cost together. An amount that none of them reported stays null. */
export function totalCost(attempts: readonly Charge[]): View.Item['cost'] {
  const total: Spend = { microUsd: null, tokens: null };
  let unknown = 0;
  for (const charge of attempts) {
    if (!charge.isPriced) unknown++;
    addSpend(total, charge);
  }
  return extend(costView(total), { unknown_attempts: unknown });
}

export function attemptView(attempt: Attempt): View.Attempt {
  return {
    id: attempt.id,
    worker: attempt.worker,
    started_at: formatTime(attempt.startedAt),
    ended_at: attempt.endedAt === null ? null : formatTime(attempt.endedAt),
    outcome: attempt.outcome,
    reason: reasonText(attempt.reason),
    cost: attempt.microUsd === null && attempt.tokens === null ? null : costView(attempt),
    note: attempt.note,
    artifacts: [...attempt.artifacts],
    ...(attempt.base !== null && { base: attempt.base }),
    ...(attempt.changed.length > 0 && { changed: [...attempt.changed] }),
    ...(attempt.discarded && { discarded: true }),
    ...(!attempt.counts && { counts: false }),
    ...(attempt.capMicroUsd !== null && { cap_usd: toUsd(attempt.capMicroUsd) }),
    ...(attempt.stop?.message && { stop_message: attempt.stop.message }),
    ...(attempt.facts.length + attempt.answeredBy.length > 0 && {
      facts: [...new Set([...attempt.facts, ...attempt.answeredBy])],
    }),
    ...(attempt.trace && { trace: attempt.trace }),
  };
}

function resultOf(item: Item): View.Item['result'] {
  return item.result && { note: item.result.note, artifacts: [...item.result.artifacts] };
}

function prerequisiteView(item: Item, of: Item): View.Item['prerequisites'][number] {
  const { id, title, state } = item;
  const met = isDelivered(item);
  const result = met
    ? { note: item.result?.note ?? null, artifacts: [...deliverablesOf(item)] }
    : resultOf(item);
  return { id, title, state, met, result, ...(item.partOf === of.id && { is_part: true }) };
}

export function effectView(intent: Intent): View.Effect {
  const { key, status, attempt, ref, evidence } = intent;
  return {
    key,
    status,
    attempt,
    ref,
    resolved_by: intent.resolvedBy,
    evidence,
    accepted_duplicate_risk: intent.acceptedRisk,
  };
}

/** A risk that was accepted for an earlier intent stays in sight. */
function latestEffects(item: Item): View.Effect[] {
  const risks = duplicateRisks(item);
  return latestIntents(item).map((intent) => ({
    ...effectView(intent),
    accepted_duplicate_risk: risks.includes(intent.key),
  }));
}

function answerView({ text, by, at }: Question['answers'][number]): View.Question['answers'][number] {
  return { answer: text, by, at: formatTime(at) };
}

export function questionStatus({ blocked, answers }: Question): View.Question['status'] {
  if (blocked.size > 0) return 'open';
  return answers.length > 0 ? 'answered' : 'moot';
}

export function questionView(question: Question): View.Question {
  const items = [...(question.blocked.size > 0 ? question.blocked : question.askers.keys())];
  return {
    id: question.id,
    kind: question.kind,
    question: question.text,
    status: questionStatus(question),
    items: items.slice(0, IDS_SHOWN).map(({ id }) => id),
    item_count: items.length,
    evidence: question.evidence,
    asked_at: formatTime(question.askedAt),
    answer: question.answers.at(-1)?.text ?? null,
    answers: question.answers.map(answerView),
  };
}

export function listedView(item: Item, renewals: Renewals): View.ListedItem {
  const { claim } = item;
  const landing_status = landingStatus(item);
  return {
    id: item.id,
    title: item.title,
    state: item.state,
    ready: isReady(item),
    posted_by: item.postedBy,
    posted_at: formatTime(item.postedAt),
    claim: claim && {
      attempt: claim.id,
      worker: claim.worker,
      fence: claim.fence,
      until: formatTime(leaseOf(claim, renewals).until),
    },
    component: item.component,
    attempt_count: item.attempts.length,
    disposition: item.dispositions.at(-1)?.name ?? null,
    ...(item.hold !== null && { hold: item.hold }),
    ...(landing_status && { landing_status }),
  };
}

function whyNotReady(board: BoardState, item: Item): string | null {
  if (item.state !== 'open') return null;
  if (board.record) return 'the board is closed';
  return (
    (
      prerequisiteObstacle(board, item) ??
      reservationObstacle(board, pathsToReserve(board, item)) ??
      boardObstacle(board) ??
      costObstacle(board, item, NO_CAPS)
    )?.reason ?? null
  );
}

function sharedTextsOf({ texts }: BoardState, { shared }: Item): NonNullable<View.Item['shared']> {
  return shared.map((id) => ({ id, text: texts.get(id) ?? ERASED }));
}

/** An item whole, with all that a stranger needs to take it over. */
export function itemView(board: BoardState, item: Item, renewals = NO_RENEWALS): View.Item {
  const assurance = assuranceOf(item);
  const not_delivered = notDeliveredText(item);
  return extend(listedView(item, renewals), {
    detail: item.detail,
    ...(item.shared.length > 0 && { shared: sharedTextsOf(board, item) }),
    data: item.data,
    not_ready: whyNotReady(board, item),
    reason: reasonText(item.reason),
    recalled: item.claim?.recalled ?? false,
    stop: item.claim?.stop ?? null,
    after: [...item.after],
    part_of: item.partOf,
    spawned_from: item.spawnedFrom,
    needs: [...item.needs],
    ...itemLandingView(board, item),
    brief: item.brief,
    attempts: item.attempts.slice(-LIMITS.attemptsShown).map(attemptView),
    result: resultOf(item),
    cost: totalCost(chargesOf(item)),
    question: item.blockedOn && {
      id: item.blockedOn.id,
      kind: item.blockedOn.kind,
      question: item.blockedOn.text,
    },
    answers: item.questions.flatMap(({ id, text, answers }) =>
      answers.slice(-1).map((answer) => ({ id, question: text, ...answerView(answer) })),
    ),
    effects: latestEffects(item),
    verdicts: item.verdicts.map(({ attempt, pass, evidence, note, by, at }) => ({
      attempt,
      pass,
      evidence,
      note,
      by,
      at: formatTime(at),
    })),
    ...(assurance && { assurance }),
    ...(not_delivered && { not_delivered }),
    evidence: item.dispositions.at(-1)?.evidence ?? null,
    dispositions: item.dispositions.map(({ name, at, ...rest }) => ({
      disposition: name,
      ...rest,
      at: formatTime(at),
    })),
    prerequisites: prerequisitesOf(board, item).map((prerequisite) => prerequisiteView(prerequisite, item)),
  });
}

export function boardView(board: BoardState): View.Board {
  if (!board.opened) throw noSuchBoard(board.name);
  const {
    budget_micro_usd,
    max_attempt_micro_usd,
    max_item_micro_usd,
    dispositions,
    land = null,
    union = [],
    protect = [],
    knowledge,
    ...settings
  } = board.settings;
  const { limits } = versionOf(board);
  return {
    name: board.name,
    state: board.record ? 'closed' : 'open',
    room: board.opened.room,
    opened_by: board.opened.by,
    opened_at: formatTime(board.opened.at),
    closed_at: board.record?.closed_at ?? null,
    ...(board.lossAcceptedAt !== null && { loss_accepted_at: formatTime(board.lossAcceptedAt) }),
    seq: board.seq,
    digest: board.digest,
    ...settings,
    land,
    max_reworks: settings.max_reworks ?? limits.reworks,
    max_follow_up_depth: settings.max_follow_up_depth ?? limits.followUpDepth,
    max_follow_ups: settings.max_follow_ups ?? limits.followUps,
    union,
    protect,
    ...(knowledge && { knowledge }),
    budget_usd: usdOrNull(budget_micro_usd),
    max_attempt_usd: usdOrNull(max_attempt_micro_usd),
    max_item_usd: usdOrNull(max_item_micro_usd),
    dispositions: Object.fromEntries(dispositions.map(({ name, delivered }) => [name, delivered])),
  };
}

export function statusView(board: BoardState): View.Status {
  const { activity, summary } = activityOf(board);
  const { questions, failedReviews } = blockedCounts(board);
  return {
    board: boardView(board),
    counts: { ...board.items.counts },
    ready: board.ready.size,
    activity,
    stuck: activity === 'stuck',
    summary,
    cost: {
      ...costView(board.spend),
      unknown_attempts: board.tally.claims - board.tally.priced,
      committed_usd: toUsd(committed(board)),
    },
    stopping: [...board.held.values()]
      .flatMap(({ claim }) => (claim?.stop ? claim.id : []))
      .slice(0, IDS_SHOWN),
    open_questions: questions,
    failed_reviews: failedReviews,
    unresolved_effects: board.unresolved.size,
    landing: board.settings.land === undefined ? null : landingView(board),
  };
}

export function renewalView(
  board: BoardState,
  attempt: Attempt,
  renewals: Renewals,
  now: number,
): View.Renewal {
  const { until } = leaseOf(attempt, renewals);
  const left = attempt.outcome === null ? Math.max(0, until - now) : 0;
  const { stall_after } = board.settings;
  const quiet = stall_after === null ? left : Math.min(left, durationMs(stall_after));
  return { until: formatTime(until), expires_in_ms: left, renew_in_ms: Math.floor(quiet / 3) };
}

export function grantView(
  board: BoardState,
  item: Item,
  attempt: Attempt,
  renewals: Renewals,
  now: number,
): View.Grant {
  return {
    seq: attempt.fence,
    item: itemView(board, item, renewals),
    attempt: attempt.id,
    fence: attempt.fence,
    ...renewalView(board, attempt, renewals, now),
    held: item.claim === attempt,
  };
}
