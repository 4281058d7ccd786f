import { readFileSync } from 'node:fs';
import { beforeAll } from 'vitest';
import { SqlProjector } from '../../../src/projector/sql/projector.js';
import { boardOfRules1 } from '../../reports/boards.js';
import { needyBoard } from '../../reports/needy-board.js';
import { afterEachRequest, LANDING, landEveryWay } from '../../support/landed-board.js';
import { workRandomly } from '../../support/random-board.js';
import { LIMITED } from '../../support/random-limits.js';
import type { Sim } from '../../support/sim.js';
import { db, SLOW_HOOK_MS } from '../fixture.js';
import { fullBoard, historyOf, openBoard, rampedBoard, randomBoard } from '../histories.js';

export const read = (path: string) => readFileSync(new URL(`../../../${path}`, import.meta.url), 'utf8');

export { db };
export const sims: Sim[] = [];

/** What random work seldom leaves behind. */
async function rareBoard() {
  const sim = await openBoard('rare', { review: true, stall_after: '1m' });
  const ids = ['reviewed', 'redone', 'quiet', 'asks', 'lost'];
  await sim.send('boss', 'post', { items: ids.map((id) => ({ id, title: id, component: id })) });
  for (const item of ids) await sim.send(item, 'claim', { item });
  sim.now += 90_000;
  sim.stall('quiet', 'idle');
  await sim.asHolder('quiet', 'effect', { key: 'pr', status: 'begin' });
  await sim.asHolder('lost', 'effect', { key: 'pr', status: 'begin' });
  await sim.asHolder('asks', 'block', { question: 'Which port?', cost: { tokens: 5 } });
  sim.lapse('lost');
  await sim.send('boss', 'park', { item: 'lost', reason: 'later' });
  await sim.asHolder('reviewed', 'complete', { note: 'done', cost: { usd: 0.000001 } });
  await sim.asHolder('redone', 'complete', { note: 'done' });
  const judged = { item: 'redone', attempt: sim.board.items.get('redone')!.attempts[0]!.id };
  await sim.send('ci', 'cost', { ...judged, usd: 0.02, review: true });
  await sim.send('boss', 'reopen', { item: 'redone', reason: 'again' });
  await sim.send('w9', 'claim', { item: 'redone' });
  await sim.send('boss', 'post', { items: [{ id: 'gone', title: 'gone' }] });
  await sim.send('boss', 'post', { items: [{ title: 'stranded', after: [...ids.slice(1), 'gone'] }] });
  await sim.send('boss', 'withdraw', { item: 'gone', reason: 'not needed' });
  sim.store({ type: 'parked', item: 'never-posted', body: {}, text: {} });
  return sim;
}

/** Two sides that worked apart, with the one's entries after the other's. */
async function mergedBoard() {
  const one = await randomBoard('merged', 31, 60);
  const [other, common] = [one.fork('other'), one.board.seq];
  await workRandomly(one, 1, 80);
  await workRandomly(other, 2, 150);
  const sim = one.fork('both');
  for (const entry of other.entries.slice(common)) sim.add(entry);
  const [{ id: item, attempts }] = sim.board.items.all.filter((each) => each.attempts[0]?.microUsd) as [any];
  const cost = { micro_usd: 5, tokens: 7 };
  for (const id of [item, 'never-posted']) {
    const body = { attempt: attempts[0].id, worker: attempts[0].worker, cost };
    sim.store({ type: 'completed', item: id, body, text: {} }, attempts[0].actor);
  }
  const conflicts = [...sim.board.conflicts.values()].map(({ id }) => id);
  sim.store({ type: 'merged', item: null, body: { conflicts }, text: {} });
  return sim;
}

// The boards grow between syncs, so a row that an entry should have touched and did not stays stale.
beforeAll(async () => {
  const random = [
    await openBoard('plain', { max_attempts: 2 }),
    await openBoard('reviewed', { review: true, stall_after: '1m' }),
    await openBoard('closed', { max_attempts: 3 }),
    await openBoard('landing', { land: 'main', max_reworks: 1 }),
    await openBoard('limited', { ...LIMITED, review: true }),
  ];
  const [steady, worse] = [
    await rampedBoard(await openBoard('steady', { max_attempts: 100 }), [10, 0.02, 0], [50, 0.02, 0]),
    await rampedBoard(await openBoard('worse', { max_attempts: 100 }), [10, 0, 0], [50, 0.4, 0.2]),
  ];
  const [old, mended] = ['old', 'mended'].map((name) => boardOfRules1({}, name, Date.now() - 86_400_000)) as [
    Sim,
    Sim,
  ];
  for (const sim of [old, mended]) await rampedBoard(sim, [10, 0, 0.05]);
  await mended.send('boss', 'configure', { stall_after: '5m' });
  await rampedBoard(mended, [10, 0, 0.05], [50, 0, 0]);
  sims.push(
    ...random,
    await openBoard('empty'),
    await rareBoard(),
    await mergedBoard(),
    await fullBoard('full'),
    await needyBoard(Date.now() - 86_400_000),
    steady,
    worse,
    old,
    mended,
  );
  const projector = new SqlProjector(historyOf(sims), { url: db.url, namespace: 'workboard', pageSize: 60 });
  for (let round = 0; round < 25; round++) {
    if (round === 22) await random[2]!.send('boss', 'close');
    if (round === 9) await mended.send('boss', 'configure', { stall_after: null });
    for (const [index, sim] of random.entries()) await workRandomly(sim, round * 3 + index, 25);
    await projector.sync();
  }
  const lands = await openBoard('lands', LANDING);
  sims.push(lands);
  afterEachRequest(lands, () => lands.entries.at(-1)?.type !== 'claimed' && projector.sync());
  await landEveryWay(lands);
  projector.close();
}, SLOW_HOOK_MS);

export const valuesOf = (rows: any[], column: string) => [...new Set(rows.map((row) => row[column]))].sort();
