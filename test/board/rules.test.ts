// Corners of the rules that the matrix does not reach.

import { expect, test } from 'vitest';
import { closeDue } from '../../src/board/rules/lifecycle.js';
import { statusView } from '../../src/board/views.js';
import { boardWith, refusalOf } from '../support/sim.js';

test('an amendment that keeps the needs keeps the place in the queue', async () => {
  const sim = await boardWith({}, { id: 'a', needs: ['x', 'y'] }, 'b');
  await sim.send('boss', 'amend', { item: 'a', title: 'new', needs: ['y', 'x'] });
  expect((await sim.send('w1', 'claim', { can: ['x', 'y'] })).item.id).toBe('a');
});

test('a stored failure is never taken for a pass', async () => {
  const sim = await boardWith({}, 'a');
  const { attempt } = await sim.send('w1', 'claim');
  sim.store({ type: 'verdict', item: 'a', body: { attempt, pass: false }, text: {} }, 'ci');
  expect(sim.show('a').state).toBe('blocked');
});

test('each late write adds its pointers to the hand-over', async () => {
  const sim = await boardWith({}, 'a');
  await sim.send('w1', 'claim');
  await sim.asHolder('a', 'abandon', { artifacts: ['draft'] });
  await refusalOf(() => sim.asHolder('a', 'block', { question: 'Why?', evidence: 'ci.log' }));
  await refusalOf(() => sim.asHolder('a', 'complete', { artifacts: ['draft', 'pr/7'] }));
  expect(sim.show('a').attempts[0]!.artifacts).toEqual(['draft', 'ci.log', 'pr/7']);
});

test("a late report is answered with its own intent, and leaves a later attempt's alone", async () => {
  const sim = await boardWith({}, 'a');
  const { attempt } = await sim.send('w1', 'claim');
  await sim.asHolder('a', 'effect', { key: 'pr', status: 'begin' });
  sim.lapse('a');
  await sim.send('boss', 'resolve', { item: 'a', key: 'pr', status: 'failed', accept_duplicate_risk: true });
  await sim.send('w2', 'claim');
  await sim.asHolder('a', 'effect', { key: 'pr', status: 'begin' });
  const reply = await sim.send('w1', 'effect', { item: 'a', attempt, key: 'pr', status: 'failed' });
  expect(reply).toMatchObject({
    effect: { attempt, status: 'failed' },
    item: { effects: [{ status: 'begun' }] },
  });
});

test('a second recall keeps the reason of the first', async () => {
  const sim = await boardWith({}, 'a');
  await sim.send('w1', 'claim');
  await sim.send('boss', 'recall', { item: 'a', reason: 'wrong site' });
  expect((await sim.send('boss', 'recall', { item: 'a' })).item.reason).toBe('wrong site');
});

test('a stuck board names the cause at the head of the chain', async () => {
  const sim = await boardWith({}, 'last', 'middle', 'first');
  await sim.send('boss', 'link', { item: 'last', add: { after: ['middle'] } });
  await sim.send('boss', 'link', { item: 'middle', add: { after: ['first'] } });
  await sim.send('boss', 'withdraw', { item: 'first' });
  expect(statusView(sim.board).summary).toBe(
    '2 open items waiting on prerequisites; middle: its prerequisite was withdrawn (first)',
  );
});

test('a close for being empty is void if a post got in first', async () => {
  const sim = await boardWith({ done_when: 'empty', grace: '1s' }, 'a');
  await sim.send('boss', 'withdraw', { item: 'a' });
  const due = closeDue(sim.board)!;
  expect(sim.store(due.event).conflict).toBeDefined();
  sim.now = due.at;
  const raced = sim.fork('raced');
  await raced.send('boss', 'post', { items: [{ title: 'follow-up' }] });
  expect(raced.store(due.event).conflict).toBeDefined();
  expect(sim.store(due.event).stored).toBeDefined();
});

test.for<[string, string, boolean]>([
  ['Which port?', ' which\n PORT ?! ', true],
  ['Caf\u00e9?', 'cafe\u0301', true],
  ['どれ？', 'どれ。', true],
  ['Use C#?', 'Use C?', false],
  ['Is it 1.5?', 'Is it 15?', false],
])('%j and %j are one question: %s', async ([first, second, same]) => {
  const sim = await boardWith({}, 'a', 'b');
  for (const question of [first, second])
    await sim.asHolder((await sim.send('w1', 'claim')).item.id, 'block', { question });
  expect(sim.board.questions.size).toBe(same ? 1 : 2);
});

test('renewals stop at max_runtime, and not before', async () => {
  const sim = await boardWith({ max_runtime: '1m' }, 'a');
  await sim.send('w1', 'claim');
  const start = sim.now;
  const codeAt = async (ms: number) => {
    await sim.clock.advance(start + ms - sim.now);
    return (await refusalOf(() => sim.asHolder('a', 'renew')))?.code;
  };
  expect([await codeAt(59_999), await codeAt(60_000)]).toEqual([undefined, 'NOT_RENEWABLE']);
});

test('a claim lapses at the until of its last renewal, and not before', async () => {
  const sim = await boardWith({ lease: '10m' }, 'a');
  await sim.send('w1', 'claim');
  await sim.clock.advance(4 * 60_000);
  const { until } = await sim.asHolder('a', 'renew');
  expect(await refusalOf(() => sim.send('w2', 'claim', { item: 'a' }))).toMatchObject({
    until,
    message: `a is held by w1 until ${until}; claim another item`,
  });
  await sim.clock.advance(10 * 60_000 - 1);
  expect(sim.show('a').state).toBe('claimed');
  await sim.clock.advance(1);
  expect(sim.show('a')).toMatchObject({ state: 'open', attempts: [{ outcome: 'lapsed', ended_at: until }] });
});
