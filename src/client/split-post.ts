// A post too large for one request goes as several, link targets first.
import { hash, randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { hasCode, WorkboardError } from '../protocol/errors.js';
import type { ItemDraft } from '../protocol/fields.js';
import { LIMITS } from '../protocol/limits.js';
import { differingTwins, LINK_FIELDS, postingOrder, targetsOf } from '../protocol/order.js';
import { validate } from '../protocol/validate.js';
import type { Reply, Request, Verb } from '../protocol/verbs/index.js';

type Send = <V extends Verb>(verb: V, body: Request<V>) => Promise<Reply<V>>;

const ENVELOPE_BYTES = 1024;

function split(sizes: readonly number[], order: readonly number[], maxBytes: number): number[][] {
  const parts: number[][] = [];
  let room = 0;
  for (const index of order) {
    const size = sizes[index] ?? 0;
    if (size > room || parts.at(-1)?.length === LIMITS.itemsInPost) {
      parts.push([]);
      room = maxBytes;
    }
    parts.at(-1)?.push(index);
    room -= size;
  }
  return parts;
}

function asSent({ needs, after, ...rest }: ItemDraft): unknown {
  return [JSON.parse(JSON.stringify(rest)), new Set(needs), new Set(after)];
}

/** The service checks each request whole. This checks what it cannot: the parts that it has not seen yet. */
async function checkWhole(send: Send, items: readonly ItemDraft[]): Promise<void> {
  const { wholePost } = await import('../protocol/fields.js');
  validate(wholePost, { items });
  const inPost = new Map<string, ItemDraft>();
  items.forEach((item, index) => {
    if (item.id === undefined) return;
    const twin = inPost.get(item.id) ?? item;
    inPost.set(item.id, twin);
    if (twin !== item && !isDeepStrictEqual(asSent(twin), asSent(item))) throw differingTwins(item.id, index);
  });
  const targets = new Set(items.flatMap((item) => LINK_FIELDS.flatMap((field) => targetsOf(item, field))));
  for (const item of targets) if (!inPost.has(item)) await send('show', { item });
}

export async function postInParts(
  send: Send,
  request: Request<'post'>,
  maxPayload: number,
  onProgress?: (stored: number) => void,
): Promise<Reply<'post'>> {
  const { items } = request;
  const maxBytes = maxPayload - ENVELOPE_BYTES;
  const sizes =
    Array.isArray(items) && items.length > 1
      ? items.map((item) => Buffer.byteLength(JSON.stringify(item) ?? '') + 1)
      : [];
  if (sizes.length <= LIMITS.itemsInPost && sizes.reduce((sum, size) => sum + size, 0) <= maxBytes) {
    const reply = await send('post', request);
    onProgress?.(items.length);
    return reply;
  }

  await checkWhole(send, items);
  const { op = randomUUID() } = request;
  // A part's `op` starts as the post's does, so that the history shows they belong together. The hash keeps it short.
  const stem = `${[...op].slice(0, 64).join('')}.${hash('sha256', op, 'hex').slice(0, 32)}`;
  const opOf = (step: string): string => `${stem}.${step}`;
  const unsent = new Set(items.map(({ id }) => id));
  const whole: Reply<'post'> = { seq: 0, items: [], replayed: true };
  const lateLinks: Request<'link'>[] = [];
  let stored = 0;
  try {
    for (const [number, part] of split(sizes, postingOrder(items), maxBytes).entries()) {
      for (const index of part) unsent.delete(items[index]?.id);
      // A task that comes after its own parts may land in a later request than they do.
      const late = part.map((index) =>
        (['part_of', 'spawned_from'] as const).filter(
          (field) => items[index]?.[field] !== undefined && unsent.has(items[index]?.[field]),
        ),
      );
      const drafts = part.map((index, at) => ({
        ...(items[index] as ItemDraft),
        ...Object.fromEntries(late[at]?.map((field) => [field, undefined]) ?? []),
      }));
      const reply = await send('post', { ...request, items: drafts, op: opOf(String(number)) });
      reply.items.forEach((posted, at) => {
        const index = part[at] ?? 0;
        const add = Object.fromEntries(late[at]?.map((field) => [field, items[index]?.[field]]) ?? []);
        whole.items[index] = posted;
        if (late[at]?.length && posted.state !== 'done' && posted.state !== 'withdrawn')
          lateLinks.push({ item: posted.id, add, op: opOf(`link${index}`) });
      });
      whole.seq = Math.max(whole.seq, reply.seq);
      if (!reply.replayed) delete whole.replayed;
      stored += part.length;
      onProgress?.(stored);
    }
    for (const link of lateLinks) await send('link', link).catch(unlessFinished);
  } catch (error) {
    if (!(error instanceof WorkboardError)) throw error;
    const posted = [
      ...whole.items.flatMap(({ id, created }) => (created ? id : [])),
      ...(error.details.posted ?? []),
    ];
    if (error.code !== 'UNAVAILABLE' || posted.length === 0) throw error.with({ posted, op });
    const message = `the post stopped after ${posted.length} items, as the service is unavailable; retry with the same op`;
    throw new WorkboardError('UNCERTAIN', message, { posted, op }, { cause: error });
  }
  return whole;
}

/** A quick worker may finish an item before its late link arrives, and a finished item takes no links. */
function unlessFinished(error: unknown): void {
  if (!hasCode(error, 'ILLEGAL_TRANSITION')) throw error;
}
