// One history on the real service, and what the reports, SQL and the metrics each say of its stalls.
import { expect, onTestFinished, test } from 'vitest';
import { runReport } from '../../src/reports/index.js';
import { serveMetrics } from '../../src/service/metrics/server.js';
import { refusalOf, Sim } from '../support/sim.js';
import { db, project } from './projector/fixture.js';

const MINUTE = 60_000;

test('a board without stall_after has the same stalls in the reports, in SQL and in the metrics', async () => {
  const ids = ['well', 'thinks', 'idle', 'gone', 'late', 'stopped', 'silent'];
  const sim = await new Sim('ops').open({ lease: '6m' }, ...ids);
  const metrics = await serveMetrics(await (sim as any).instance, { port: 0 });
  onTestFinished(metrics.stop);
  metrics.ready();
  for (const item of ids) await sim.send(item, 'claim', { item });
  for (let minute = 2; minute <= 40; minute += 2) {
    await sim.clock.advance(2 * MINUTE);
    await sim.asHolder('well', 'renew');
    await sim.asHolder('thinks', 'renew', { idle: `${minute % 30}m` });
    await sim.asHolder('idle', 'renew', { idle: `${minute}m` });
    if (minute !== 10) await sim.asHolder('late', 'renew');
    if (minute <= 36) await sim.asHolder('silent', 'renew');
    if (minute === 20) await sim.send('boss', 'stop', { item: 'stopped' });
    await refusalOf(() => sim.asHolder('stopped', 'renew'));
  }
  await sim.asHolder('late', 'complete');

  const schema = db.newSchema();
  await project(schema, [sim]);
  const report = async (name: string) => (await sim.send('boss', 'report', { name })).rows;
  const facts = (rows: any[]) =>
    rows
      .map(({ item, kind, since, recorded_at, outcome }) => [item, kind, outcome, since, recorded_at])
      .sort();
  const reported = await report('stalls');
  expect(facts(reported).map((row) => row.slice(0, 3))).toEqual([
    ['gone', 'silent', 'lapsed'],
    ['idle', 'idle', null],
    ['late', 'silent', 'done'],
    ['silent', 'silent', null],
  ]);
  expect(facts(await db.run(`SELECT * FROM ${schema}.stalls`))).toEqual(facts(reported));
  expect(facts(runReport(sim.board, { name: 'stalls', source: 'recorded' }, sim.now))).toEqual(
    facts(reported),
  );

  const scraped = await (await fetch(`${metrics.url}/metrics`)).text();
  expect(scraped.match(/^workboard_stall.*/gm)?.sort()).toEqual([
    'workboard_stalled_claims{board="ops"} 2',
    'workboard_stalls_total{kind="idle"} 1',
    'workboard_stalls_total{kind="silent"} 3',
  ]);
  expect(reported.filter(({ source }: any) => source === 'live')).toHaveLength(2);

  const [ramp] = await report('ramp');
  expect(ramp).toMatchObject({ verdict: 'no-go', stall_rate: 0.8 });
  expect(await db.run(`SELECT * FROM ${schema}.ramp`)).toEqual([{ board: 'ops', ...ramp }]);
  const needs = (rows: any[]) => rows.filter(({ kind }) => kind === 'stall').map(({ item }) => item);
  expect(needs(await report('attention'))).toEqual(['idle']);
  expect(needs(await db.run(`SELECT * FROM ${schema}.attention`))).toEqual(['idle']);
});
