import type { Stamp } from '../log/fold.js';
import { WorkboardError } from '../protocol/errors.js';
import type { State } from '../protocol/states.js';
import { holderOf } from './guards.js';
import { type Disposition, type Item, isDelivered, isReady, NONE } from './model.js';
import type { Reason } from './reasons.js';
import type { BoardState } from './state.js';

const UNCLAIMED: readonly State[] = ['open', 'blocked', 'parked', 'review', 'landing'];

/** The states in which each verb applies to an item. The holder's verbs need its live claim instead. */
const APPLIES_IN = {
  claim: ['open'],
  amend: ['open', 'blocked', 'parked'],
  link: [...UNCLAIMED, 'claimed'],
  withdraw: UNCLAIMED,
  recall: [...UNCLAIMED, 'claimed'],
  park: ['open', 'blocked'],
  reopen: ['parked', 'blocked', 'review', 'landing'],
  'reopen with fresh': UNCLAIMED,
  verdict: ['claimed', 'review'],
  dispose: ['open', 'blocked', 'parked', 'done'],
} as const satisfies Record<string, readonly State[]>;

const ADVICE: Record<State, string> = {
  open: 'it can be claimed',
  claimed: 'wait for its claim to end, or recall it',
  blocked: 'answer its question, or reopen it',
  review: 'give a verdict, or reopen it',
  landing: 'wait for the lander, or reopen it',
  parked: 'reopen it',
  done: 'that is final; post a new item for further work',
  withdrawn: 'that is final; post a new item instead',
};

const STATE_WORDING: Partial<Record<State, string>> = { review: 'in review', landing: 'waiting to land' };
/** The states in which an item keeps its paths. */
const IN_WORK: readonly State[] = ['claimed', 'review', 'landing'];

export function illegal(item: Item, rule: string, advice: string): WorkboardError {
  const message = `${item.id} is ${STATE_WORDING[item.state] ?? item.state}, and ${rule}; ${advice}`;
  const details = { item: item.id, state: item.state, rule, ...holderOf(item) };
  return new WorkboardError('ILLEGAL_TRANSITION', message, details);
}

export function requireState(item: Item, verb: keyof typeof APPLIES_IN): void {
  const allowed: readonly State[] = APPLIES_IN[verb];
  if (allowed.includes(item.state)) return;
  const states = allowed.join(', ').replace(/, (?=\w+$)/, ' or ');
  throw illegal(item, `${verb} needs the state ${states}`, ADVICE[item.state]);
}

/** From its intent on, an item's change may reach the target at any moment. */
export function requireNoIntent({ landing: { intent } }: BoardState, item: Item): void {
  if (intent?.items.some((landed) => landed.item === item.id))
    throw illegal(
      item,
      'the lander has begun to move the target to it',
      'wait until it has landed, and then revert it',
    );
}

export function requeue(board: BoardState, item: Item): void {
  if (isReady(item)) board.ready.add(item);
  else board.ready.remove(item);
}

/** Makes a change to an item, and tells its dependants if it became, or ceased to be, delivered. */
export function withDependants(board: BoardState, item: Item, change: () => void): void {
  const was = isDelivered(item);
  change();
  if (isDelivered(item) === was) return;
  for (const dependant of item.dependants ?? []) {
    dependant.unmet += was ? 1 : -1;
    requeue(board, dependant);
  }
}

function unblock(board: BoardState, item: Item): void {
  const question = item.blockedOn;
  if (!question) return;
  item.blockedOn = null;
  question.blocked.delete(item);
  if (question.blocked.size === 0) board.openQuestions.delete(question);
}

/** The one place where an item changes state. */
export function move(board: BoardState, item: Item, to: State, { at }: Stamp): void {
  unblock(board, item);
  withDependants(board, item, () => board.items.setState(item, to));
  item.stateSince = at;
  if (to !== 'parked') item.hold = null;
  if (to !== 'done' && to !== 'review' && to !== 'landing') item.result = null;
  if (!IN_WORK.includes(to) && board.holders.delete(item)) item.reserved = NONE;
  board.landing.awaitingPass.delete(item);
  if (to === 'landing') board.landing.queue.add(item);
  else board.landing.queue.delete(item);
  requeue(board, item);
  board.emptySince = board.items.unfinished === 0 ? (board.emptySince ?? at) : null;
}

/** A move that its entry does not name. It is noted, so that the room hears of it. */
export function moveInConsequence(board: BoardState, item: Item, to: State, why: Reason, stamp: Stamp): void {
  move(board, item, to, stamp);
  noteConsequence(board, item, why, stamp);
}

export function noteConsequence(board: BoardState, item: Item, why: Reason, stamp: Stamp): void {
  const noted = board.consequences.get(stamp.seq) ?? [];
  noted.push({ item: item.id, state: item.state, why });
  board.consequences.set(stamp.seq, noted);
}

/** Makes an item done, or supersedes the disposition of one that is. */
export function finish(board: BoardState, item: Item, disposition: Disposition | null, stamp: Stamp): void {
  if (disposition) {
    withDependants(board, item, () => {
      item.dispositions = [...item.dispositions, disposition];
    });
  }
  if (item.state !== 'done') move(board, item, 'done', stamp);
}
