import { execa } from 'execa';
import { describe, test } from 'vitest';
import { fixtures } from '../broker/support.js';
import { Relay } from '../faults/rig/proxy.js';
import { cleanEnvironment, MAIN } from '../support/cli.js';
import { grant, useRig } from '../support/rig.js';
import { useHosts } from './host.js';

const rig = useRig();
const { later } = fixtures();
const startHost = useHosts();
const hostOn = (board: string, env = {}) => startHost([board, '--server', rig.url, '--as', 'agent'], { env });
const show = async (board: string, item: string) => (await (await rig.as('boss')).show(board, { item })).item;
const types = async (board: string, item: string) =>
  (await (await rig.as('boss')).history(board, { item })).entries.map(({ type }) => type).join(' ');

/** `sent` grows by the verb of each request. */
async function hostBehindRelay(board: string, ...flags: string[]) {
  const sent: string[] = [];
  const relay = new Relay(({ words }) => words[0] === 'PUB' && sent.push(words[1].split('.').at(-1)!));
  later(() => relay.close());
  await relay.listen([rig.server.port]);
  const host = await startHost([board, '--server', `127.0.0.1:${relay.ports[0]}`, '--as', 'agent', ...flags]);
  return { host, relay, sent };
}

describe.concurrent("an MCP server's claim", () => {
  test('is renewed while the host is connected, and given back when it leaves', async ({ expect }) => {
    // A short stall_after makes it renew often, with a lease that no busy machine lets lapse.
    const board = await rig.board({ stall_after: '300ms', max_attempts: 1 }, 'a', 'b');
    const host = await hostOn(board);
    await host.call('claim');
    await host.call('complete', { item: 'a', next: true });
    const until = async () => (await show(board, 'b')).claim!.until;
    for (const _renewal of [1, 2, 3]) {
      const before = await until();
      await expect.poll(until).not.toBe(before);
    }
    await host.leave();
    // One counted attempt would have parked it.
    expect(await show(board, 'b')).toMatchObject({
      state: 'open',
      attempts: [{ outcome: 'abandoned', reason: 'the MCP host disconnected' }],
    });
    expect(await types(board, 'a')).toMatch(/^posted claimed (stalled )*completed$/);
  });

  test('is not given to the model if its brief has changed', async ({ expect }) => {
    const board = await rig.board({ max_attempts: 1 });
    const brief = { ref: MAIN, sha256: '0'.repeat(64) };
    const items = ['a', 'b', 'c'].map((id) => ({ id, title: id, brief: id === 'b' ? undefined : brief }));
    await (await rig.as('boss')).post(board, { items });
    const host = await hostOn(board);
    expect(await host.call('claim')).toMatchObject({ item: null, why: 'brief' });
    expect((await host.call('claim')).item.id).toBe('b');
    expect((await host.call('complete', { item: 'b', next: true })).next).toMatchObject({
      item: null,
      why: 'brief',
    });
    await host.leave();
    expect([await types(board, 'a'), await types(board, 'c')]).toEqual(
      Array(2).fill('posted claimed blocked'),
    );
  });

  test('comes with the hash to check if its brief is no file here', async ({ expect }) => {
    const board = await rig.board({}, 'plain');
    const brief = { ref: 'https://example.com/brief.md', sha256: 'a'.repeat(64) };
    await (await rig.as('boss')).post(board, { items: [{ id: 'pinned', title: 'pinned', brief }] });
    const host = await hostOn(board);
    expect(await host.call('claim')).not.toHaveProperty('check_brief');
    const { next } = await host.call('complete', { item: 'plain', next: true });
    expect(next.check_brief).toContain(`only if its SHA-256 is ${brief.sha256}`);
    await host.leave();
  });

  test('is its own, though another server shares the actor, and is given back on SIGTERM', async ({
    expect,
  }) => {
    const board = await rig.board({}, 'a', 'b');
    const [one, two] = await Promise.all([hostOn(board), hostOn(board)]);
    const { attempt } = await one.call('claim');
    expect((await two.call('claim')).item.id).toBe('b');
    for (const input of [{ item: 'a' }, { item: 'a', attempt }, { item: 'b', attempt }])
      expect((await two.refused('complete', input)).code).toBe('CLAIM_NOT_HELD');
    process.kill(two.pid, 'SIGTERM');
    await expect.poll(() => types(board, 'b')).toBe('posted claimed abandoned');
    expect((await one.call('complete', { item: 'a', attempt })).item.state).toBe('done');
  });

  test('is given back when the host dies with a result on its way', async ({ expect }) => {
    const board = await rig.board({}, 'a');
    const server = execa(process.execPath, [MAIN, 'mcp', board, '--server', rig.url, '--as', 'agent'], {
      env: cleanEnvironment(),
      extendEnv: false,
      reject: false,
      timeout: 50_000,
    });
    const send = (id: number, method: string, params: object) =>
      server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`);
    send(1, 'initialize', {
      protocolVersion: '2025-06-18',
      capabilities: {},
      clientInfo: { name: 't', version: '1' },
    });
    send(2, 'tools/call', { name: 'claim', arguments: {} });
    await expect.poll(() => types(board, 'a'), { timeout: 45_000 }).toBe('posted claimed');
    server.stdout.destroy();
    send(3, 'tools/call', { name: 'status', arguments: {} });
    expect((await server).exitCode).toBe(0);
    expect(await types(board, 'a')).toBe('posted claimed abandoned');
  });

  test('once lost, is told of in the next result, and a late result is kept as a hand-over', async ({
    expect,
  }) => {
    const board = await rig.board({ lease: '1s', max_attempts: 100 }, 'a');
    const host = await hostOn(board);
    // On a busy machine so short a claim may lapse before its reply comes.
    let attempt: string | undefined;
    while (!attempt) ({ attempt } = await host.call('claim'));
    process.kill(host.pid, 'SIGSTOP');
    await (await rig.as('boss')).configure(board, { lease: '1h' });
    const rival = await rig.as('rival');
    await grant(rival, board, { wait: '30s' }).finally(() => process.kill(host.pid, 'SIGCONT'));
    await expect.poll(async () => (await host.call('status')).notice).toMatch(/^Stop work on a /);
    expect((await host.call('status')).notice).toBeUndefined();
    expect((await host.refused('complete', { item: 'a', note: 'half done' })).code).toBe('CLAIM_NOT_HELD');
    expect((await show(board, 'a')).attempts.at(-2)).toMatchObject({
      id: attempt,
      outcome: 'lapsed',
      note: 'half done',
    });
  });

  test('can be waited for; a cancelled wait takes nothing, and a cancelled write is not applied twice', async ({
    expect,
  }) => {
    const board = await rig.board();
    const { host, relay, sent } = await hostBehindRelay(board, '--can', 'go');
    const cancel = async (name: string, input: object) => {
      const cancelling = new AbortController();
      const calling = host.raw(name, input, cancelling.signal);
      await expect.poll(() => sent).toContain(name);
      cancelling.abort();
      await expect(calling).rejects.toThrow();
      await host.client.ping();
    };
    await cancel('claim', { wait: '60s' });
    await expect.poll(() => sent).toContain('leave');
    await host.call('status');

    const items = [{ title: 'No id, so a second post would be a second item', needs: ['go'] }];
    relay.drops = () => true;
    await cancel('post', { items });
    relay.mend();
    await host.call('post', { items });
    expect((await host.call('list')).items).toMatchObject([{ state: 'open' }]);

    const { item } = await host.call('claim');
    await host.call('complete', { item: item.id });
    sent.length = 0;
    const waiting = host.call('claim', { wait: '30s' });
    await expect.poll(() => sent).toContain('claim');
    await (await rig.as('boss')).post(board, { items: [{ id: 'late', title: 'late' }] });
    expect((await waiting).item.id).toBe('late');
    await host.leave();
  });

  test('whose reply never arrived is found again', async ({ expect }) => {
    const board = await rig.board({}, 'a', 'b');
    const { host, relay } = await hostBehindRelay(board);
    relay.drops = () => true;
    expect(await host.refused('claim')).toMatchObject({
      code: 'UNCERTAIN',
      advice: expect.stringContaining('again'),
    });
    relay.mend();
    expect(await host.refused('claim')).toMatchObject({ code: 'ALREADY_HOLDING', item: 'a' });
    await host.call('complete', { item: 'a' });
    expect(await types(board, 'a')).toBe('posted claimed completed');
    await host.leave();
  });

  test('makes what is posted under it a follow-up, and keeps secrets out of it and the note', async ({
    expect,
  }) => {
    const [board, secret] = [await rig.board({}, 'a'), ['made', 'up', 'value'].join('-')];
    const host = await hostOn(board, { API_KEY: secret });
    await host.call('claim');
    await host.call('post', { items: [{ id: 'during', title: 'during', detail: `saw ${secret}` }] });
    await host.call('complete', { item: 'a', note: `used ${secret}` });
    await host.call('post', { items: [{ id: 'later', title: 'later' }] });
    expect(await show(board, 'during')).toMatchObject({ spawned_from: 'a', detail: 'saw ***' });
    expect((await show(board, 'later')).spawned_from).toBeNull();
    expect((await show(board, 'a')).attempts[0].note).toBe('used ***');
  });

  test("inherited from a runner can be used, and stays the runner's", async ({ expect }) => {
    const board = await rig.board({}, 'a', 'b');
    const { attempt } = await grant(await rig.as('agent'), board);
    const env = { WORKBOARD_BOARD: board, WORKBOARD_ITEM: 'a', WORKBOARD_ATTEMPT: attempt };
    const host = await hostOn(board, env);
    expect(host.client.getInstructions()).toContain('You already hold the claim on item a');
    await host.call('cost', { item: 'a', usd: 0.5 });
    await host.leave();
    expect(await show(board, 'a')).toMatchObject({ claim: { attempt }, cost: { usd: 0.5 } });

    const second = await hostOn(board, env);
    expect(await second.call('complete', { item: 'a', next: true })).not.toHaveProperty('next');
    expect(await types(board, 'b')).toBe('posted');
  });
});
