// What a board takes from its knowledge base, and gives to it.
import type { Attempt } from '../../board/model.js';
import type { BoardState } from '../../board/state.js';
import { rivalsAmong } from '../../knowledge/decisions.js';
import type { Fact } from '../../knowledge/state.js';
import { quotedFact } from '../../knowledge/views.js';
import { hasCode, WorkboardError } from '../../protocol/errors.js';
import { factLine } from '../../protocol/fact-line.js';
import type { Knowledge } from '../../protocol/facts.js';
import { plural } from '../../protocol/text.js';
import type { Need } from '../../reports/report.js';
import type { LiveBase } from '../live-base.js';
import type { Bases } from './bases.js';

/** A screenful. */
const PROPOSALS_SHOWN = 20;

/** A board's base, or why that cannot be used until a person acts. Nothing if the board has none. */
export type Attached = LiveBase | { name: string; fault: string } | undefined;

export function usable(attached: Attached): LiveBase | undefined {
  return attached && 'state' in attached ? attached : undefined;
}

/** NATS lets only a convener of the base send `kb-open`. So a board's convener cannot help itself to any base. */
export function requireAttached({ name, state }: LiveBase, board: string): void {
  if (state.boards.has(board)) return;
  throw new WorkboardError(
    'FORBIDDEN',
    `board ${board} may not use base ${name}; a convener of that base allows it with: workboard kb open ${name} --board ${board}`,
    { field: 'knowledge' },
  );
}

/** The work goes on without a base that has stopped or is gone. A passing failure is thrown. */
export async function attachedTo(bases: Bases, { name: board, settings }: BoardState): Promise<Attached> {
  const name = settings.knowledge;
  if (!name) return undefined;
  try {
    const base = await bases.searchable(name);
    requireAttached(base, board);
    return base;
  } catch (error) {
    const lasts =
      hasCode(error, 'NO_SUCH_BASE', 'FORBIDDEN') || (hasCode(error, 'UNAVAILABLE') && error.details.why);
    if (!lasts) throw error;
    return { name, fault: (error as Error).message };
  }
}

/** At once where it can be, since a waiting claim must decide before it first yields. */
export function attachedNow(bases: Bases, board: BoardState | undefined): Attached | Promise<Attached> {
  if (!board?.settings.knowledge) return undefined;
  const base = bases.ifIndexed(board.settings.knowledge);
  return base?.state.boards.has(board.name) ? base : attachedTo(bases, board);
}

/** By now the instance has every decision that came before the claim, so one that it had missed still counts. */
export function knowledgeFor(attached: Attached, attempt: Attempt): Knowledge | undefined {
  if (!attached) return undefined;
  const base = usable(attached);
  if (!base?.served)
    return {
      base: attached.name,
      facts: [],
      left_out: 0,
      unavailable: attached.fault ?? 'it is being read again',
    };
  const { byId, counts } = base.state;
  const facts = attempt.facts
    .flatMap((id) => byId.get(id) ?? [])
    .filter(({ status }) => status === 'confirmed');
  return { base: base.name, facts: facts.map(quotedFact), left_out: counts.confirmed - facts.length };
}

/** The rows of `attention`: the oldest proposals, and the one command that decides them. */
export function needsOf(attached: Attached, now: number): Need[] {
  const base = usable(attached);
  if (!attached) return [];
  const { name } = attached;
  if (!base)
    return [
      {
        kind: 'base',
        id: name,
        item: null,
        items: null,
        since: now,
        what: attached.fault ?? '',
        command: null,
      },
    ];
  const shown: Fact[] = [];
  for (const fact of base.state.waiting) if (shown.push(fact) === PROPOSALS_SHOWN) break;
  const contested = new Set(rivalsAmong(shown).flat());
  const confirm = (facts: Fact[]): string | null =>
    facts.length > 0 ? `workboard kb confirm ${name} ${facts.map(({ id }) => id).join(' ')}` : null;
  const rows = shown.map((fact): Need => {
    const current = base.state.current(fact);
    const what =
      factLine(quotedFact(fact)).slice(fact.id.length + 1) + (current ? `, in place of ${current.id}` : '');
    return {
      kind: 'proposal',
      id: fact.id,
      item: null,
      items: null,
      since: fact.observations[0].at,
      what,
      command: confirm([fact]),
    };
  });
  const last = rows.at(-1);
  if (!last || rows.length === 1) return rows;
  const together = shown.filter((fact) => !contested.has(fact));
  const what = `${plural(base.state.waiting.size, 'proposal')} in all; this confirms ${together.length} of those above, and kb reject takes ids too`;
  return [...rows, { ...last, kind: 'base', id: name, what, command: confirm(together) }];
}
