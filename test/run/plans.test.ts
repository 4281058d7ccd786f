// `run` on plans that are edited, ticked, moved and held back.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { withTicks } from '../../src/lists/tick.js';
import { awaitFile, ending, useFolders } from '../runner/folder.js';

const folder = useFolders();
const PATIENCE = { timeout: 30_000 };

/** Its command notes each title and prompt, and an item called "slow" waits for the file `go`. */
function project(files: Record<string, string>) {
  const place = folder();
  const write = (path: string, text: string) => {
    mkdirSync(join(place.dir, path, '..'), { recursive: true });
    place.write(path, text);
  };
  for (const [path, text] of Object.entries({ ran: '', ...files })) write(path, text);
  const script = `echo "$1" >> ran; printf %s "$2" > "prompt-$WORKBOARD_ITEM"; case $1 in *slow*) ${awaitFile('go')};; esac`;
  const start = (...args: string[]) =>
    place.start(['run', ...args, '--port', '0', '--', 'sh', '-c', script, 'sh', '{title}', '{prompt}']);
  const ran = () => place.read('ran').split('\n').filter(Boolean);
  return { ...place, write, start, ran, cli: place.start, run: (...args: string[]) => start(...args).ended };
}

describe.concurrent('run', () => {
  test("gives each prompt the plan's rules, its section's and all of its own text, as the dry run shows", async ({
    expect,
  }) => {
    const plan =
      '# Plan\nUse tabs.\n## Parser\nKeep the API.\n- [ ] Lex (id: a)\n\nBy hand.\n## Docs\nBe brief.\n- [ ] Write (id: b, after: a)\n- [ ] Draw (id: c) (deferred)';
    const p = project({ 'plan.md': plan });
    const dry = await p.cli(['run', 'plan.md', '--port', '0', '--dry-run']).ended;
    expect(dry.stdout).toContain(
      'Wave 1:\n  a · Lex\nWave 2:\n  b · Write\nHeld back:\n  c · Draw (deferred) · its title says "deferred"\n',
    );
    const shown = (await p.cli(['run', 'plan.md', '--port', '0', '--dry-run', '--show', 'a']).ended).stdout;
    expect(shown).toMatch(/^Lex\n[\s\S]*By hand\.[\s\S]*Use tabs\.\n\nKeep the API\.\n\nHow to finish/);

    expect(await p.run('plan.md', '--retry-failed')).toMatchObject(
      ending(1, 'stderr', /held back: its title says[\s\S]*change that in the list/),
    );
    expect(p.read('prompt-a').replace(/the file \S+,/, 'the file $WORKBOARD_RESULT,')).toBe(shown.trimEnd());
    expect(p.ran()).toEqual(['Lex', 'Write']);
    p.write('plan.md', plan.replace(' (deferred)', '').replace('# Plan', '# The plan'));
    expect(await p.run('plan.md')).toMatchObject({ status: 0 });
    expect(p.ran()).toEqual(['Lex', 'Write', 'Draw']);
  });

  test('puts the columns that it does not know in the prompt', async ({ expect }) => {
    const p = project({
      'l.json': JSON.stringify([{ id: 'a', title: 'A', checks: ['It\'s "fast"'], owner: { team: 'web' } }]),
    });
    await p.run('l.json');
    expect(p.read('prompt-a')).toContain('checks:\n  - It\'s "fast"\nowner:\n  team: web');
  });

  test('takes up edits while it runs, and ticks what is done', async ({ expect }) => {
    const p = project({
      'plan.md': '- [ ] quick\r\n- [ ] slow\r\n- [ ] dropped\r\n- [ ] by hand\r\n- [ ] Snd the bills\r\n',
    });
    const run = p.start('plan.md', '--tick');
    await expect.poll(() => p.read('plan.md'), PATIENCE).toContain('[x] quick');
    // With nothing running, a list that cannot be read would end the run.
    await expect.poll(p.ran, PATIENCE).toEqual(['quick', 'slow']);
    p.write('plan.md', '- [x] quick\r\n- [!] slow\r\n');
    await expect
      .poll(run.output, PATIENCE)
      .toMatch(/No new claims until the list can be read again.*line 2: the status "\[!\]"/);
    const edited =
      '# Week 2\r\n- [x] quick\r\n- [ ] slow\r\n- [x] by hand\r\n- [ ] Send the bills\r\n- [ ] fresh idea\r\n';
    p.write('plan.md', edited);
    await expect.poll(run.output, PATIENCE).toContain('The list has changed: 1 posted');
    p.write('go', '');
    expect(await run.ended).toMatchObject(ending(1, 'stderr', 'held back: it was taken out of the list'));
    expect(run.output()).toMatch(/To drop the items .*\n.* --prune /);
    expect(p.ran()).toEqual(['quick', 'slow', 'Send the bills', 'fresh idea']);
    expect(p.read('plan.md')).toBe(edited.replaceAll('[ ]', '[x]'));
    expect(await p.run('plan.md', '--prune')).toMatchObject({ status: 0 });
    expect(p.ran()).toHaveLength(4);
  });

  test('goes on past a reworded entry that is in doubt, until an id settles it', async ({ expect }) => {
    const plan = (links: string) =>
      `- [ ] slow\n- [ ] ${links}\n- [ ] other\n- [ ] last (after: ${links.replace(/ \(.*/, '')})\n`;
    const p = project({ 'plan.md': plan('Check the links') });
    const run = p.start('plan.md', '--wait');
    await expect.poll(p.ran, PATIENCE).toEqual(['slow']);
    p.write('plan.md', plan('Check all links'));
    await expect.poll(run.output, PATIENCE).toMatch(/line 2: "Check all links" may be new/);
    p.write('go', '');
    await expect.poll(p.ran, PATIENCE).toEqual(['slow', 'other']);
    const [id] = /\(id: [^)]+\)/.exec(run.output())!;
    p.write('plan.md', plan(`Check all links ${id}`));
    expect(await run.ended).toMatchObject(ending(0, 'stdout', '4/4 done'));
    expect(p.ran()).toEqual(['slow', 'other', 'Check all links', 'last']);
  });

  test('does not tick an entry that may be new work in the place of a done one', async ({ expect }) => {
    const p = project({ 'plan.md': '- [ ] Port the parser\n- [ ] slow\n' });
    const run = p.start('plan.md', '--tick');
    await expect.poll(() => p.read('plan.md'), PATIENCE).toContain('[x] Port the parser');
    await expect.poll(p.ran, PATIENCE).toContain('slow');
    p.write('plan.md', '- [ ] Delete the old tables\n- [ ] slow\n');
    await expect.poll(run.output, PATIENCE).toContain('may be new');
    p.write('go', '');
    expect((await run.ended).status).toBe(2);
    expect(p.read('plan.md')).toContain('[ ] Delete the old tables');
  });

  test('does not close a board while a running entry may have become other work', async ({ expect }) => {
    const plan = (first: string, id = '') =>
      `## Phase 1\n- [ ] T001 ${first}${id}\n- [ ] T002 [P] other\n- [ ] T003 [P] more\n`;
    const p = project({ 'tasks.md': plan('slow') });
    const run = p.start('tasks.md');
    await expect.poll(p.ran, PATIENCE).toHaveLength(1);
    p.write('tasks.md', plan('quick'));
    await expect.poll(run.output, PATIENCE).toContain('may be new');
    p.write('go', '');
    expect(await run.ended).toMatchObject(ending(2, 'stderr', '(id: T001)'));
    expect(p.ran()).toHaveLength(1);
    p.write('tasks.md', plan('quick', ' (id: T001)'));
    expect(await p.run('tasks.md')).toMatchObject(ending(0, 'stdout', '3/3 done'));
    expect(p.ran()).toHaveLength(3);
  });

  test('does not close a board whose list has an edit that it refused', async ({ expect }) => {
    const p = project({ 'l.csv': 'id,title,status\na,slow,todo' });
    const run = p.start('l.csv');
    await expect.poll(p.ran, PATIENCE).toEqual(['slow']);
    p.write('l.csv', 'id,title,status\na,slow,todo\nb,more,Offen');
    p.write('go', '');
    expect(await run.ended).toMatchObject(ending(2, 'stderr', 'line 3: the status "Offen"'));
    expect(await p.run('l.csv', '--status', 'Offen=todo')).toMatchObject(
      ending(0, 'stderr', 'Board l: 1 posted, 1 unchanged'),
    );
  });

  test("does not take an agent's own tick for done, in this run or the next", async ({ expect }) => {
    const p = project({ 'plan.md': '- [ ] Build (id: b)\n- [ ] Deploy (id: d, after: b)\n' });
    const script = 'echo $WORKBOARD_ITEM >> ran; test -f go && exit; sed -i 1s/\\\\[./[x/ plan.md; exit 1';
    const run = (...flags) =>
      p.cli(['run', 'plan.md', '--port', '0', '--max-attempts', '1', ...flags, '--', 'sh', '-c', script])
        .ended;
    expect(await run()).toMatchObject({ status: 1 });
    expect([p.ran(), p.read('plan.md').slice(0, 5)]).toEqual([['b'], '- [x]']);
    p.write('go', '');
    expect(await run('--retry-failed')).toMatchObject(
      ending(0, 'stderr', 'b was ticked during its own attempt'),
    );
    expect(p.ran()).toEqual(['b', 'b', 'd']);
  });

  test('claims nothing that the last attempt held back, and ticks no entry that has grown since its claim', async ({
    expect,
  }) => {
    const p = project({
      'plan.md': '- [ ] Copy\n- [ ] Drop\n',
      'next.md': '- [ ] Copy\n  The index too.\n- [ ] Drop (on hold)\n',
    });
    const run = await p.cli([
      'run',
      'plan.md',
      '--port',
      '0',
      '--tick',
      '--',
      'sh',
      '-c',
      'echo $WORKBOARD_ITEM >> ran; cp next.md plan.md',
    ]).ended;
    expect(run).toMatchObject(ending(1, 'stderr', /copy-\w+ has changed in the list/));
    expect([p.ran().length, p.read('plan.md')]).toEqual([1, p.read('next.md')]);
  });

  test("keeps Task Master's tags apart", async ({ expect }) => {
    const tag = (title) => ({ tasks: [{ id: 1, title, subtasks: [] }] });
    const p = project({ 'tasks.json': JSON.stringify({ master: tag('Lex'), billing: tag('Bill') }) });
    for (const name of ['master', 'billing', 'billing']) await p.run('tasks.json', '--tag', name);
    expect(p.ran()).toEqual(['Lex', 'Bill']);
  });

  test('keeps two lists with one file name apart, and asks about a copy', async ({ expect }) => {
    const p = project({
      'api/l.csv': 'id,title\n1,mend the api',
      'web/l.csv': 'id,title\n1,mend the page',
      'copy/l.csv': 'id,title\n1,mend the api',
    });
    await p.run('api/l.csv');
    expect(await p.run('web/l.csv')).toMatchObject(ending(0, 'stderr', 'Board web-l: 1 posted'));
    expect(await p.run('web/l.csv')).toMatchObject(ending(0, 'stderr', 'Nothing to do'));
    expect(await p.run('copy/l.csv')).toMatchObject(
      ending(2, 'stderr', '--board l if it is that list, or --board copy-l if'),
    );
    expect(p.ran()).toEqual(['mend the api', 'mend the page']);
  });

  test('knows a list that has moved with its data folder, and ticks what an earlier run did', async ({
    expect,
  }) => {
    const p = project({ 'old/plan.md': '## Task 1: a\n- [ ] one\n- [ ] two\n' });
    await p.run('old/plan.md', '--data', 'old/data');
    renameSync(join(p.dir, 'old'), join(p.dir, 'new'));
    expect(await p.run('new/plan.md', '--data', 'new/data', '--tick')).toMatchObject(
      ending(0, 'stderr', 'Nothing to do'),
    );
    expect(p.read('new/plan.md')).toBe('## Task 1: a\n- [x] one\n- [x] two\n');
  });

  test("reads a folder, a feature's tasks.md by its folder, and a named encoding", async ({ expect }) => {
    const p = project({
      'tasks/2.md': '# Second\nAfter: 10',
      'tasks/10.md': '# First',
      'f/tasks.md': '- [ ] 1.1 Third',
      'f/design.md': '',
    });
    writeFileSync(join(p.dir, 'l.txt'), iconv.encode('Четвёртый', 'windows-1251'));
    expect(await p.run('tasks', '--tick')).toMatchObject(ending(2, 'stderr', '--tick needs a Markdown file'));
    for (const args of [['tasks/'], ['f'], ['l.txt', '--encoding', 'cp1251']]) await p.run(...args);
    expect(p.ran()).toEqual(['First', 'Second', '1.1 Third', 'Четвёртый']);
    expect(readFileSync(join(p.dir, 'prompt-1.1'), 'utf8')).toContain('f/design.md');
  });
});

test.for(['utf-8', 'utf-16le', 'utf-16be'])('a tick changes nothing else in %s', (encoding) => {
  const bytes = (text: string) => iconv.encode(text, encoding, { addBOM: true });
  const ticked = withTicks(bytes('é [ ]\r\n- [\u00a0] a [ ] \r☐ b\n- [-]* c'), new Set([1, 2, 3]), undefined);
  expect(ticked).toEqual(bytes('é [ ]\r\n- [x] a [ ] \r☑ b\n- [x]* c'));
});
