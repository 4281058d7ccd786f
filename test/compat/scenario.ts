// The work that a release's stored data is recorded from.
import assert from 'node:assert/strict';
import pRetry from 'p-retry';
import type { Client } from '../../src/index.js';
import { grant, refusal } from '../support/rig.js';

/** Posted under an `op`, so that a later release can be asked to replay it. */
export const FIRST_POST = {
  op: 'first-post',
  items: [{ id: 'acme/api#7', title: 'Zoë’s 🐛', data: { n: [1] } }],
};

export const claim = async (worker: Client, board: string, item: string) =>
  (await grant(worker, board, { item })).held;

/** A closed board with an addendum, which has used the base `shop`. */
export async function workWholeLife(boss: Client, w1: Client, board: string) {
  await boss.open(board, {
    lease: '1h',
    review: true,
    budget_usd: 50,
    max_attempt_usd: 5,
    knowledge: 'shop',
  });
  await boss.share(board, { text: 'Keep the tests green.' });
  const ids = ['a', 'b', 'c', 'd', 'e'];
  await boss.post(board, { items: ids.map((id) => ({ id, title: `item ${id}`, component: 'api' })) });
  await boss.amend(board, { item: 'a', detail: 'two\nlines' });
  await boss.link(board, { item: 'e', add: { after: ['a'] } });
  await boss.park(board, { item: 'b', reason: 'later' });
  await boss.reopen(board, { item: 'b', reason: 'now' });
  await boss.withdraw(board, { item: 'c', reason: 'not needed' });

  let held = await claim(w1, board, 'a');
  await w1.block(board, { ...held, question: 'Which port?', cost: { usd: 0.25 } });
  const [question] = (await boss.questions(board)).questions;
  await boss.answer(board, { question: question!.id, answer: '8080' });
  await boss.answer(board, { question: question!.id, answer: '8080' });
  held = await claim(w1, board, 'a');
  await w1.cost(board, { ...held, usd: 0.000001, tokens: 900 });
  const begin = { ...held, key: 'pr', status: 'begin', op: 'begin-pr' } as const;
  await w1.effect(board, begin);
  await w1.effect(board, begin);
  await w1.effect(board, { ...held, key: 'pr', status: 'uncertain' });
  await boss.resolve(board, { item: 'a', key: 'pr', status: 'done', evidence: 'https://example.com/pull/7' });
  await w1.complete(board, { ...held, note: 'mended', artifacts: ['out/a.txt'] });
  await boss.verdict(board, { ...held, pass: true, evidence: 'https://example.com/ci/81' });

  held = await claim(w1, board, 'b');
  await w1.block(board, { ...held, question: 'which port' });
  await w1.block(board, { ...held, question: 'Which region?' });
  await w1.abandon(board, { ...held, reason: 'too hard' });
  await boss.dispose(board, { item: 'b', disposition: 'dead', evidence: 'docs/unused.md' });

  held = await claim(boss, board, 'e');
  // The access log keeps this refusal.
  assert.equal((await refusal(boss.verdict(board, { ...held, pass: true }))).code, 'FORBIDDEN');
  await boss.stop(board, { item: 'e', message: 'wrong approach' });
  await boss.abandon(board, { ...held, reason: 'stopped' });

  await boss.configure(board, { lease: '5s', stall_after: '200ms' });
  held = await claim(w1, board, 'd');
  const types = async () => (await boss.history(board, { limit: 100 })).entries.map(({ type }) => type);
  const stored = (type: string) =>
    pRetry(async () => assert((await types()).includes(type)), { retries: 60, factor: 1 });
  await stored('stalled');
  await boss.recall(board, { item: 'd', reason: 'replaced' });
  await stored('lapsed');
  assert.equal((await refusal(w1.complete(board, { ...held, note: 'late' }))).code, 'CLAIM_NOT_HELD');
  await boss.close(board, { outcome: 'switched', next: 'review v1', reason: 'enough' });
  await w1.cost(board, { ...held, usd: 0.5 });
}

/** An open board with a live claim, and an item that waits for it. */
export async function workHalfWay(boss: Client, w1: Client, board: string) {
  await boss.open(board, { lease: '7d' });
  await boss.post(board, FIRST_POST);
  await boss.post(board, { items: [{ id: 'next', title: 'the next', after: ['acme/api#7'] }] });
  const held = await claim(w1, board, 'acme/api#7');
  return { ...held, until: (await w1.renew(board, held)).until };
}
