// What the fold keeps. Times are milliseconds since the epoch, by the server's clock.

import type { Applied } from '../log/fold.js';
import type { EffectState, Outcome, State, Obstacle as Why } from '../protocol/states.js';
import type { Trace } from '../protocol/views.js';
import type { Caps, Entry } from './events.js';
import type { Landing, Rework } from './landing.js';
import type { Reason } from './reasons.js';

export interface Spend {
  microUsd: number | null;
  tokens: number | null;
}

export interface Attempt extends Spend {
  id: string;
  worker: string;
  actor: string;
  can: readonly string[];
  fence: number;
  startedAt: number;
  /** The `until` of the claim as stored. */
  until: number;
  leaseMs: number;
  /** The live claims on the board when it began, itself included. */
  liveClaims: number;
  recalled: boolean;
  /** Its worker has reported dollars. Its cost may otherwise be that of its reviews alone. */
  isPriced: boolean;
  /** Set once it is asked to stop. */
  stop: { by: string; message: string | null; restart: boolean } | null;
  /** The limits that its claim brought. */
  caps: Caps;
  /** The most that it may cost. */
  capMicroUsd: number | null;
  /** False once it is abandoned or lapses without using up an attempt. */
  counts: boolean;
  trace: Trace | null;
  endedAt: number | null;
  outcome: Outcome | null;
  reason: Reason | null;
  note: string | null;
  artifacts: readonly string[];
  /** The commit that it handed to the lander. */
  commit: string | null;
  base: string | null;
  changed: readonly string[];
  /** Why it was completed with no change. */
  unchanged: string | null;
  /** Set once the lander has asked for a person's pass. */
  protectedFiles: readonly string[] | null;
  discarded: boolean;
  /** Why its work went back to a worker, if it did. */
  sentBack: Rework['cause'] | null;
  /** The disposition that `complete` gave, which takes force when the item is done. */
  proposed: Disposition | null;
  /** The ids of the facts that its claim carried, and of those that answered its questions. */
  facts: readonly string[];
  answeredBy: readonly string[];
  /** Its stalls may not have been recorded: under rules version 1, only a board with `stall_after` had to. */
  isUnwatched?: boolean;
  stalls: readonly { kind: 'silent' | 'idle'; since: number; at: number }[];
}

/** A cost that was reported in an entry which a merge made void. The board may have neither its attempt nor its item. */
export interface VoidCost extends Spend, Pick<Attempt, 'id' | 'worker' | 'actor' | 'isPriced'> {
  item: string;
  /** Of the void entry. */
  seq: number;
}

export interface Disposition {
  name: string;
  delivered: boolean;
  evidence: string;
  by: string;
  at: number;
}

export interface Verdict {
  attempt: string;
  pass: boolean;
  evidence: string | null;
  /** It stays true when the evidence is erased. */
  hasEvidence: boolean;
  /** False if it judged the item under a disposition such as `dead`. */
  asDelivered: boolean;
  note: string | null;
  by: string;
  at: number;
}

/** One `begin` of an effect, and what became of it. */
export interface Intent {
  key: string;
  seq: number;
  attempt: string;
  status: EffectState;
  ref: string | null;
  resolvedBy: string | null;
  evidence: string | null;
  acceptedRisk: boolean;
  /** Its item is not delivered while it is unresolved. Never so under rules version 1. */
  holdsDelivery: boolean;
}

export interface Question {
  id: string;
  kind: 'question' | 'failed_review';
  text: string;
  evidence: string | null;
  askedAt: number;
  answers: { text: string; hash: string; by: string; at: number; reopened: readonly string[]; seq: number }[];
  /** Every item that asked, with how many of the answers it has had. */
  askers: Map<Item, number>;
  blocked: Set<Item>;
}

export interface Item {
  id: string;
  ordinal: number;
  state: State;
  stateSince: number;
  postedBy: string;
  postedAt: number;
  /** The hash of what was posted, by which the same post is known again. */
  content: string;
  title: string;
  detail: string | null;
  /** The ids of its shared texts. */
  shared: readonly string[];
  /** Why it is held back. It is parked for as long as this is set. */
  hold: string | null;
  data: unknown;
  brief: { ref: string; sha256: string } | null;
  component: string | null;
  needs: readonly string[];
  touches: readonly string[];
  learntTouches: readonly string[];
  /** The paths that it holds, from its claim until it has landed or is out of work. */
  reserved: readonly string[];
  after: readonly string[];
  partOf: string | null;
  spawnedFrom: string | null;
  /** Set on a follow-up: the original item that it stems from, and through how many steps. */
  followUp: { origin: Item; depth: number } | null;
  /** How many follow-ups stem from it, if it is an original. */
  followUps: number;
  dependants: Set<Item> | null;
  /** How many of `after` are not delivered. */
  unmet: number;
  reason: Reason | null;
  claim: Attempt | null;
  attempts: readonly Attempt[];
  /** The attempt whose work was accepted, is in review or waits to land. */
  result: Attempt | null;
  /** Attempts that count against `max_attempts`, since it was last reopened. */
  attemptsUsed: number;
  /** How many attempts it had then. Only later ones count against `max_item_usd`. */
  attemptsBeforeReopen: number;
  /** How often it was sent back since then, and why it last was. */
  reworks: number;
  rework: Rework | null;
  /** The landing of its `result`, and every one that it has had. */
  landing: Landing | null;
  landings: readonly Landing[];
  blockedOn: Question | null;
  questions: readonly Question[];
  intents: readonly Intent[];
  verdicts: readonly Verdict[];
  /** The verdict that failed it after it was done, while that stands. */
  failedWhenDone?: Verdict | undefined;
  dispositions: readonly Disposition[];
  voidCosts?: readonly VoidCost[];
  /** The `seq` of each of its entries. */
  entries: number[];
}

/** What keeps a claim from being given. */
export interface Obstacle {
  why: Why;
  reason: string;
}

export type Stored = Applied<Entry>;

/** Shared by the many items that have nothing in a list. */
export const NONE: readonly never[] = Object.freeze([]);

export function isReverted({ landing }: Item): boolean {
  return landing?.revert?.status === 'landed';
}

export function isOnTarget(item: Item): boolean {
  return item.landing !== null && !isReverted(item);
}

/** Why an item that is done does not count as delivered. */
export function whyNotDelivered(item: Item): 'reverted' | 'disposition' | 'verdict' | 'effect' | undefined {
  if (isReverted(item)) return 'reverted';
  if (item.dispositions.at(-1)?.delivered === false) return 'disposition';
  if (item.failedWhenDone) return 'verdict';
  return item.intents.some((intent) => intent.holdsDelivery && isUnresolved(intent)) ? 'effect' : undefined;
}

export function isDelivered(item: Item): boolean {
  return item.state === 'done' && whyNotDelivered(item) === undefined;
}

export function isFinal(item: Item): boolean {
  return item.state === 'done' || item.state === 'withdrawn';
}

export function isReady(item: Item): boolean {
  return item.state === 'open' && item.unmet === 0;
}

export function isUnresolved(intent: Intent): boolean {
  return intent.status === 'begun' || intent.status === 'uncertain';
}

/** An item that left no artifacts, such as one disposed of unclaimed, is shown by its disposition's evidence. */
export function deliverablesOf({ result, dispositions }: Item): readonly string[] {
  if (result?.artifacts.length) return result.artifacts;
  const evidence = dispositions.at(-1)?.evidence;
  return evidence ? [evidence] : [];
}

export function workerName(actor: string, seat: string | undefined): string {
  return seat === undefined ? actor : `${actor}/${seat}`;
}

/** Each key's latest intent. */
export function latestIntents(item: Item): Intent[] {
  return [...new Map(item.intents.map((intent) => [intent.key, intent])).values()];
}
