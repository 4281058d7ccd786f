import { expect, test } from 'vitest';
import { parseEvidence } from '../../src/protocol/evidence.js';
import { boardWith, refusalOf } from '../support/sim.js';

const HASH = 'ab'.repeat(32);
const url = (text: string) => [text, { kind: 'url', url: text }] as const;
const path = (text: string, meant = text) => [text, { kind: 'path', path: meant }] as const;

test.for([
  url('https://example.com/ci/81?tab=log&key=PROJ-7#L3'),
  url('git://example.com/repo.git'),
  url('s3://bucket/report.json'),
  url('urn:ci:81'),
  ['git:4e1f00d', { kind: 'git', commit: '4e1f00d' }],
  ['git:v1.2', { kind: 'git', commit: 'v1.2' }],
  ['git:work/a@b@4e1f00d', { kind: 'git', ref: 'work/a@b', commit: '4e1f00d' }],
  ['git:4e1f00d:docs/my notes.md', { kind: 'git', commit: '4e1f00d', path: 'docs/my notes.md' }],
  path('./Makefile'),
  path('.env'),
  path('ci.log'),
  [`Makefile#sha256=${HASH}`, { kind: 'path', path: 'Makefile', sha256: HASH }],
  path('docs/my notes.md'),
  path('./My Report.pdf'),
  path('C:\\Users\\a b\\log.txt'),
  path('src/app.ts:12:3', 'src/app.ts'),
  path('src/app.ts:12-20', 'src/app.ts'),
  path('test_app.py::test_x', 'test_app.py'),
  path('Makefile:1', 'Makefile'),
  path('notes.md#why', 'notes.md'),
  path('file:///tmp/a%20b.log', '/tmp/a b.log'),
  [`ci.log#sha256=${HASH.toUpperCase()}`, { kind: 'path', path: 'ci.log', sha256: HASH }],
] as const)('%s is a pointer', ([text, parsed]) => {
  expect(parseEvidence(text)).toEqual(parsed);
});

const TOKEN = `gh${'p'}_${'a1B2'.repeat(9)}`;

test.for([
  ['trust me', 'must be a pointer'],
  ['see docs/why.md', 'must be a pointer'],
  ['tests: all green', 'must be a pointer'],
  ['trust:me', 'must be a pointer'],
  ['I/O works, trust me, see notes.md', 'must be a pointer'],
  ['LGTM!', 'must be a pointer'],
  ['looks-good', 'must be a pointer'],
  ['Confirmed.', 'must be a pointer'],
  ['4e1f00d', 'git:COMMIT'],
  ['Makefile', 'put ./ before it'],
  ['n/a', 'must be a pointer'],
  ['-', 'must be a pointer'],
  ['{"ok":true}', 'must be a pointer'],
  ['["a/b.md"]', 'must be a pointer'],
  ['git:--output=x', 'must be a pointer'],
  ['ci.log#sha256=abc', 'must be a pointer'],
  ['https://example.com/log?access_token=s3cr3t', 'has a token'],
  ['https://example.com/log?a=1&X-Amz-Signature=s3cr3t', 'has a token'],
  ['https://example.com/#id_token=s3cr3t', 'has a token'],
  [`https://${TOKEN}@example.com/repo`, 'has a token'],
  [`https://example.com/hook/${TOKEN}`, 'has a token'],
  ['https://ada:s3cr3t@example.com/', 'has a password'],
] as const)('every verb refuses %s as evidence, and stores nothing', async ([evidence, cause]) => {
  const sim = await boardWith({}, 'a', 'b');
  const { attempt } = await sim.send('w1', 'claim');
  await sim.asHolder('a', 'effect', { key: 'pr', status: 'begin' });
  const { seq } = sim.board;
  for (const [actor, verb, body] of [
    ['w1', 'complete', { item: 'a', attempt }],
    ['w1', 'block', { item: 'a', attempt, question: 'Why?' }],
    ['ci', 'verdict', { item: 'a', attempt, pass: true }],
    ['ci', 'dispose', { item: 'b', disposition: 'dead' }],
    ['boss', 'resolve', { item: 'a', key: 'pr', status: 'done' }],
  ] as const) {
    const refusal = await refusalOf(() => sim.send(actor, verb, { ...body, evidence }));
    expect([verb, refusal]).toMatchObject([
      verb,
      { field: 'evidence', message: expect.stringContaining(cause) },
    ]);
    expect(refusal?.message).not.toMatch(/s3cr3t|a1B2/);
  }
  expect(sim.board.seq).toBe(seq);
});

test('an artifact with a token is refused too, and an address with a user or a page is not', async () => {
  const sim = await boardWith({}, 'a');
  await sim.send('w1', 'claim');
  const complete = (...artifacts: string[]) => refusalOf(() => sim.asHolder('a', 'complete', { artifacts }));
  expect((await complete('https://example.com/a?token=1'))?.message).toContain('has a token');
  expect(await complete('ssh://git@example.com/a', 'https://example.com/a?pageToken=2')).toBeUndefined();
});

test("an effect's reference may be a bare id", async () => {
  const sim = await boardWith({}, 'a');
  await sim.send('w1', 'claim');
  await sim.asHolder('a', 'effect', { key: 'ticket', status: 'begin' });
  const { effect } = await sim.send('boss', 'resolve', {
    item: 'a',
    key: 'ticket',
    status: 'done',
    ref: 'PROJ-7',
  });
  expect(effect).toMatchObject({ status: 'done', ref: 'PROJ-7' });
});
