// Entries that may be new or renamed. To take a renamed one for new pays twice, and the reverse skips work.
import { quote, shellWord } from '../../protocol/text.js';
import type { Entry } from '../entry.js';
import { addTo, groupBy } from '../groups.js';
import { boxOf } from '../syntax/markdown.js';
import { titleKey } from '../titles.js';
import { differsByNumbers, isAlike, TitleIndex } from './likeness.js';
import type { Listed, Pairing, Posted } from './pairing.js';
import { isElsewhere } from './sure-pairs.js';

function stepKeysOf({ detail }: Listed): string[] {
  return detail.split('\n').flatMap((line) => {
    const { box, text } = boxOf(line.replace(/^\W*?(?=\[)/, ''));
    return box === undefined ? [] : titleKey(text);
  });
}

/** Tasks whose steps were items of their own, as when every box was one, and are all done. They are settled. */
export function doneInSteps(pairing: Pairing): Set<Entry> {
  const steps = new Map<string, Posted[]>();
  for (const posted of pairing.items)
    if (posted.isRelated)
      for (const heading of posted.section.split(' > ')) addTo(steps, titleKey(heading), posted);
  const done = new Set<Entry>();
  for (const listed of pairing.entries) {
    const items = steps.get(listed.key) ?? [];
    const keys = new Set(items.map(({ key }) => key));
    if (
      items.length === 0 ||
      !items.every(({ item }) => item.state === 'done') ||
      !stepKeysOf(listed).every((key) => keys.has(key))
    )
      continue;
    for (const posted of items) pairing.pair(listed, posted);
    pairing.pairs.delete(listed);
    done.add(listed.entry);
  }
  return done;
}

export interface Doubt {
  listed: Listed;
  /** The item that the entry may stand for. */
  posted: Posted;
}

/** `isGoing` says which items the import withdraws anyway. `settled` are the ids that the user has called new. */
export function findDoubts(
  pairing: Pairing,
  isGoing: (posted: Posted) => boolean,
  settled: readonly string[],
  onlyById: boolean,
): Doubt[] {
  const left = [...pairing.items].filter((posted) => posted.item.state !== 'withdrawn' && !isGoing(posted));
  const gone = new Set(left.filter(({ isRelated }) => isRelated && !onlyById));
  const [index, byId] = [new TitleIndex(gone), groupBy(left, ({ id }) => id)];
  const [byKey, byDetail] = [groupBy(gone, ({ key }) => key), groupBy(gone, ({ detail }) => detail)];
  const inItsPlace = replacements(pairing);

  const suspectFor = (listed: Listed): Posted | undefined => {
    const { id, key, detail, entry, hasLastingId } = listed;
    // Another list's T001 is other work, unless it reads the same.
    const sameId = byId
      .get(id)
      ?.find(
        (posted) => (posted.isRelated || hasLastingId || posted.key === key) && !isElsewhere(listed, posted),
      );
    if (hasLastingId || (sameId && (!entry.isDerived || sameId.key === key)))
      return sameId ?? byKey.get(key)?.[0];
    const [withSameText, ...others] = (detail && byDetail.get(detail)) || [];
    const alike = [...index.near(key).filter((posted) => isAlike(key, posted.key)), inItsPlace.get(listed)];
    return (
      byKey.get(key)?.[0] ??
      (others.length === 0 ? withSameText : undefined) ??
      stepKeysOf(listed).flatMap((step) => byKey.get(step) ?? [])[0] ??
      alike.find((posted) => posted && gone.has(posted) && !differsByNumbers(key, posted.key))
    );
  };

  return (settled.includes('all') ? [] : [...pairing.entries]).flatMap((listed) => {
    const posted = listed.entry.finished || settled.includes(listed.id) ? undefined : suspectFor(listed);
    return posted ? { listed, posted } : [];
  });
}

/** A run that is under way takes no flags, so it asks for an id in the list, unless the entry has that one already. */
export function describeDoubt({ listed, posted: { itemId, item } }: Doubt, isRunning: boolean): string {
  const doubt = `${quote(listed.entry.title)} may be new, or may be ${quote(item.imported.title ?? '')}, which is ${item.state} as ${itemId}`;
  return isRunning && !(listed.hasLastingId && listed.id === itemId)
    ? `${doubt}; give the entry that id, as in "(id: ${itemId})", or another one if it is new`
    : `${doubt}; pass --new ${shellWord(listed.id)} or --renamed ${shellWord(`${listed.id}=${itemId}`)} (--new all settles every such entry)`;
}

/** The entries that stand between two kept ones, where as many items stood before. */
function replacements(pairing: Pairing): Map<Listed, Posted | undefined> {
  const gapsIn = <T>(all: readonly T[], keptId: (one: T) => string | undefined): Map<string, T[]> => {
    const gaps = new Map<string, T[]>();
    let [before, gap] = ['', [] as T[]];
    for (const one of all) {
      const id = keptId(one);
      if (id === undefined) gap.push(one);
      else {
        if (gap.length > 0) gaps.set(`${before} ${id}`, gap);
        [before, gap] = [id, []];
      }
    }
    return before === '' ? gaps : gaps.set(`${before} `, gap);
  };
  const related = pairing.posted.filter(({ isRelated }) => isRelated);
  const items = gapsIn(related, (posted) => (pairing.items.has(posted) ? undefined : posted.itemId));
  // An entry that was ticked from the start never had an item.
  const listed = pairing.listed.filter((one) => !one.entry.finished || pairing.pairs.has(one));
  const entries = [...gapsIn(listed, (one) => pairing.pairs.get(one)?.itemId)];
  return new Map(
    entries.flatMap(([gap, some]) =>
      items.get(gap)?.length === some.length ? some.map((one, at) => [one, items.get(gap)?.[at]]) : [],
    ),
  );
}
