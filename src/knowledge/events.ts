// The stored events of a knowledge base. The rules read only `body`, where keys stand for the words.
import { z } from 'zod';
import { ENVELOPE_FIELDS, type Envelope, LOSS } from '../log/envelope.js';
import { HIDDEN_TEXT } from '../log/salt.js';
import { FACT_STATUSES } from '../protocol/facts.js';

export const BASE_RULES = 1;

const body = z.strictObject;
const key = z.string();
const flag = z.literal(true).optional();
const status = z.enum(FACT_STATUSES);
const lastObserved = body({ observed_at: z.int().min(0) });

/** About the base as a whole. */
const BASE_BODIES = {
  // Its text has the secret for the keys of subjects and values. After an erasure, a further one has a new secret.
  opened: body({}),
  attached: body({ board: z.string() }),
  loss_accepted: LOSS,
  // Its text, which is kept apart, has a secret for the keys of people.
  keyed: body({}),
  aliased: body({ subject: key, alias: key }),
  forgotten: body({ people: z.array(key) }),
};

/** Their `item` is a fact's id. A decision carries what it `was` made on, so that it cannot undo one that it never saw. */
const FACT_BODIES = {
  proposed: body({
    subject: key,
    predicate: z.string(),
    single: flag,
    value: key,
    people: z.array(key).optional(),
    override: flag,
    from: body({ board: z.string(), item: z.string(), attempt: z.string() }).optional(),
  }),
  confirmed: body({ was: status, replaces: z.array(body({ fact: z.string(), was: status })) }),
  rejected: body({ was: status }),
  expired: lastObserved,
  purged: lastObserved,
};

const BODIES = { ...BASE_BODIES, ...FACT_BODIES };

const BASE_TEXT = z
  .strictObject({
    subject: z.string(),
    value: z.string(),
    source: z.string(),
    about: z.array(z.string()),
    alias: z.string(),
    salt: HIDDEN_TEXT.salt,
    request: HIDDEN_TEXT.request,
    secret: z.string(),
    message: z.string(),
    reason: z.string(),
  })
  .partial();

export type BaseText = z.infer<typeof BASE_TEXT>;
export type BaseEventType = keyof typeof BODIES;

export type BaseEvent<T extends BaseEventType = BaseEventType> = {
  [K in T]: {
    type: K;
    item: K extends keyof typeof FACT_BODIES ? string : null;
    body: z.infer<(typeof BODIES)[K]>;
    text: BaseText;
  };
}[T];

export type BaseEntry = Envelope & { base: string } & BaseEvent;

export const BASE_SCHEMAS: ReadonlyMap<unknown, z.ZodType> = new Map(
  Object.entries(BODIES).map(([type, own]) => {
    const item = type in FACT_BODIES ? z.string() : z.null();
    const fields = { base: z.string(), type: z.literal(type), item, body: own, text: BASE_TEXT };
    return [type, z.strictObject({ ...ENVELOPE_FIELDS, ...fields })];
  }),
);

export function keyOf({ type, item }: BaseEvent): string[] {
  if (item !== null) return ['fact', item];
  return [type === 'loss_accepted' ? 'loss' : 'base'];
}

/** The history has such an entry without its text, as if that were erased. The text is where it can be. */
export function isKeptApart(event: BaseEvent): boolean {
  return event.type === 'keyed' || (event.type === 'proposed' && event.body.people !== undefined);
}
