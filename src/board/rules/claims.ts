import type { Stamp } from '../../log/fold.js';
import { WorkboardError } from '../../protocol/errors.js';
import { durationMs } from '../../protocol/units.js';
import { endClaim, release } from '../attempts.js';
import { costObstacle } from '../budget.js';
import { capOfClaim, NO_CAPS, reservedBy } from '../caps.js';
import type { Caps, Event } from '../events.js';
import { claimNotHeld, findAttempt, findOpenItem, requireUnclaimed } from '../guards.js';
import { type Attempt, type Item, NONE, type Obstacle } from '../model.js';
import { boardObstacle, heldPathObstacle, prerequisiteObstacle, tagObstacle } from '../readiness.js';
import type { BoardState } from '../state.js';
import { move, requireState } from '../transitions.js';
import { given, moveTo, type Rules } from './rule.js';

export function requireIdle(board: BoardState, worker: string): void {
  const item = board.held.get(worker);
  if (!item?.claim) return;
  throw new WorkboardError(
    'ALREADY_HOLDING',
    `${worker} holds ${item.id} already (attempt ${item.claim.id}); carry on with it, or complete or abandon it first`,
    { item: item.id, attempt: item.claim.id },
  );
}

export function notReady(item: string, { why, reason }: Obstacle): WorkboardError {
  return new WorkboardError('NOT_READY', `${item} cannot be claimed now: ${reason}`, { item, why });
}

function capsOf({ max_attempt_micro_usd, max_item_micro_usd }: Caps): Caps {
  return (max_attempt_micro_usd ?? max_item_micro_usd) === undefined
    ? NO_CAPS
    : given({ max_attempt_micro_usd, max_item_micro_usd });
}

function newAttempt(
  board: BoardState,
  item: Item,
  { body }: Event<'claimed'>,
  { actor, at, seq }: Stamp,
): Attempt {
  return {
    id: body.attempt,
    worker: body.worker,
    actor,
    can: body.can ?? NONE,
    fence: seq,
    startedAt: at,
    until: body.until,
    leaseMs: body.lease_ms,
    liveClaims: board.held.size,
    recalled: false,
    stop: null,
    caps: capsOf(body),
    capMicroUsd: capOfClaim(board, item, body),
    counts: true,
    trace: null,
    endedAt: null,
    outcome: null,
    reason: null,
    note: null,
    artifacts: NONE,
    microUsd: null,
    isPriced: false,
    tokens: null,
    commit: null,
    base: null,
    changed: NONE,
    unchanged: null,
    protectedFiles: null,
    discarded: false,
    sentBack: null,
    proposed: null,
    facts: body.facts ?? NONE,
    answeredBy: NONE,
    stalls: NONE,
    isUnwatched: board.rules === 1 && board.settings.stall_after === null,
  };
}

/** The live claim that an entry names. The service writes these entries, so the actor is not checked. */
function claimNamedBy(board: BoardState, { item: id, body }: Event<'lapsed' | 'stalled'>): [Item, Attempt] {
  const item = findOpenItem(board, id);
  if (item.claim?.id !== body.attempt) throw claimNotHeld(item, findAttempt(item, body.attempt));
  return [item, item.claim];
}

export const claimRules: Rules<'claimed' | 'lapsed' | 'stalled'> = {
  claimed(board, event, stamp) {
    const { body } = event;
    const item = findOpenItem(board, event.item);
    requireIdle(board, body.worker);
    requireUnclaimed(item, 'claim another item');
    requireState(item, 'claim');
    const obstacle =
      prerequisiteObstacle(board, item) ??
      tagObstacle(item, body.can ?? NONE) ??
      heldPathObstacle(board, body.reserves ?? NONE) ??
      boardObstacle(board) ??
      costObstacle(board, item, body);
    if (obstacle) throw notReady(item.id, obstacle);
    if (body.lease_ms !== durationMs(board.settings.lease)) {
      throw new WorkboardError('NOT_READY', "the board's lease changed while the claim was on its way");
    }
    return moveTo('claimed', (to) => {
      board.held.set(body.worker, item);
      item.claim = newAttempt(board, item, event, stamp);
      board.reservedMicroUsd += reservedBy(item.claim);
      item.attempts = [...item.attempts, item.claim];
      board.tally.claims++;
      item.reserved = body.reserves ?? NONE;
      if (body.reserves) board.holders.add(item);
      move(board, item, to, stamp);
    });
  },

  lapsed(board, event, stamp) {
    const [item, attempt] = claimNamedBy(board, event);
    return release(board, item, { attempt, cost: undefined, counts: event.body.counts }, stamp, () => {
      endClaim(board, item, attempt, 'lapsed', stamp);
      attempt.reason = { code: 'lease_lapsed' };
      board.tally.lapses++;
    });
  },

  stalled(board, event, { at }) {
    const [item, attempt] = claimNamedBy(board, event);
    const { kind, since } = event.body;
    if (isKnownStall(attempt, since))
      throw new WorkboardError('NOT_READY', `this stall of ${item.id} is on record already`);
    return () => {
      attempt.stalls = [...attempt.stalls, { kind, since, at }];
    };
  },
};

/** A stall is recorded once: the next needs a sign of life in between. */
export function isKnownStall(attempt: Attempt, since: number): boolean {
  return since <= (attempt.stalls.at(-1)?.at ?? Number.NEGATIVE_INFINITY);
}
