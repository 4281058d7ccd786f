// Gauges of the open boards, read from the view at each scrape.

import { Gauge, type Registry } from 'prom-client';
import type { Intent, Item } from '../../board/model.js';
import { activityOf } from '../../board/readiness.js';
import { stallOf } from '../../board/stalls.js';
import type { BoardState } from '../../board/state.js';
import { statesOf } from '../../protocol/states.js';
import { toUsd } from '../../protocol/units.js';
import type { Instance } from '../instance.js';
import { renewalsOf } from '../leases.js';
import type { LiveBoard } from '../live-board.js';
import type { View } from '../view.js';

export const BOARDS_NAMED = 32;
/** No board can have this name. */
const OTHER_BOARDS = '_other';
const PHASES = ['open', 'closed', 'restoring', 'stopped'] as const;

function stalledItems({ store, uptime }: Instance, board: LiveBoard): Item[] {
  const { held, settings } = board.state;
  const [renewals, now] = [renewalsOf(board, uptime.outages(board)), store.clock.now()];
  return [...held.values()].filter(({ claim }) => claim && stallOf(claim, renewals, settings, now));
}

/** Another instance may have taken the renewal that ended a stall, or that began one which is on record. */
export async function refreshStalls(instance: Instance): Promise<void> {
  const refreshed = labelled(instance.view).map(([, board]) => {
    const onRecord = [...board.state.held.values()].filter(({ claim }) => claim?.stalls.length);
    return instance.leases.refresh(board, new Set([...stalledItems(instance, board), ...onRecord]));
  });
  await Promise.allSettled(refreshed);
}

/** An effect that its own live attempt is still carrying out needs nobody. */
const needsPerson = ([{ status, attempt }, item]: [Intent, Item]): boolean =>
  status === 'uncertain' || item.claim?.id !== attempt;

const AMOUNTS: Record<string, [help: string, read: (board: BoardState) => number]> = {
  items_ready: ['Open items with every prerequisite delivered.', (board) => board.ready.size],
  open_questions: ['Questions that an item is blocked on.', (board) => board.openQuestions.size],
  unresolved_effects: [
    'Effects that are uncertain, or were begun by an attempt that has ended.',
    (board) => [...board.unresolved].filter(needsPerson).length,
  ],
  board_stuck: [
    '1 if nothing moves until a person acts.',
    (board) => Number(activityOf(board).activity === 'stuck'),
  ],
  board_starved: [
    '1 if items can be claimed and no worker holds any.',
    (board) => Number(activityOf(board).activity === 'starved'),
  ],
  landing_suspended: [
    '1 if the lander has said that nothing can land.',
    (board) => Number(board.landing.suspended !== null),
  ],
  items_awaiting_pass: [
    "Items whose change to protected files waits for a person's verdict.",
    (board) => board.landing.awaitingPass.size,
  ],
  board_paused: ['1 if the board is paused.', (board) => Number(board.settings.paused)],
  board_spend_usd: ['What all attempts have cost, in dollars.', (board) => toUsd(board.spend.microUsd ?? 0)],
};

/** Each open board with its label. The oldest keep their names, so every instance agrees. */
function labelled(view: View): [label: string, board: LiveBoard][] {
  return [...view.boards.logs.values()]
    .filter(({ phase, state }) => phase === 'open' && state.opened)
    .sort((a, b) => (a.state.opened?.at ?? 0) - (b.state.opened?.at ?? 0) || (a.name < b.name ? -1 : 1))
    .map((board, rank) => [rank < BOARDS_NAMED ? board.name : OTHER_BOARDS, board]);
}

/** Registers the gauges, and gives the function that sets them all from one moment of the view. */
export function boardGauges(registry: Registry, instance: Instance): () => void {
  const { view } = instance;
  const gauge = (name: string, help: string, labelNames = ['board']): Gauge =>
    new Gauge({ name: `workboard_${name}`, help, labelNames, registers: [registry] });
  const boards = gauge('boards', 'Boards, by state.', ['state']);
  const items = gauge('items', 'Items of open boards, by state.', ['board', 'state']);
  const budget = gauge('board_budget_usd', 'The budget in dollars, if the board has one.');
  const stalled = gauge('stalled_claims', 'Live claims that are stalled now.');
  const amounts = Object.entries(AMOUNTS).map(([name, [help, read]]) => ({ of: gauge(name, help), read }));

  return () => {
    for (const stale of [items, budget, stalled, ...amounts.map(({ of }) => of)]) stale.reset();
    for (const state of PHASES) boards.set({ state }, 0);
    for (const { state } of view.boards.listings.values()) boards.inc({ state });
    for (const [board, live] of labelled(view)) {
      const { state } = live;
      stalled.inc({ board }, stalledItems(instance, live).length);
      for (const each of statesOf(state.settings))
        items.inc({ board, state: each }, state.items.counts[each]);
      for (const { of, read } of amounts) of.inc({ board }, read(state));
      const limit = state.settings.budget_micro_usd;
      if (limit !== null && board !== OTHER_BOARDS) budget.set({ board }, toUsd(limit));
    }
  };
}
