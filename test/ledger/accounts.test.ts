// What an item cost, what is handed over, and how it ended.
import { describe, expect, test } from 'vitest';
import { grant, refusal } from '../support/rig.js';
import { useLedger } from './support.js';

const { rig, open } = useLedger();

describe.concurrent('cost', () => {
  test('attempts of $2, $5 and $8 make an item of $15', async () => {
    const { board, boss, w1, w2, w3, take } = await open({}, 'a');
    await w1.abandon(board, { ...(await take(w1)).held, cost: { usd: 2, tokens: 10 } });
    const { held } = await take(w2);
    await w2.cost(board, { ...held, usd: 4 });
    await w2.block(board, { ...held, question: 'Why?', cost: { usd: 1 } });
    await boss.reopen(board, { item: 'a' });
    const { item } = await w3.complete(board, { ...(await take(w3)).held, cost: { usd: 8, tokens: 5 } });
    expect(item.attempts.map(({ cost }) => cost?.usd)).toEqual([2, 5, 8]);
    expect(item.cost).toEqual({ usd: 15, tokens: 15, unknown_attempts: 0 });
    expect((await boss.status(board)).cost).toEqual({ ...item.cost, committed_usd: 15 });
  });

  test('it counts after a lapse and after the close, once however often it is retried', async () => {
    const { board, boss, w1, w2, take, takeBriefly, lapsed, show } = await open({}, 'a');
    const { held } = await takeBriefly(w1, 'a', '1s');
    await lapsed('a');
    const next = await take(w2);
    const bill = { ...held, usd: 1, op: 'bill' };
    const late = { ...held, cost: { usd: 2 }, op: 'late' };
    const { seq } = await w1.cost(board, bill);
    expect(await w1.cost(board, bill)).toMatchObject({ seq, replayed: true });
    for (const _ of [1, 2]) expect((await refusal(w1.complete(board, late))).code).toBe('CLAIM_NOT_HELD');
    expect((await show('a')).claim?.attempt).toBe(next.attempt);

    const { record } = await boss.close(board);
    await w1.cost(board, bill);
    await w1.cost(board, { ...held, usd: 4 });
    expect((await refusal(w2.complete(board, { ...next.held, cost: { usd: 8 } }))).code).toBe('BOARD_CLOSED');
    expect((await show('a')).attempts.map(({ cost }) => cost?.usd)).toEqual([7, 8]);
    expect((await boss.record(board)).record).toEqual(record);
  });

  test('an amount that is negative, no number or missing is refused', async () => {
    const { board, w1, take, show } = await open({}, 'a');
    const { held } = await take(w1);
    for (const [verb, body, field] of [
      ['cost', { usd: -0.01 }, 'usd'],
      ['cost', { usd: '2' }, 'usd'],
      ['cost', { usd: null }, 'usd'],
      ['cost', { tokens: 1.5 }, 'tokens'],
      ['cost', {}, 'usd'],
      ['complete', { cost: { usd: -1 } }, 'cost.usd'],
    ] as const) {
      const { error } = await rig.raw('w1', board, verb, { ...held, ...body });
      expect(error).toMatchObject({ code: 'INVALID_REQUEST', field });
    }
    expect((await refusal(w1.cost(board, { ...held, usd: Number.NaN }))).field).toBe('usd');
    expect(await show('a')).toMatchObject({ state: 'claimed', cost: { usd: null } });
  });

  test('an attempt that reported none is unknown, and one that reported zero is free', async () => {
    const { board, w1, take, show } = await open({}, 'a');
    await w1.abandon(board, (await take(w1)).held);
    expect((await show('a')).cost).toEqual({ usd: null, tokens: null, unknown_attempts: 1 });
    const { item } = await w1.complete(board, { ...(await take(w1)).held, cost: { usd: 0 } });
    expect(item.attempts.map(({ cost }) => cost)).toEqual([null, { usd: 0, tokens: null }]);
    expect(item.cost).toEqual({ usd: 0, tokens: null, unknown_attempts: 1 });
  });

  test('a spent budget stops new claims and says so, and raising it resumes them', async () => {
    const { board, boss, w1, w2, take } = await open({ budget_usd: 5 }, 'a', 'b');
    const { held } = await take(w1);
    await w1.cost(board, { ...held, usd: 5 });
    const says = expect.stringContaining('the budget is spent ($5.00 of $5.00)');
    expect(await w2.claim(board)).toMatchObject({ item: null, why: 'budget', reason: says });
    expect(await refusal(take(w2, 'b'))).toMatchObject({ code: 'NOT_READY', message: says });
    expect((await w1.complete(board, { ...held, next: true })).next).toMatchObject({ why: 'budget' });
    const waiting = grant(w2, board, { wait: '30s' });
    expect(await boss.status(board)).toMatchObject({ stuck: true, summary: says });
    await boss.configure(board, { budget_usd: 6 });
    expect((await waiting).item.id).toBe('b');
  });
});

test.concurrent('a claim hands over all that a stranger needs', async () => {
  const { board, boss, w1, w2, w3, take, takeBriefly, lapsed } = await open({}, 'base');
  const work = { id: 'a', title: 'Port it', detail: 'All of it', data: { n: 1 }, after: ['base'] };
  await boss.post(board, { items: [work] });
  await w1.complete(board, { ...(await take(w1)).held, note: 'API is in', artifacts: ['pr/1'] });

  const first = (await take(w1)).held;
  await w1.effect(board, { ...first, key: 'pr', status: 'begin' });
  await w1.effect(board, { ...first, key: 'pr', status: 'done', ref: 'pr/2' });
  await w1.effect(board, { ...first, key: 'mail', status: 'begin', ref: 'mailto:ops@example.com' });
  await w1.abandon(board, { ...first, reason: 'out of context', artifacts: ['branch/a'] });
  const { question } = await w1.block(board, {
    ...(await take(w1)).held,
    question: 'Which port?',
    evidence: 'ci.log',
  });
  await boss.answer(board, { question: question!.id, answer: '8080' });
  const { held } = await takeBriefly(w2, 'a', '1s');
  await lapsed('a');
  await refusal(w2.complete(board, { ...held, note: 'all but the tests', artifacts: ['branch/b'] }));

  expect((await take(w3)).item).toMatchObject({
    ...work,
    result: null,
    attempts: [
      { worker: 'w1', outcome: 'abandoned', reason: 'out of context', artifacts: ['branch/a'] },
      { worker: 'w1', outcome: 'blocked', reason: 'Which port?', artifacts: ['ci.log'] },
      { worker: 'w2', outcome: 'lapsed', note: 'all but the tests', artifacts: ['branch/b'] },
      { worker: 'w3', outcome: null },
    ],
    answers: [{ question: 'Which port?', answer: '8080', by: 'boss' }],
    effects: [
      { key: 'pr', status: 'done', ref: 'pr/2' },
      { key: 'mail', status: 'begun', ref: 'mailto:ops@example.com' },
    ],
    prerequisites: [{ id: 'base', met: true, result: { note: 'API is in', artifacts: ['pr/1'] } }],
  });
});

describe.concurrent('review', () => {
  test("a completed item and its dependants wait for someone else's verdict", async () => {
    const { board, boss, ci, w1, w2, take } = await open({ review: true }, 'a');
    await boss.post(board, { items: [{ id: 'b', title: 'b', after: ['a'] }] });
    const { held } = await grant(w1, board, { seat: 'one' });
    const { item } = await w1.complete(board, { ...held, disposition: 'migrated', evidence: 'pr/1' });
    expect(item).toMatchObject({ state: 'review', disposition: null });
    expect((await refusal(take(w2, 'b'))).message).toContain('its prerequisite a (review)');
    expect((await refusal(w1.verdict(board, { ...held, pass: true }))).code).toBe('FORBIDDEN');
    const waiting = grant(w2, board, { wait: '30s' });
    expect((await ci.verdict(board, { ...held, pass: true, evidence: 'ci/1' })).item).toMatchObject({
      state: 'done',
      disposition: 'migrated',
      verdicts: [{ attempt: held.attempt, pass: true, by: 'ci', evidence: 'ci/1' }],
    });
    expect((await waiting).item.id).toBe('b');
  });

  test('a verdict for an earlier attempt cannot pass a later one', async () => {
    const { board, boss, ci, w1, w2, take, show } = await open({ review: true }, 'a');
    const earlier = (await take(w1)).held;
    await w1.complete(board, earlier);
    await boss.reopen(board, { item: 'a' });
    const stale = async () => (await refusal(ci.verdict(board, { ...earlier, pass: true }))).code;
    const { held } = await take(w2);
    expect(await stale()).toBe('ILLEGAL_TRANSITION');
    await w2.complete(board, held);
    expect(await stale()).toBe('ILLEGAL_TRANSITION');
    expect(await show('a')).toMatchObject({ state: 'review', verdicts: [] });
  });

  test.for([
    [true, 'done', 'done'],
    [false, 'blocked', 'failed'],
  ] as const)('a verdict of %s on a claimed item ends the claim', async ([pass, state, outcome]) => {
    const { board, ci, w1, take } = await open({}, 'a', 'b');
    const { held } = await take(w1);
    const { item } = await ci.verdict(board, { ...held, pass });
    expect(item).toMatchObject({ state, claim: null, attempts: [{ outcome }] });
    expect((await refusal(w1.renew(board, held))).code).toBe('CLAIM_NOT_HELD');
    expect((await take(w1)).item.id).toBe('b');
  });

  test("a failure is a question of that item's own", async () => {
    const { board, boss, ci, w1, take, show } = await open({ review: true }, 'a', 'b');
    for (const _ of ['a', 'b']) {
      const { held } = await take(w1);
      await w1.complete(board, { ...held, artifacts: ['pr/1'] });
      await ci.verdict(board, { ...held, pass: false, note: '3 tests fail', evidence: 'ci/2' });
    }
    const { questions } = await boss.questions(board, { status: 'open' });
    expect(questions).toMatchObject([
      { question: '3 tests fail', items: ['a'], evidence: 'ci/2' },
      { items: ['b'] },
    ]);
    await boss.answer(board, { question: questions[0]!.id, answer: 'Mend them' });
    expect((await show('b')).state).toBe('blocked');
    expect((await take(w1)).item).toMatchObject({
      id: 'a',
      result: null,
      attempts: [{ outcome: 'failed', reason: '3 tests fail', artifacts: ['pr/1'] }, {}],
      answers: [{ answer: 'Mend them' }],
    });
  });
});

describe.concurrent('dispositions', () => {
  test('each has evidence, and is superseded but never edited, also after the close', async () => {
    const { board, boss, ci, w1, take } = await open({}, 'a');
    const done = { ...(await take(w1)).held, disposition: 'migrated' };
    expect((await refusal(w1.complete(board, done))).field).toBe('evidence');
    expect((await rig.raw('ci', board, 'dispose', { item: 'a', disposition: 'dead' })).error.field).toBe(
      'evidence',
    );
    const [first] = (await w1.complete(board, { ...done, evidence: 'pr/1' })).item.dispositions;
    const { record } = await boss.close(board);
    expect(
      (await ci.dispose(board, { item: 'a', disposition: 'dropped', evidence: 'pr/2' })).item,
    ).toMatchObject({
      disposition: 'dropped',
      evidence: 'pr/2',
      dispositions: [
        { ...first, disposition: 'migrated', evidence: 'pr/1', by: 'w1' },
        { disposition: 'dropped', by: 'ci' },
      ],
    });
    expect((await boss.record(board)).record).toEqual(record);
  });

  test('work is disposed of unclaimed, and releases its dependants only if delivered', async () => {
    const { board, boss, ci, w1, take } = await open({}, 'a');
    await boss.post(board, { items: [{ id: 'b', title: 'b', after: ['a'] }] });
    for (const disposition of ['dead', 'dropped', 'deferred']) {
      const { item } = await ci.dispose(board, { item: 'a', disposition, evidence: 'why.md' });
      expect(item).toMatchObject({ state: 'done', attempts: [] });
      expect((await refusal(take(w1, 'b'))).message).toContain(`a was not delivered (${disposition})`);
    }
    await ci.dispose(board, { item: 'a', disposition: 'migrated', evidence: 'pr/1' });
    expect((await take(w1)).item).toMatchObject({
      id: 'b',
      prerequisites: [{ result: { artifacts: ['pr/1'] } }],
    });
  });

  test('a board with its own dispositions knows no others', async () => {
    const { board, ci } = await open({ dispositions: { shipped: true, cut: false } }, 'a');
    const dispose = (disposition: string) => ci.dispose(board, { item: 'a', disposition, evidence: 'pr/1' });
    expect((await refusal(dispose('migrated'))).message).toContain('use one of cut, shipped');
    expect((await dispose('shipped')).item.dispositions).toMatchObject([{ delivered: true }]);
  });

  test.for([
    ['diff --git a b\n+one', 'on one line'],
    ['DATA:text/plain;base64,aGk=', 'data: URI'],
    ['https://me:hunter2@example.com/x', 'password'],
  ] as const)('the pasted payload %j is refused with the reason', async ([pasted, reason]) => {
    const { board, ci, w1, take, history } = await open({}, 'a', 'b');
    const { held } = await take(w1);
    const before = await history();
    for (const send of [
      () => w1.complete(board, { ...held, artifacts: ['fine.md', pasted] }),
      () => w1.abandon(board, { ...held, artifacts: [pasted] }),
      () => w1.block(board, { ...held, question: 'Why?', evidence: pasted }),
      () => w1.effect(board, { ...held, key: 'pr', status: 'begin', ref: pasted }),
      () => ci.verdict(board, { ...held, pass: true, evidence: pasted }),
      () => ci.dispose(board, { item: 'b', disposition: 'dead', evidence: pasted }),
    ]) {
      const { code, message } = await refusal(send());
      expect([code, message]).toEqual(['INVALID_REQUEST', expect.stringContaining(reason)]);
      expect(message).not.toContain(pasted);
    }
    expect(await history()).toEqual(before);
  });
});
