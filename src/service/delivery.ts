// What makes a retry recognisable. An entry's `request` outlasts its text, so it must not depend on that text.

import { randomUUID } from 'node:crypto';
import { BASE_FIELDS, BOARD_FIELDS } from '../journal/privacy.js';
import { hashOf } from '../log/hash.js';
import type { Delivery } from '../log/receipts.js';
import { extend } from '../protocol/extend.js';

const TEXT_HASH_CHARS = 16;

/** The fields of requests that are stored as text: under the same name, or under another. */
const TEXT_FIELDS = new Set([
  ...[BOARD_FIELDS, BASE_FIELDS].flatMap(({ fields }) =>
    fields.flatMap((field) => /^text\.(.+)/.exec(field)?.[1] ?? []),
  ),
  'text',
  'hold',
  'unchanged',
  'person',
]);

/** Fields that have the name of a text, and are none. */
const NO_TEXT: Record<string, string | undefined> = { answer: 'question', complete: 'next' };

/** The list of which each member is stored as a part. */
const PARTS: Record<string, string | undefined> = { post: 'items', 'kb-import': 'facts' };

/** The value with `true` in the place of each text, which is added to `texts`. */
function withoutText(value: unknown, texts: Record<string, unknown>, noText?: string): unknown {
  if (value === null || typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.map((member) => withoutText(member, texts));
  const rest: Record<string, unknown> = {};
  for (const [field, member] of Object.entries(value)) {
    const isText = TEXT_FIELDS.has(field) && field !== noText && member !== undefined && member !== null;
    if (isText) texts[field] = member;
    rest[field] = isText || withoutText(member, texts);
  }
  return rest;
}

/**
 * The call's `op`, and the hashes of the verb and the body less `wait`. A call without an `op` gets one that
 * nobody can repeat.
 */
export function deliveryOf(call: {
  verb: string;
  actor: string;
  request: { op?: string | undefined; wait?: string | undefined };
}): Delivery {
  const { verb, actor } = call;
  const { wait: _wait, ...body } = call.request;
  const texts = {};
  const request = hashOf([verb, withoutText(body, texts, NO_TEXT[verb])]);
  const delivery = { actor, op: body.op ?? randomUUID(), part: 0, request };
  if (Object.keys(texts).length === 0) return delivery;
  const parts = (body as Record<string, unknown[] | undefined>)[PARTS[verb] ?? ''];
  const hashes: string[] = [];
  let whole: string | undefined;
  // A part that is kept must not tell of one that is erased, so each has the hash of its own text alone.
  const ofPart = (part: number): string =>
    (hashes[part] ??= hashOf(parts ? parts[part] : texts).slice(0, TEXT_HASH_CHARS));
  return extend(delivery, { text: { ofPart, whole: () => (whole ??= hashOf([verb, body])) } });
}
