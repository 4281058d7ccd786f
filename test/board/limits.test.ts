// Caps on cost, stopping an attempt, traces, follow-ups and retried answers.
import { describe, expect, test, vi } from 'vitest';
import { linesOf } from '../../src/board/lines.js';
import { runReport } from '../../src/reports/index.js';
import { boardWith, refusalOf, type Sim } from '../support/sim.js';

const status = (sim: Sim) => sim.send('boss', 'status');
const committed = async (sim: Sim) => (await status(sim)).cost.committed_usd;
const capOf = (claim: any) => claim.item.attempts.at(-1).cap_usd;
const lastLines = ({ board, entries }: Sim) => linesOf(board, entries.at(-1)!, board.seq);

describe('the budget', () => {
  test('64 claims at once get only what fits, and none is stored in vain', async () => {
    const seats = Array.from({ length: 64 }, (_, index) => `s${index}`);
    const sim = await boardWith({ budget_usd: 1, max_attempt_usd: 0.1 }, ...seats);
    const replies = await Promise.all(seats.map((seat) => sim.send('w', 'claim', { seat })));
    expect(replies.map(({ why }) => why ?? 'granted').sort()).toEqual([
      ...Array(54).fill('budget'),
      ...Array(10).fill('granted'),
    ]);
    expect(sim.board.conflicts.size).toBe(0);
    expect(await status(sim)).toMatchObject({ activity: 'busy', cost: { usd: null, committed_usd: 1 } });
  });

  test('a claim that another instance decided on an older view is void if it no longer fits', async () => {
    const sim = await boardWith({ budget_usd: 5, max_attempt_usd: 3 }, 'a', 'b');
    const behind = sim.fork('other');
    await sim.send('w1', 'claim', { item: 'a' });
    await behind.send('w2', 'claim', { item: 'b' });
    expect(sim.add(behind.entries.at(-1)!).conflict?.code).toBe('NOT_READY');
  });

  test('a live attempt counts at its cap or its cost, and an ended one at its cost or else its cap', async () => {
    const sim = await boardWith({ max_attempt_usd: 2 }, 'a', 'b');
    await sim.send('w1', 'claim', { item: 'a' });
    await sim.asHolder('a', 'cost', { usd: 0.5 });
    expect(await committed(sim)).toBe(2);
    await sim.asHolder('a', 'cost', { usd: 2 });
    expect(await committed(sim)).toBe(2.5);
    expect(await refusalOf(() => sim.asHolder('a', 'renew'))).toMatchObject({
      code: 'NOT_RENEWABLE',
      why: 'max_usd',
    });
    await sim.send('w2', 'claim', { item: 'b' });
    await sim.asHolder('b', 'complete', { cost: { tokens: 9 } });
    expect(await committed(sim)).toBe(4.5);
    await sim.asHolder('b', 'cost', { usd: 0 });
    expect(await committed(sim)).toBe(2.5);
  });

  test.each([{}, { item: 'b' }])('the waiting claim %j wakes when a reservation is freed', async (named) => {
    const sim = await boardWith({ budget_usd: 5 }, 'a', 'b');
    await sim.send('w1', 'claim', { max_attempt_usd: 3 });
    const granted = vi.fn();
    const waiting = sim.send('w2', 'claim', { ...named, max_attempt_usd: 3, wait: '60s' }).then(granted);
    expect((await sim.send('w3', 'claim', { max_attempt_usd: 3 })).reason).toBe(
      'the budget has no room ($0.00 of $5.00 is spent, $3.00 is held by the caps of live or unpriced attempts, a claim reserves $3.00); wait for a claim to end',
    );
    expect(granted).not.toHaveBeenCalled();
    await sim.asHolder('a', 'complete', { cost: { usd: 2 } });
    await waiting;
    expect(sim.show('b').claim?.worker).toBe('w2');
  });

  test('a board whose next claim cannot fit is stuck', async () => {
    const sim = await boardWith({ budget_usd: 5, max_attempt_usd: 3 }, 'a', 'b');
    await sim.send('w1', 'claim');
    await sim.asHolder('a', 'complete');
    const advice = expect.stringContaining('raise budget_usd or lower max_attempt_usd');
    expect(await status(sim)).toMatchObject({ stuck: true, summary: advice });
    expect(sim.show('b').not_ready).toEqual(advice);
  });

  test.each([
    [{ max_attempt_usd: 2 }, { max_attempt_usd: 3 }, 2],
    [{ max_attempt_usd: 4 }, { max_attempt_usd: 3 }, 3],
    [{ max_item_usd: 1 }, { max_attempt_usd: 3 }, 1],
    [{ budget_usd: 1.5 }, { max_item_usd: 3 }, 1.5],
    [{ budget_usd: 1.5 }, {}, undefined],
  ])('on a board with %j, a claim with %j has the cap %s', async (settings, caps, cap) => {
    expect(capOf(await (await boardWith(settings, 'a')).send('w', 'claim', caps))).toBe(cap);
  });

  test('the claim that follows a complete has the same caps', async () => {
    const sim = await boardWith({}, 'a', 'b');
    await sim.send('w', 'claim', { max_attempt_usd: 0.3 });
    expect(capOf((await sim.asHolder('a', 'complete', { next: true })).next)).toBe(0.3);
  });

  test('a cap of 0 is refused, and no cap is the same as none', async () => {
    const sim = await boardWith({}, 'a');
    expect(await refusalOf(() => sim.send('w', 'claim', { max_item_usd: 0 }))).toMatchObject({
      field: 'max_item_usd',
    });
    expect((await sim.send('boss', 'open', { max_item_usd: null })).board.max_item_usd).toBeNull();
    expect((await refusalOf(() => sim.send('boss', 'open', { max_item_usd: 1 })))?.message).toContain(
      'another max_item_usd',
    );
  });
});

describe("an item's cap", () => {
  const cost = { usd: 3 };
  const giveUp = (sim: Sim, usd: number) => sim.asHolder('a', 'abandon', { cost: { usd } });

  test.each<[string, (sim: Sim) => Promise<unknown>]>([
    ['an abandon', (sim) => giveUp(sim, 3)],
    ['a lapse of unknown cost', async (sim) => sim.lapse('a')],
    ['a late cost', (sim) => giveUp(sim, 1).then(() => sim.asHolder('a', 'cost', { usd: 2 }))],
    [
      'a late complete',
      (sim) => giveUp(sim, 0).then(() => refusalOf(() => sim.asHolder('a', 'complete', { cost }))),
    ],
    [
      'a lower setting',
      (sim) => giveUp(sim, 1).then(() => sim.send('boss', 'configure', { max_item_usd: 1 })),
    ],
    [
      'a rework',
      async (sim) => {
        const { item } = await sim.asHolder('a', 'complete', { cost });
        await sim.send('ci', 'verdict', {
          item: 'a',
          attempt: item.attempts[0].id,
          pass: false,
          rework: true,
        });
      },
    ],
    [
      'an answer',
      async (sim) => {
        await sim.asHolder('a', 'block', { question: 'Why?', cost });
        expect((await sim.send('boss', 'answer', { question: 'a', answer: 'So' })).reopened).toEqual([]);
      },
    ],
  ])('%s parks an item that has spent it, and reopen gives it anew', async (_, spend) => {
    const sim = await boardWith({ max_item_usd: 3, review: true }, 'a');
    await sim.send('w', 'claim');
    await spend(sim);
    expect(sim.show('a')).toMatchObject({
      state: 'parked',
      reason: expect.stringContaining('reached max_item_usd'),
    });
    await sim.send('boss', 'reopen', { item: 'a' });
    expect(capOf(await sim.send('w', 'claim'))).toBe((await status(sim)).board.max_item_usd);
  });

  test("a retry gets what is left, and an item past a claim's own cap is left to others", async () => {
    const sim = await boardWith({ max_item_usd: 3 }, 'a');
    await sim.send('w', 'claim');
    await giveUp(sim, 2);
    expect(await sim.send('w', 'claim', { max_item_usd: 2 })).toMatchObject({ item: null, why: 'item_cap' });
    await sim.send('boss', 'post', { items: [{ id: 'b', title: 'b' }] });
    expect((await sim.send('w', 'claim', { max_item_usd: 2 })).item.id).toBe('b');
    expect(capOf(await sim.send('w2', 'claim'))).toBe(1);
  });
});

describe('stop', () => {
  async function stopped(request: object) {
    const sim = await boardWith({ max_attempts: 1 }, 'a');
    await sim.send('w', 'claim');
    await sim.send('ops', 'stop', { item: 'a', ...request });
    return sim;
  }

  test('refuses renewals, parks the item, and tells the next attempt', async () => {
    const sim = await stopped({ message: 'Not the\narchive' });
    expect(lastLines(sim)).toEqual(['ITEM a STOP · ops · Not the archive']);
    expect(sim.show('a').stop).toEqual({ by: 'ops', message: 'Not the\narchive', restart: false });
    expect((await status(sim)).stopping).toEqual([sim.show('a').claim!.attempt]);
    expect(await refusalOf(() => sim.asHolder('a', 'renew'))).toMatchObject({
      code: 'NOT_RENEWABLE',
      why: 'stopped',
    });
    await sim.asHolder('a', 'abandon', { artifacts: ['work.diff'] });
    expect(sim.show('a')).toMatchObject({ state: 'parked', reason: 'Not the archive', stop: null });
    expect((await status(sim)).stopping).toEqual([]);
    await sim.send('boss', 'amend', { item: 'a', title: 'Other words' });
    await sim.send('boss', 'reopen', { item: 'a' });
    const [before] = (await sim.send('w', 'claim')).item.attempts;
    expect(before).toMatchObject({
      counts: false,
      stop_message: 'Not the\narchive',
      artifacts: ['work.diff'],
    });
  });

  test.each<[object, string, (sim: Sim) => unknown]>([
    [{ restart: true }, 'open', (sim) => sim.asHolder('a', 'abandon')],
    [{ restart: true }, 'open', (sim) => sim.lapse('a')],
    [{}, 'parked', (sim) => sim.lapse('a')],
    [{}, 'done', (sim) => sim.asHolder('a', 'complete')],
    [{}, 'withdrawn', (sim) => sim.send('boss', 'recall', { item: 'a' }).then(() => sim.lapse('a'))],
  ])('with %j the item can end %s, and uses up no attempt', async (request, state, end) => {
    const sim = await stopped(request);
    await end(sim);
    expect([sim.show('a').state, sim.board.items.get('a')!.attemptsUsed]).toEqual([state, 0]);
  });

  test('a retry does not stop the next attempt', async () => {
    const sim = await stopped({ restart: true, op: 'once' });
    sim.lapse('a');
    await sim.send('w', 'claim');
    const again = await sim.send('ops', 'stop', { item: 'a', restart: true, op: 'once' });
    expect(again).toMatchObject({ replayed: true, item: { state: 'claimed', stop: null } });
  });
});

describe('a trace', () => {
  const check = { command: 'npm test', passed: true, tree: 'b'.repeat(40) };

  test('grows by later reports, also late ones, and says nothing in the room', async () => {
    const sim = await boardWith({}, 'a');
    await sim.send('w', 'claim');
    await sim.asHolder('a', 'cost', { trace: { agent: 'codex', session: 'one' } });
    expect(lastLines(sim)).toEqual([]);
    sim.lapse('a');
    await refusalOf(() => sim.asHolder('a', 'complete', { trace: { session: 'two', check } }));
    expect(sim.show('a').attempts[0]).toMatchObject({
      cost: null,
      trace: { agent: 'codex', session: 'two', check },
    });
    expect(await refusalOf(() => sim.asHolder('a', 'cost', { trace: {} }))).toMatchObject({
      code: 'INVALID_REQUEST',
    });
  });

  test.each([
    [check, 1],
    [{ ...check, passed: false }, 0],
    [undefined, 0],
  ])('with the check %j makes %i checked', async (check, checked) => {
    const sim = await boardWith({}, 'a');
    await sim.send('w', 'claim');
    await sim.asHolder('a', 'complete', { trace: { agent: 'codex', check } });
    const done = runReport(sim.board, { name: 'depth' }, sim.now).find(({ state }) => state === 'done');
    expect(done).toMatchObject({ verified: 0, checked, unchecked: 1 - checked });
  });
});

describe('follow-ups', () => {
  const post = async (sim: Sim, actor: string, from: string, ...ids: string[]) => {
    const items = ids.map((id) => ({ id, title: id, spawned_from: from }));
    return (await sim.send(actor, 'post', { items })).items.map(({ state }: any) => state);
  };

  test('a chain ends at the depth of 3', async () => {
    const sim = await boardWith({}, 'i0');
    for (let depth = 1; (await sim.send('w', 'claim')).item; depth++) {
      await post(sim, 'w', `i${depth - 1}`, `i${depth}`);
      await sim.asHolder(`i${depth - 1}`, 'complete');
    }
    expect(sim.board.items.counts).toMatchObject({ done: 4, parked: 1, open: 0 });
    expect(sim.show('i4').reason).toBe('a follow-up of i0 that is deeper than max_follow_up_depth (3)');
  });

  test('all that stem from one item count, also within one post', async () => {
    const sim = await boardWith({ max_follow_ups: 3 }, 'a', 'other');
    await sim.send('w1', 'claim', { item: 'a' });
    await post(sim, 'w1', 'a', 'b');
    await sim.send('w2', 'claim', { item: 'b' });
    expect(await post(sim, 'w2', 'b', 'c', 'd', 'e')).toEqual(['open', 'open', 'parked']);
    expect(lastLines(sim)[1]).toBe(
      'ITEM e PARKED · a follow-up of a, which has more than max_follow_ups (3)',
    );
    await sim.send('w3', 'claim', { item: 'other' });
    expect(await post(sim, 'w3', 'other', 'f')).toEqual(['open']);
  });

  test('the same one from two items is posted once', async () => {
    const sim = await boardWith({}, 'a', 'b');
    for (const item of ['a', 'b']) {
      await sim.send(item, 'claim', { item });
      expect(await post(sim, item, item, 'found')).toEqual(['open']);
    }
    expect(sim.show('found').spawned_from).toBe('a');
  });

  test("a person's post is none, but that of a worker who has just asked is", async () => {
    const sim = await boardWith({ max_follow_ups: 0 }, 'a');
    await sim.send('w', 'claim');
    expect(await post(sim, 'boss', 'a', 'b')).toEqual(['open']);
    await sim.asHolder('a', 'block', { question: 'Why?' });
    expect(await post(sim, 'w', 'a', 'c')).toEqual(['parked']);
  });
});

describe('an answer', () => {
  async function asking(sim: Sim, question: string) {
    await sim.send('w', 'claim');
    return (await sim.asHolder('a', 'block', { question })).question.id;
  }

  test("by item goes to its question, and a retry leaves the item's next one alone", async () => {
    const sim = await boardWith({}, 'a');
    const request = { question: 'a', answer: 'Yes', op: 'once' };
    expect((await refusalOf(() => sim.send('boss', 'answer', request)))?.message).toContain(
      'has asked no question',
    );
    const id = await asking(sim, 'First?');
    await sim.send('boss', 'answer', request);
    await asking(sim, 'Second?');
    expect(await sim.send('boss', 'answer', request)).toMatchObject({
      replayed: true,
      question: { id },
      reopened: ['a'],
    });
    expect(sim.show('a').question?.question).toBe('Second?');
  });

  test('that changed nothing at first does not supersede a newer one when it is retried', async () => {
    const sim = await boardWith({}, 'a');
    const question = await asking(sim, 'Which?');
    const answer = (answer: string, op: string) => sim.send('boss', 'answer', { question, answer, op });
    await answer('old', '1');
    await answer('old', '2');
    await answer('new', '3');
    const { answers } = (await answer('old', '2')).question;
    expect(answers.map((given: any) => given.answer)).toEqual(['old', 'new']);
  });
});

test("a review's cost does not pass for the unknown cost of the work", async () => {
  const sim = await boardWith({ max_attempt_usd: 2, max_item_usd: 3, review: true }, 'a');
  const { attempt } = await sim.send('w', 'claim');
  await sim.asHolder('a', 'complete');
  await sim.send('ci', 'verdict', { item: 'a', attempt, pass: false, rework: true });
  await sim.send('ci', 'cost', { item: 'a', attempt, usd: 0.25, review: true });
  const cost = { usd: 0.25, unknown_attempts: 1 };
  expect((await status(sim)).cost).toMatchObject(cost);
  expect(sim.show('a').cost).toMatchObject(cost);
  expect(runReport(sim.board, { name: 'cost', by: 'item' }, 0)).toMatchObject([cost]);
  expect(capOf(await sim.send('w', 'claim'))).toBe(0.75);

  await sim.send('w', 'cost', { item: 'a', attempt, usd: 1 });
  await sim.asHolder('a', 'cost', { usd: 0.5 });
  expect((await status(sim)).cost).toMatchObject({ usd: 1.75, unknown_attempts: 0 });
});
