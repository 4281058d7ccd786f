import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BODIES } from '../../src/board/events.js';
import { BOARD_LOG, fold } from '../../src/board/fold.js';
import { linesOf } from '../../src/board/lines.js';
import { stateHash } from '../../src/board/versions.js';
import { readEntry } from '../../src/log/entry.js';
import { workRandomly } from '../support/random-board.js';
import { submit } from '../support/random-landing.js';
import { LIMITED } from '../support/random-limits.js';
import { refusalOf, Sim } from '../support/sim.js';
import { EDGES, picture, WatchedSim } from './watched.js';

const settings = fc.record({
  review: fc.boolean(),
  land: fc.constantFrom(undefined, 'main'),
  max_reworks: fc.constantFrom(undefined, 0, 1),
  max_attempts: fc.integer({ min: 1, max: 3 }),
  budget_usd: fc.constantFrom(null, null, 40),
});

const limited = settings.map((some) => ({ ...some, ...LIMITED }));

const MOVES = {
  work: (sim: Sim, seed: number) => workRandomly(sim, seed, 8),

  /** Another instance decides on an older view, and all that it writes lands now. */
  async stale(sim: Sim, seed: number) {
    const known = Math.max(1, sim.entries.length - (seed % 8));
    const behind = sim.fork(`stale${sim.entries.length}`, known);
    await workRandomly(behind, seed, 5);
    for (const entry of behind.entries.slice(known)) sim.add(entry);
  },

  duplicate: (sim: Sim, seed: number) =>
    sim.add(sim.entries.at(-1 - (seed % Math.min(sim.entries.length, 12)))!),

  /** The random work seldom meets the states that last only a moment, so this aims at one. */
  async steer(sim: Sim, seed: number) {
    const state = (['claimed', 'review', 'blocked', 'parked', 'landing'] as const)[seed % 5];
    const verb = ['recall', 'reopen', 'park', 'dispose'][(seed >> 2) % 4]!;
    const more = verb === 'dispose' ? { disposition: 'migrated', evidence: 'proof.txt' } : {};
    const [item] = sim.board.items.from(0, state);
    if (item) await refusalOf(() => sim.send('boss', verb, { item: item.id, ...more }));
  },

  /** A run of steps on one effect, which the random work spreads too thin. */
  async effect(sim: Sim, seed: number) {
    const [item] = sim.board.held.values();
    for (let step = 0; item && step < 4; step++) {
      const status = step % 2 === 0 ? 'begin' : ['uncertain', 'failed', 'done'][(seed >> step) % 3];
      await refusalOf(() => sim.asHolder(item.id, 'effect', { key: 'pr', status }));
    }
    const resolution = {
      item: item?.id,
      key: 'pr',
      status: seed % 3 ? 'failed' : 'done',
      evidence: 'proof.txt',
    };
    if (item && seed % 2) await refusalOf(() => sim.send('boss', 'resolve', resolution));
  },

  /** Work that is recalled or sent back as soon as it is handed in. */
  async refuse(sim: Sim, seed: number) {
    const item = sim.board.ready.first([])?.id;
    if (!item || (await refusalOf(() => submit(sim, item, {}, `w${seed}`)))) return;
    const verdict = { item, attempt: sim.show(item).attempts.at(-1)!.id, pass: false, rework: true };
    await refusalOf(() =>
      seed % 2 ? sim.send('boss', 'recall', { item }) : sim.send('ci', 'verdict', verdict),
    );
  },

  /** A verdict on an item that is done. */
  async rejudge(sim: Sim, seed: number) {
    const done = [...sim.board.items.from(0, 'done')];
    const item = done[seed % done.length];
    const verdict = { item: item?.id, attempt: item?.result?.id, pass: seed % 3 === 0, evidence: 'ci/1' };
    if (item?.result) await refusalOf(() => sim.send('ci', 'verdict', verdict));
  },

  close: (sim: Sim) => refusalOf(() => sim.send('boss', 'close')),
};

const move = fc.record({
  kind: fc.oneof(
    { weight: 30, arbitrary: fc.constant('work' as const) },
    { weight: 30, arbitrary: fc.constantFrom('stale' as const, 'duplicate' as const, 'steer' as const) },
    { weight: 12, arbitrary: fc.constantFrom('effect' as const, 'refuse' as const, 'rejudge' as const) },
    { weight: 1, arbitrary: fc.constant('close' as const) },
  ),
  seed: fc.noBias(fc.nat()),
});

const play = async <S extends Sim>(
  sim: S,
  opened: object,
  moves: { kind: keyof typeof MOVES; seed: number }[],
) => {
  await sim.send('boss', 'open', opened);
  for (const { kind, seed } of moves) await MOVES[kind](sim, seed);
  return sim;
};

const moves = fc.array(move, { maxLength: 50, size: 'max' });

/** Plays random histories on watched boards, and gives all that they met. */
async function watch(boards: fc.Arbitrary<object>, numRuns: number) {
  const seen = new Set<string>();
  await fc.assert(
    fc.asyncProperty(boards, moves, async (opened, some) => {
      for (const what of (await play(new WatchedSim(), opened, some)).seen) seen.add(what);
    }),
    { seed: 1, numRuns },
  );
  return seen;
}

const ONLY_WITH_LIMITS = ['stopped', 'stopped void', 'none parked', 'shared'];

test('random histories with caps, stops and follow-ups keep the promises and the limits', async () => {
  expect([...(await watch(limited, 25))]).toEqual(expect.arrayContaining(ONLY_WITH_LIMITS));
});

test('any commands, with stale and repeated entries among them, keep the promises, the indexes and the summaries', async () => {
  const seen = await watch(settings, 110);
  // Only a service writes a confirmation, and these histories lose nothing, merge nothing and have no knowledge base.
  const types = Object.keys(BODIES).filter(
    (type) => !['effect_confirmed', 'loss_accepted', 'looked_up', 'merged'].includes(type),
  );
  const voids = [
    'claimed',
    'completed',
    'lapsed',
    'posted',
    'cost',
    'effect_begun',
    'answered',
    'verdict',
    'landing_begun',
    'landing_settled',
    'sent_back',
  ];
  const wanted = [...Object.keys(EDGES), ...types, ...voids.map((type) => `${type} void`)];
  expect(wanted.filter((what) => !seen.has(what) && !ONLY_WITH_LIMITS.includes(what))).toEqual([]);
});

test('rebuildable: the stored entries fold to the same board, and without their text to the same state', async () => {
  await fc.assert(
    fc.asyncProperty(fc.oneof(settings, limited), moves, async (opened, some) => {
      const { board, entries } = await play(new Sim(), opened, some);
      const read = entries.map((entry) => readEntry(BOARD_LOG, JSON.parse(JSON.stringify(entry))));
      const again = fold(board.name, read);
      const whole = (it: typeof board) => [
        picture(it),
        it.digest,
        [...it.conflicts],
        read.map((entry, index) => linesOf(it, entry, index + 1)),
      ];
      expect(whole(again)).toEqual(whole(board));
      const erased = fold(
        board.name,
        read.map((entry) => ({ ...entry, text: {} })),
      );
      expect([stateHash(erased), [...erased.conflicts]]).toEqual([stateHash(board), [...board.conflicts]]);
    }),
    { seed: 2, numRuns: 15 },
  );
});

test('a broken promise fails the call that stored the entry', async () => {
  const sim = await new WatchedSim().open({}, 'a');
  sim.board.items.counts.done++;
  expect(() => sim.store({ type: 'parked', item: 'a', body: {}, text: {} }, 'boss')).toThrow(/deep-equal/);
});
