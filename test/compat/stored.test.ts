// Each release's data folder, put back key by key and file by file, under today's `serve`.
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type Client, connect } from '../../src/index.js';
import { DAY } from '../knowledge/base.js';
import { damage, flipBit } from '../loss/damage.js';
import { useCli } from '../support/cli.js';
import { grant, refusal } from '../support/rig.js';
import { RELEASES, releases } from './releases.js';
import { FORGOTTEN_PERSON, KEPT_PERSON } from './scenario-bases.js';
import { FAR_OFF, LANDER_CHECK } from './scenario-commands.js';
import { git, newRepository } from './serving.js';
import { putBack, type Stored, stateIn, storedBy } from './stored.js';

const cli = useCli();

/** The verification of the board `live` in a copy whose history lacks its last revision. */
async function verifyCutShort(stored: Stored, anchor: 'named' | 'own' | 'none') {
  const data = cli.folder();
  const buckets = stored.buckets.map(({ config, revisions }) => ({
    config,
    revisions: config.name.endsWith('_items') ? revisions.slice(0, -1) : revisions,
  }));
  await putBack({ ...stored, buckets }, data);
  const named = anchor === 'named' ? ['--anchor', join(data, 'anchor.json')] : [];
  const env = stateIn(anchor === 'own' ? data : cli.folder());
  return cli.json(['verify', 'live', '--data', data, ...named], { env });
}

describe.for(releases())('the data of release %s', (release) => {
  const stored = storedBy(release);
  const { until, ...held } = stored.held;
  let data: string, laterMs: number;
  let boss: Client, w1: Client;
  const json = (args: string[], cwd?: string) =>
    cli.json(['--data', data, ...args], { cwd, env: stateIn(data) });

  it('stops the one board that was damaged', async () => {
    const old = cli.folder();
    await putBack(stored, old);
    damage(old, 'workboard_items.live.item.', (block, at) => flipBit(block, at + 100));
    const { boards } = await cli.json(['verify', '--data', old], { env: stateIn(old) });
    expect(boards.length).toBeGreaterThan(1);
    expect(boards.filter(({ clean }) => !clean)).toMatchObject([
      { board: 'live', problems: [expect.stringContaining('has stopped')] },
    ]);
  });

  it('has an anchor file, which alone shows that the end was lost', async () => {
    expect(await verifyCutShort(stored, 'none')).toMatchObject({ clean: true });
    expect(await verifyCutShort(stored, 'named')).toMatchObject({ clean: false });
  });

  beforeAll(async () => {
    data = cli.folder();
    laterMs = await putBack(stored, data);
    const args = ['--data', data, '--port', '0', '--anchor', join(data, 'anchor.json')];
    const { url } = await cli.serve(args, { env: stateIn(data) });
    boss = await connect({ server: url, creds: join(data, 'credentials/_owner.json'), actor: 'boss' });
    w1 = await connect({ server: url, creds: join(data, 'credentials/w1.json') });
  });
  afterAll(() => Promise.all([boss?.disconnect(), w1?.disconnect()]));

  it('gives the answers that the release gave, and replays its writes', async () => {
    expect(stored.answers.length).toBeGreaterThan(10);
    for (const [verb, board, body, reply] of stored.answers) {
      const given: any = await boss.request(verb, board, body);
      // A report may gain columns at its end.
      given.columns?.splice(reply.columns.length);
      expect(given, `${verb} ${board}`).toMatchObject(reply);
    }
  });

  it('verifies', async () => {
    const { status, stdout } = await cli.run(['--data', data, 'verify'], { env: stateIn(data) });
    expect(status, stdout).toBe(0);
    for (const board of ['past', 'live', 'moved']) expect(stdout).toContain(board);
  });

  it("keeps a user's role and boards", async () => {
    expect(await refusal(w1.close('live'))).toMatchObject({ code: 'FORBIDDEN' });
    expect(await refusal(w1.status('moved'))).toMatchObject({ code: 'FORBIDDEN' });
  });

  it('lets the holder of its lease carry on, and the board end', async () => {
    const { item } = await w1.show('live', { item: held.item });
    expect(Date.parse(item.claim!.until)).toBe(Date.parse(until) + laterMs);
    await w1.renew('live', held);
    await w1.complete('live', { ...held, note: 'carried on' });
    await w1.complete('live', { ...(await grant(w1, 'live')).held, note: 'and the next' });
    expect((await boss.close('live')).record).toMatchObject({ posted: 2, done: 2 });
  });

  const { audit } = stored;
  // The first release stored nothing of what follows.
  if (!audit) return;

  it('has an anchor in the state folder, which shows that the end was lost', async () => {
    expect(await verifyCutShort(stored, 'own')).toMatchObject({
      clean: false,
      problems: [expect.stringContaining('has stopped')],
    });
  });

  it('gives the same audit stream, and goes on from its last cursor', async () => {
    const { stdout } = await cli.run(['--data', data, 'tail', '--json']);
    const lines = stdout.split('\n').map((line) => JSON.parse(line));
    expect(lines.slice(0, audit.length)).toMatchObject(audit);
    await boss.open('later');
    const { entries } = await boss.audit('_', { cursor: audit.at(-1)!.cursor });
    expect(entries.slice(0, -1)).toEqual(lines.slice(audit.length));
    expect(entries.at(-1)).toMatchObject({ board: 'later', type: 'opened' });
  });

  it("keeps a user's bases and expiry, and a removal", async () => {
    expect((await json(['user', 'list'])).users).toMatchObject([
      { name: 'w1', bases: ['shop'] },
      { name: 'visitor', expires: FAR_OFF },
    ]);
    expect((await w1['kb-search']('shop', { text: 'tests' })).facts).toMatchObject([{ predicate: 'caveat' }]);
    expect(await refusal(w1['kb-status']('staff'))).toMatchObject({ code: 'FORBIDDEN' });
  });

  it('answers a new board from its knowledge base, and still refuses a forgotten person', async () => {
    await boss.open('asks', { knowledge: 'shop' });
    await boss.post('asks', { items: [{ title: 'Deploy' }] });
    const asked = { ...(await grant(boss, 'asks')).held, question: 'Which region?' };
    expect(await boss.block('asks', asked)).toMatchObject({ answer: 'eu-west' });
    expect((await refusal(boss['kb-propose']('staff', FORGOTTEN_PERSON))).message).toContain('forgotten');
  });

  // After a year, the service purges it.
  it.skipIf(Date.now() - stored.recorded_at > 360 * DAY)('keeps the text about a person', async () => {
    expect((await boss['kb-people']('staff', {})).facts).toMatchObject([KEPT_PERSON]);
  });

  it("reverts a landed item with the saved lander's check, and adds to the addenda", async () => {
    const repository = await newRepository(cli.folder());
    const parts = cli.folder();
    await execa('tar', ['-xf', join(RELEASES, release, 'port.tar'), '-C', parts]);
    await git(repository, 'fetch', join(parts, 'commits.bundle'), 'main');
    await git(repository, 'reset', '--hard', 'FETCH_HEAD');
    expect(await json(['revert', 'port', 'parser'], repository)).toMatchObject({ ok: true });
    expect((await git(repository, 'ls-tree', '--name-only', 'main')).stdout).toBe('ci.txt\nport.csv');
    const { entries } = await boss.history('port', { limit: 100 });
    expect(JSON.stringify(entries.findLast(({ type }) => type === 'landing_begun'))).toContain(LANDER_CHECK);
    expect((await boss.record('port')).addenda).toMatchObject([{ item: 'guide' }, { item: 'parser' }]);
  });
});
