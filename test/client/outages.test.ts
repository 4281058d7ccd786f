// A worker and its claim, while a real service or server is away.
import { once } from 'node:events';
import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { afterAll, describe, test, vi } from 'vitest';
import { OutageDetector } from '../../src/client/outage.js';
import { type Client, type Job, keepClaim, WorkboardError, work } from '../../src/index.js';
import { awakeNow } from '../../src/os/awake.js';
import { Relay } from '../faults/rig/proxy.js';
import { grant, Rig } from '../support/rig.js';

const rigs: Rig[] = [];
afterAll(() => Promise.all(rigs.map((rig) => rig.stop())));

async function start(lease = '2s') {
  const rig = new Rig();
  rigs.push(rig);
  const service = await (await rig.start()).serve();
  const board = await rig.board({ lease, max_attempts: 1 }, 'a');
  const show = async () => (await (await rig.as('boss')).show(board, { item: 'a' })).item;
  /** A client whose server is not known to be on this machine. */
  const remote = async () => {
    const relay = new Relay();
    return { relay, client: await rig.client('w', { server: await rig.behind(relay) }) };
  };
  return { rig, service, board, show, remote };
}

type Scene = Awaited<ReturnType<typeof start>>;
/** Starts an outage. Gives the worker's client first, and then the function that ends it. */
type Outage = { client(scene: Scene): Promise<Client>; begin(scene: Scene): Promise<() => unknown> };

const local = ({ rig }: Scene) => rig.client('w');
const stopService = async ({ rig, service }: Scene) => service.stop().then(() => () => rig.serve());
const OUTAGES: Record<string, Outage> = {
  'the service is away': { client: local, begin: stopService },
  'the service of a remote server is away': {
    client: async ({ remote }) => (await remote()).client,
    begin: stopService,
  },
  'the server is down': {
    client: local,
    begin: ({ rig }) => rig.server.kill().then(() => () => rig.server.start()),
  },
  'the server on this machine is frozen': {
    client: local,
    async begin({ rig }) {
      rig.server.process!.kill('SIGSTOP');
      return () => rig.server.process!.kill('SIGCONT');
    },
  },
};

describe.concurrent('an outage', () => {
  test.for(Object.entries(OUTAGES))(
    'of several leases costs no work when %s',
    async ([, outage], { expect }) => {
      const scene = await start('3s');
      const handler = async ({ item, signal }: Job) => {
        const end = await outage.begin(scene);
        await expect.poll(() => Date.now()).toBeGreaterThan(Date.parse(item.claim!.until) + 4000);
        await end();
        await expect
          .poll(async () => Date.parse((await scene.show()).claim!.until) - Date.now())
          .toBeGreaterThan(0);
        signal.throwIfAborted();
      };
      await work(await outage.client(scene), scene.board, handler, { untilEmpty: true });
      expect((await scene.show()).attempts).toMatchObject([{ outcome: 'done', reason: null }]);
    },
  );

  test("across a restart lets a vanished worker's item return, with no attempt used up", async ({
    expect,
  }) => {
    const { rig, service, board, show } = await start('3s');
    const { until } = await grant(await rig.as('w'), board);
    await service.stop();
    await expect.poll(() => Date.now()).toBeGreaterThan(Date.parse(until));
    const backAt = Date.now();
    await rig.serve();
    await expect.poll(show, { interval: 200 }).toMatchObject({ state: 'open' });
    const { entries } = await rig.raw('boss', board, 'history');
    expect(Date.parse(entries.at(-1).at)).toBeGreaterThan(backAt + 4900);
  });

  test('is not what the end of one instance of two is', async ({ expect }) => {
    const { rig, service, board, show } = await start('8s');
    await rig.serve();
    await grant(await rig.as('w'), board);
    await service.stop();
    await expect.poll(show, { interval: 200 }).toMatchObject({ state: 'parked' });
  });

  test('that fails a request of the handler uses up no attempt', async ({ expect }) => {
    const { rig, board, show } = await start('1h');
    const cost = () => Promise.reject(new WorkboardError('UNAVAILABLE', 'no service answers'));
    const handler = async (job: Job) => void (job.item.attempts.length === 1 && (await job.cost({ usd: 1 })));
    await work({ ...(await rig.as('w')), cost }, board, handler, { untilEmpty: true });
    expect((await show()).attempts).toMatchObject([{ outcome: 'abandoned' }, { outcome: 'done' }]);
  });
});

describe.concurrent('a holder that cannot tell whether others reach the board', () => {
  test('is told to stop, and its work is not completed', async ({ expect }) => {
    const { board, show, remote } = await start();
    const { relay, client } = await remote();
    let reason: unknown;
    const handler = async ({ signal }: Job) => {
      relay.hold();
      await once(signal, 'abort');
      reason = signal.reason;
      relay.mend();
    };
    const stopping = new AbortController();
    const options = { untilEmpty: true, signal: stopping.signal, onError: () => stopping.abort() };
    await work(client, board, handler, options);
    expect(reason).toMatchObject({ message: expect.stringContaining('could not be renewed in time') });
    expect((await show()).result).toBeNull();
  });

  test('with onDoubt, is told to wait and then to go on', async ({ expect }) => {
    const { rig, service, board, remote } = await start('3s');
    const { relay, client } = await remote();
    const doubts: boolean[] = [];
    const keeper = keepClaim(client, board, await grant(client, board), { onDoubt: (it) => doubts.push(it) });
    relay.hold();
    await service.stop();
    await expect.poll(() => doubts).toEqual([true]);
    relay.mend();
    await rig.serve();
    await expect.poll(() => doubts.slice(0, 2)).toEqual([true, false]);
    expect(keeper.signal.aborted).toBe(false);
    keeper.stop();
  });

  test('is one on a cluster, on a leaf, behind a proxy that takes connections, or refused as too busy', async ({
    expect,
  }) => {
    const { rig } = await start();
    const relay = new Relay();
    const proxy = (await rig.behind(relay)).replace('nats://', '');
    const { info } = rig.connection;
    const isDown = (more: object, failure?: WorkboardError, server = rig.connection.getServer()) =>
      new OutageDetector({
        info: { ...info, ...more },
        getServer: () => server,
        isClosed: () => false,
      } as any).isBoardDown(failure);
    const silence = new WorkboardError('UNAVAILABLE', 'no answer', {}, { cause: new Error('timeout') });
    expect(await isDown({}, silence)).toBe(true);
    expect(await isDown({ cluster: 'c' }, silence)).toBe(false);
    expect(await isDown({ jetstream: undefined }, silence)).toBe(false);
    expect(await isDown({}, new WorkboardError('UNAVAILABLE', 'too busy', { share: 'requests' }))).toBe(
      false,
    );
    expect(await isDown({}, silence, proxy)).toBe(false);
    // The server's own port, which nobody listens on while it is down.
    await rig.server.kill();
    expect(await isDown({ client_ip: '192.0.2.1' }, silence)).toBe(true);
  });
});

test('the leases of release 0.1.0 move to the one bucket, and a claim whose key had expired survives too', async ({
  expect,
}) => {
  const { rig, service, board } = await start('3s');
  await rig.raw('boss', board, 'post', { items: [{ id: 'b', title: 'b' }] });
  const worker = await rig.as('w');
  const [renewed, expired] = [await grant(worker, board), await grant(worker, board, { seat: 'two' })];
  await service.stop();
  const { streams } = await jetstreamManager(rig.connection);
  await streams.delete('KV_workboard_leases');
  await streams.add({ name: 'KV_workboard_leases_3000', subjects: ['$KV.workboard_leases_3000.>'] });
  const lease = { until: Date.now() + 60_000, renewed_at: Date.now(), active_at: Date.now() };
  await jetstream(rig.connection).publish(
    `$KV.workboard_leases_3000.${board}.${renewed.attempt}`,
    JSON.stringify(lease),
  );
  await expect.poll(() => Date.now()).toBeGreaterThan(Date.parse(expired.until));
  await rig.serve();
  expect((await worker.renew(board, expired.held)).expires_in_ms).toBeGreaterThan(0);
  expect(Date.parse((await worker.renew(board, renewed.held)).until)).toBe(lease.until);
  expect(await streams.names().next()).not.toContain('KV_workboard_leases_3000');
});

test('a sleep that only the wall clock shows puts a remote holder in doubt at once, until it has renewed', async ({
  expect,
}) => {
  const { board, remote } = await start('1h');
  const { relay, client } = await remote();
  const doubts: boolean[] = [];
  const keeper = keepClaim(client, board, await grant(client, board), { onDoubt: (it) => doubts.push(it) });
  relay.hold();
  const { now } = Date;
  const sleep = vi.spyOn(Date, 'now').mockImplementation(() => now() + 2 * 3_600_000);
  awakeNow();
  sleep.mockRestore();
  await expect.poll(() => doubts).toEqual([true]);
  relay.mend();
  await expect.poll(() => doubts).toEqual([true, false]);
  keeper.stop();
});

test("a slow reply to a renewal's first try gives no time beyond what that try was granted", async ({
  expect,
}) => {
  const lease = { until: '', expires_in_ms: 60_000, renew_in_ms: 1 };
  let askedAt: number | undefined;
  const renew = async (_board, _body, { onFailure }) => {
    if (askedAt !== undefined) return new Promise(() => {});
    askedAt = performance.now();
    await expect.poll(() => performance.now()).toBeGreaterThan(askedAt + 100);
    onFailure(new WorkboardError('UNCERTAIN', 'no answer yet'));
    return lease;
  };
  const deadlines: number[] = [];
  const client = { renew, isBoardDown: async () => false } as any;
  const held = { ...lease, item: { id: 'a' }, attempt: 'x' };
  const keeper = keepClaim(client, 'b', held, { onDeadline: (at) => deadlines.push(at) });
  await expect.poll(() => deadlines).toHaveLength(2);
  keeper.stop();
  expect(deadlines[1]).toBeLessThanOrEqual(askedAt! + 59_000);
});
