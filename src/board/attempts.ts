// What happens to an attempt, whichever entry causes it.

import type { Stamp } from '../log/fold.js';
import type { Outcome, State } from '../protocol/states.js';
import { type NewCost, reservedBy, spentCap } from './caps.js';
import { type Cost, ERASED, type StoredTrace, type Text } from './events.js';
import type { Rework } from './landing.js';
import type { Attempt, Item } from './model.js';
import type { Reason } from './reasons.js';
import { type Change, given, moveTo, type RulesVersion } from './rules/rule.js';
import type { BoardState } from './state.js';
import { move, moveInConsequence } from './transitions.js';

function charge(board: BoardState, attempt: Attempt, cost: Cost | undefined, isReview = false): void {
  const isPrice = cost?.micro_usd !== undefined && !isReview;
  if (isPrice && !attempt.isPriced) board.tally.priced++;
  board.reservedMicroUsd -= reservedBy(attempt);
  attempt.isPriced ||= isPrice;
  for (const account of [attempt, board.spend]) {
    if (cost?.micro_usd !== undefined) account.microUsd = (account.microUsd ?? 0) + cost.micro_usd;
    if (cost?.tokens !== undefined) account.tokens = (account.tokens ?? 0) + cost.tokens;
  }
  board.reservedMicroUsd += reservedBy(attempt);
}

/** Adds what a worker's entry reports to its attempt: the cost, and the trace, in which later fields win. */
export function takeReport(
  board: BoardState,
  attempt: Attempt,
  {
    cost,
    trace,
    review,
  }: { cost?: Cost | undefined; review?: boolean | undefined; trace?: StoredTrace | undefined },
  { agent, session, command = ERASED }: Text,
): void {
  charge(board, attempt, cost, review);
  if (!trace) return;
  const check = trace.check && { command, passed: trace.check.passed, ...given({ tree: trace.check.tree }) };
  attempt.trace = { ...attempt.trace, ...given({ agent, session, log_sha256: trace.log_sha256, check }) };
}

export function parkFor(board: BoardState, item: Item, reason: Reason, stamp: Stamp): void {
  item.reason = reason;
  moveInConsequence(board, item, 'parked', reason, stamp);
}

/** Makes a change that adds a cost. That parks an item which is open, and has now spent its cap. */
export function withCost(
  board: BoardState,
  item: Item,
  cost: NewCost,
  stamp: Stamp,
  change: () => void,
): Change {
  const spent = item.state === 'open' && !board.record && spentCap(board, item, cost);
  if (!spent) return change;
  return moveTo('parked', () => {
    change();
    parkFor(board, item, spent, stamp);
  });
}

export function endClaim(
  board: BoardState,
  item: Item,
  attempt: Attempt,
  outcome: Outcome,
  { at }: Stamp,
): void {
  board.reservedMicroUsd -= reservedBy(attempt);
  attempt.outcome = outcome;
  board.reservedMicroUsd += reservedBy(attempt);
  attempt.endedAt = at;
  item.claim = null;
  if (outcome === 'done') item.result = attempt;
  board.held.delete(attempt.worker);
}

/** Where an item goes when its claim ends unfinished: there, unless it was recalled. */
export function unlessRecalled<To extends State>(item: Item, to: To): To | 'withdrawn' {
  return item.claim?.recalled ? 'withdrawn' : to;
}

export function withdrawRecalled(board: BoardState, item: Item, stamp: Stamp): void {
  moveInConsequence(board, item, 'withdrawn', item.reason ?? { code: 'recalled' }, stamp);
}

function whyParked(board: BoardState, item: Item, ending: NewCost, counts: boolean): Reason | undefined {
  const { stop } = ending.attempt;
  if (stop && !stop.restart) return { code: 'stopped', by: stop.by, message: stop.message };
  const used = item.attemptsUsed + 1;
  const isLast = counts && used >= board.settings.max_attempts;
  return spentCap(board, item, ending) ?? (isLast ? { code: 'attempts_used', count: used } : undefined);
}

/** Returns the item of a claim that ends unfinished to the board. `end` ends the claim. */
export function release(
  board: BoardState,
  item: Item,
  ending: NewCost & { counts: boolean },
  stamp: Stamp,
  end: () => void,
): Change {
  const counts = ending.counts && !ending.attempt.stop;
  const parked = whyParked(board, item, ending, counts);
  return moveTo(unlessRecalled(item, parked ? 'parked' : 'open'), (to) => {
    end();
    ending.attempt.counts = counts;
    if (to === 'withdrawn') return withdrawRecalled(board, item, stamp);
    item.attemptsUsed += Number(counts);
    if (parked) parkFor(board, item, parked, stamp);
    else move(board, item, to, stamp);
  });
}

/** Returns an item whose work was not accepted to the board. It uses up no attempt. `fail` ends the attempt. */
export function sendBack(
  board: BoardState,
  item: Item,
  rework: Rework,
  stamp: Stamp,
  version: RulesVersion,
  fail: () => void,
): Change {
  const isLast = item.reworks >= (board.settings.max_reworks ?? version.limits.reworks);
  const parked: Reason | undefined = isLast
    ? { code: 'reworks_used', count: item.reworks }
    : spentCap(board, item);
  return moveTo(unlessRecalled(item, parked ? 'parked' : 'open'), (to) => {
    fail();
    const attempt = item.attempts.at(-1);
    if (attempt) attempt.sentBack = rework.cause;
    if (to === 'withdrawn') return withdrawRecalled(board, item, stamp);
    item.rework = rework;
    if (parked) return parkFor(board, item, parked, stamp);
    item.reworks++;
    board.landing.tally.reworks++;
    move(board, item, to, stamp);
  });
}

/** Gives a reopened item its allowances again. With `fresh`, no later attempt builds on the earlier ones. */
export function startOver(item: Item, fresh: boolean): void {
  item.attemptsUsed = 0;
  item.attemptsBeforeReopen = item.attempts.length;
  item.reworks = 0;
  if (!fresh) return;
  item.rework = null;
  for (const attempt of item.attempts) attempt.discarded = true;
}
