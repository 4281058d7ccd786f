// What changes after the close, under rules version 2. Addenda are stored and verified, so their wording never changes.

import type { Stamp } from '../../log/fold.js';
import type { Addendum, Totals } from '../../protocol/record.js';
import { oneLine } from '../../protocol/text.js';
import { formatTime, formatUsd, toUsd } from '../../protocol/units.js';
import { type Assurance, assuranceOf } from '../assurance.js';
import type { Event } from '../events.js';
import { type Item, isReverted } from '../model.js';
import type { Change } from '../rules/rule.js';
import type { BoardState } from '../state.js';
import { costOf, totalsText } from './record.js';

/** As much of the board as shows whether an entry changed anything. */
interface Before {
  microUsd: number | null;
  tokens: number | null;
  unresolved: number;
  assurance: Assurance | null;
}

type Draft = Pick<Addendum, 'kind'> & { details: (string | undefined)[]; by?: string | undefined };

function lateCost({ spend }: BoardState, before: Before): Draft | undefined {
  const amounts = [
    spend.microUsd !== before.microUsd && formatUsd(toUsd((spend.microUsd ?? 0) - (before.microUsd ?? 0))),
    spend.tokens !== before.tokens && `${(spend.tokens ?? 0) - (before.tokens ?? 0)} tokens`,
  ].filter(Boolean);
  return amounts.length > 0 ? { kind: 'cost', details: [`late cost ${amounts.join(', ')}`] } : undefined;
}

function draftFor(
  board: BoardState,
  item: Item,
  { type, body, text }: Event,
  before: Before,
): Draft | undefined {
  const cost = lateCost(board, before);
  if (cost) return cost;
  if (type === 'disposed') return { kind: 'disposition', details: [`is ${body.disposition}`, text.evidence] };
  if (type === 'verdict')
    return { kind: 'verdict', details: [body.pass ? 'passed' : 'failed', text.note, text.evidence] };
  if (type === 'landing_settled') {
    const revert = isReverted(item) ? item.landing?.revert : undefined;
    const details = [`reverted in ${revert?.commit?.slice(0, 12)}`, revert?.reason ?? undefined];
    return revert ? { kind: 'revert', details, by: revert.by } : undefined;
  }
  if (
    (type === 'effect_reported' || type === 'effect_resolved') &&
    board.unresolved.size < before.unresolved
  ) {
    const isRisk = type === 'effect_resolved' && body.accept_duplicate_risk;
    const details = [`effect ${body.key} ${body.status}`, text.ref, text.evidence];
    return { kind: 'effect', details: [...details, isRisk ? 'risk of a duplicate accepted' : undefined] };
  }
  // A late trace can say that a check passed, or that it did not.
  const assurance = assuranceOf(item);
  return assurance === before.assurance ? undefined : { kind: 'verdict', details: [`is now ${assurance}`] };
}

/** From the totals before, so that an addendum costs the same on a board of any size. */
function nextTotals(board: BoardState, was: Assurance | null, is: Assurance | null): Totals {
  const latest = board.addenda.at(-1)?.totals ?? board.record;
  const { verified = 0, checked = 0, asserted = 0 } = latest ?? {};
  const counts = { verified, checked, asserted };
  if (was) counts[was]--;
  if (is) counts[is]++;
  return { delivered: counts.verified + counts.checked + counts.asserted, ...counts, cost: costOf(board) };
}

function addAddendum(board: BoardState, item: Item, draft: Draft, before: Before, stamp: Stamp): void {
  const number = board.addenda.length + 1;
  const { kind, details, by = stamp.actor } = draft;
  const totals = nextTotals(board, before.assurance, assuranceOf(item));
  const parts = [`ADDENDUM ${number}`, `item ${item.id}`, by, ...details].flatMap((part) => part || []);
  board.addenda.push({
    number,
    kind,
    item: item.id,
    by,
    at: formatTime(stamp.at),
    totals,
    seq: stamp.seq,
    digest: board.digest,
    text: [...parts.map((part) => oneLine(part, 200)), `now ${totalsText(totals)}`].join(' · '),
  });
}

function itemsOf(board: BoardState, event: Event): Item[] {
  const landing = event.type === 'landing_settled' ? board.landing.intent?.items : undefined;
  const ids = event.item === null ? (landing?.map(({ item }) => item) ?? []) : [event.item];
  return ids.flatMap((id) => board.items.get(id) ?? []);
}

/** The same change, which on a closed board also adds an addendum for each item whose figures or standing it changes. */
export function withAddenda(board: BoardState, event: Event, stamp: Stamp, change: Change): Change {
  if (board.record?.delivered === undefined) return change;
  const changeAndAdd = (): void => {
    const figures = { ...board.spend, unresolved: board.unresolved.size };
    const items = itemsOf(board, event).map(
      (item) => [item, { ...figures, assurance: assuranceOf(item) }] as const,
    );
    change();
    for (const [item, before] of items) {
      const draft = draftFor(board, item, event, before);
      if (draft) addAddendum(board, item, draft, before, stamp);
    }
  };
  return Object.assign(changeAndAdd, { to: change.to });
}
