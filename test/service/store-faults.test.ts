// A store that fails gives a clear error, and never a false `ok`.

import { cpSync, rmSync } from 'node:fs';
import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { Kvm } from '@nats-io/kv';
import { afterAll, describe, test, vi } from 'vitest';
import { grant, holdBackFeed, Rig } from '../support/rig.js';

const rigs: Rig[] = [];
afterAll(() => Promise.all(rigs.map((rig) => rig.stop())));

async function start(config = '') {
  const rig = new Rig(config);
  rigs.push(rig);
  return rig.start();
}

const post = (id: string, detail?: string) => ({ items: [{ id, title: id, detail }] });
/** The error of a request, or what else became of it. */
const outcome = (rig: Rig, board: string, verb: string, body = {}) =>
  rig.connection.request(`workboard.v1.boss.${board}.${verb}`, JSON.stringify(body), { timeout: 6000 }).then(
    (message) => message.json<any>().error ?? 'ok',
    (error) => error.message,
  );

describe.concurrent('under a running service', () => {
  test('a full store refuses writes, and keeps what it acknowledged', async ({ expect }) => {
    const rig = await start('max_file_store: 500KB');
    await rig.serve();
    const board = await rig.board();
    const outcomes = [];
    for (let index = 0; index < 30; index++)
      outcomes.push(await outcome(rig, board, 'post', post(`i${index}`, 'x'.repeat(30_000))));
    expect(outcomes.at(-1)).toMatchObject({
      code: 'UNAVAILABLE',
      message: expect.stringContaining('the store is full'),
    });
    expect((await rig.raw('boss', board, 'status')).counts.open).toBe(
      outcomes.filter((told) => told === 'ok').length,
    );
  });

  test('a deleted history is named, and one made anew is not taken for it', async ({ expect }) => {
    const rig = await start();
    await rig.serve();
    const board = await rig.board({}, 'a');
    const { streams } = await jetstreamManager(rig.connection);
    const { config } = await streams.info('KV_workboard_items');
    await streams.delete(config.name);
    expect(await outcome(rig, board, 'post', post('b'))).toMatchObject({ code: 'UNAVAILABLE' });
    await expect
      .poll(() => outcome(rig, board, 'status'))
      .toMatchObject({ code: 'UNAVAILABLE', message: expect.stringContaining('stream not found') });
    await streams.add(config);
    expect(await outcome(rig, board, 'post', post('c'))).toMatchObject({ retryable: true });
    await expect
      .poll(() => outcome(rig, board, 'status'))
      .toMatchObject({ why: 'stopped', message: expect.stringContaining('the history went back') });
  });

  test('a store that went back in time is not served, even after it has grown again', async ({ expect }) => {
    const rig = await start();
    await rig.serve();
    const { server } = rig;
    const board = await rig.board({}, 'a');
    const restart = async (meanwhile: () => void) => {
      await server.kill('SIGINT');
      meanwhile();
      await server.start();
    };
    await restart(() => cpSync(server.storeDir, `${server.storeDir}.old`, { recursive: true }));
    await (await rig.as('boss')).post(board, post('b'));
    await restart(() => {
      rmSync(server.storeDir, { recursive: true });
      cpSync(`${server.storeDir}.old`, server.storeDir, { recursive: true });
    });
    const wentBack = { code: 'UNAVAILABLE', why: 'stopped', message: expect.stringContaining('went back') };
    await expect.poll(() => outcome(rig, board, 'post', post('c'))).toMatchObject(wentBack);
    for (const key of ['x.board', 'y.board'])
      await jetstream(rig.connection).publish(`$KV.workboard_items.${key}`, '{}');
    expect(await outcome(rig, board, 'post', post('d'))).toMatchObject(wentBack);
  });

  test('an entry that cannot be read stops its own board and no other, also after a restart', async ({
    expect,
  }) => {
    const rig = await start();
    const first = await rig.serve();
    const healthy = await rig.board();
    const spoilers: [string, (entry: any) => string][] = [
      ['not JSON', () => '{"entry":'],
      ['newer version', (entry) => JSON.stringify({ entry: { ...entry, v: 2 } })],
      ['id does not match', (entry) => JSON.stringify({ entry: { ...entry, actor: 'forger' } })],
      ['text does not match', (entry) => JSON.stringify({ entry: { ...entry, text: { title: 'forged' } } })],
    ];
    const stopped = new Map<string, string>();
    for (const [cause, spoil] of spoilers) {
      const board = await rig.board({}, 'a');
      const { entry } = (await rig.raw('boss', board, 'entries', { after: 1 })).entries[0];
      await jetstream(rig.connection).publish(`$KV.workboard_items.${board}.item.a`, spoil(entry));
      stopped.set(board, cause);
    }
    const check = async (id: string) => {
      for (const [board, cause] of stopped) {
        for (const verb of ['status', 'claim'])
          expect(await outcome(rig, board, verb)).toMatchObject({
            code: 'UNAVAILABLE',
            message: expect.stringContaining(cause),
          });
      }
      expect(await outcome(rig, healthy, 'post', post(id))).toBe('ok');
    };
    await check('before');
    await first.stop();
    await rig.serve();
    await check('after');
  });

  test('the view resumes when its consumer is deleted, and a deleted lease bucket is made again', async ({
    expect,
  }) => {
    const rig = await start();
    await rig.serve();
    const board = await rig.board({}, 'a');
    const { consumers, streams } = await jetstreamManager(rig.connection);
    for await (const { name } of consumers.list('KV_workboard_items'))
      await consumers.delete('KV_workboard_items', name);
    await streams.delete('KV_workboard_leases');
    const worker = await rig.as('w');
    const { held, until } = await grant(worker, board);
    expect((await worker.renew(board, held)).until >= until).toBe(true);
  });

  test('a claim whose lease was deleted by hand can be renewed, and still lapses', async ({ expect }) => {
    const rig = await start();
    await rig.serve();
    const board = await rig.board({ lease: '2s' }, 'a');
    const worker = await rig.as('w');
    const { held } = await grant(worker, board);
    const leases = await new Kvm(rig.connection).open('workboard_leases');
    await leases.delete(`${board}.${held.attempt}`);
    await worker.renew(board, held);
    await leases.delete(`${board}.${held.attempt}`);
    const state = async () => (await worker.show(board, { item: 'a' })).item.state;
    await expect.poll(state, { timeout: 20_000 }).toBe('open');
  });
});

test('a write on a connection that was closed meanwhile fails, and does not hang', async ({ expect }) => {
  const { store, connection } = await (await start()).serve();
  const bucket = store.leases;
  await connection.close();
  await expect.poll(() => bucket.put('b.a', '{}', 0).catch(({ code }) => code)).toBe('UNAVAILABLE');
});

describe.concurrent('when the store lags', () => {
  test('a lease that cannot be read fails no other write of a lease', async ({ expect }) => {
    const bucket = (await (await start()).serve()).store.leases;
    const [created, read] = await Promise.allSettled([bucket.put('b.a', '{}', 0), bucket.get('no key')]);
    expect([created.status, read.status]).toEqual(['fulfilled', 'rejected']);
  });

  test('a leader that is a moment behind the view is not taken for a history that went back', async ({
    expect,
  }) => {
    const rig = await start();
    const { store } = await rig.serve();
    const board = await rig.board({}, 'a');
    const asked = vi.spyOn(store.history, 'lastRevision').mockResolvedValueOnce(1);
    expect(await rig.raw('boss', board, 'status')).toMatchObject({ ok: true });
    expect(asked).toHaveBeenCalledTimes(2);
  });

  test('a feed that stands still with neither a gap nor silence is opened again', async ({ expect }) => {
    const rig = await start();
    let standsStill = false;
    await rig.serve({}, (store) =>
      holdBackFeed(
        store,
        () => standsStill,
        () => (standsStill = false),
      ),
    );
    const board = await rig.board();
    standsStill = true;
    expect(await (await rig.as('boss')).post(board, post('a'))).toMatchObject({ replayed: true });
  });

  test('a claim lapses although its lease key has not expired yet', async ({ expect }) => {
    const rig = await start();
    await rig.serve();
    const board = await rig.board({ lease: '1s' }, 'a');
    const worker = await rig.as('w');
    await worker.renew(board, (await grant(worker, board)).held);
    const attempts = async () => (await rig.raw('w', board, 'show', { item: 'a' })).item.attempts;
    await expect.poll(attempts).toMatchObject([{ outcome: 'lapsed' }]);
  });
});

describe.concurrent('at the start', () => {
  test('several instances may start at once on an empty server', async ({ expect }) => {
    const rig = await start();
    await Promise.all([1, 2, 3, 4].map(() => rig.serve()));
    const pongs = await Promise.all(Array.from({ length: 100 }, () => rig.raw('boss', '_', 'ping')));
    expect(new Set(pongs.map(({ instance }) => instance)).size).toBe(4);
  });

  test('a bucket with a wrong configuration is named, not used', async ({ expect }) => {
    const rig = await start();
    const { streams } = await jetstreamManager(rig.connection);
    await streams.add({
      name: 'KV_workboard_items',
      subjects: ['$KV.workboard_items.>'],
      max_msgs_per_subject: 1,
    });
    await expect(rig.serve()).rejects.toThrow(
      /workboard_items has a wrong configuration.*max_msgs_per_subject is 1, and must be -1.*deny_purge/,
    );
  });

  test('replicas are refused without a cluster', async ({ expect }) => {
    const rig = await start();
    await expect(rig.serve({ replicas: 3 })).rejects.toThrow(/need a JetStream cluster/);
  });
});
