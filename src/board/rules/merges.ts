// A merge of journals makes some entries void, but the money that they report was spent all the same. It counts
// beside the attempts and not in them, so that the state hash is that of the entries which were applied.
import type { Stamp } from '../../log/fold.js';
import type { Entry } from '../events.js';
import type { Spend, VoidCost } from '../model.js';
import type { BoardState } from '../state.js';
import { withAddenda } from '../v2/addenda.js';
import type { Rules } from './rule.js';

/** The same for each delivery of one request. */
function requestKey({ id, actor, op, part, request }: Entry): string {
  return op === null ? id : JSON.stringify([actor, op, part, request]);
}

export function addSpend(total: Spend, { microUsd, tokens }: Spend, sign: 1 | -1 = 1): void {
  if (microUsd !== null) total.microUsd = (total.microUsd ?? 0) + sign * microUsd;
  if (tokens !== null) total.tokens = (total.tokens ?? 0) + sign * tokens;
}

function costIn({ item, body, actor }: Entry, seq: number): VoidCost | undefined {
  if (item === null || !('cost' in body) || body.attempt === undefined) return undefined;
  const { micro_usd: microUsd = null, tokens = null } = body.cost ?? {};
  if (microUsd === null && tokens === null) return undefined;
  const isPriced = microUsd !== null && !('review' in body && body.review);
  return { id: body.attempt, worker: body.worker ?? actor, actor, item, seq, microUsd, tokens, isPriced };
}

function keepCost(board: BoardState, entry: Entry, seq: number, stamp: Stamp): void {
  const cost = costIn(entry, seq);
  if (!cost || board.voidCosts.has(requestKey(entry)) || board.receipts.appliedAs(entry)) return;
  withAddenda(board, entry, stamp, () => {
    board.voidCosts.set(requestKey(entry), cost);
    addSpend(board.spend, cost);
    const item = board.items.get(cost.item);
    if (item) item.voidCosts = [...(item.voidCosts ?? []), cost];
  })();
}

/** For an entry that is about to be applied. If it retries a request whose cost was kept, it brings that cost itself. */
export function dropRetriedCost(board: BoardState, entry: Entry): void {
  const cost = board.voidCosts.get(requestKey(entry));
  if (!cost) return;
  board.voidCosts.delete(requestKey(entry));
  addSpend(board.spend, cost, -1);
  const item = board.items.get(cost.item);
  if (item?.voidCosts) item.voidCosts = item.voidCosts.filter((other) => other !== cost);
}

export const mergeRules: Rules<'merged'> = {
  merged:
    (board, { body }, stamp) =>
    () => {
      for (const id of body.conflicts) {
        // A further merge may have put an entry where the rules accept it.
        const found = board.voided.get(id);
        const conflict = found && board.conflicts.get(found.seq);
        if (!found || !conflict) continue;
        board.mergeConflicts.set(found.seq, { ...conflict, at: found.entry.hlc.ms });
        keepCost(board, found.entry, found.seq, stamp);
      }
    },
};
