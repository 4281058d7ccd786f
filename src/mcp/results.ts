// Replies, cut down to what a model needs: its context is what they cost.
import { describeDeferred } from '../protocol/deferred.js';
import { clip } from '../protocol/text.js';
import type { Reply, Verb } from '../protocol/verbs/index.js';
import type { Item } from '../protocol/views.js';
import { factsFor } from './facts.js';
import { rowsThatFit } from './pages.js';

/** `check_brief` tells the model to check a brief that the server could not read. */
export type ClaimResult = Reply<'claim'> & { check_brief?: string };

interface Cut {
  chars: number;
  members: number;
}

const HAND_OVER_CHARS = 8000;
const UNCUT: Cut = { chars: Number.POSITIVE_INFINITY, members: Number.POSITIVE_INFINITY };
const DEEPEST_CUT: Cut = { chars: 200, members: 2 };
/** Tried in turn until what others left on an item fits. */
const CUTS: readonly Cut[] = [UNCUT, { chars: 2000, members: 10 }, { chars: 500, members: 5 }];
const OPEN_IDS_SHOWN = 20;
const RECORD_CHARS = 4000;

const isEmpty = (value: unknown): boolean =>
  value === null || value === undefined || (Array.isArray(value) && value.length === 0);

/** Leaves out empty fields, and keeps the start of each text and the end of each list. */
function compact(value: unknown, cut: Cut): unknown {
  if (typeof value === 'string') return clip(value, cut.chars);
  if (Array.isArray(value)) return value.slice(-cut.members).map((member) => compact(member, cut));
  if (value === null || typeof value !== 'object') return value;
  const fields = Object.entries(value).filter(([, field]) => !isEmpty(field));
  return Object.fromEntries(fields.map(([name, field]) => [name, compact(field, cut)]));
}

/** The description of the work is never cut, only the hand-over. */
function itemFor(item: Item, whole: boolean): object {
  const { id, title, state, detail, shared, data, brief, knowledge, truncated, ...others } = item;
  const { ready: _ready, posted_at: _at, after: _after, attempts, cost, recalled, ...rest } = others;
  const handOver = {
    ...rest,
    reworks: rest.reworks || null,
    // `touches` already lists the paths of these two.
    learnt_touches: null,
    reserved: null,
    attempts: attempts.filter(({ outcome }) => outcome !== null).map(({ facts: _facts, ...ended }) => ended),
    cost: cost.usd === null && cost.tokens === null ? null : cost,
    recalled: recalled || null,
  };
  const fits = (cut: Cut): boolean => JSON.stringify(compact(handOver, cut)).length <= HAND_OVER_CHARS;
  const cut = whole ? UNCUT : (CUTS.find(fits) ?? DEEPEST_CUT);
  return {
    id,
    title,
    state,
    detail: detail ?? undefined,
    shared: shared?.map(({ text }) => text),
    data: data ?? undefined,
    brief: brief ?? undefined,
    knowledge: knowledge && factsFor(knowledge),
    ...(compact(handOver, cut) as object),
    truncated: cut === UNCUT ? truncated : 'Long texts and lists were cut. show with whole: true has them.',
  };
}

function claimFor(claim: ClaimResult): object {
  if (!claim.item) return { item: null, reason: claim.reason, why: claim.why };
  if (!claim.held)
    return { item: null, reason: `the claim on ${claim.item.id} has ended since; claim again` };
  const { item, attempt, fence, check_brief } = claim;
  return { item: itemFor({ ...item, claim: null }, false), attempt, fence, check_brief };
}

function postFor({ items }: Reply<'post'>): object {
  const shown = rowsThatFit(items);
  const created = items.filter((item) => item.created).length;
  return {
    created,
    unchanged: items.length - created,
    items: shown,
    not_shown: items.length - shown.length || undefined,
  };
}

function statusFor({ board, landing, ...status }: Reply<'status'>): object {
  const { name, state, lease, done_when, review, dispositions, land, knowledge } = board;
  const shown = { name, state, lease, done_when, review, dispositions, land: land ?? undefined, knowledge };
  return { board: shown, ...status, landing: landing ? compact(landing, DEEPEST_CUT) : undefined };
}

function recordFor({ record, latest }: Reply<'record'>): object {
  if (!record) return { record };
  const { commits: _commits, references: _references, ...rest } = record;
  return {
    record: { ...rest, open: record.open.slice(0, OPEN_IDS_SHOWN), text: clip(record.text, RECORD_CHARS) },
    latest_addendum: latest,
  };
}

/** After a write the model knows the item, and needs only what became of it. */
function writeFor(reply: Partial<Reply<'complete'> & Reply<'block'> & Reply<'effect'>>): object {
  const { item, next, blocked, answer, proceed, ref } = reply;
  return {
    item: { id: item?.id, state: item?.state },
    blocked,
    answer,
    proceed,
    ref: ref ?? undefined,
    next: next && claimFor(next),
  };
}

function endingFor(verb: 'complete' | 'abandon', reply: Reply<'complete'>): object {
  const deferred =
    reply.deferred && `${describeDeferred(verb, reply.item.id)} Change nothing more, and end your turn.`;
  return { ...writeFor(reply), deferred };
}

export function present(verb: Verb, reply: object, whole = false): object {
  const forms: { [V in Verb]?: (reply: Reply<V>) => object } = {
    claim: claimFor,
    complete: (ended) => endingFor('complete', ended),
    abandon: (ended) => endingFor('abandon', ended),
    show: ({ item }) => ({ item: itemFor(item, whole) }),
    post: postFor,
    status: statusFor,
    record: recordFor,
    renew: ({ until }) => ({ until }),
  };
  return (forms[verb] ?? writeFor)(reply as never);
}
