// The part of a release's stored data that only the command can make: landings, losses, merges and credentials.
import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Client } from '../../src/index.js';
import { claim } from './scenario.js';
import { git, newRepository, orStatusOne, whileServing, workboard } from './serving.js';

export const LANDER_CHECK = 'test ! -e broken && echo fine';
export const FAR_OFF = '2099-01-01T00:00:00.000Z';

/** `w1` stays for good, `visitor` has an end, and `gone` is removed. */
export async function addUsers(data: string) {
  const lines = [
    'add w1 --role worker --board past,live --base shop',
    `add visitor --role auditor --all-boards --expires ${FAR_OFF}`,
    'add gone --role poster --board live',
    'remove gone',
  ];
  for (const line of lines) await workboard(data, ['user', ...line.split(' ')]);
}

/** The closed board `port`, on which `parser` and `ci` have landed, and `guide` was reverted. Gives its repository. */
export async function landPlan(boss: Client, data: string, folder: string) {
  const repository = await newRepository(join(folder, 'repository'));
  const plan = 'id,title,touches\nparser,Port the parser,parser.txt\nguide,Write the guide,\nci,Mend CI,\n';
  writeFileSync(join(repository, 'port.csv'), plan);
  await git(repository, 'add', '.');
  await git(repository, 'commit', '-m', 'Plan');
  const inRepository = (...args: string[]) => workboard(data, ['--as', 'boss', ...args], repository);
  const agent = ['sh', '-c', 'echo {title} > {id}.txt && workboard cost --usd 0.25'];
  const run = (...flags: string[]) =>
    inRepository('run', 'port.csv', '--check', LANDER_CHECK, ...flags, '--', ...agent);
  await run('--land', 'main', '--protect', 'ci.txt').catch(orStatusOne);
  await boss.suspend('port', { cause: 'red', reason: 'main fails its check' });
  await run('--approve', 'ci');
  await inRepository('revert', 'port', 'guide', '--reason', 'It describes the old parser');
  return repository;
}

/** Two journals of the board `moved`, which conflict, and one of the base `notes`. A store was put back between them. */
export async function loseEntries(folder: string) {
  const [data, older] = [join(folder, 'other'), join(folder, 'older')];
  const [before, after, base] = ['before', 'after', 'notes'].map((name) => join(folder, `${name}.jsonl`));
  const finish = async (boss: Client, journal: string) => {
    await boss.complete('moved', { ...(await claim(boss, 'moved', 'a')), cost: { usd: 1 } });
    await workboard(data, ['export', 'moved', '--out', journal]);
  };
  await whileServing(data, async (boss) => {
    await boss.open('moved');
    await boss.post('moved', { items: [{ id: 'a', title: 'restored from a journal' }] });
    await boss['kb-open']('notes', {});
  });
  cpSync(join(data, 'jetstream'), older, { recursive: true });
  await whileServing(data, async (boss) => {
    await boss['kb-alias']('notes', { subject: 'repo/a', alias: 'repo/b' });
    await finish(boss, before!);
  });
  // The state folder stays, so that its anchor shows the loss. With the named one, `serve` would not start.
  for (const name of ['jetstream', 'anchor.json']) rmSync(join(data, name), { recursive: true });
  cpSync(older, join(data, 'jetstream'), { recursive: true });
  await whileServing(data, async (boss) => {
    await boss['accept-loss']('moved', { reason: 'the disk failed' });
    await boss['kb-accept-loss']('notes', { reason: 'the disk failed' });
    await boss.configure('moved', { paused: false });
    await finish(boss, after!);
    await workboard(data, ['kb', 'export', 'notes', '--out', base!]);
  });
  return { board: [before!, after!], base: base! };
}
