import { describe, expect, test } from 'vitest';
import { REPORT_NAMES } from '../../src/protocol/verbs/reports.js';
import { runReport } from '../../src/reports/index.js';
import { reportPage } from '../../src/reports/page.js';
import { workRandomly } from '../support/random-board.js';
import { boardWith, type Sim } from '../support/sim.js';
import { claim, finish, MINUTE, pass, report } from './boards.js';

const proof = 'https://example.com/proof';

describe('depth', () => {
  test('counts each state, and ages its oldest item from when it got there', async () => {
    const sim = await boardWith({}, 'a', 'b', { id: 'c', after: ['a'] });
    sim.now += 5 * MINUTE;
    await claim(sim, 'b', 'w1');
    sim.now += MINUTE;
    await claim(sim, 'a', 'w2');
    sim.now += MINUTE;
    const rows = report(sim, 'depth');
    expect(rows.map((row) => row.items)).toEqual([1, 2, 0, 0, 0, 0, 0]);
    expect(rows[0]).toMatchObject({ state: 'open', ready: 0, oldest_item: 'c', oldest_age_s: 420 });
    expect(rows[1]).toMatchObject({ state: 'claimed', oldest_item: 'b', oldest_age_s: 120 });
    expect(rows[2]).toMatchObject({ oldest_item: null, oldest_age_s: null });
  });

  test('splits done items into verified, unchecked and not delivered', async () => {
    const sim = await boardWith({}, 'checked', 'plain', 'failed-first', 'dead', 'revived');
    for (const id of ['checked', 'dead', 'revived']) {
      await claim(sim, id);
      await pass(sim, id, id === 'checked' ? {} : { disposition: 'dead', evidence: proof });
    }
    await finish(sim, 'plain');
    await claim(sim, 'failed-first');
    await pass(sim, 'failed-first', { pass: false });
    sim.now += MINUTE;
    for (const item of ['failed-first', 'revived'])
      await sim.send('ci', 'dispose', { item, disposition: 'migrated', evidence: proof });
    expect(report(sim, 'depth')[5]).toMatchObject({ items: 5, verified: 1, unchecked: 3, not_delivered: 1 });
  });

  test('ages stop at the close', async () => {
    const sim = await boardWith({}, 'a');
    sim.now += MINUTE;
    await sim.send('boss', 'close');
    sim.now += 999 * MINUTE;
    expect(report(sim, 'depth')[0]?.oldest_age_s).toBe(60);
  });
});

describe('stalls', () => {
  async function quietBoard(settings = {}) {
    const sim = await boardWith(settings, 'silent', 'idle', 'well');
    for (const id of ['silent', 'idle', 'well']) await claim(sim, id, `w-${id}`);
    // The timers run, since a time in which the service did nothing would be an outage.
    for (const idle of ['0s', '2m', '4m', '6m', '8m']) {
      await sim.clock.advance(2 * MINUTE);
      await sim.asHolder('idle', 'renew', { idle });
      await sim.asHolder('well', 'renew');
    }
    return sim;
  }
  /** Through the service, which alone knows the renewals. */
  const stalls = async (sim: Sim, filters = {}) =>
    (await sim.send('boss', 'report', { name: 'stalls', ...filters })).rows;
  const kinds = (rows: any[]) => rows.map((row) => [row.source, row.item, row.kind, row.quiet_s]);

  test('tells silent from idle, and leaves out working claims', async () => {
    const sim = await quietBoard({ stall_after: '5m' });
    expect(kinds(await stalls(sim))).toEqual([
      ['live', 'silent', 'silent', 600],
      ['live', 'idle', 'idle', 480],
    ]);
    expect(await stalls(sim, { longer_than: '8m' })).toMatchObject([
      { source: 'live', item: 'silent' },
      { source: 'recorded', item: 'idle' },
    ]);
    expect(await stalls(sim, { worker: 'w-idle' })).toMatchObject([{ item: 'idle' }]);
  });

  test('without stall_after it allows half the lease, and stops where the lease ends', async () => {
    const sim = await boardWith({}, 'a');
    await claim(sim, 'a');
    const counts = [30, 1, 29].map((minutes) => {
      sim.now += minutes * MINUTE;
      return report(sim, 'stalls').length;
    });
    expect(counts).toEqual([0, 1, 0]);
  });

  test('an idle claim that falls silent is still one stall', async () => {
    const sim = await quietBoard({ stall_after: '5m' });
    await sim.clock.advance(MINUTE);
    await sim.asHolder('idle', 'renew', { idle: '9m' });
    await sim.clock.advance(6 * MINUTE);
    expect(sim.board.items.get('idle')?.claim?.stalls).toMatchObject([{ kind: 'idle' }]);
    expect(kinds(await stalls(sim, { worker: 'w-idle' }))).toEqual([['live', 'idle', 'silent', 900]]);
  });

  test('a recorded stall is listed once while it lasts, and stays when it is over', async () => {
    const sim = await quietBoard({ stall_after: '9m' });
    await sim.clock.advance(MINUTE / 2);
    expect(kinds(await stalls(sim))).toEqual([['live', 'silent', 'silent', 630]]);
    sim.lapse('silent');
    expect(await stalls(sim)).toMatchObject([{ source: 'recorded', quiet_s: 540, outcome: 'lapsed' }]);
    expect(await stalls(sim, { source: 'live' })).toEqual([]);
  });
});

describe('cost', async () => {
  const sim = await boardWith({}, { id: 'a', component: 'api' }, { id: 'b', component: 'api' }, 'c', 'd');
  await claim(sim, 'a', 'w1');
  await sim.asHolder('a', 'abandon', { reason: 'no', cost: { usd: 0.1, tokens: 5 } });
  await finish(sim, 'a', { disposition: 'migrated', evidence: proof, cost: { usd: 0.2 } }, 'w2');
  await finish(sim, 'b', { disposition: 'dead', evidence: proof, cost: { usd: 9 } }, 'w2');
  await claim(sim, 'c', 'w3');
  sim.lapse('c');
  const figures = (by: string) =>
    report(sim, 'cost', { by }).map((row) => [row.name, row.attempts, row.usd, row.lost_usd]);

  test('counts lost attempts under the disposition that their item got', () => {
    expect(figures('disposition')).toEqual([
      ['dead', 1, 9, 0],
      ['migrated', 2, 0.3, 0.1],
      ['not yet terminal', 1, null, null],
    ]);
  });

  test('groups by component and worker, and never takes an unknown cost for zero', () => {
    expect(report(sim, 'cost', { by: 'component' })).toMatchObject([
      { name: 'api', items: 2, usd: 9.3, usd_per_item: 4.65, max_item_usd: 9, tokens: 5 },
      { name: null, usd: null, usd_per_item: null, unknown_attempts: 1 },
    ]);
    expect(figures('worker')).toEqual([
      ['w1', 1, 0.1, 0.1],
      ['w2', 2, 9.2, 0],
      ['w3', 1, null, null],
    ]);
  });
});

test('rework keeps its causes apart, by the live claims when the lost attempt began', async () => {
  const ids = ['lapse', 'abandon', 'review', 'question', 'clean'];
  const sim = await boardWith({}, ...ids);
  for (const id of ids) await claim(sim, id, `w-${id}`);
  sim.lapse('lapse');
  await sim.asHolder('abandon', 'abandon', { reason: 'no' });
  await pass(sim, 'review', { pass: false });
  await sim.send('boss', 'reopen', { item: 'review', reason: 'again' });
  const { question } = await sim.asHolder('question', 'block', { question: 'Which?' });
  await sim.send('boss', 'answer', { question: question.id, answer: 'That' });
  await sim.asHolder('clean', 'complete');
  for (const id of ids.slice(0, 4)) await finish(sim, id);
  const causes = (row: any) => [row.takeovers, row.abandons, row.failed_reviews, row.answered_questions];
  const rows = report(sim, 'rework');
  expect(rows.map((row) => [row.live_claims, row.rework_share, ...causes(row)])).toEqual([
    ['1', 0.25, 1, 0, 0, 0],
    ['2', 1, 0, 1, 0, 0],
    ['3', 1, 0, 0, 1, 0],
    ['4', 1, 0, 0, 0, 1],
    ['5', 0, 0, 0, 0, 0],
    ['all', 0.8, 1, 1, 1, 1],
  ]);
  expect(report(sim, 'rework', { steps: [1, 3] }).map((row) => [row.live_claims, row.attempts])).toEqual([
    ['1', 5],
    ['2 to 3', 2],
    ['4 or more', 2],
    ['all', 9],
  ]);
});

describe('dispositions', async () => {
  const sim = await boardWith(
    {},
    { id: 'epic', component: 'api' },
    { id: 'a', component: 'api', part_of: 'epic' },
    { id: 'b', component: 'db', part_of: 'a' },
    { id: 'c', component: 'ui' },
    { id: 'd', component: 'ui' },
  );
  await claim(sim, 'a');
  await pass(sim, 'a', { disposition: 'migrated', evidence: proof });
  await finish(sim, 'b', { disposition: 'migrated', evidence: 'old.md' });
  await finish(sim, 'c', { artifacts: ['x', 'y'] });
  await sim.send('boss', 'withdraw', { item: 'd', reason: 'a duplicate' });
  await sim.send('boss', 'close');
  await sim.send('auditor', 'dispose', { item: 'b', disposition: 'dropped', evidence: 'new.md' });

  test('gives every item its fate and proof, as superseded after the close', () => {
    expect(report(sim, 'dispositions')).toMatchObject([
      { item: 'epic', disposition: 'not yet terminal', delivered: null, evidence: null },
      { item: 'a', disposition: 'migrated', delivered: true, evidence: proof, verified_by: 'ci' },
      { item: 'b', disposition: 'dropped', delivered: false, evidence: 'new.md', decided_by: 'auditor' },
      { item: 'c', disposition: 'no disposition', delivered: true, artifacts: 'x\ny', verified_by: null },
      { item: 'd', disposition: 'withdrawn item', delivered: false, reason: 'a duplicate' },
    ]);
  });

  test('rolls up by component', () => {
    const rows = report(sim, 'dispositions', { by: 'component' });
    expect(rows.map((row) => [row.component, row.completion, row.delivered_share])).toEqual([
      ['api', 'partial', 0.5],
      ['db', 'none', 0],
      ['ui', 'complete', 1],
    ]);
  });

  test('narrows the scope', () => {
    const ids = (filters: object) => report(sim, 'dispositions', filters).map((row) => row.item);
    expect(ids({ part_of: 'epic' })).toEqual(['a', 'b']);
    expect(ids({ component: 'ui', state: 'done' })).toEqual(['c']);
  });
});

test('attention lists what needs a person, and no effect that is still under way', async () => {
  const sim = await boardWith({}, 'q1', 'q2', 'p', 'lost', 'busy', 'gone', { id: 's', after: ['gone'] });
  for (const id of ['q1', 'q2']) {
    await claim(sim, id);
    await sim.asHolder(id, 'block', { question: 'Which port?' });
  }
  await sim.send('boss', 'park', { item: 'p', reason: 'later' });
  await sim.send('boss', 'withdraw', { item: 'gone', reason: 'no' });
  for (const id of ['lost', 'busy']) {
    await claim(sim, id, `w-${id}`);
    await sim.asHolder(id, 'effect', { key: 'pr', status: 'begin' });
  }
  sim.lapse('lost');
  sim.now += 40 * MINUTE;
  expect(report(sim, 'attention').map((row) => [row.kind, row.item, row.items, row.what])).toEqual([
    ['question', 'q1', 2, 'Which port?'],
    ['effect', 'lost', 1, 'w-lost began pr, and never reported its outcome'],
    ['parked', 'p', 1, 'later'],
    ['stranded', 's', 1, 'its prerequisite was withdrawn (gone)'],
  ]);
});

test.each([
  ['depth', { worker: 'w1' }, 'worker'],
  ['dispositions', { by: 'worker' }, 'by'],
  ['rework', { steps: [5, 5] }, 'steps'],
  ['ramp', { steps: [] }, 'steps'],
  ['ramp', { step: 11 }, 'step'],
])('%s refuses %j by name', async (name, filters, field) => {
  const sim = await boardWith();
  expect(() => report(sim, name, filters)).toThrow(
    expect.objectContaining({ code: 'INVALID_REQUEST', message: expect.stringContaining(field) }),
  );
});

describe.each([1, 2, 3])('on random history %i', async (seed) => {
  const sim = await boardWith({ review: seed === 1, max_attempts: 3 });
  await workRandomly(sim, seed, 700);
  const total = (rows: any[], column: string) => rows.reduce((sum, row) => sum + row[column], 0);

  test("the reports add up to the board's own tallies", () => {
    const { items, spend, tally } = sim.board;
    expect(total(report(sim, 'depth'), 'items')).toBe(items.size);
    expect(total(report(sim, 'dispositions', { by: 'component' }), 'items')).toBe(items.size);
    for (const by of ['disposition', 'component', 'worker', 'item']) {
      expect(total(report(sim, 'cost', { by }), 'usd')).toBeCloseTo(spend.microUsd! / 1e6, 6);
      expect(total(report(sim, 'cost', { by }), 'attempts')).toBe(tally.claims);
    }
    const all: any = report(sim, 'rework').at(-1);
    const retries = all.takeovers + all.abandons + all.failed_reviews + all.answered_questions + all.reopened;
    expect(retries).toBe(tally.claims - all.items);
  });

  test.each(REPORT_NAMES)('the pages of %s give each row once, within their size', (name) => {
    const rows = [];
    let cursor: string | null = null;
    do {
      const page = reportPage(sim.board, { name, limit: 4, cursor }, sim.now, 1200);
      expect(JSON.stringify(page.rows).length).toBeLessThan(1200);
      expect(page.rows.length).toBeLessThanOrEqual(4);
      for (const row of page.rows) expect(Object.keys(row)).toEqual(page.columns);
      rows.push(...page.rows);
      cursor = page.cursor;
    } while (cursor !== null);
    expect(rows).toEqual(runReport(sim.board, { name }, sim.now));
  });
});

test('a change between two pages neither repeats a row nor skips one', async () => {
  const sim = await boardWith({}, 'a', 'b', 'c', 'd');
  const page = (query: any) => reportPage(sim.board, { limit: 1, ...query }, sim.now, 1e6);
  const open = { name: 'dispositions', state: 'open' };
  const afterA = page(open).cursor;
  await finish(sim, 'a', {}, 'w5');
  await finish(sim, 'c', {}, 'w7');
  expect(page({ ...open, cursor: afterA }).rows).toMatchObject([{ item: 'b' }]);
  const workers = { name: 'cost', by: 'worker' };
  const afterW5 = page(workers).cursor;
  await finish(sim, 'd', {}, 'w1');
  expect(page({ ...workers, cursor: afterW5 }).rows).toMatchObject([{ name: 'w7' }]);
  expect(() => page({ ...open, cursor: 'nonsense' })).toThrow(/cursor/);
});

test("a long report's pages add up to it, and a first page is always fresh", async () => {
  const sim = await boardWith({});
  for (const start of [0, 600]) {
    const items = Array.from({ length: 600 }, (_, n) => ({ id: `i${start + n}`, title: 't', hold: 'later' }));
    await sim.send('boss', 'post', { items });
  }
  const page = (cursor?: string) =>
    reportPage(sim.board, { name: 'attention', limit: 500, cursor }, sim.now, 1e6);
  const first = page();
  const second = page(first.cursor!);
  const all = [...first.rows, ...second.rows, ...page(second.cursor!).rows];
  expect(all).toEqual(runReport(sim.board, { name: 'attention' }, sim.now));
  page();
  await sim.send('boss', 'reopen', { item: 'i0' });
  expect(page()).toMatchObject({ seq: sim.board.seq });
  expect(page().rows[0]?.item).toBe('i1');
});
