// The links that a list states, from names to entries, and what follows from parents to their parts.
import { quote } from '../protocol/text.js';
import type { Entry, Link, Reading, Sequence } from './entry.js';
import { addTo } from './groups.js';
import { Names, type Target } from './names.js';
import { isPlaceholder, withoutMarkup } from './words.js';

const MAX_NESTING = 100;

export interface Graph {
  after: Map<Entry, Target[]>;
  parents: Map<Entry, Target>;
  parts: Map<Entry, Entry[]>;
  origins: Map<Entry, Target>;
}

export function parentOf({ parents }: Graph, entry: Entry): Entry | undefined {
  const parent = parents.get(entry);
  return typeof parent === 'object' ? parent : undefined;
}

/** The nearest first. */
export function ancestorsOf(graph: Graph, entry: Entry): Entry[] {
  const ancestors: Entry[] = [];
  for (let at = parentOf(graph, entry); at && ancestors.length <= MAX_NESTING; at = parentOf(graph, at))
    ancestors.push(at);
  return ancestors;
}

/** An export is often partial, so a parent that it lacks is left out. A prerequisite is never. */
export function resolveLinks(
  byId: ReadonlyMap<string, Entry>,
  sequences: readonly Sequence[],
  isExport: boolean,
  reading: Reading,
): Graph {
  const { options, problems } = reading;
  const names = new Names(byId, problems);
  const ordered = new Set(sequences.flatMap((steps) => (steps.length > 1 ? steps.flat() : [])));
  const graph: Graph = { after: new Map(), parents: new Map(), parts: new Map(), origins: new Map() };
  const single = (entry: Entry, link: Target | undefined, role: string): Target | undefined => {
    if (typeof link !== 'string') return link;
    const found = names.find(link, entry);
    if (found || !(isExport || entry.finished)) return found ?? link;
    if (!entry.finished)
      problems.warn(
        'links that leave the file',
        entry,
        `left out the ${role} ${quote(link)}: not in the file`,
      );
    return undefined;
  };

  for (const entry of byId.values()) {
    const parent = single(entry, entry.partOf, 'parent');
    if (parent !== undefined) graph.parents.set(entry, parent);
    if (typeof parent === 'object') addTo(graph.parts, parent, entry);
    const origin = single(entry, entry.spawnedFrom, 'origin');
    if (origin !== undefined) graph.origins.set(entry, origin);
    const stated = (entry.after ?? []).map((link) => targetsOf(link, entry, names, ordered.has(entry)));
    if (stated.includes(undefined)) entry.statesOrder = false;
    for (const target of stated.flatMap((targets) => targets ?? [])) addTo(graph.after, entry, target);
    for (const waiting of (entry.blocks ?? []).flatMap((link) => targetsOf(link, entry, names, true) ?? [])) {
      if (typeof waiting === 'object') addTo(graph.after, waiting, entry);
      else if (!entry.finished) {
        const message = `it blocks ${quote(waiting)}, which is not in the file and will not wait for it`;
        if (isExport || options.ignoreMissing) problems.warn('links that leave the file', entry, message);
        else problems.doubt(entry, `${message}; mend the name, or pass --ignore-missing`);
      }
    }
  }
  for (const entry of graph.parents.keys()) inheritHold(entry, ancestorsOf(graph, entry), reading);
  return graph;
}

/** Nothing for words that name no entry, and are only text. */
function targetsOf(link: Link, from: Entry, names: Names, isOrdered: boolean): Target[] | undefined {
  if (typeof link === 'string') return [names.find(link, from) ?? link];
  if ('cell' in link) return names.inCell(link.cell, from);
  if (!('words' in link)) return [link];
  const words = withoutMarkup(link.words);
  if (isPlaceholder(words.split(/[\s.,;(]/, 1)[0] ?? '')) return [];
  const targets = names.inWords(words, from).filter((target) => target !== from);
  if (targets.length > 0) return targets;
  if (link.ifUnknown === 'hold') from.hold ??= { kind: 'blocked', why: `it is blocked by ${quote(words)}` };
  // In a plan that is done in order, what is before an entry is waited for anyway.
  return link.ifUnknown === 'missing' && !isOrdered ? [words] : undefined;
}

function inheritHold(entry: Entry, ancestors: readonly Entry[], { problems }: Reading): void {
  if (ancestors.includes(entry))
    throw problems.error(entry, `part_of would make a cycle: ${entry.id} is a part of itself`);
  if (ancestors.length > MAX_NESTING)
    throw problems.error(entry, `its parents are nested more than ${MAX_NESTING} deep`);
  const held = ancestors.findLast(({ hold, finished }) => hold && hold.kind !== 'alone' && !finished);
  if (!held?.hold) return;
  const name = held.isGroup ? quote(held.title) : held.id;
  entry.hold ??= {
    kind: held.hold.kind,
    why: `it is a part of ${name}, which is held back (${held.hold.why})`,
  };
}
