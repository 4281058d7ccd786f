// Why a board cannot go on, and what to do about it.
import type { Client } from '../client/client.js';
import { listItems } from '../client/pages.js';
import { TAKEN_OUT } from '../lists/import/leftovers.js';
import type { State } from '../protocol/states.js';
import { listSome, oneLine, plural } from '../protocol/text.js';
import { toMicroUsd } from '../protocol/units.js';
import type { Item, Status } from '../protocol/views.js';
import { wasGiven } from './unblock.js';

const NAMED = 10;
/** Fewer open items are named when parked or blocked ones, or the budget, are the likely cause. */
const NAMED_FOLLOWERS = 2;
const STUCK_STATES = ['parked', 'blocked', 'review', 'landing', 'open'] as const satisfies readonly State[];
const HEADINGS: Record<(typeof STUCK_STATES)[number], string> = {
  parked: 'parked',
  blocked: 'blocked',
  review: 'waiting for a person',
  landing: 'waiting to land',
  open: 'cannot be reached',
};

interface StuckItem {
  id: string;
  title: string;
  state: State;
  why: string;
}

export interface Stuck {
  lines: string[];
  /** The first few of each state. */
  items: StuckItem[];
  /** The ids of the questions that those are blocked on. */
  questions: string[];
  /** The ids of those whose change to protected files needs a person's pass. */
  awaitingPass: string[];
  /** Those whose earlier attempt was passed already, so that `--approve` is used up. */
  awaitingNewPass: { item: string; attempt: string }[];
  /** How many of the parked items are held back. */
  held: number;
  /** How many of those are, because their entries are gone. */
  removed: number;
}

/** Whether the budget has no room for another claim, with the cap that the claim would reserve. */
export function isOverBudget({ board, cost }: Status): boolean {
  const { budget_usd: budget, max_attempt_usd, max_item_usd } = board;
  if (budget === null) return false;
  const caps = [max_attempt_usd, max_item_usd].filter((cap) => cap !== null);
  const left = toMicroUsd(budget) - toMicroUsd(cost.committed_usd);
  return left <= 0 || (caps.length > 0 && left < toMicroUsd(Math.min(budget, ...caps)));
}

export async function explainStuck(client: Client, status: Status): Promise<Stuck> {
  const { board, counts } = status;
  const stuck: Stuck = {
    lines: [],
    items: [],
    questions: [],
    awaitingPass: [],
    awaitingNewPass: [],
    held: 0,
    removed: 0,
  };
  if (counts.parked > 0)
    for await (const { hold } of listItems(client, board.name, 'parked')) {
      if (hold !== undefined) stuck.held++;
      if (hold === TAKEN_OUT) stuck.removed++;
    }
  for (const state of STUCK_STATES.filter((state) => counts[state] > 0)) {
    const follows = state === 'open' && (stuck.items.length > 0 || isOverBudget(status));
    const { items: briefs } = await client.list(board.name, {
      state,
      limit: follows ? NAMED_FOLLOWERS : NAMED,
    });
    const items: StuckItem[] = [];
    for (const { id, title } of briefs) {
      const { item } = await client.show(board.name, { item: id });
      items.push({ id, title, state: item.state, why: whyOf(item, status) });
      if (item.awaiting_pass) stuck.awaitingPass.push(id);
      if (item.awaiting_pass && wasGiven(client, item, { item: id, pass: true }))
        stuck.awaitingNewPass.push({ item: id, attempt: item.attempts.at(-1)?.id ?? '' });
      if (item.question && !stuck.questions.includes(item.question.id))
        stuck.questions.push(item.question.id);
    }
    stuck.items.push(...items);
    stuck.lines.push(`${plural(counts[state], 'item')} ${HEADINGS[state]}:`);
    stuck.lines.push(...byReason(items));
    if (counts[state] > items.length) stuck.lines.push(`  and ${counts[state] - items.length} more`);
  }
  return stuck;
}

/** Each reason is given once, below its items. */
function byReason(items: readonly StuckItem[]): string[] {
  return [...new Set(items.map(({ why }) => why))].flatMap((reason) => [
    ...items.filter(({ why }) => why === reason).map(({ id, title }) => `  ${id} · ${oneLine(title, 100)}`),
    `    ${oneLine(reason, 600)}`,
  ]);
}

function whyOf(
  { state, question, reason, attempts, not_ready, needs, awaiting_pass }: Item,
  { landing }: Status,
): string {
  if (awaiting_pass) return `it needs your pass for its change to ${listSome(awaiting_pass, 5)}`;
  if (state === 'review') return 'it needs a verdict';
  if (state === 'landing') return 'its work is kept, and needs no agent again unless it is sent back';
  if (question) return `${question.kind.replace('_', ' ')} ${question.id}: ${question.question}`;
  if (state === 'parked')
    return [reason ?? 'parked by hand', attempts.at(-1)?.reason].filter(Boolean).join('; the last: ');
  if (!not_ready && landing?.suspended?.cause === 'refused')
    return 'it waits until the finished work can land';
  return not_ready ?? (needs.length > 0 ? `it needs a worker with --can ${needs.join(',')}` : 'it is ready');
}
