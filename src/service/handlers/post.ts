import { decidePart, planPost } from '../../board/commands/posting.js';
import type { Stored } from '../../board/model.js';
import type { BoardState } from '../../board/state.js';
import { hasCode, uncertain, WorkboardError } from '../../protocol/errors.js';
import { extend } from '../../protocol/extend.js';
import type { ItemDraft } from '../../protocol/fields.js';
import { deliveryOf } from '../delivery.js';
import type { Committed } from '../writer.js';
import { type Handlers, replayMark } from './handler.js';

/** The parts that are sent in one moment, so that the store can sync them together. */
const PARTS_AT_ONCE = 250;

/** Runs of parts that can be in flight together: none needs another of its run to be stored. */
function runsOf(drafts: readonly ItemDraft[], order: readonly number[]): number[][] {
  const runs: number[][] = [];
  const inRun = new Set<string | undefined>();
  for (const part of order) {
    if (
      runs.length === 0 ||
      runs.at(-1)?.length === PARTS_AT_ONCE ||
      drafts[part]?.after?.some((id) => inRun.has(id))
    ) {
      runs.push([]);
      inRun.clear();
    }
    runs.at(-1)?.push(part);
    inRun.add(drafts[part]?.id);
  }
  return runs;
}

/** The error for a post that stopped part of the way. */
function cutShort(errors: readonly unknown[], posted: string[]): unknown {
  const error =
    errors.find((other) => hasCode(other, 'UNCERTAIN')) ??
    errors.find((other) => hasCode(other, 'UNAVAILABLE')) ??
    errors[0];
  if (!(error instanceof WorkboardError) || posted.length === 0) return error;
  return (
    error.code === 'UNAVAILABLE' ? uncertain(`the post stopped after ${posted.length} items`, error) : error
  ).with({ posted });
}

export const postHandlers: Handlers<'post'> = {
  async post({ writer, view, store }, call) {
    const { actor, request } = call;
    const { items: drafts } = request;
    const delivery = deliveryOf(call);
    const caller = { actor, op: delivery.op, now: store.clock.now() };
    const partsOn = (board: BoardState): readonly (Stored | undefined)[] => board.receipts.partsOf(delivery);
    const commitPart = (part: number, checkFirst?: (board: BoardState) => boolean): Promise<Committed> =>
      writer.commit({
        board: call.board,
        actor,
        delivery: extend(delivery, { part }),
        decide: (board) =>
          checkFirst?.(board) === false
            ? undefined
            : decidePart(board, drafts[part] as ItemDraft, part, caller),
      });

    let board: BoardState;
    let wrote = false;
    const note = (committed: Committed): BoardState => {
      wrote ||= committed.stored !== undefined && !committed.replayed;
      return committed.board.state;
    };
    if (drafts.length === 1) {
      // One item cannot be cut short, so only a follow-up, which is known by its poster's claim, needs a fresh view.
      if (drafts[0]?.spawned_from !== undefined) await view.sync();
      board = note(await commitPart(0, (state) => planPost(state, drafts, partsOn(state), actor).length > 0));
    } else {
      board = (await view.fresh(call.board)).state;
      const before = partsOn(board);
      let order: number[];
      try {
        order = planPost(board, drafts, before, actor);
      } catch (error) {
        throw cutShort([error], postedIds(before));
      }
      for (const run of runsOf(drafts, order)) {
        const errors: unknown[] = [];
        await Promise.all(
          run.map((part) => commitPart(part).then(note, (error: unknown) => errors.push(error))),
        );
        if (errors.length > 0) throw cutShort(errors, postedIds(partsOn(board)));
      }
    }

    const parts = partsOn(board);
    const items = drafts.map((draft, part) => {
      const id = parts[part]?.item ?? draft.id ?? '';
      return { id, state: board.items.get(id)?.state ?? 'open', created: parts[part] !== undefined };
    });
    const seq = parts.reduce((latest, stored) => Math.max(latest, stored?.seq ?? 0), 0) || board.seq;
    return { seq, items, ...replayMark(parts.length > 0 && !wrote) };
  },
};

function postedIds(parts: readonly (Stored | undefined)[]): string[] {
  return parts.flatMap((stored) => stored?.item ?? []);
}
