// Checks that flake, hang or cannot run, a target that turns red, and the checkouts that checks get.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Lander } from '../../dist/landing/lander.js';
import { expectFairBlame, expectGreen } from './promises.js';
import { RULE, readLines, useLanding } from './scene.js';

const scene = useLanding();
const because = (cause: string, words: string) => ({ cause, reason: expect.stringContaining(words) });

test('red and then green on one tree is a flake, which is recorded and blamed on nobody', async () => {
  const s = await scene();
  await s.submit('a', { a: '' });
  await s.land({ check: s.checkOf(`! { test -e a && mkdir ${s.dir}/once; }`) });
  expect((await s.status()).landing).toMatchObject({ landed: 1, reworks: 0, flakes: 1 });
});

test('fair blame: a check that starts to fail for an outside cause sends nobody back', async () => {
  const s = await scene();
  s.lander({ check: s.checkOf(`! test -e ${s.dir}/outage`) });
  await expect.poll(() => s.checked().length).toBe(1);
  writeFileSync(join(s.dir, 'outage'), '');
  await s.submit('a', { a: '' });
  await expect.poll(s.suspended).toMatchObject({ cause: 'red' });
  expect([(await s.item('a')).state, (await s.status()).landing.reworks]).toEqual(['landing', 0]);
});

test('a red target is noticed while idle, blames nobody, and takes the candidate that mends it', async () => {
  const s = await scene();
  s.lander();
  await expect.poll(() => s.checked().length).toBe(1);
  const outside = s.outside({ bad: '' });
  await expect.poll(s.suspended).toMatchObject(because('red', outside.slice(0, 12)));
  await s.submit('pair', { 'pair-a': '', 'pair-b': '' });
  await s.submit('a', { a: '' });
  await s.submit('mend', { bad: null });
  await s.untilLanded(['mend', 'a']);
  expect(await expectFairBlame(s)).toEqual(['pair']);
  expect(await s.suspended()).toBeNull();
  expectGreen(s, [outside]);
});

test('with --until-empty a red target ends the lander, and an outside commit that mends it ends the suspension', async () => {
  const s = await scene({ files: { bad: '' } });
  await s.submit('a', { a: '' });
  expect(await s.lander({}, { untilEmpty: true }).ended).toEqual({
    end: 'suspended',
    suspended: because('red', 'exit status 1'),
  });
  await s.client.withdraw(s.board, { item: 'a' });
  s.outside({ bad: null });
  expect(await s.lander({}, { untilEmpty: true }).ended).toEqual({ end: 'empty', suspended: null });
  expect((await s.status()).landing).toMatchObject({ suspended: null, reworks: 0 });
});

test('an item with which the check cannot run is neither landed nor blamed, and the others go on', async () => {
  const s = await scene({ files: { 'check.sh': 'true' } });
  await s.submit('breaks', { 'check.sh': 'no-such-program' });
  await s.submit('a', { a: '' });
  const { suspended } = await s.lander({ check: 'sh check.sh' }, { untilEmpty: true }).ended;
  expect(suspended).toEqual(because('broken', 'the work of breaks'));
  expect([s.onTarget(), (await s.item('breaks')).state]).toEqual([['a'], 'landing']);
});

test.each([
  ['a set-up that fails', { setup: '! test -e bad', check: 'true' }, 'the set-up ended with exit status 1'],
  [
    'a check that hangs',
    { check: '! test -e bad || exec sleep 100', timeoutMs: 1500 },
    'the check timed out',
  ],
])('%s on a stack is red', async (_, options, why) => {
  const s = await scene();
  await s.submit('bad', { bad: '' });
  await s.land(options);
  const { rework } = await s.item('bad');
  expect(s.git('show', `refs/workboard/${s.board}/logs/bad-${rework.attempt}:check.log`)).toContain(why);
});

test("a failed check's output reaches the remote without its secrets", async () => {
  const s = await scene({ remote: true });
  await s.submit('bad', { bad: '' });
  const env = { ...process.env, DEPLOY_TOKEN: 'made-up-for-this-test' };
  await s.land({ env, check: 'echo "using $DEPLOY_TOKEN"; ! test -e bad' });
  const { rework } = await s.item('bad');
  expect(s.hub('show', `refs/workboard/${s.board}/logs/bad-${rework.attempt}:check.log`)).toMatch(
    /^using \*\*\*\n/,
  );
});

test('checks that run at once have checkouts and slots of their own, between their set-up and teardown', async () => {
  const s = await scene();
  for (const name of ['a', 'b']) await s.submit(name, { [name]: '' });
  const note = (step: string) => `echo "${step} $WORKBOARD_SLOT $PWD $WORKBOARD_CHECKOUT" >> ${s.dir}/notes`;
  const together = `until test $(grep -c ^check ${s.dir}/notes) = 2; do sleep 0.05; done`;
  await s.land({
    jobs: 2,
    setup: note('setup'),
    check: `${note('check')}; ${together}`,
    teardown: note('teardown'),
  });
  const notes = readLines(join(s.dir, 'notes')).map((line) => line.split(' '));
  const column = (at: number) => [...new Set(notes.map((words) => words[at]))];
  expect([column(1).length, column(2).length, column(3)]).toEqual([2, 2, [s.root]]);
  for (const path of column(2)) {
    expect(path.startsWith(s.root)).toBe(false);
    expect(notes.filter((words) => words[2] === path).map(([step]) => step)).toEqual([
      'setup',
      'check',
      'teardown',
    ]);
  }
});

test.each([false, true])(
  'the target is checked once before any board, and made at HEAD only if that passes (remote: %s)',
  async (remote) => {
    const s = await scene({ remote, settings: { land: 'fleet' } });
    const signals = { stop: new AbortController().signal };
    const landerWith = (check: string) =>
      new Lander({
        ...{
          repository: s.root,
          remote: remote ? 'origin' : undefined,
          board: s.board,
          branch: 'fleet',
          check,
        },
        ...{ logFolder: join(s.dir, 'logs'), env: process.env, onEvent() {} },
      });
    const [red, green] = [landerWith('echo no database; false'), landerWith(s.checkOf(RULE))];
    await expect(red.checkTarget(signals).finally(() => red.close())).rejects.toThrow(
      /HEAD fails its check.*no database/s,
    );
    expect(s.hub('branch', '--list', 'fleet')).toBe('');
    await green.checkTarget(signals);
    await green.run(s.landerClient, { ...signals, untilEmpty: true }).finally(() => green.close());
    expect([s.hub('rev-parse', 'fleet'), s.checked().length]).toEqual([s.start, 1]);
  },
);

test('a second lander stays idle, and takes over when the first ends', async () => {
  const s = await scene();
  const first = s.lander();
  await expect.poll(() => s.checked().length).toBe(1);
  s.lander();
  await expect
    .poll(() => s.events)
    .toContainEqual({ type: 'notice', text: expect.stringContaining('Another lander') });
  await s.submit('a', { a: '' });
  await s.untilLanded(['a']);
  await first.stop();
  expect(s.checked()).toHaveLength(2);
  await s.submit('b', { b: '' });
  await s.untilLanded(['a', 'b']);
});

test("the check, its set-up and git's hooks do not get the lander's login", async () => {
  const s = await scene();
  const note = `echo "$NATS_URL$NATS_TOKEN$WORKBOARD_DATA:$KEPT" >> ${s.dir}/seen`;
  mkdirSync(join(s.root, '.git/hooks'));
  writeFileSync(join(s.root, '.git/hooks/post-checkout'), `#!/bin/sh\n${note}\n`, { mode: 0o755 });
  await s.submit('a', { a: '' });
  const login = { NATS_URL: s.rig.url, NATS_TOKEN: 'made-up', WORKBOARD_DATA: s.dir, KEPT: 'yes' };
  for (const [name, value] of Object.entries(login)) vi.stubEnv(name, value);
  onTestFinished(() => Object.keys(login).forEach((name) => void vi.stubEnv(name, undefined)));
  await s.land({ setup: note, check: note });
  const seen = readLines(join(s.dir, 'seen'));
  expect(seen.length).toBeGreaterThanOrEqual(3);
  expect(new Set(seen)).toEqual(new Set([':yes']));
});
