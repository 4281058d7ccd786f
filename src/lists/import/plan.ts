// What importing a list would do to a board. Pure: a dry run and a real one share it.
import { LINK_FIELDS, type Linked, targetsOf } from '../../protocol/order.js';
import { quote } from '../../protocol/text.js';
import { type ItemAtLine, orderOrRefuse } from '../items.js';
import { Problems } from '../problems.js';
import { type Change, changeOf, changesWork } from './changes.js';
import { isUnclaimed, type Known, type KnownItem, relinked } from './known.js';
import { type ItemReason, leftoversOf } from './leftovers.js';
import type { MatchedList, MatchOptions } from './match.js';

export interface Plan {
  post: ItemAtLine['item'][];
  change: Change[];
  withdraw: ItemReason[];
  /** Changed in the list, but past changing on the board. */
  left: ItemReason[];
  unchanged: number;
  /** Entries that the list marks finished. */
  finished: number;
  warnings: string[];
}

export interface PlanOptions extends MatchOptions {
  /** Whose items the importer may change. The board's opener may change all. */
  mayChange(postedBy: string): boolean;
  /** Leave out links to what is neither in the list nor on the board. */
  ignoreMissing?: boolean;
}

const STATE_WORDS: Record<string, string> = { review: 'in review', landing: 'waiting to land' };

export function planImport(list: MatchedList, board: Known, options: PlanOptions): Plan {
  const problems = new Problems(options.name);
  const listed = new Set(list.items.map(({ item }) => item.id));
  const changeable = new Map([...board].filter(([, known]) => !obstacleTo(known, options)));
  const { withdraw, hold } = leftoversOf(list, changeable, options.prune, problems);
  const withdrawn = new Set(withdraw.map(({ id }) => id));
  const finished = new Set(list.finished);
  const held = new Set(hold.map(({ id }) => id));
  // A link to a ticked entry stays while its item may yet be done, and an export may lack a link that still holds.
  const mayUnlink = (id: string): boolean => {
    const state = withdrawn.has(id) ? 'withdrawn' : board.get(id)?.state;
    if (listed.has(id) || state === 'withdrawn') return true;
    if (finished.has(id)) return held.has(id) || board.get(id)?.now.hold !== undefined;
    return !list.isExport && state !== 'done';
  };
  const plan: Omit<Plan, 'warnings'> = {
    post: [],
    change: hold,
    withdraw,
    left: [],
    unchanged: 0,
    finished: list.finished.length,
  };

  const exists = (id: string): boolean => listed.has(id) || board.has(id);
  for (const atLine of list.items) {
    const known = board.get(atLine.item.id);
    const obstacle = known && obstacleTo(known, options);
    const item = obstacle ? atLine.item : withKnownTargets(atLine, exists, options, problems);
    if (!known) {
      plan.post.push(item);
      continue;
    }
    if (list.doubts?.has(item.id)) {
      const amend = { hold: 'its entry was edited, and may be other work now' };
      if (!obstacle && known.now.hold === undefined) plan.change.push({ id: item.id, amend });
      continue;
    }
    const change = changeOf(item, known, mayUnlink);
    const isPast = known.state === 'done' || known.state === 'withdrawn';
    if (!change || (obstacle && !changesWork(change, known) && (isPast || !change.add?.after)))
      plan.unchanged++;
    else if (obstacle) plan.left.push({ id: item.id, why: obstacle });
    else plan.change.push(change);
  }
  problems.throwDoubts();
  requireNoCycle(plan, board, list, problems);
  return { ...plan, warnings: [...list.warnings, ...problems.warnings()] };
}

function obstacleTo(known: KnownItem, { mayChange }: PlanOptions): string | undefined {
  if (!isUnclaimed(known)) return `it is ${STATE_WORDS[known.state] ?? known.state}`;
  return mayChange(known.posted_by)
    ? undefined
    : `only ${known.posted_by} or the board's opener may change it`;
}

function withKnownTargets(
  atLine: ItemAtLine,
  exists: (id: string) => boolean,
  options: PlanOptions,
  problems: Problems,
): ItemAtLine['item'] {
  let { item } = atLine;
  for (const field of LINK_FIELDS) {
    for (const unknown of targetsOf(atLine.item, field).filter((id) => !exists(id))) {
      const fault = `${field} names ${quote(unknown)}, which is neither in the list nor on the board`;
      if (options.ignoreMissing)
        problems.warn('links that are left out', atLine, `${fault}, and is left out`);
      else problems.doubt(atLine, `${fault}; if that is finished, pass --ignore-missing`);
      const removed: Linked = { [field]: field === 'after' ? [unknown] : unknown };
      item = { ...item, ...relinked(item, {}, removed), title: item.title };
    }
  }
  return item;
}

/** The list has no cycle of its own, but its new links may close one with those on the board. */
function requireNoCycle(
  { post, change }: Pick<Plan, 'post' | 'change'>,
  board: Known,
  list: MatchedList,
  problems: Problems,
): void {
  if (!change.some(({ add }) => add)) return;
  const changes = new Map(change.map((one) => [one.id, one]));
  const present = [...board].map(([id, known]) => ({
    id,
    // What is done waits for nothing, whatever order it was done in.
    ...(known.state !== 'done' && relinked(known.now, changes.get(id)?.add, changes.get(id)?.remove)),
  }));
  orderOrRefuse([...present, ...post], list.items, problems);
}
