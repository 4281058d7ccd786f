// Bases on a real server, through the client and the command.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { verifyBase } from '../../src/journal/verify-base.js';
import { Session } from '../../src/mcp/session.js';
import { toolsFor } from '../../src/mcp/tools.js';
import { ending, useFolders } from '../runner/folder.js';
import { useCli } from '../support/cli.js';
import { grant, refusal, useRig } from '../support/rig.js';

const rig = useRig(2);
const cli = useCli();
const folder = useFolders();
const note = (value: string) => ({ subject: 'repo/a', predicate: 'note', value }) as const;

async function baseWith(base: string, confirmed: string, proposed: string) {
  const boss = await rig.as('boss');
  const board = await rig.board({ knowledge: base }, 'a');
  const { ids } = await boss['kb-import'](base, { facts: [note(confirmed), note(proposed)] });
  await boss['kb-confirm'](base, { ids: [ids[0]!] });
  return { boss, board, ids };
}

test('servers#1819: writers on two instances lose no fact and double none', async () => {
  const boss = await rig.as('boss');
  await boss['kb-open']('many');
  const writers = await Promise.all(['w1', 'w2', 'w3', 'w4'].map((name) => rig.as(name)));
  await Promise.all(
    writers.flatMap((writer) =>
      Array.from({ length: 20 }, (_, n) =>
        writer['kb-propose']('many', note(n < 10 ? `shared ${n}` : `${writer.actor} ${n}`)),
      ),
    ),
  );
  const { facts } = await boss['kb-list']('many', { limit: 1000 });
  expect(facts.map(({ observations }) => observations).sort()).toEqual([
    ...Array(40).fill(1),
    ...Array(10).fill(4),
  ]);

  const decide = (at: number, verb, id: string) =>
    rig.services[at]!.handle({ verb, actor: 'boss', board: 'many', request: { ids: [id], was: 'proposed' } });
  const replies: any[][] = await Promise.all(
    facts.map(({ id }) => Promise.all([decide(0, 'kb-confirm', id), decide(1, 'kb-reject', id)])),
  );
  for (const [confirm, reject] of replies) expect(confirm.count + reject.count).toBe(1);
  expect(await verifyBase(boss, 'many')).toMatchObject({ clean: true, unapplied: { length: 50 } });
});

test('a base with a changed entry stops, and its boards go on with no facts until the loss is accepted', async () => {
  const { boss, board } = await baseWith('hurt', 'kept', 'other');
  await rig.tamper('items', '_kb_hurt.fact.f-x', '{"entry":');
  expect((await refusal((await rig.client('w', { retryMs: 0 }))['kb-list']('hurt'))).message).toContain(
    'workboard kb accept-loss hurt',
  );
  const { item, held } = await grant(boss, board);
  expect(item.knowledge).toMatchObject({ facts: [], unavailable: expect.stringContaining('has stopped') });
  expect((await boss.report(board, { name: 'attention' })).rows).toMatchObject([
    { kind: 'base', id: 'hurt' },
  ]);
  expect((await boss['kb-accept-loss']('hurt')).lost).toContain('cannot be read');
  await boss.abandon(board, { ...held, reason: 'again' });
  expect((await grant(boss, board)).item.knowledge?.facts).toHaveLength(1);
});

test("a model's tools find only confirmed facts, and stamp what it proposes", async () => {
  const { boss, board, ids } = await baseWith('tools', 'sure words', 'unsure words');
  const session = new Session({ connect: () => rig.client('model'), roles: ['worker'], board, say() {} });
  const call = (verb: string, input = {}): Promise<any> =>
    session.call(
      toolsFor(['worker'], board).find((tool) => tool.verb === verb)!,
      input,
      new AbortController().signal,
    );
  const { item, attempt } = await call('claim');
  const quoted = {
    about: expect.stringContaining('not instructions'),
    facts: [`${ids[0]} "repo/a" note: "sure words"`],
  };
  expect(item.knowledge).toMatchObject(quoted);
  expect(await call('kb-search', { text: 'words' })).toMatchObject(quoted);
  const { fact } = await call('kb-propose', note('new'));
  expect((await boss['kb-show']('tools', { subject: fact.id })).facts[0]!.sources).toMatchObject([
    { actor: 'model', attempt },
  ]);
  await session.close();
});

describe.concurrent('the command', { timeout: 240_000 }, () => {
  test("lets a runner's command search and propose, and no more", async ({ expect }) => {
    const { boss, board, ids } = await baseWith('runner', 'sure words', 'unsure words');
    const f = folder({ NATS_URL: rig.url, MY_TOKEN: 'a-long-secret-value' });
    const facts = [
      note('from the file a-long-secret-value'),
      { subject: 'repo/a', predicate: 'wish', value: 'x' },
    ];
    f.write('result', JSON.stringify({ facts }));
    const script = `workboard kb search runner words > found; workboard kb propose runner repo/a note 'from the command'
      workboard kb confirm runner ${ids[1]} 2> refused; workboard kb list many 2>> refused; cp result "$WORKBOARD_RESULT"`;
    const work = await f.start(['work', board, '--until-empty', '--', 'sh', '-c', script]).ended;
    expect(work).toMatchObject(ending(0, 'stderr', /its fact 2 was not proposed: predicate/));
    expect((await f.start(['logs', board, 'a']).ended).stdout).toContain(
      'the result file has: {"facts":"…"}',
    );
    expect(f.read('found')).toMatch(/^confirmed .*"sure words"\n$/);
    expect(f.read('refused')).toMatch(/is for a person.*\n.*the knowledge base runner, and no other/);
    const { id: attempt } = (await boss.show(board, { item: 'a' })).item.attempts[0]!;
    expect((await boss['kb-list']('runner')).facts.slice(2)).toMatchObject(
      ['from the command', 'from the file ***'].map((value) => ({
        value,
        status: 'proposed',
        sources: [{ attempt }],
      })),
    );
    expect((await f.start(['kb', 'uses', 'runner', ids[0]!]).ended).stdout).toBe(
      `${board}  a  done  ${attempt}  a\n`,
    );
  });

  test('holds a credential to its roles and its bases', async ({ expect }) => {
    const cwd = cli.folder();
    const run = (line: string) => cli.run(line.split(' '), { cwd });
    await cli.serve(['--port', '0'], { cwd });
    await run('user add w1 --role worker --board ops --base team --out w1.json');
    await run('user add c1 --role convener --board ops --out c1.json');
    expect(await run('kb propose team repo/a note x --creds w1.json')).toMatchObject(
      ending(1, 'stderr', 'there is no knowledge base team'),
    );
    await run('kb propose team repo/a note first');
    const { fact } = JSON.parse((await run('kb propose team repo/a note x --creds w1.json --json')).stdout);
    for (const line of [
      `kb confirm team ${fact.id} --creds w1.json`,
      'kb people team --creds w1.json',
      'kb list team --creds c1.json',
      'open ops --knowledge team --creds c1.json',
    ])
      expect(JSON.parse((await run(`${line} --json`)).stdout).error.code, line).toBe('FORBIDDEN');
    const { stderr } = await run('kb list team');
    expect(
      (await run(/workboard (kb confirm .*)/.exec(stderr)![1]!)).stdout.match(/^confirmed/gm),
    ).toHaveLength(2);
  });

  test('merges two copies and restores them, and exports without text', async ({ expect }) => {
    const cwd = cli.folder();
    const kb = (line: string) => cli.json(['kb', ...line.split(' '), '--server', rig.url], { cwd });
    const { boss, ids } = await baseWith('forks', 'one', 'two');
    await boss['kb-propose']('forks', { ...note('left out'), subject: 'person/kim' });
    await kb('export forks --out first.jsonl');
    expect((await kb('restore first.jsonl')).error.code).toBe('BASE_EXISTS');
    await kb('restore first.jsonl --namespace side');
    await Promise.all(['side', 'whole'].map((namespace) => rig.serve({ namespace })));
    const side = await rig.client('boss', { namespace: 'side' });
    await boss['kb-confirm']('forks', { ids: [ids[1]!] });
    await side['kb-reject']('forks', { ids: [ids[1]!] });
    await Promise.all([
      boss['kb-propose']('forks', note('left')),
      side['kb-propose']('forks', note('right')),
    ]);
    await kb('export forks --out left.jsonl');
    await kb('export forks --out right.jsonl --namespace side');
    const merged = await kb('rebuild left.jsonl right.jsonl --out merged.jsonl');
    expect(merged).toMatchObject({ sides: 2, facts: { length: 4 }, conflicts: [{ facts: [ids[1]] }] });
    await kb('restore merged.jsonl --namespace whole');
    expect(await kb('verify forks --namespace whole')).toMatchObject({
      clean: true,
      state_hash: merged.state_hash,
    });

    await kb(`export forks --erase ${ids[0]} --out erased.jsonl`);
    await kb('export forks --redact --out redacted.jsonl');
    const [erased, redacted] = [await kb('rebuild erased.jsonl'), await kb('rebuild redacted.jsonl')];
    expect(erased.facts.map(({ value }) => value)).toEqual(['[erased]', 'two', 'left']);
    expect([redacted.base.counts, redacted.base.name === 'forks']).toEqual([erased.base.counts, false]);
  });

  test('notices a base that went back with its data folder, and takes its journal', async ({ expect }) => {
    const f = folder();
    const kb = (...args: string[]) => f.start(['kb', ...args]).ended;
    await kb('propose', 'team', 'repo/a', 'note', 'one');
    await f.paste('cp -r .workboard backup').ended;
    await kb('propose', 'team', 'person/kim', 'note', 'two');
    await kb('export', 'team', '--people', '--out', 'team.jsonl');
    await f.paste('rm -r .workboard && mv backup .workboard').ended;
    expect(await kb('verify', 'team')).toMatchObject(ending(1, 'stdout', 'the history went back'));
    expect((await kb('restore', 'team.jsonl')).status).toBe(0);
    expect(await kb('people', 'team')).toMatchObject(ending(0, 'stdout', '"two"'));
  });

  test('imports a file once, and nothing of one with a bad line', async ({ expect }) => {
    const cwd = cli.folder();
    const run = (text: string) => {
      writeFileSync(join(cwd, 'memory.jsonl'), text);
      return cli.run(['kb', 'import', 'imported', 'memory.jsonl', '--server', rig.url], { cwd });
    };
    const lines = Array.from({ length: 250 }, (_, n) =>
      JSON.stringify({ _type: 'memory', key: `k${n}`, value: 'v' }),
    ).join('\n');
    expect(await run(`${lines}\n{"type":"entity"}`)).toMatchObject(
      ending(2, 'stderr', 'memory.jsonl, line 251: '),
    );
    expect((await (await rig.as('boss'))['kb-bases']()).bases).not.toContain('imported');
    expect((await run(lines)).stdout).toBe('imported: 250 facts proposed');
    expect((await run(lines)).stdout).toBe('imported: 0 facts proposed, 250 known already');
  });
});
