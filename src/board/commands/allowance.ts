// Bounds on what one actor adds to a board. They only admit new requests, and are no part of the fold.

import { WorkboardError } from '../../protocol/errors.js';
import { LIMITS } from '../../protocol/limits.js';
import type { Event } from '../events.js';
import { boardClosed, claimNotHeld, findAttempt, findItem } from '../guards.js';
import { type Attempt, isUnresolved } from '../model.js';
import { findIntent } from '../rules/effects.js';
import type { BoardState } from '../state.js';

interface Added {
  entries: number;
  bytes: number;
}

/** The types of entry that an attempt can repeat without end. */
const REPEATABLE = ['cost', 'refused', 'effect_begun', 'effect_confirmed', 'effect_reported'] as const;
type Repeatable = Event<(typeof REPEATABLE)[number]>;

function isRepeatable(event: Event): event is Repeatable {
  return (REPEATABLE as readonly string[]).includes(event.type);
}

function attemptOf(board: BoardState, { item, body }: Repeatable): Attempt | undefined {
  const found = board.items.get(item);
  return found && findAttempt(found, body.attempt);
}

/** By actor too, so that a reviewer cannot use up the worker's allowance. */
function accountOf(actor: string, attempt: Attempt): string {
  return `${actor} ${attempt.id} ${attempt.outcome === null ? 'live' : 'late'}`;
}

/** What became of an effect must always be stored. That happens at most twice for each `begin`. */
function isNewOutcome(board: BoardState, event: Repeatable): boolean {
  if (event.type !== 'effect_reported') return false;
  const intent = findIntent(findItem(board, event.item), event.body.key, event.body.attempt);
  return isUnresolved(intent) && intent.status !== event.body.status;
}

function refusal(board: BoardState, event: Repeatable, attempt: Attempt, cause: string): WorkboardError {
  const details = { item: event.item, share: 'attempt' } as const;
  if (event.type !== 'refused' || event.body.code === 'ILLEGAL_TRANSITION')
    return new WorkboardError('LIMIT_EXCEEDED', cause, { ...details, field: 'attempt' });
  const late = board.record ? boardClosed(board) : claimNotHeld(findItem(board, event.item), attempt);
  return new WorkboardError(late.code, `${cause}, and ${late.message}`, { ...late.details, ...details });
}

/** A late event with its cost and nothing that is long, if that leaves anything to store. */
function withoutText(event: Repeatable): Event | undefined {
  if (event.type === 'refused') return { ...event, body: { ...event.body, trace: undefined }, text: {} };
  if (event.type !== 'cost' || Object.keys(event.body.cost).length === 0) return undefined;
  return { ...event, body: { ...event.body, trace: undefined }, text: {} };
}

/** What each attempt of one board has added to the history. */
export class Allowances {
  private readonly added = new Map<string, Added>();

  /** Counts an entry that has been folded. */
  note(board: BoardState, event: Event, actor: string, bytes: number): void {
    const attempt = isRepeatable(event) && attemptOf(board, event);
    if (!attempt) return;
    const account = accountOf(actor, attempt);
    const before = this.added.get(account) ?? { entries: 0, bytes: 0 };
    this.added.set(account, { entries: before.entries + 1, bytes: before.bytes + bytes });
  }

  /** The event as it may be stored. Throws if its attempt may add no more. */
  admit(board: BoardState, event: Event | undefined, actor: string): Event | undefined {
    if (!event || !isRepeatable(event)) return event;
    const attempt = attemptOf(board, event);
    const added = attempt && this.added.get(accountOf(actor, attempt));
    if (!added || isNewOutcome(board, event)) return event;
    if (attempt.outcome === null) {
      if (added.entries < LIMITS.attemptEntries && added.bytes < LIMITS.attemptBytes) return event;
      const limit = `${LIMITS.attemptEntries} entries or ${LIMITS.attemptBytes / 2 ** 20} MiB`;
      const cause = `attempt ${attempt.id} has reached its limit of ${limit} of costs and effects; end it, and give its remaining cost then`;
      throw refusal(board, event, attempt, cause);
    }
    const kept = added.bytes < LIMITS.lateBytes ? event : withoutText(event);
    if (kept && added.entries < LIMITS.lateEntries) return kept;
    const limit = kept ? `${LIMITS.lateEntries} late writes` : `${LIMITS.lateBytes / 1024} KiB of late text`;
    throw refusal(board, event, attempt, `this was not stored, as attempt ${attempt.id} has had ${limit}`);
  }
}

export function requireSeat(board: BoardState, actor: string): void {
  if (board.held.size < LIMITS.seats) return;
  let seats = 0;
  for (const { claim } of board.held.values()) if (claim?.actor === actor) seats++;
  if (seats < LIMITS.seats) return;
  throw new WorkboardError(
    'LIMIT_EXCEEDED',
    `${actor} holds ${seats} items on board ${board.name}, which is its share of seats; end some of those claims first`,
    { field: 'seat', share: 'seats' },
  );
}
