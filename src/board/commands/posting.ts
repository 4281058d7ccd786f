import { canonical, hashOf, shortId } from '../../log/hash.js';
import { WorkboardError } from '../../protocol/errors.js';
import type { ItemDraft } from '../../protocol/fields.js';
import { differingTwins, LINK_FIELDS, postingOrder, targetsOf } from '../../protocol/order.js';
import type { Event } from '../events.js';
import { requireOpen } from '../guards.js';
import { type Item, NONE } from '../model.js';
import { normalPaths } from '../paths.js';
import { itemExists, requirePosting } from '../rules/posting.js';
import type { BoardState } from '../state.js';
import { type Caller, sortedSet } from './command.js';
import { requireSharedToFit } from './shared.js';

const MINTED_ID_CHARS = 10;

type Content = {
  [Field in keyof Omit<ItemDraft, 'id' | 'needs' | 'after' | 'touches' | 'shared'>]: ItemDraft[Field] | null;
} & {
  needs?: readonly string[] | undefined;
  after?: readonly string[] | undefined;
  touches?: readonly string[] | undefined;
  shared?: readonly string[] | undefined;
};

function contentHash(draft: Content): string {
  const { title, detail, data, brief, component, needs, after, part_of, spawned_from } = draft;
  return hashOf([
    title,
    detail,
    data,
    brief,
    component,
    sortedSet(needs),
    sortedSet(after),
    part_of,
    spawned_from,
    ...(normalPaths(draft.touches) ?? NONE),
    ...(draft.shared?.length || draft.hold ? [[draft.shared ?? NONE, draft.hold ?? null]] : NONE),
  ]);
}

/** The same as it was posted, or as it stands after amendments. */
function hasContent(board: BoardState, item: Item, draft: ItemDraft, actor: string): boolean {
  // A follow-up's `spawned_from` is filled in for the agent, and the work on two items may find the same one.
  const anyParent = item.followUp !== null || isFollowUp(board, draft.spawned_from, actor);
  const content = contentHash(anyParent ? { ...draft, spawned_from: item.spawnedFrom } : draft);
  return (
    content === item.content ||
    content === contentHash({ ...item, part_of: item.partOf, spawned_from: item.spawnedFrom })
  );
}

/** Whether the poster is at work on the item that it names, or has just asked a question about it. */
function isFollowUp(board: BoardState, spawnedFrom: string | undefined, actor: string): boolean {
  const parent = spawnedFrom === undefined ? undefined : board.items.get(spawnedFrom);
  const attempt = parent?.attempts.at(-1);
  if (attempt?.actor !== actor) return false;
  return attempt.outcome === null || (attempt.outcome === 'blocked' && parent?.state === 'blocked');
}

/** The event for one item of a post, or nothing if the board has that item already. */
export function decidePart(
  board: BoardState,
  draft: ItemDraft,
  part: number,
  { actor, op }: Caller,
): Event<'posted'> | undefined {
  let id = draft.id;
  for (let length = MINTED_ID_CHARS; id === undefined; length++) {
    const minted = shortId(canonical([board.name, actor, op, part]), length);
    if (!board.items.get(minted)) id = minted;
  }
  const existing = board.items.get(id);
  if (existing && hasContent(board, existing, draft, actor)) return undefined;
  const { title, detail, data, brief, component, needs, after, part_of, spawned_from } = draft;
  return {
    type: 'posted',
    item: id,
    body: {
      after: after?.length ? [...new Set(after)] : undefined,
      part_of,
      spawned_from,
      needs: sortedSet(needs),
      touches: normalPaths(draft.touches),
      component,
      follow_up: isFollowUp(board, spawned_from, actor) || undefined,
      shared: draft.shared?.length ? draft.shared : undefined,
      hold: draft.hold === undefined ? undefined : true,
    },
    text: { title, detail, data, brief, reason: draft.hold, content: contentHash(draft) },
  };
}

function requireKnownTargets(
  board: BoardState,
  drafts: readonly ItemDraft[],
  inPost: ReadonlyMap<string, unknown>,
): void {
  drafts.forEach((draft, index) => {
    requireSharedToFit(board, draft.shared, `items[${index}].shared`);
    for (const link of LINK_FIELDS) {
      const unknown = targetsOf(draft, link).find((id) => !inPost.has(id) && !board.items.get(id));
      if (unknown === undefined) continue;
      const field = `items[${index}].${link}`;
      throw new WorkboardError(
        'NO_SUCH_ITEM',
        `${field} names ${unknown}, which is neither on the board nor in this post; post it too`,
        { field, item: unknown },
      );
    }
  });
}

/** Checks a post whole, and gives the indexes of the items still to store, link targets first. `stored` is what its earlier deliveries stored. */
export function planPost(
  board: BoardState,
  drafts: readonly ItemDraft[],
  stored: readonly unknown[],
  actor: string,
): number[] {
  if (stored.length === 0) requireOpen(board);
  const firstWithId = new Map<string, ItemDraft>();
  const missing = drafts.map((draft, index) => {
    if (draft.id === undefined) return !stored[index];
    const twin = firstWithId.get(draft.id);
    if (twin && contentHash(twin) !== contentHash(draft)) throw differingTwins(draft.id, index);
    firstWithId.set(draft.id, twin ?? draft);
    if (twin || stored[index]) return false;
    const existing = board.items.get(draft.id);
    if (existing && !hasContent(board, existing, draft, actor)) throw itemExists(draft.id);
    return !existing;
  });
  if (!missing.includes(true)) return [];
  requirePosting(board);
  requireKnownTargets(board, drafts, firstWithId);
  return postingOrder(drafts).filter((index) => missing[index]);
}
