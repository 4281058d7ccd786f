// Reading what a board holds, and carrying out an import's plan.
import type { Client } from '../../client/client.js';
import { listItems, pages } from '../../client/pages.js';
import { hasCode } from '../../protocol/errors.js';
import { LIMITS } from '../../protocol/limits.js';
import type { Change } from './changes.js';
import { ItemHistories, type KnownItem } from './known.js';
import type { ItemReason } from './leftovers.js';
import { newImportOp } from './origin.js';
import type { Plan } from './plan.js';

const WRITES_AT_ONCE = 32;

/** The history gives a thousand items' text in a request, where `show` gives one. */
export async function readKnown(client: Client, board: string): Promise<Map<string, KnownItem>> {
  const briefs = [];
  for await (const brief of listItems(client, board)) briefs.push(brief);
  const histories = new ItemHistories();
  for await (const { entries } of pages((cursor) => client.history(board, { limit: LIMITS.page, cursor }))) {
    for (const entry of entries) histories.add(entry);
  }
  return new Map(briefs.map((brief) => [brief.id, histories.known(brief)]));
}

export function writesIn({ post, change, withdraw }: Plan): number {
  return post.length + change.length + withdraw.length;
}

type Sharing = { shared?: string[] | null | undefined };

/** Stores each shared text once. Gives a function that puts the texts' ids in their place. */
export async function shareTexts(
  client: Client,
  board: string,
  drafts: readonly Sharing[],
  op: () => string,
): Promise<<T extends Sharing>(draft: T) => T> {
  const texts = [...new Set(drafts.flatMap(({ shared }) => shared ?? []))];
  const ids = new Map<string, string>();
  for (let start = 0; start < texts.length; start += WRITES_AT_ONCE) {
    const some = texts.slice(start, start + WRITES_AT_ONCE);
    await Promise.all(
      some.map(async (text) => ids.set(text, (await client.share(board, { text, op: op() })).id)),
    );
  }
  return (draft) => (draft.shared ? { ...draft, shared: draft.shared.map((text) => ids.get(text)) } : draft);
}

/** Gives the plan as it turned out: an item that was claimed in the meantime is left as it is. */
export async function applyPlan(
  client: Client,
  board: string,
  plan: Plan,
  {
    keys,
    onProgress,
    signal,
  }: { keys: readonly string[]; onProgress(written: number): void; signal?: AbortSignal },
): Promise<Plan> {
  const op = (): string => newImportOp(keys);
  const missed = new Map<string, ItemReason>();
  let written = 0;
  const each = async <T extends { id: string }>(
    all: readonly T[],
    write: (one: T) => Promise<unknown>,
  ): Promise<void> => {
    for (let start = 0; start < all.length; start += WRITES_AT_ONCE) {
      signal?.throwIfAborted();
      const some = all.slice(start, start + WRITES_AT_ONCE).filter(({ id }) => !missed.has(id));
      await Promise.all(
        some.map((one) =>
          write(one).catch((error) => {
            if (!hasCode(error, 'ITEM_TAKEN', 'ILLEGAL_TRANSITION')) throw error;
            missed.set(one.id, { id: one.id, why: `it is ${error.details.state}` });
          }),
        ),
      );
      onProgress(written);
    }
  };

  // Text goes first and links and holds are loosened last, so that no item is claimed with half of its change.
  const drafts = [...plan.post, ...plan.change.flatMap(({ amend }) => amend ?? [])];
  const withTextIds = await shareTexts(client, board, drafts, op);
  await each(plan.change, async ({ id: item, amend: { hold, ...text } = {} }) => {
    const amend = { ...withTextIds(text), ...(hold && { hold }) };
    if (Object.keys(amend).length > 0) await client.amend(board, { item, ...amend, op: op() });
    written++;
  });
  if (plan.post.length > 0) {
    const before = written;
    await client.post(
      board,
      { items: plan.post.map(withTextIds), op: op() },
      { signal, onProgress: (stored) => onProgress(before + stored) },
    );
    written += plan.post.length;
  }
  await relink(plan.change.filter(({ add, remove }) => add ?? remove));
  await each(plan.withdraw, async ({ id: item, why: reason }) => {
    await client.withdraw(board, { item, reason, op: op() });
    written++;
  });
  const released = plan.change.filter(({ amend }) => amend?.hold === null);
  await each(released, ({ id: item }) => client.amend(board, { item, hold: null, op: op() }));
  const met = ({ id }: { id: string }): boolean => !missed.has(id);
  const left = [...plan.left, ...missed.values()];
  return { ...plan, change: plan.change.filter(met), withdraw: plan.withdraw.filter(met), left };

  /** A link that is turned round makes a cycle until the old one is gone, so such changes go in two steps. */
  async function relink(changes: readonly Change[]): Promise<void> {
    const later: Change[] = [];
    await each(changes, async ({ id, add, remove }) => {
      try {
        await client.link(board, { item: id, add, remove, op: op() });
      } catch (error) {
        if (!hasCode(error, 'INVALID_REQUEST') || !add) throw error;
        if (remove) await client.link(board, { item: id, remove, op: op() });
        later.push({ id, add });
      }
    });
    await each(later, ({ id, add }) => client.link(board, { item: id, add, op: op() }));
  }
}
