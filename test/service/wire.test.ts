import { beforeAll, describe, expect, test } from 'vitest';
import { pages } from '../../src/client/pages.js';
import { VERBS } from '../../src/protocol/verbs/index.js';
import { grant, useRig } from '../support/rig.js';

const rig = useRig();
const many = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));

describe('bad input gets a typed refusal that names the cause, and changes nothing', () => {
  let board: string;
  beforeAll(async () => {
    board = await rig.board({}, 'a');
  });
  const item = (fields: object) => ({ items: [{ title: 'good' }, { title: 't', ...fields }] });
  const nested = (depth: number) =>
    `{"items":[{"title":"t","data":${'['.repeat(depth)}${']'.repeat(depth)}}]}`;

  test.each([
    ['post', '{"items": [', 'INVALID_REQUEST', 'body'],
    ['post', Uint8Array.of(0x22, 0xff, 0x22), 'INVALID_REQUEST', 'body'],
    ['claim', '[]', 'INVALID_REQUEST', 'body'],
    ['claim', 'null', 'INVALID_REQUEST', 'body'],
    ['steal', {}, 'INVALID_REQUEST', 'verb'],
    ['constructor', {}, 'INVALID_REQUEST', 'verb'],
    ['claim.more', {}, 'INVALID_REQUEST', 'subject'],
    ['claim', { actor: 'boss' }, 'INVALID_REQUEST', 'actor'],
    ['claim', '{"__proto__":{"item":"a"}}', 'INVALID_REQUEST', '__proto__'],
    ['claim', { item: 7 }, 'INVALID_REQUEST', 'item'],
    ['claim', { seat: 'a.b' }, 'INVALID_REQUEST', 'seat'],
    ['claim', { wait: 'soon' }, 'INVALID_REQUEST', 'wait'],
    ['claim', { wait: '61s' }, 'LIMIT_EXCEEDED', 'wait'],
    ['complete', { item: 'a' }, 'INVALID_REQUEST', 'attempt'],
    ['complete', { item: 'a', attempt: 'x', artifacts: many(21, String) }, 'LIMIT_EXCEEDED', 'artifacts'],
    ['configure', { lease: '999ms' }, 'LIMIT_EXCEEDED', 'lease'],
    ['configure', { lease: '8d' }, 'LIMIT_EXCEEDED', 'lease'],
    ['configure', { done_when: 'tomorrow' }, 'INVALID_REQUEST', 'done_when'],
    ['list', { cursor: 'x' }, 'INVALID_REQUEST', 'cursor'],
    ['list', { limit: 0 }, 'INVALID_REQUEST', 'limit'],
    ['post', { items: [] }, 'INVALID_REQUEST', 'items'],
    ['post', { items: many(1001, () => ({ title: 't' })) }, 'LIMIT_EXCEEDED', 'items'],
    ['post', { items: many(400_000, () => 1) }, 'LIMIT_EXCEEDED', 'items'],
    ['post', item({ titel: 'x' }), 'INVALID_REQUEST', 'items[1].titel'],
    ['post', item({ title: 'two\nlines' }), 'INVALID_REQUEST', 'items[1].title'],
    ['post', item({ title: 'x'.repeat(501) }), 'LIMIT_EXCEEDED', 'items[1].title'],
    ['post', item({ title: '\ud800' }), 'INVALID_REQUEST', 'items[1].title'],
    ['post', item({ id: 'a b' }), 'INVALID_REQUEST', 'items[1].id'],
    ['post', item({ id: 'x'.repeat(5000) }), 'LIMIT_EXCEEDED', 'items[1].id'],
    ['post', item({ detail: 'é'.repeat(16_385) }), 'LIMIT_EXCEEDED', 'items[1].detail'],
    ['post', item({ data: { '\udc00': 1 } }), 'INVALID_REQUEST', 'items[1].data'],
    ['post', item({ data: 'x'.repeat(32_768) }), 'LIMIT_EXCEEDED', 'items[1].data'],
    ['post', '{"items":[{"title":"t","data":1e999}]}', 'INVALID_REQUEST', 'items[0].data'],
    ['post', nested(33), 'LIMIT_EXCEEDED', 'items[0].data'],
    ['post', nested(400_000), 'LIMIT_EXCEEDED', 'items[0].data'],
  ])('%#: %s', async (verb, body, code, field) => {
    const { ok, error } = await rig.raw('boss', board, verb, body);
    expect({ ok, ...error }).toMatchObject({
      ok: false,
      code,
      field,
      retryable: false,
      message: expect.stringContaining(field),
    });
    expect((await rig.raw('boss', board, 'status', '')).board.seq).toBe(2);
  });

  test('a name in the subject is checked too, and values at the limits pass', async () => {
    expect((await rig.raw('_workboard', board, 'status')).error.field).toBe('actor');
    expect((await rig.raw('boss', 'b'.repeat(65), 'open')).error.field).toBe('board');
    const other = await rig.board();
    expect(
      (await rig.raw('boss', other, 'post', item({ title: 'x'.repeat(500), detail: 'é'.repeat(16_384) }))).ok,
    ).toBe(true);
    expect((await rig.raw('boss', other, 'post', nested(32))).ok).toBe(true);
  });
});

test("a request whose reply subject is not the actor's inbox is dropped unread", async () => {
  const board = await rig.board();
  const heard: string[] = [];
  const replies = [
    `$KV.workboard_items.${board}.board`,
    `workboard.room.${board}`,
    '_INBOX_other.1',
    '_INBOX__service.1',
    '_INBOX_w.1',
  ];
  for (const reply of replies) {
    rig.connection.subscribe(reply, {
      callback: (_, message) => void (message.string().startsWith('{') && heard.push(reply)),
    });
    rig.connection.publish(`workboard.v1.w.${board}.post`, JSON.stringify({ items: [{ title: reply }] }), {
      reply,
    });
  }
  await expect.poll(() => heard).toEqual(['_INBOX_w.1']);
  expect((await rig.raw('w', board, 'list')).items.map(({ title }: any) => title)).toEqual(['_INBOX_w.1']);
});

test('lists are paged with nothing lost or doubled', async () => {
  const ids = many(120, (index) => `i${index}`);
  const board = await rig.board({}, ...ids);
  const boss = await rig.as('boss');
  for (const item of ['i3', 'i77']) await boss.withdraw(board, { item });
  const all = async (ask: (cursor?: string) => Promise<any>, name: string) => {
    const found = [];
    for await (const page of pages(ask)) found.push(page[name]);
    return found;
  };
  const listed = await all((cursor) => boss.list(board, { cursor }), 'items');
  expect(listed.map((page) => page.length)).toEqual([50, 50, 20]);
  expect(listed.flat().map(({ id }) => id)).toEqual(ids);
  expect(
    await all((cursor) => boss.list(board, { cursor, state: 'withdrawn', limit: 1 }), 'items'),
  ).toMatchObject([[{ id: 'i3' }], [{ id: 'i77' }]]);
  const entries = await all((cursor) => boss.history(board, { cursor, after: 1 }), 'entries');
  expect(entries.flat().map(({ seq }) => seq)).toEqual(many(122, (index) => index + 2));
  expect((await boss.history(board, { item: 'i3' })).entries.map(({ type }) => type)).toEqual([
    'posted',
    'withdrawn',
  ]);
  const names = (await all((cursor) => boss.boards({ cursor, limit: 1 }), 'boards'))
    .flat()
    .map(({ name }) => name);
  expect(names).toEqual((await boss.boards()).boards.map(({ name }) => name));
  expect(names).toContain(board);

  const waiting = boss.history(board, { after: 123, wait: '20s' });
  await boss.close(board);
  expect((await waiting).entries).toMatchObject([{ seq: 124, type: 'closed' }]);
});

test('no reply outgrows the payload limit, and the work itself is never cut', async () => {
  const board = await rig.board({ max_attempts: 100 });
  const boss = await rig.as('boss');
  // A control character takes six bytes in JSON.
  const heavy = '\u0001'.repeat(32_768);
  const artifacts = many(20, (index) => `${index}${'😀'.repeat(1990)}`);
  const after = many(6, (index) => `p${index}`);
  await boss.post(board, {
    items: [...after.map((id) => ({ id, title: id, detail: heavy })), { id: 'z', title: 'z', detail: heavy }],
  });
  for (const item of after)
    await boss.complete(board, { ...(await grant(boss, board, { item })).held, note: heavy, artifacts });
  for (const index of many(22, Number))
    await boss.abandon(board, { ...(await grant(boss, board)).held, artifacts: index > 19 ? artifacts : [] });
  await boss.link(board, { item: 'z', add: { after } });

  const { item } = await grant(boss, board);
  expect(item).toMatchObject({ id: 'z', detail: heavy, after, truncated: true, attempt_count: 23 });
  expect(item.attempts).toHaveLength(20);
  const notes = [];
  for await (const page of pages((cursor) => boss.history(board, { cursor, limit: 1000 })))
    notes.push(...page.entries.flatMap(({ body }) => body.note ?? []));
  expect(notes).toEqual(after.map(() => heavy));
});

test('replies have the shapes that the verb table declares', async () => {
  const send = async (verb: keyof typeof VERBS, body: object = {}, actor = 'boss') => {
    const { ok, ...reply } = await rig.raw(actor, 'onBoard' in VERBS[verb] ? '_' : 'shapes', verb, body);
    expect({ verb, ok, ...reply }).toEqual({ verb, ok: true, ...VERBS[verb].reply.safeParse(reply).data });
    return reply;
  };
  const claim = async () => ({ item: 'a', attempt: (await send('claim', { item: 'a' })).attempt });
  const evidence = 'proof.txt';
  await send('open', { review: true });
  await send('configure', { budget_usd: 9 });
  await send('post', { items: ['a', 'b', 'c', 'd'].map((id) => ({ id, title: id })) });
  await send('amend', { item: 'a', title: 'x' });
  await send('dispose', { item: 'b', disposition: 'migrated', evidence });
  await send('link', { item: 'a', add: { after: ['b'] } });
  await send('withdraw', { item: 'c' });
  await send('recall', { item: 'd' });
  await send('park', { item: 'a' });
  await send('reopen', { item: 'a' });
  await send('abandon', await claim());
  const { question } = await send('block', { ...(await claim()), question: 'why?' });
  await send('answer', { question: question.id, answer: 'because' });
  const held = await claim();
  await send('renew', held);
  await send('cost', { ...held, usd: 1 });
  await send('effect', { ...held, key: 'pr', status: 'begin' });
  await send('resolve', { item: 'a', key: 'pr', status: 'done', ref: 'pr/1' });
  await send('complete', { ...held, next: true });
  await send('verdict', { ...held, pass: true }, 'ci');
  await send('show', { item: 'a' });
  for (const verb of [
    'leave',
    'close',
    'ping',
    'boards',
    'status',
    'list',
    'questions',
    'history',
    'record',
  ] as const)
    await send(verb);
});

test('under overload the service answers UNAVAILABLE, and stores nothing of what it turned away', async () => {
  await rig.serve({ namespace: 'small', capacity: { requests: 4, waits: 2 } });
  const send = (verb: string, body = {}, actor = 'w') => rig.raw(actor, 'b', verb, body, 'small');
  await send('open');
  const waits = await Promise.all(many(5, (index) => send('claim', { wait: '500ms' }, `w${index}`)));
  expect(waits.filter(({ ok }) => ok)).toHaveLength(2);
  const replies = await Promise.all(many(300, () => send('post', { items: [{ title: 't' }] })));
  const refused = replies.filter(({ ok }) => !ok);
  expect(new Set(refused.map(({ error }) => `${error.code} ${error.retryable}`))).toEqual(
    new Set(['UNAVAILABLE true']),
  );
  expect((await send('status')).counts.open).toBe(300 - refused.length);
});
