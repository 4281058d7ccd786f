// The board's side of landing. The lander's own tests have git.
import { describe, expect, test } from 'vitest';
import { linesOf } from '../../src/board/lines.js';
import { commitOf, intentFor, landAll, submit } from '../support/random-landing.js';
import { boardWith, refusalOf, type Sim } from '../support/sim.js';

const LAND = { land: 'main' };
const states = (sim: Sim) => sim.board.items.all.map(({ state }) => state);
const sendBack = (sim: Sim, item: string, body: object = {}) =>
  sim.send('lander', 'rework', {
    item,
    attempt: sim.show(item).attempts.at(-1)!.id,
    cause: 'conflict',
    ...body,
  });

test('an item is done, and its dependants ready, only once its intent has landed', async () => {
  const sim = await boardWith(LAND, 'a', { id: 'b', after: ['a'] });
  await submit(sim, 'a');
  const request = await intentFor(sim);
  const first = await sim.send('lander', 'intend', request);
  expect([states(sim), sim.show('b').ready, sim.show('a').landed]).toEqual([
    ['landing', 'open'],
    false,
    null,
  ]);
  await sim.send('lander', 'settle', { intent: first.intent, landed: false });
  expect((await sim.send('lander', 'candidates')).candidates).toMatchObject([{ item: 'a', branch: 'work' }]);
  const { intent } = await sim.send('lander', 'intend', request);
  await sim.send('lander', 'settle', { intent, landed: true });
  expect([states(sim), sim.show('b').ready]).toEqual([['done', 'open'], true]);
  expect(sim.show('a').landed).toMatchObject({
    branch: 'main',
    commit: request.to,
    check: { ...request.check, commit: request.to },
  });
  const { entries } = await sim.send('audit', 'history', { item: 'a' });
  expect(entries.at(-1).lines).toEqual([`ITEM a LANDED · ${request.to}`]);
});

test('a second lander may repeat an outcome, but neither contradict it nor land the item again', async () => {
  const sim = await boardWith(LAND, 'a');
  await submit(sim, 'a');
  const request = await intentFor(sim);
  const { intent } = await sim.send('one', 'intend', request);
  expect(await refusalOf(() => sim.send('two', 'intend', request))).toMatchObject({ why: 'intent' });
  for (const lander of ['two', 'one']) await sim.send(lander, 'settle', { intent, landed: true });
  expect((await refusalOf(() => sim.send('one', 'settle', { intent, landed: false })))?.code).toBe(
    'NOT_READY',
  );
  expect((await refusalOf(() => sim.send('two', 'intend', request)))?.code).toBe('ILLEGAL_TRANSITION');
  expect((await sim.send('boss', 'status')).landing.landed).toBe(1);
});

test('a revert is listed however many candidates wait', async () => {
  const others = Array.from({ length: 200 }, (_, at) => `other${at}`);
  const sim = await boardWith(LAND, 'a', ...others);
  await submit(sim, 'a');
  await landAll(sim);
  for (const id of others) await submit(sim, id);
  await sim.send('boss', 'revert', { item: 'a' });
  expect((await sim.send('lander', 'candidates')).candidates[0]).toMatchObject({ item: 'a', revert: true });
});

test('an intent is void if its item was withdrawn just before it was stored', async () => {
  const sim = await boardWith(LAND, 'a');
  await submit(sim, 'a');
  const stale = sim.fork('stale');
  await stale.send('lander', 'intend', await intentFor(stale));
  await sim.send('boss', 'withdraw', { item: 'a' });
  expect(sim.add(stale.entries.at(-1)!).conflict?.code).toBe('ILLEGAL_TRANSITION');
});

test('a board does not close, even at its time, while an intent is open', async () => {
  const sim = await boardWith({ ...LAND, done_when: '2030-01-01T00:01:00Z' }, 'a', 'b');
  for (const item of ['a', 'b']) await submit(sim, item);
  const { intent } = await sim.send('lander', 'intend', await intentFor(sim, 'a'));
  await sim.clock.advance(120_000);
  expect(await refusalOf(() => sim.send('boss', 'close'))).toMatchObject({
    code: 'NOT_READY',
    why: 'intent',
  });
  await sim.send('lander', 'settle', { intent, landed: true });
  await sim.clock.advance(1000);
  expect(sim.board.record).toMatchObject({ done: 1, open: ['b'] });
  expect((await sim.send('lander', 'candidates')).candidates).toEqual([]);
});

test('complete needs a commit, or a reason why there is none', async () => {
  const sim = await boardWith(LAND, 'a', 'b');
  await sim.send('w1', 'claim');
  expect(await refusalOf(() => sim.asHolder('a', 'complete', { artifacts: ['git:work@abc'] }))).toMatchObject(
    { field: 'artifacts' },
  );
  await sim.asHolder('a', 'complete', { unchanged: 'it was so already' });
  await submit(sim, 'b', { disposition: 'dropped', evidence: 'why.md' });
  expect([states(sim), sim.show('a').unchanged]).toEqual([['done', 'done'], 'it was so already']);
  expect((await sim.send('boss', 'close')).record).toMatchObject({
    unchanged: 1,
    not_delivered: 1,
    landing: { landed: 0 },
  });
});

test('with review, only work that has passed lands, and with its disposition', async () => {
  const sim = await boardWith({ ...LAND, review: true }, 'a');
  await submit(sim, 'a');
  expect((await sim.send('lander', 'candidates')).candidates).toEqual([]);
  const attempt = sim.show('a').attempts[0]!.id;
  await sim.send('ci', 'verdict', {
    item: 'a',
    attempt,
    pass: true,
    disposition: 'migrated',
    evidence: 'ci.log',
  });
  expect(sim.show('a')).toMatchObject({ state: 'landing', disposition: null });
  await landAll(sim);
  expect(sim.show('a')).toMatchObject({ state: 'done', disposition: 'migrated' });
});

describe('rework', () => {
  test('uses up no attempt, tells the cause, and parks the item past max_reworks', async () => {
    const sim = await boardWith({ ...LAND, max_attempts: 1, max_reworks: 2 }, 'a', 'b');
    await submit(sim, 'b', { note: 'renamed it' });
    await landAll(sim);
    const seen = [];
    for (const _ of [1, 2, 3]) {
      await submit(sim, 'a');
      seen.push((await sendBack(sim, 'a', { files: ['x.ts'], with: ['b'], touches: ['x.ts', 'y.ts'] })).item);
    }
    expect(seen.map(({ state, reworks }) => [state, reworks])).toEqual([
      ['open', 1],
      ['open', 2],
      ['parked', 2],
    ]);
    expect(seen[0]).toMatchObject({
      touches: ['x.ts', 'y.ts'],
      rework: { cause: 'conflict', files: ['x.ts'], with: [{ id: 'b', title: 'b', note: 'renamed it' }] },
      attempts: [{ outcome: 'failed', reason: 'it conflicts with b in x.ts' }],
    });
    const { item } = await sim.send('boss', 'reopen', { item: 'a', fresh: true });
    expect([item.reworks, item.rework, item.attempts.map(({ discarded }: any) => discarded)]).toEqual([
      0,
      null,
      [true, true, true],
    ]);
  });

  test('a failed review needs no person, on any board', async () => {
    const sim = await boardWith({ review: true }, 'a');
    await submit(sim, 'a');
    const attempt = sim.show('a').attempts[0]!.id;
    await sim.send('ci', 'verdict', { item: 'a', attempt, pass: false, rework: true, note: 'no tests' });
    expect(sim.show('a')).toMatchObject({
      state: 'open',
      rework: { cause: 'review' },
      attempts: [{ reason: 'no tests' }],
    });
    expect(sim.board.questions.size).toBe(0);
  });

  test("a change to protected files waits for a pass, which its own worker can give only as the board's opener", async () => {
    const sim = await boardWith(LAND, { id: 'a', touches: ['x'] }, 'b');
    const pass = (actor: string, item: string) =>
      sim.send(actor, 'verdict', { item, attempt: sim.show(item).attempts[0]!.id, pass: true });
    for (const [item, worker] of [
      ['a', 'w1'],
      ['b', 'boss'],
    ] as const) {
      await submit(sim, item, {}, worker);
      await sendBack(sim, item, { cause: 'protected', files: ['ci.yml'] });
    }
    expect(sim.show('a')).toMatchObject({
      state: 'review',
      awaiting_pass: ['ci.yml'],
      reserved: [],
      reworks: 0,
    });
    expect(await sim.send('boss', 'status')).toMatchObject({ stuck: true, landing: { awaiting_pass: 2 } });
    expect((await refusalOf(() => pass('w1', 'a')))?.code).toBe('FORBIDDEN');
    await pass('boss', 'b');
    expect((await sim.send('lander', 'candidates')).candidates).toMatchObject([
      { item: 'b', approved: true },
    ]);
    await sendBack(sim, 'b');
    await submit(sim, 'b');
    expect((await sim.send('lander', 'candidates')).candidates).toMatchObject([
      { item: 'b', approved: false },
    ]);
  });
});

describe('revert', () => {
  async function landed() {
    const sim = await boardWith(LAND, 'a', { id: 'b', after: ['a'] }, 'c', 'd', { id: 'e', after: ['a'] });
    for (const [item, file] of Object.entries({ a: 'x', b: 'y', c: 'x', d: 'z' })) {
      await submit(sim, item, { changed: [file] });
      await landAll(sim);
    }
    return sim;
  }

  test('does not take a line in a union file for building on the item', async () => {
    const sim = await landed();
    await sim.send('boss', 'configure', { union: ['x'] });
    expect((await sim.send('boss', 'revert', { item: 'a' })).built_on_it).toEqual(['b']);
  });

  test('names what was built on the item, which counts as delivered until the revert has landed', async () => {
    const sim = await landed();
    expect((await sim.send('boss', 'revert', { item: 'a', reason: 'wrong' })).built_on_it).toEqual([
      'b',
      'c',
    ]);
    expect(sim.show('e').ready).toBe(true);
    const { to } = await landAll(sim);
    expect(sim.show('a')).toMatchObject({
      state: 'done',
      landed: null,
      revert: { status: 'landed', commit: to },
    });
    expect(sim.show('e').not_ready).toBe('its prerequisite a was reverted');
    expect((await refusalOf(() => sim.send('boss', 'revert', { item: 'a' })))?.code).toBe(
      'ILLEGAL_TRANSITION',
    );
    const { record } = await sim.send('boss', 'close');
    expect(record.text).toContain(
      `result: 4/5 done, 3 landed on main at ${to.slice(0, 12)}; reverted: a; still open: e`,
    );
    expect(record).toMatchObject({ not_delivered: 1, landing: { reverted: 1 } });
  });

  test('with reopen, the work starts over with the reason, and its dependants wait for it again', async () => {
    const sim = await landed();
    await sim.send('ci', 'dispose', { item: 'a', disposition: 'dead', evidence: 'why.md' });
    await sim.send('boss', 'revert', { item: 'a', reopen: true, reason: 'wrong' });
    await landAll(sim);
    const lines = linesOf(sim.board, sim.entries.at(-1)!, sim.board.seq);
    expect(lines).toEqual(
      ['REVERTED', 'REOPENED'].map((what) => `ITEM a ${what} · its work was reverted: wrong`),
    );
    expect(sim.show('a')).toMatchObject({
      state: 'open',
      reason: 'its work was reverted: wrong',
      attempts: [{ discarded: true }],
    });
    expect(sim.show('e').ready).toBe(false);
    await submit(sim, 'a');
    const { to } = await landAll(sim);
    expect([sim.show('a').landed?.commit, sim.show('e').ready]).toEqual([to, true]);
  });

  test('that cannot land leaves the item delivered, and may be asked for again', async () => {
    const sim = await landed();
    await sim.send('boss', 'revert', { item: 'a' });
    await sendBack(sim, 'a', { revert: true, files: ['x'], with: ['c'] });
    expect(sim.show('a')).toMatchObject({
      landed: {},
      revert: { status: 'failed', failure: 'it conflicts with c in x' },
    });
    expect((await sim.send('lander', 'candidates')).candidates).toEqual([]);
    expect((await sim.send('boss', 'revert', { item: 'a' })).item.revert.status).toBe('requested');
  });

  test('works after the close, and changes neither the record nor a state', async () => {
    const sim = await landed();
    const record = structuredClone((await sim.send('boss', 'close')).record);
    await sim.send('boss', 'revert', { item: 'd', reopen: true });
    await landAll(sim);
    expect([sim.show('d').state, sim.show('d').landed, sim.board.record]).toEqual(['done', null, record]);
  });
});

test('one lander has the lease, until it leaves or falls silent', async () => {
  const sim = await boardWith(LAND);
  const ask = async (seat: string, leave?: true) =>
    (await sim.send('lander', 'lander', { seat, leave })).holder;
  expect([
    await ask('a'),
    await ask('b'),
    await ask('b', true),
    await ask('a', true),
    await ask('b'),
  ]).toEqual(['lander/a', 'lander/a', 'lander/a', null, 'lander/b']);
  await sim.clock.advance(5000);
  expect(await ask('a')).toBe('lander/b');
  await sim.clock.advance(5000);
  expect(await ask('a')).toBe('lander/a');
});

test('a lander keeps its lease through an outage, though a rival asks first and its own tries race', async () => {
  const sim = await boardWith(LAND);
  const holds = async (seat: string) => (await sim.send('lander', 'lander', { seat })).held;
  await holds('a');
  sim.now += 3_600_000;
  expect(await holds('b')).toBe(false);
  expect(await Promise.all([holds('a'), holds('a'), holds('a')])).toEqual([true, true, true]);
  await sim.clock.advance(5000);
  expect(await holds('b')).toBe(false);
});

test('a suspension is stored once, makes the board stuck, and ends with the next landing', async () => {
  const sim = await boardWith(LAND, 'a');
  await submit(sim, 'a');
  const suspend = async () =>
    (await sim.send('lander', 'suspend', { cause: 'red', reason: 'main is red' })).seq;
  expect(await suspend()).toBe(await suspend());
  expect(await sim.send('boss', 'status')).toMatchObject({
    stuck: true,
    summary: '1 cannot land: main is red',
  });
  await landAll(sim);
  expect((await sim.send('boss', 'status')).landing.suspended).toBeNull();
});

test.for([
  '',
  '-x',
  '+x',
  'a b',
  'a..b',
  'x.lock',
  'a/',
  'HEAD',
  'refs/heads/main',
  'a:b',
  'workboard',
  'workboard/x',
])('%j is no branch to land on', async (land) =>
  expect((await refusalOf(() => boardWith({ land })))?.field).toBe('land'),
);

test('a board that does not land refuses the lander, and stores what it always did', async () => {
  const sim = await boardWith({}, 'a');
  await submit(sim, 'a');
  expect([sim.show('a').state, sim.entries.at(-1)!.body]).toEqual([
    'done',
    { attempt: expect.any(String), worker: 'w1' },
  ]);
  const intent = {
    from: commitOf('a'),
    to: commitOf('b'),
    items: [{ item: 'a', attempt: 'x', commit: commitOf('b') }],
  };
  for (const [verb, body] of Object.entries({ candidates: {}, lander: { seat: 's' }, intend: intent }))
    expect((await refusalOf(() => sim.send('lander', verb, body)))?.message).toContain('does not land');
  expect((await refusalOf(() => sim.send('boss', 'open', LAND)))?.code).toBe('BOARD_EXISTS');
});
