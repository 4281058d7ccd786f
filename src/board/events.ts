// The stored events, format version 1. `body` is all that the rules read; `text` is what users wrote.

import { z } from 'zod';
import { ENVELOPE_FIELDS, type Envelope, LOSS } from '../log/envelope.js';
import { HIDDEN_TEXT } from '../log/salt.js';
import { CLOSE_OUTCOMES, REWORK_CAUSES, SUSPENSIONS } from '../protocol/states.js';
import { isDuration } from '../protocol/units.js';

const name = z.string();
const names = z.array(name);
const duration = z.string().refine(isDuration);
const count = z.int().min(0);
const flag = z.boolean().optional();
const timeMs = z.int().min(0).max(8e15);
const cost = z.strictObject({ micro_usd: count.optional(), tokens: count.optional() });
const links = { after: names.optional(), part_of: name.optional(), spawned_from: name.optional() };
const held = { attempt: name, worker: name };
// The agent, its session and the check's command are in the entry's text, where they can be erased.
const trace = z.strictObject({
  log_sha256: name.optional(),
  check: z.strictObject({ passed: z.boolean(), tree: name.optional() }).optional(),
});
const reported = { cost: cost.optional(), trace: trace.optional() };

const adjustable = {
  lease: duration,
  done_when: z.string(),
  grace: duration,
  posting: z.boolean(),
  paused: z.boolean(),
  max_attempts: count,
  max_runtime: duration.nullable(),
  max_claims: count.nullable(),
  budget_micro_usd: count.nullable(),
  stall_after: duration.nullable(),
  max_attempt_micro_usd: count.nullish(),
  max_item_micro_usd: count.nullish(),
  max_follow_up_depth: count.optional(),
  max_follow_ups: count.optional(),
  max_reworks: count.optional(),
  union: names.optional(),
  protect: names.optional(),
  knowledge: name.nullish(),
};

const settings = z.strictObject({
  ...adjustable,
  review: z.boolean(),
  land: name.optional(),
  dispositions: z.array(z.strictObject({ name, delivered: z.boolean() })),
});

const body = z.strictObject;

export const BODIES = {
  opened: settings,
  configured: body(adjustable).partial(),
  closed: body({
    outcome: z.enum(CLOSE_OUTCOMES),
    cause: z.enum(['called', 'empty', 'time']),
    by_default: flag,
  }),
  loss_accepted: LOSS,
  // The ids of the entries that a merge of journals made void.
  merged: body({ conflicts: names }),
  posted: body({
    // Only in entries from before salts. Later ones have it in their text.
    content: name.optional(),
    ...links,
    needs: names.optional(),
    touches: names.optional(),
    component: name.optional(),
    follow_up: flag,
    shared: names.optional(),
    hold: flag,
  }),
  shared: body({ text_id: name }),
  amended: body({
    fields: names,
    needs: names.optional(),
    touches: names.optional(),
    component: name.nullish(),
    shared: names.optional(),
    hold: flag,
  }),
  linked: body({ add: body(links), remove: body(links) }),
  withdrawn: body({}),
  recalled: body({}),
  stopped: body({ attempt: name, restart: flag }),
  parked: body({}),
  reopened: body({ fresh: flag }),
  claimed: body({
    ...held,
    until: timeMs,
    lease_ms: count,
    can: names.optional(),
    reserves: names.optional(),
    facts: names.optional(),
    max_attempt_micro_usd: count.optional(),
    max_item_micro_usd: count.optional(),
  }),
  completed: body({
    ...held,
    ...reported,
    disposition: name.optional(),
    commit: name.optional(),
    base: name.optional(),
    unchanged: flag,
  }),
  abandoned: body({ ...held, ...reported, counts: z.boolean(), base: name.optional() }),
  lapsed: body({ ...held, counts: z.boolean() }),
  stalled: body({ ...held, kind: z.enum(['silent', 'idle']), since: timeMs }),
  refused: body({
    verb: z.enum(['complete', 'abandon', 'block', 'effect', 'resolve']),
    code: z.enum(['CLAIM_NOT_HELD', 'BOARD_CLOSED', 'ILLEGAL_TRANSITION']),
    attempt: name.optional(),
    worker: name.optional(),
    ...reported,
    key: name.optional(),
    status: name.optional(),
  }),
  cost: body({ ...held, cost, trace: trace.optional(), review: flag }),
  blocked: body({ ...held, ...reported, question_id: name }),
  reminded: body({ ...held, ...reported, question_id: name }),
  looked_up: body({ ...held, ...reported, question_id: name, fact: name }),
  answered: body({ question_id: name, answer_hash: name }),
  answer_repeated: body({ question_id: name, answer_hash: name }),
  verdict: body({
    attempt: name,
    pass: z.boolean(),
    disposition: name.optional(),
    question_id: name.optional(),
    rework: flag,
    has_evidence: flag,
  }),
  disposed: body({ disposition: name }),
  effect_begun: body({ ...held, key: name }),
  effect_confirmed: body({ ...held, key: name, intent: count }),
  effect_reported: body({ ...held, key: name, status: z.enum(['done', 'failed', 'uncertain']) }),
  effect_resolved: body({
    key: name,
    status: z.enum(['done', 'failed']),
    accept_duplicate_risk: z.boolean(),
  }),
  landing_begun: body({
    intent: count,
    from: name,
    to: name,
    items: z.array(body({ item: name, attempt: name, commit: name, revert: flag })),
    check: body({ tree: name, log_sha256: name }).optional(),
    flakes: count.optional(),
  }),
  landing_settled: body({ intent: count, landed: z.boolean() }),
  landing_suspended: body({ cause: z.enum(SUSPENSIONS).optional() }),
  sent_back: body({
    attempt: name,
    revert: flag,
    cause: z.enum(REWORK_CAUSES),
    files: names.optional(),
    with: names.optional(),
    touches: names.optional(),
  }),
  revert_requested: body({ reopen: z.boolean() }),
};

const TEXT = z
  .strictObject({
    room: z.string(),
    next: z.string(),
    title: z.string(),
    detail: z.string().nullable(),
    data: z.unknown(),
    brief: z.strictObject({ ref: z.string(), sha256: z.string() }).nullable(),
    reason: z.string(),
    note: z.string(),
    artifacts: z.array(z.string()),
    evidence: z.string(),
    question: z.string(),
    answer: z.string(),
    ref: z.string(),
    changed: z.array(z.string()),
    command: z.string(),
    message: z.string(),
    agent: z.string(),
    session: z.string(),
    ...HIDDEN_TEXT,
  })
  .partial();

export type EventType = keyof typeof BODIES;
export type Body<T extends EventType> = z.infer<(typeof BODIES)[T]>;
/** Every field is optional, since text may have been erased. */
export type Text = z.infer<typeof TEXT>;
export type Settings = Body<'opened'>;
export type Cost = z.infer<typeof cost>;
export type StoredTrace = z.infer<typeof trace>;
/** The limits on cost that a claim brings, beside the board's. */
export type Caps = Pick<Body<'claimed'>, 'max_attempt_micro_usd' | 'max_item_micro_usd'>;

const BOARD_EVENTS = [
  'opened',
  'configured',
  'closed',
  'loss_accepted',
  'merged',
  'shared',
  'answered',
  'answer_repeated',
  'landing_begun',
  'landing_settled',
  'landing_suspended',
] as const;

export type Event<T extends EventType = EventType> = {
  [K in T]: {
    type: K;
    item: K extends (typeof BOARD_EVENTS)[number] ? null : string;
    body: Body<K>;
    text: Text;
  };
}[T];

export type Entry = Envelope & { board: string } & Event;

/** Stands for text that was erased from a journal. */
export const ERASED = '[erased]';

export const ENTRY_SCHEMAS: ReadonlyMap<unknown, z.ZodType> = new Map(
  Object.entries(BODIES).map(([type, body]) => {
    const item = BOARD_EVENTS.some((own) => own === type) ? z.null() : name;
    return [
      type,
      z.strictObject({ ...ENVELOPE_FIELDS, board: name, type: z.literal(type), item, body, text: TEXT }),
    ];
  }),
);

/** An item's entries share a key, so that a claim is one compare-and-set. */
export function keyOf(event: Event): string[] {
  if (event.type === 'answered' || event.type === 'answer_repeated')
    return ['question', event.body.question_id];
  if (event.type === 'loss_accepted') return ['loss'];
  if (event.type === 'merged') return ['merge'];
  if (event.type === 'shared') return ['text', event.body.text_id];
  return event.item === null ? ['board'] : ['item', event.item];
}
