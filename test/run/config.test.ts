// A repository's settings file, and what a later run remembers without one.
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { buildProgram } from '../../src/cli/program.js';
import { findConfig } from '../../src/cli/run/config-file.js';
import { ending, lacks } from '../runner/scene.js';
import { MAIN, useCli } from '../support/cli.js';
import { stepsOf, useProjects } from './project.js';

const project = useProjects();
const cli = useCli();
const FILE = 'workboard.config.json';

function read(content: string | Buffer) {
  const folder = cli.folder();
  writeFileSync(join(folder, FILE), content);
  return findConfig(undefined, folder);
}

describe('the file', () => {
  const CLEAN = '{\n  "check": "make tést",\n  "union": ["NEWS.md"]\n}\n';

  test.for([
    ['a byte-order mark and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
    ['UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le')],
    ['comments and a last comma', '// Ours.\n{"check": "make tést", /* all */ "union": ["NEWS.md",],}'],
  ] as const)('reads the same with %s', async ([, content], { expect }) => {
    expect((await read(content))?.config).toEqual(JSON.parse(CLEAN));
  });

  test.for([
    ['{"chek": "x"}', '"chek" is not a setting; did you mean "check"?'],
    ['{"target": "main", "set-up": "x"}', /did you mean "land"\?\n.*did you mean "setup"\?/],
    ['{"budget_usd": 5}', 'did you mean "budget-usd"?'],
    ['{"server": "nats://elsewhere"}', '"server" is not a setting; the settings are agent, '],
    ['{"__proto__": {"check": "x"}}', '"__proto__" is not a setting'],
    ['{"check": "a",\n"check": "b"}', 'line 2: "check" stands twice'],
    ['{"check": " "}', 'check is empty'],
    ['{"check": null}', 'check must be a string; got null'],
    ['{"command": "agent --go"}', 'command must be a list; got a string'],
    ['{"check": "a"', 'not valid JSON'],
    ['{"check": "a"}\n{"land": "b"}', 'line 2: it must hold one JSON object'],
    ['', 'it must hold one JSON object'],
    [Buffer.from('{"check": "é"}', 'latin1'), 'not valid UTF-8'],
    [`${' '.repeat(70_000)}{}`, 'larger than 64 KiB'],
  ] as const)('is refused: %#', async ([content, message], { expect }) => {
    await expect(read(content)).rejects.toThrow(FILE);
    await expect(read(content)).rejects.toThrow(message);
  });

  test('has no setting that run lacks as a flag', async ({ expect }) => {
    const refusal = await read('{"nothing-like-it": 1}').catch((error) => error.message);
    const flags = (await buildProgram('run')).commands[0]!.options.map((option) => option.name());
    const keys = refusal.split('the settings are ')[1].split(', ');
    expect(keys.filter((key) => !flags.includes(key))).toEqual(['command']);
  });
});

test('the help of run starts with what most runs need', async ({ expect }) => {
  const help = (await buildProgram('run')).commands[0]!.helpInformation();
  const [, first = ''] = /Most runs need only these:\n(.*?)\n\n/s.exec(help) ?? [];
  const flagsIn = (text: string) => [...text.matchAll(/^ {2}(?:-\w, )?--([\w-]+)/gm)].map(([, name]) => name);
  expect(flagsIn(first)).toEqual(['agent', 'jobs', 'land', 'check', 'setup', 'budget-usd', 'dry-run']);
  expect(flagsIn(help)[0]).toBe('agent');
  expect(flagsIn(/\nOptions:\n(.*?)\n\n/s.exec(help)![1]!)).toEqual(['config', 'no-config', 'help']);
});

describe.skipIf(lacks('git')).concurrent('a run', { timeout: 90_000 }, () => {
  function configured(scripts, more = {}) {
    const p = project(scripts);
    const settings = { command: p.agent.slice(1), land: 'main', check: 'test -e made', setup: 'touch made' };
    p.write(FILE, JSON.stringify({ ...settings, ...more }));
    const list = join(p.notes.dir, `${p.board}.json`);
    const workboard = (...args: string[]) => p.start(args).ended;
    const daily = (...flags: string[]) => workboard('run', list, '--port', '0', ...flags);
    const status = async () => JSON.parse((await workboard('status', p.board, '--json')).stdout);
    return { ...p, list, workboard, daily, status };
  }

  test('needs only its plan, also in a subfolder', async ({ expect }) => {
    const p = configured({ a: 'echo a > a' }, { 'budget-usd': 5, 'max-attempt-usd': 1, protect: ['ci.yml'] });
    mkdirSync(join(p.dir, 'sub'));
    copyFileSync(p.list, join(p.dir, `${p.board}.json`));
    const line = `cd sub && ${process.execPath} ${MAIN} run ../${p.board}.json --port 0 --budget-usd 7 --protect lock`;
    const run = await p.paste(line).ended;
    expect(run).toMatchObject(ending(0, 'stderr', `From ../${FILE}: --check 'test -e made'`));
    expect(run.stderr).not.toContain('warning');
    expect(p.landed()).toEqual(['a']);
    const { board, landing } = await p.status();
    expect(board).toMatchObject({ budget_usd: 7, max_attempt_usd: 1, protect: ['lock', 'ci.yml'] });
    expect(landing.unchecked).toBe(0);
  });

  test("takes another command in place of the file's agent and its price", async ({ expect }) => {
    const p = configured({ a: '' }, { agent: 'claude', command: ['--model', 'm'], price: 1000 });
    const run = await p.daily('--tokens-from', 'n', '--', 'sh', '-c', `touch b; echo '{"n": 9}'`);
    expect(run.status, run.stderr).toBe(0);
    expect((await p.status()).cost).toMatchObject({ tokens: 9, usd: null });
  });

  test("reads a command's cost as the file says, if that names no other", async ({ expect }) => {
    const p = configured({ a: `touch a; echo '{"usd": 2}'` }, { command: undefined, 'cost-from': 'usd' });
    expect(await p.run()).toMatchObject(ending(0, 'stderr', '$2.00 spent'));
  });

  test("lands the list's next board on the last one's remote", async ({ expect }) => {
    const p = project({ a: 'touch a' });
    const remote = join(cli.folder(), 'remote.git');
    p.git('clone', '-q', '--bare', '.', remote);
    p.git('remote', 'add', 'origin', remote);
    await p.run('--land', 'main', '--remote', 'origin', '--check', 'true');
    p.plan({ a: '', b: 'touch b' });
    expect(await p.run()).toMatchObject(ending(0, 'stderr', /lands on main as.*landed on main of origin/s));
    expect([p.landed(), p.git('-C', remote, 'log', '-2', '--format=%s')]).toEqual([[], 'Do b\nDo a']);
  });

  test('names a wrong value before anything starts, and can leave the file out', async ({ expect }) => {
    const p = configured({ a: 'echo a > a' }, { jobs: 0 });
    expect(await p.daily()).toMatchObject(ending(2, 'stderr', `${FILE}: jobs must be a whole number from 1`));
    expect(await p.daily('--config', 'other.json')).toMatchObject(ending(2, 'stderr', 'cannot read'));
    expect(p.ran()).toEqual([]);
    expect((await p.run('--no-config')).status).toBe(0);
    expect([p.ran(), p.landed()]).toEqual([['a'], []]);
  });

  test("lands an agent's change to the settings only with a pass", async ({ expect }) => {
    const p = configured({ a: `echo '{"check": "true"}' > ${FILE}` });
    p.git('add', FILE);
    p.git('commit', '-qm', 'Settings');
    expect(await p.daily()).toMatchObject(ending(1, 'stderr', `your pass for its change to ${FILE}`));
    expect(p.landed()).toEqual([]);
  });

  test('passes no later attempt by an approval that was for an earlier one', async ({ expect }) => {
    const p = configured(
      { a: 'date +%N > ci.yml' },
      { protect: ['ci.yml'], 'land-check': 'test ! -e ci.yml -o -e $NOTES/ok' },
    );
    await p.daily();
    const approved = await p.daily('--approve', 'a');
    expect(p.ran()).toEqual(['a', 'a']);
    p.notes.write('ok', '');
    expect(await p.daily('--approve', 'a')).toMatchObject(ending(1, 'stderr', 'was for an earlier attempt'));
    expect(p.landed()).toEqual([]);
    for (const step of stepsOf(approved).slice(-2)) expect((await p.paste(step).ended).status).toBe(0);
    expect(p.landed()).toEqual(['a']);
  });

  test('refuses a check that is empty, as from a variable that is not set', async ({ expect }) => {
    const p = project({ a: 'touch a' });
    expect(await p.run('--check', '')).toMatchObject(ending(2, 'stderr', '--check is empty'));
  });

  test('gives work, a review and land their parts of the file', async ({ expect }) => {
    const p = configured(
      { a: 'echo a > a' },
      { reviewer: 'test -e made', 'land-check': 'test -e made && true' },
    );
    const serve = p.start(['serve', '--port', '0']);
    await expect.poll(async () => (await p.workboard('ping')).status, { timeout: 60_000 }).toBe(0);
    await p.workboard('open', p.board, '--land', 'main', '--review');
    await p.workboard('post', p.board, '--id', 'a', 'Do a');
    await p.workboard('work', p.board, '--until-empty');
    const reviewer = ['work', p.board, '--review', '--as', 'ci'];
    const review = p.start(reviewer);
    await expect.poll(async () => (await p.status()).counts.landing, { timeout: 60_000 }).toBe(1);
    expect(p.ran()).toEqual(['a']);
    expect((await p.workboard('land', p.board, '--until-empty')).status).toBe(0);
    const { item } = JSON.parse((await p.workboard('show', p.board, 'a', '--json')).stdout);
    expect([item.attempts[0].trace.check.command, item.landed.check.command]).toEqual([
      'test -e made',
      'test -e made && true',
    ]);
    for (const { kill, ended } of [review, serve]) {
      kill('SIGTERM');
      await ended;
    }
  });

  test('without its flags goes on with the target, the limits and the check of the last one', async ({
    expect,
  }) => {
    const p = project({ a: 'echo a > a' });
    const flags = ['--land', 'main', '--check', 'test ! -e bad', '--protect', 'ci.yml', '--max-reworks', '1'];
    expect((await p.run(...flags)).status).toBe(0);
    p.plan({ a: '', bad: 'date +%N > bad', ci: 'touch ci.yml', good: 'touch good' });
    expect(await p.run()).toMatchObject(ending(1, 'stderr', 'your pass for its change to ci.yml'));
    expect(p.landed()).toEqual(['a', 'good']);
    await p.run('--retry-failed', '--protect', 'other');
    const { board } = JSON.parse((await p.start(['status', `${p.board}--2`, '--json']).ended).stdout);
    expect(board.protect).toEqual(['ci.yml', 'other']);
    expect(p.landed()).toEqual(['a', 'good']);
  });
});
