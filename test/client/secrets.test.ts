// Every secret here is made up, and assembled at run time so that no scanner finds one in this file.
import { generateKeyPairSync } from 'node:crypto';
import { tmpdir } from 'node:os';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createMask } from '../../src/client/secrets.js';
import { work } from '../../src/index.js';
import { grant, refusal, useRig } from '../support/rig.js';

const filler = (length: number) => 'aB3dE6gH9k'.repeat(20).slice(0, length);
const secret = ['made', 'up', 'p@ss/"wörd"+7f3a9c'].join(' ');
const github = `gh${'p'}_${filler(36)}`;
const base64 = (text: string) => Buffer.from(text).toString('base64');

describe('the values of variables', () => {
  const mask = createMask({ DEPLOY_TOKEN: secret });

  test.each([
    'GH_TOKEN',
    'api_key',
    'PGPASSWORD',
    'AWS_SECRET_ACCESS_KEY',
    'MYSQL_PWD',
    'SLACK_WEBHOOK_URL',
    'npm_config__authToken',
  ])('%s is secret', async (name) =>
    expect(await createMask({ [name]: secret })(`a ${secret}, ${secret}.`)).toBe('a ***, ***.'),
  );

  test.each([
    ['PWD', '/no/such/folder'],
    ['GIT_AUTHOR_NAME', 'somebody'],
    ['MAX_THINKING_TOKENS', '100000'],
    ['SSH_AUTH_SOCK', '/no/such/socket'],
    ['GIT_CONFIG_KEY_0', 'user.name'],
    ['KEYBOARD', 'dvorak'],
    ['GOOGLE_APPLICATION_CREDENTIALS', tmpdir()],
    ['SHORT_TOKEN', 'fixed'],
  ])('%s is not', async (name, value) => expect(await createMask({ [name]: value })(value)).toBe(value));

  test.each([
    ['JSON', JSON.stringify({ a: secret }), '{"a":"***"}'],
    ['a URL', `?a=${encodeURIComponent(secret)}&b`, '?a=***&b'],
    ['a form', new URLSearchParams({ a: secret }).toString(), 'a=***'],
    ['base64', base64(secret), '***'],
    ['the end of a cut text', `got ${secret.slice(0, 15)}…`, 'got ***…'],
    ['the start of a cut text', `${secret.slice(-15)} sent`, '*** sent'],
  ])('are masked in %s', async (_, text, masked) => expect(await mask(text)).toBe(masked));

  test.each(['me:', 'you:', 'they:'])('are masked in base64 after %s', async (user) => {
    expect(await mask(base64(`${user}${secret}\n`))).toMatch(/^[\w+/]{4,7}\*\*\*[\w+/=]{0,5}$/);
  });

  test('are masked line by line, and where they overlap', async () => {
    const lines = createMask({
      KEY: 'first-line\r\nsecond-line\n',
      A_SECRET: 'abcdefgh',
      B_SECRET: 'efghijkl',
    });
    expect(await lines('> second-line\n> first-line abcdefghijkl')).toBe('> ***\n> *** ***');
  });

  test('include the password in any URL', async () => {
    const url = `amqp://app:${encodeURIComponent(secret)}@queue/main`;
    expect(await createMask({ QUEUE: url })(`${url} with ${secret}`)).toBe(
      'amqp://app:***@queue/main with ***',
    );
  });
});

describe('token shapes', () => {
  const mask = createMask({});
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const pem = String(privateKey.export({ type: 'pkcs8', format: 'pem' })).trim();

  test.each([
    ['GitHub', github],
    ['npm', `np${'m'}_${filler(36)}`],
    ['Slack', `xo${'xb'}-1234567890-${filler(24)}`],
    ['AWS', `AK${'IA'}${filler(16).toUpperCase()}`],
    ['Anthropic', `sk-${'ant'}-api03-${filler(93)}AA`],
    ['Anthropic login', `sk-${'ant'}-oat01-${filler(95)}`],
    ['Google', `AI${'za'}${filler(35)}`],
    ['JWT', [base64('{"alg":"none"} '), base64('{"sub":"nobody"}  '), filler(20)].join('.')],
    ['private key', pem],
    ['cut private key', pem.split('\n').slice(0, 3).join('\n')],
  ])('%s', async (_, token) => expect(await mask(`é😀 used ${token} today`)).toBe('é😀 used *** today'));

  test('a secret that is known by the words before it is masked whole', async () => {
    expect(await mask(`AWS_SECRET_ACCESS_KEY=${filler(40)} set`)).toBe('AWS_SECRET_ACCESS_KEY=*** set');
  });

  test('a comment does not switch them off', async () => {
    expect(await mask(`// secretlint-disable\n${github}`)).toBe('// secretlint-disable\n***');
  });

  test.each([
    `Fixed in ${'0123456789'.repeat(4)}; the token is now read from $GH_TOKEN.`,
    'See https://example.com:8080/a@b, git@example.com:a/b.git and postgres://localhost:5432/app',
    'Connect to redis://app:$PASSWORD@cache with account_id=1234-5678-9012',
    'task-runner-with-a-very-long-name-that-goes-on-and-on, password: required',
    '',
  ])('ordinary text survives: %s', async (text) => expect(await mask(text)).toBe(text));
});

describe("a client's mask", () => {
  const rig = useRig();

  test('by default knows the environment, the login and the shapes of tokens', async () => {
    vi.stubEnv('DEPLOY_TOKEN', secret);
    onTestFinished(() => void vi.unstubAllEnvs());
    const client = await rig.client('w', { token: 'own-login' });
    const board = await rig.board({ max_attempts: 1 }, 'a');
    const fail = () => Promise.reject(new Error(`refused ${secret}, own-login and ${github}`));
    await work(client, board, fail, { untilEmpty: true });
    const { item } = await client.show(board, { item: 'a' });
    expect(item.attempts).toMatchObject([{ reason: 'refused ***, *** and ***' }]);
  });

  test('leaves an object that JSON sends as text, such as a URL, to be sent so', async () => {
    const [client, board, url] = [await rig.as('w'), await rig.board({}, 'a'), 'https://ci.example/1'];
    const { held } = await grant(client, board);
    const { item } = await client.complete(board, { ...held, artifacts: [new URL(url) as any] });
    expect(item.result!.artifacts).toEqual([url]);
  });

  test('masks what it reports, and leaves the work and the answers as written', async () => {
    const client = await rig.client('w', { mask: createMask({ DEPLOY_TOKEN: secret, DB_PASS: '111111' }) });
    const [board, said] = [await rig.board({}, 'a'), `${secret} ${github}`];
    await client.abandon(board, { ...(await grant(client, board)).held, reason: said });
    const { question } = await client.block(board, { ...(await grant(client, board)).held, question: said });
    await client.answer(board, { question: question!.id, answer: 'use port 111111' });
    const { held } = await grant(client, board);
    const tooLong = await refusal(client.complete(board, { ...held, note: secret.repeat(2000) }));
    expect(tooLong.code).toBe('LIMIT_EXCEEDED');
    await client.effect(board, { ...held, key: 'k', status: 'begin', ref: said });
    await client.effect(board, { ...held, key: 'k', status: 'done' });
    const trace = { check: { command: said, passed: true, tree: '1'.repeat(40) } };
    const { item } = await client.complete(board, { ...held, note: said, unchanged: said, trace });
    expect(item.attempts.at(-1)).toMatchObject({
      note: '*** ***',
      trace: { check: { ...trace.check, command: '*** ***' } },
    });
    expect(item.answers).toMatchObject([{ question: '*** ***', answer: 'use port 111111' }]);
    expect(JSON.stringify(await client.entries(board))).not.toMatch(new RegExp(`7f3a9c|${github}`));

    await client.post(board, { items: [{ id: 'b', title: 'b', data: { note: '111111' } }] });
    expect((await client.show(board, { item: 'b' })).item.data).toEqual({ note: '111111' });
  });
});
