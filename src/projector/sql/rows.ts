// The fold's state as rows. A row's keys are its table's columns.

import { type Charge, chargesOf, chargesWithoutItem } from '../../board/charges.js';
import type { Entry } from '../../board/events.js';
import {
  type Attempt,
  type Intent,
  type Item,
  isReady,
  isReverted,
  type Question,
} from '../../board/model.js';
import { notDeliveredText } from '../../board/readiness.js';
import { reasonText } from '../../board/reasons.js';
import type { BoardState } from '../../board/state.js';
import { attemptView, boardView, effectView, questionStatus } from '../../board/views.js';
import type { Conflict } from '../../log/fold.js';
import { shownText } from '../../log/salt.js';
import type { Addendum } from '../../protocol/record.js';
import { formatTime, toUsd } from '../../protocol/units.js';
import { mergeNeeds, needRow } from '../../reports/attention.js';
import { boardHoldUps } from '../../reports/board-needs.js';
import { dispositionRow } from '../../reports/dispositions.js';
import { landingRow } from '../../reports/landing.js';
import { conflictingFiles, landingNeedOf } from '../../reports/landing-needs.js';
import { itemOutcome } from '../../reports/outcome.js';
import { settledAs } from '../../reports/ramp-steps.js';

export type Row = Record<string, unknown>;

/** What each attempt reported in entries that a merge made void. */
function voidCosts(board: BoardState): Row[] {
  const rowsOf = (item: string, charges: readonly Charge[], has_item: boolean): Row[] =>
    charges.map(({ id, worker, microUsd, tokens, isPriced: priced }) => {
      const usd = microUsd === null ? null : toUsd(microUsd);
      return { item, has_item, attempt: id, worker, usd, tokens, priced };
    });
  const ids = new Set([...board.voidCosts.values()].map(({ item }) => item));
  return [
    ...[...ids].flatMap((id) =>
      rowsOf(id, chargesOf({ attempts: [], voidCosts: board.items.get(id)?.voidCosts }), true),
    ),
    ...[...chargesWithoutItem(board)].flatMap(([id, charges]) => rowsOf(id, charges, false)),
  ];
}

export function boardRow(board: BoardState): Row {
  const { name, state, room, opened_by, opened_at, closed_at, seq, digest, ...settings } = boardView(board);
  return {
    board: name,
    seq,
    digest,
    erasures: board.erasureDigest,
    problem: null,
    state,
    room,
    opened_by,
    opened_at,
    closed_at,
    settings,
    record: board.record,
    needs: [...boardHoldUps(board), ...conflictingFiles(board), ...mergeNeeds(board)].map(needRow),
    void_costs: voidCosts(board),
  };
}

export function itemRow(board: BoardState, item: Item): Row {
  const { evidence, decided_by, decided_at, verified_by, verdict_evidence, passed_by, duplicate_risk } =
    dispositionRow(item);
  return {
    board: board.name,
    item: item.id,
    ordinal: item.ordinal + 1,
    title: item.title,
    detail: item.detail,
    data: item.data,
    brief: item.brief,
    component: item.component,
    needs: item.needs,
    prerequisites: item.after,
    part_of: item.partOf,
    spawned_from: item.spawnedFrom,
    posted_by: item.postedBy,
    posted_at: formatTime(item.postedAt),
    state: item.state,
    state_since: formatTime(item.stateSince),
    ready: isReady(item),
    reason: reasonText(item.reason),
    question: item.blockedOn?.id ?? null,
    result_fence: item.result?.fence ?? null,
    fate: itemOutcome(item),
    disposition: item.dispositions.at(-1)?.name ?? null,
    evidence,
    decided_by,
    decided_at,
    verified_by,
    verdict_evidence,
    touches: [...new Set([...item.touches, ...item.learntTouches])],
    unchanged: item.result?.unchanged ?? null,
    reverted: isReverted(item),
    not_delivered: notDeliveredText(item),
    passed_by,
    duplicate_risk,
  };
}

/** One row on a board that lands, and otherwise none. */
export function landingRows(board: BoardState, item: Item): Row[] {
  const row = landingRow(item, board);
  if (!row) return [];
  const { title: _title, state: _state, ...own } = row;
  const need = landingNeedOf(item, board);
  return [{ board: board.name, ...own, need: need ? needRow(need) : null }];
}

export function attemptRow(board: BoardState, item: Item, attempt: Attempt, index: number): Row {
  const { id, cost, trace, cap_usd = null, stop_message = null, ...shown } = attemptView(attempt);
  return {
    board: board.name,
    fence: attempt.fence,
    attempt: id,
    item: item.id,
    number: index + 1,
    actor: attempt.actor,
    live_claims: attempt.liveClaims,
    stalls: attempt.stalls.length,
    stalls_measured: !attempt.isUnwatched,
    settled_as: settledAs({ item, attempt }),
    usd: cost?.usd ?? null,
    tokens: attempt.tokens,
    priced: attempt.isPriced,
    ...shown,
    base: attempt.base,
    changed: attempt.changed,
    sent_back: attempt.sentBack,
    discarded: attempt.discarded,
    counts: attempt.counts,
    cap_usd,
    stopped_by: attempt.stop?.by ?? null,
    stop_message,
    agent: trace?.agent ?? null,
    session: trace?.session ?? null,
    log_sha256: trace?.log_sha256 ?? null,
    check_command: trace?.check?.command ?? null,
    check_passed: trace?.check?.passed ?? null,
    check_tree: trace?.check?.tree ?? null,
  };
}

export function effectRow(board: BoardState, item: Item, intent: Intent): Row {
  return { board: board.name, seq: intent.seq, item: item.id, ...effectView(intent) };
}

export function questionRow(board: BoardState, question: Question): Row {
  const answer = question.answers.at(-1);
  return {
    board: board.name,
    question: question.id,
    kind: question.kind,
    text: question.text,
    evidence: question.evidence,
    status: questionStatus(question),
    asked_at: formatTime(question.askedAt),
    asked_by_items: question.askers.size,
    answer: answer?.text ?? null,
    answered_by: answer?.by ?? null,
    answered_at: answer ? formatTime(answer.at) : null,
  };
}

export function addendumRow(board: BoardState, { totals, ...addendum }: Addendum): Row {
  const { cost, ...counts } = totals;
  return { board: board.name, ...addendum, ...counts, ...cost };
}

/** The entry that the board has just folded. */
export function eventRow(board: BoardState, entry: Entry, conflict: Conflict | undefined): Row {
  return {
    board: board.name,
    seq: board.seq,
    id: entry.id,
    at: formatTime(entry.hlc.ms),
    type: entry.type,
    actor: entry.actor,
    op: entry.op,
    item: entry.item,
    body: entry.body,
    text: shownText(entry.text),
    conflict: conflict?.reason ?? null,
  };
}
