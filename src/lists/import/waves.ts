// The order in which a list's items can run, if each takes as long as the others.
import type { ItemAtLine } from '../items.js';
import type { Known } from './known.js';
import type { ItemReason } from './leftovers.js';

export interface Waves {
  /** The items of one wave wait only for those of earlier ones. */
  waves: { id: string; title: string }[][];
  /** With those that wait for one that is held back. */
  held: (ItemReason & { title: string })[];
}

/** `items` come after their prerequisites. Those that the board has finished are left out. */
export function wavesOf(items: readonly Pick<ItemAtLine, 'item'>[], known: Known): Waves {
  const result: Waves = { waves: [], held: [] };
  const waveOf = new Map<string, number>();
  const heldBy = new Map<string, string>();
  for (const { item } of items) {
    const { id, title, after = [] } = item;
    const posted = known.get(id);
    if (posted?.state === 'done' || posted?.state === 'withdrawn') continue;
    // A person may have reopened it since.
    const hold = posted && posted.imported.hold === item.hold ? posted.now.hold : item.hold;
    const cause = hold === undefined ? after.map((other) => heldBy.get(other)).find(Boolean) : id;
    if (cause !== undefined) {
      heldBy.set(id, cause);
      result.held.push({ id, title, why: hold ?? `it waits for ${cause}, which is held back` });
      continue;
    }
    const wave = after.reduce((latest, other) => Math.max(latest, (waveOf.get(other) ?? -1) + 1), 0);
    waveOf.set(id, wave);
    result.waves[wave] ??= [];
    result.waves[wave].push({ id, title });
  }
  return result;
}
