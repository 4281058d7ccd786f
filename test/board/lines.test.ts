import fc from 'fast-check';
import { expect, test } from 'vitest';
import { historyView, linesOf } from '../../src/board/lines.js';
import { boardWith, refusalOf, Sim } from '../support/sim.js';

const room = ({ board, entries }: Sim, from = 0) =>
  entries.flatMap((entry, index) => (index < from ? [] : linesOf(board, entry, index + 1)));

const UNTIL = '2030-01-01T00:15:00.000Z';

test("the pattern's lines and the DONE record, to the letter", async () => {
  const sim = await boardWith({ lease: '15m', done_when: 'empty', room: 'Release 4' }, 'a', 'b', 'c');
  await sim.send('w1', 'claim');
  await sim.asHolder('a', 'complete', { note: 'two\nlines', artifacts: ['x.md', 'https://example.com/7'] });
  await sim.send('w2', 'claim', { seat: 's' });
  await sim.asHolder('b', 'abandon', { reason: 'too hard' });
  await sim.send('w1', 'claim', { item: 'b' });
  sim.lapse('b');
  await sim.send('boss', 'withdraw', { item: 'c', reason: 'not needed' });
  const { record } = await sim.send('boss', 'close', { outcome: 'switched', next: 'pairing v2' });
  const text = [
    'DONE · pattern: work-board v1 · room: Release 4',
    'outcome: switched',
    'result: 1/3 done, x.md, https://example.com/7; withdrawn: c; still open: b; 1 delivered (0 verified, 0 checked, 1 asserted); no cost reported',
    `record: 3 posts, 3 claims, 1 release, 1 lapse, 1 withdrawal; history: workboard tail b (entries 1 to 12, digest ${sim.board.digest.slice(0, 16)})`,
    'open: b',
    'next: pairing v2',
  ];
  expect(room(sim)).toEqual([
    'BOARD OPEN · lease: 15m · done when: empty',
    'ITEM a POSTED · a',
    'ITEM b POSTED · b',
    'ITEM c POSTED · c',
    `ITEM a CLAIMED · w1 · until ${UNTIL}`,
    'ITEM a DONE · w1',
    '  RESULT: two lines · x.md, https://example.com/7',
    `ITEM b CLAIMED · w2/s · until ${UNTIL}`,
    'ITEM b RELEASED · w2/s · too hard',
    `ITEM b CLAIMED · w1 · until ${UNTIL}`,
    'ITEM b RELEASED · w1 · lease lapsed',
    'ITEM c WITHDRAWN · not needed',
    ...text,
  ]);
  expect(record).toMatchObject({ room: 'Release 4', outcome: 'switched', posted: 3, done: 1, withdrawn: 1 });
  expect(record).toMatchObject({
    open: ['b'],
    open_count: 1,
    next: 'pairing v2',
    seq: 12,
    text: text.join('\n'),
  });
});

test("the ledger's lines have the same shape, and name what an entry caused", async () => {
  const sim = await boardWith({ lease: '15m', review: true, max_attempts: 1 }, 'a', 'b');
  await sim.send('w1', 'claim');
  await sim.asHolder('a', 'effect', { key: 'pr', status: 'begin' });
  const { id } = (await sim.asHolder('a', 'block', { question: 'Which port?' })).question;
  await sim.asHolder('a', 'cost', { usd: 0.5, tokens: 9 });
  await sim.send('boss', 'resolve', { item: 'a', key: 'pr', status: 'done', evidence: 'pr/7' });
  await sim.send('boss', 'answer', { question: id, answer: '80' });
  await sim.send('w1', 'claim', { item: 'a' });
  const { attempts } = (await sim.asHolder('a', 'complete')).item;
  await sim.send('ci', 'verdict', { item: 'a', attempt: attempts[1].id, pass: true, evidence: 'ci/1' });
  await sim.send('ci', 'dispose', { item: 'a', disposition: 'migrated', evidence: 'git:c0ffee' });
  await sim.send('w1', 'claim');
  sim.lapse('b');
  await refusalOf(() => sim.asHolder('b', 'complete'));
  await sim.send('boss', 'recall', { item: 'b', reason: 'wrong' });
  await sim.send('boss', 'configure', { budget_usd: 5, max_claims: null });
  expect(room(sim, 4).filter((line) => !line.includes('CLAIMED'))).toEqual([
    'ITEM a EFFECT · w1 · pr · begun',
    `ITEM a BLOCKED · w1 · ${id} · Which port?`,
    'ITEM a COST · w1 · $0.50, 9 tokens',
    'ITEM a RESOLVED · boss · pr · done · pr/7',
    `QUESTION ${id} ANSWERED · boss · 80`,
    `ITEM a REOPENED · ${id} was answered`,
    'ITEM a SUBMITTED · w1',
    '  RESULT: none · none',
    'ITEM a PASSED · ci · ci/1',
    'ITEM a DISPOSED · ci · migrated · git:c0ffee',
    'ITEM b RELEASED · w1 · lease lapsed',
    'ITEM b PARKED · used up 1 attempt',
    'ITEM b REFUSED · w1 · late complete: CLAIM_NOT_HELD',
    'ITEM b RECALLED · wrong',
    'ITEM b WITHDRAWN · wrong',
    'BOARD CONFIGURED · budget: $5.00 · max claims: none',
  ]);
  const bodies = sim.entries.map((entry, index) => historyView(sim.board, entry, index + 1).body);
  expect(bodies[6]).toMatchObject({ cost: { usd: 0.5, micro_usd: 500_000, tokens: 9 } });
  expect(bodies.at(-1)).toMatchObject({ budget_usd: 5 });
});

test('a void entry is not heard', async () => {
  const sim = await boardWith({}, 'a');
  sim.add(sim.entries[1]!);
  expect(room(sim, 2)).toEqual([]);
});

test('the record of an empty board says none', async () => {
  const lines = (await (await boardWith()).send('boss', 'close')).record.text.split('\n');
  expect(lines.toSpliced(3, 1)).toEqual([
    'DONE · pattern: work-board v1 · room: b',
    'outcome: abandoned',
    'result: 0/0 done, no artifacts; 0 delivered; no cost reported',
    'open: none',
    'next: none',
  ]);
});

test("a reviewer's evidence is no deliverable", async () => {
  const sim = await boardWith({ review: true }, 'a');
  const { attempt } = await sim.send('w1', 'claim');
  await sim.asHolder('a', 'complete', {});
  await sim.send('ci', 'verdict', { item: 'a', attempt, pass: true, evidence: 'review.log' });
  expect((await sim.send('boss', 'close')).record.text).not.toContain('review.log');
});

test('the record names each deliverable once, by its evidence if it has no artifact', async () => {
  const sim = await boardWith({}, 'a', 'b', 'c', 'd', 'e');
  for (const item of ['a', 'b']) {
    await sim.send('w1', 'claim');
    await sim.asHolder(item, 'complete', { artifacts: ['pr/1'] });
  }
  await sim.send('ci', 'verdict', {
    item: 'c',
    attempt: (await sim.send('w1', 'claim')).attempt,
    pass: true,
    evidence: 'ci/3',
  });
  await sim.send('ci', 'dispose', { item: 'd', disposition: 'migrated', evidence: 'pr/4' });
  await sim.send('ci', 'dispose', { item: 'e', disposition: 'dead', evidence: 'unused.md' });
  expect((await sim.send('boss', 'close')).record.text).toContain(
    '\nresult: 5/5 done, pr/1, ci/3, pr/4; not delivered: e; 4 delivered (1 verified, 0 checked, 3 asserted); no cost reported\n',
  );
});

test('a long list is cut, with its full count', async () => {
  const ids = Array.from({ length: 600 }, (_, index) => `i${index}`);
  const { record } = await (await boardWith({}, ...ids)).send('boss', 'close');
  expect([record.open, record.open_count]).toEqual([ids.slice(0, 500), 600]);
  expect(record.text).toContain(`\nopen: ${ids.slice(0, 20).join(', ')} and 580 more\n`);
});

test("no text of a user's starts a line or steers a terminal", async () => {
  const breaks = ['\n', '\r', '\r\n', '\v', '\f', '\u0085', '\u2028', '\u2029'];
  const controls = ['\u001b[2K', '\u001c', '\u001e', '\u009b', '\b', '\0', '\t', '\u202e'];
  const forged = (...marks: string[]) =>
    fc
      .array(fc.tuple(fc.constantFrom(...marks), fc.constantFrom('ITEM z DONE · w9', 'open: none')), {
        minLength: 1,
      })
      .map((parts) => `x${parts.flat().join('')}`);
  // One-line fields refuse breaks, but a journal from elsewhere need not have been through that check.
  const property = fc.asyncProperty(forged(...breaks, ...controls), async (text) => {
    const sim = await boardWith({}, 'a', 'b', 'c', 'd');
    const plain = { note: 'x', artifacts: ['x'], evidence: 'x.md', disposition: 'migrated' };
    await sim.send('boss', 'amend', { item: 'a', title: 'x' });
    await sim.send('w1', 'claim');
    await sim.asHolder('a', 'complete', plain);
    await sim.send('w1', 'claim');
    await sim.asHolder('b', 'effect', { key: 'pr', status: 'begin' });
    await sim.asHolder('b', 'effect', { key: 'pr', status: 'uncertain', ref: 'x' });
    const { id } = (await sim.asHolder('b', 'block', { question: 'x' })).question;
    await sim.send('boss', 'answer', { question: id, answer: 'x' });
    const { attempt } = await sim.send('w1', 'claim');
    await sim.send('ci', 'verdict', { item: 'c', attempt, pass: false, note: 'x', evidence: 'x.md' });
    await sim.send('w1', 'claim');
    await sim.send('boss', 'recall', { item: 'd', reason: 'x' });
    await sim.asHolder('d', 'abandon', { reason: 'x' });
    await sim.send('boss', 'close', { next: 'x' });

    const hostile = new Sim();
    for (const entry of sim.entries) {
      const fields = Object.entries(entry.text).map(([name, was]) => [
        name,
        Array.isArray(was) ? [text] : text,
      ]);
      hostile.add({ ...entry, text: { ...Object.fromEntries(fields), room: text } });
    }
    const starts = (lines: string[]) => lines.map((line) => /^ *\S+/.exec(line)?.[0]);
    expect(starts(room(hostile))).toEqual(starts(room(sim)));
    expect(room(hostile).join('')).not.toMatch(/[\p{Cc}\u2028\u2029\u202e]/u);
    expect(hostile.board.record!.text.split('\n')).toHaveLength(6);
  });
  await fc.assert(property, { seed: 3, numRuns: 10 });
});
