import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'nats';
import { pino } from 'pino';
import { afterAll, describe, expect, test } from 'vitest';
import { startBroker } from '../../src/broker/broker.js';
import { localSettings } from '../../src/broker/local.js';
import { addUser, listUsers, type NewUser, removeUser } from '../../src/broker/users.js';
import { connect as connectClient } from '../../src/client/client.js';
import { type ServingOptions, startServing } from '../../src/run/serving.js';
import { useCli } from '../support/cli.js';
import { ownPort } from '../support/ports.js';
import { refusal, useRig } from '../support/rig.js';
import { places, readAll } from './support.js';

const [cli, rig] = [useCli(), useRig(0)];
const undo: (() => unknown)[] = [];
afterAll(async () => {
  for (const step of undo.reverse()) await step();
});

async function site(more: Partial<ServingOptions> = {}) {
  const dataDir = join(cli.folder(), 'data');
  const embedded = { port: await ownPort(), sync: 'relaxed' } as const;
  const client = async (options: object) => {
    const made = await connectClient(options);
    undo.push(made.disconnect);
    return made;
  };
  return {
    dataDir,
    client,
    async serve() {
      const serving = await startServing({ dataDir, embedded, log: pino({ enabled: false }), ...more });
      undo.push(serving.stop);
      return { ...serving, boss: await client({ ...localSettings(dataDir), actor: 'boss' }) };
    },
    add: (name: string, rest: Partial<NewUser> = {}) =>
      addUser(dataDir, { name, roles: ['worker'], ...rest }),
    run: (line: string) => cli.run([...line.split(' '), '--data', dataDir]),
  };
}

const fieldsOf = (file: string) => JSON.parse(readFileSync(file, 'utf8'));
const told = (lines: any[]) => lines.map(({ type, body }) => `${type} ${body.user ?? ''}`.trim());

describe('credentials', () => {
  test('are on the stream when added, replaced and removed, also while no service ran, and never their secret', async () => {
    const { serve, add, dataDir } = await site();
    const early = await add('w1', { boards: ['ops'] });
    expect(early.recorded).toBe(false);
    const secrets = [fieldsOf(early.file).secret];
    const first = await serve();
    await first.boss.open('ops');
    const replaced = await add('w1', { roles: ['poster'], replace: true });
    secrets.push(fieldsOf(replaced.file).secret);
    expect(replaced.recorded).toBe(true);
    await first.boss.close('ops');
    await first.stop();
    await removeUser(dataDir, 'w1');

    const { lines } = await readAll((await serve()).boss);
    expect(told(lines)).toEqual([
      'credential_added w1',
      'opened',
      'credential_replaced w1',
      'closed',
      'credential_removed w1',
    ]);
    expect(lines[0]).toMatchObject({
      board: '_access',
      seq: 1,
      actor: '_owner',
      body: { roles: ['worker'], boards: ['ops'] },
    });
    expect(lines[2]!.body).toMatchObject({ roles: ['poster'], boards: [] });
    for (const secret of secrets) expect(JSON.stringify(lines)).not.toContain(secret);
  });

  test('are recorded once if the process ended before it could note that', async () => {
    const { serve, add, dataDir } = await site();
    await add('w1');
    const path = join(dataDir, 'credentials/_users.json');
    const { unrecorded } = fieldsOf(path);
    await (await serve()).stop();
    writeFileSync(path, JSON.stringify({ ...fieldsOf(path), unrecorded }));
    expect(told((await readAll((await serve()).boss)).lines)).toEqual(['credential_added w1']);
    expect(fieldsOf(path).unrecorded).toEqual([]);
  });

  test('let only an auditor of every board read all, one of some boards read those, and nobody forge a line', async () => {
    const { serve, add, client, run } = await site();
    const { boss } = await serve();
    await boss.open('mine');
    await boss.open('other');
    const as = async (name: string, rest: Partial<NewUser>) =>
      client({ creds: (await add(name, rest)).file });
    const all = await as('all', { roles: ['auditor'] });
    const some = await as('some', { roles: ['auditor'], boards: ['mine'] });
    const worker = await as('worker', {});
    const convener = fieldsOf((await add('convener', { roles: ['convener'] })).file);
    expect((await readAll(all)).lines).toHaveLength(6);
    expect(places((await readAll(some, {}, 'mine')).lines)).toEqual(['mine#1']);
    for (const [client, board] of [
      [some, '_'],
      [some, 'other'],
      [worker, '_'],
      [worker, 'mine'],
    ] as const)
      expect((await refusal(client.audit(board))).code).toBe('FORBIDDEN');

    const plain = await connect({
      servers: convener.server,
      user: convener.name,
      pass: convener.secret,
      inboxPrefix: convener.inbox_prefix,
    });
    undo.push(() => plain.close());
    await expect(plain.request('workboard.credentials', '{}')).rejects.toThrow(/permissions/i);

    const tail = await run(`tail --json --creds ${(await add('w2', { boards: ['mine'] })).file}`);
    expect(tail).toMatchObject({ status: 0, stderr: expect.stringContaining('Board other is left out') });
    expect(JSON.parse(tail.stdout)).toMatchObject({ board: 'mine', seq: 1 });
  });

  test('end by themselves: the connection is cut, and the list and the stream say so', async () => {
    const { serve, add, run, client } = await site();
    const { boss } = await serve();
    expect((await run('user add stays --role worker --all-boards --expires 400d')).stdout).toMatch(
      /, expires \d{4}-/,
    );
    const expires = Date.now() + 3000;
    const { file } = await add('w1', { expires });
    const { server, name, secret } = fieldsOf(file);
    const connection = await connect({ servers: server, user: name, pass: secret, reconnect: false });
    await connection.closed();
    expect(Date.now()).toBeGreaterThanOrEqual(expires);
    expect((await refusal(client({ creds: file }))).code).toBe('FORBIDDEN');
    await expect
      .poll(async () => (await readAll(boss)).lines.at(-1))
      .toMatchObject({
        type: 'credential_expired',
        actor: '_workboard',
        body: { user: 'w1', expires: new Date(expires).toISOString() },
      });
    expect((await run('user list')).stdout).toMatch(/^stays: .*, expires .*\nw1: .*, expired \d{4}-\S+Z$/);
    expect(await refusal(add('w1', { replace: true }))).toMatchObject({ field: 'expires' });
    await add('w1', { replace: true, expires: Date.now() + 60_000 });
    await (await client({ creds: file })).ping();
  });

  test('keep their expiry and their bases when they get a new secret', async () => {
    const { add, dataDir } = await site();
    const { user, file } = await add('w1', { expires: Date.now() + 3_600_000, bases: ['team'] });
    const { secret } = fieldsOf(file);
    expect(await refusal(add('w1', { replace: true }))).toMatchObject({ field: 'base' });
    const again = { replace: true, bases: ['team'] };
    const elsewhere = add('w1', { ...again, server: rig.url, foreign: true });
    expect(await refusal(elsewhere)).toMatchObject({ field: 'expires' });
    expect(fieldsOf(file).secret).toBe(secret);
    await add('w1', again);
    expect(fieldsOf(file).secret).not.toBe(secret);
    expect(listUsers(dataDir)).toMatchObject([{ expires: user.expires, bases: ['team'] }]);
  });

  test('that expired while nothing ran are never admitted', async () => {
    const { serve, add, client, dataDir } = await site();
    await (await serve()).stop();
    const { file } = await add('w1', { expires: Date.now() + 300 });
    await expect.poll(() => listUsers(dataDir)[0]!.expired).toBe(true);
    const broker = await startBroker({ dataDir, namespace: 'workboard', say() {} });
    undo.push(broker.stop);
    expect((await refusal(client({ creds: file }))).code).toBe('FORBIDDEN');
    await broker.stop();
    expect(told((await readAll((await serve()).boss)).lines)).toEqual([
      'credential_added w1',
      'credential_expired w1',
    ]);
  });

  test.for([
    ['--expires 2020-01-01', 'is in the past'],
    ['--expires 2999-01-01T12:00', 'a time with its zone'],
    ['--expires 8h --print', 'cannot end by itself'],
  ])('are not added with %s', async ([flags, words]) => {
    const { run, dataDir } = await site();
    const result = await run(`user add w1 --role worker --all-boards ${flags}`);
    expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining(words!) });
    expect(listUsers(dataDir)).toEqual([]);
  });

  test('for a server that someone else runs are recorded through the folder’s service, and cannot expire', async () => {
    const { serve, add } = await site({ external: { server: rig.url } });
    const { boss } = await serve();
    expect((await add('w1', { server: rig.url, foreign: true })).recorded).toBe(true);
    expect(told((await readAll(boss)).lines)).toEqual(['credential_added w1']);
    expect(await refusal(add('w2', { expires: Date.now() + 60_000 }))).toMatchObject({ field: 'expires' });
  });
});
