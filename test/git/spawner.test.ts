import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
// The built spawner, because it is a program of its own.
import { failedToRun, spawnGit } from '../../dist/git/process.js';
import { Spawner } from '../../dist/git/spawner.js';
import { statOf } from '../../src/os/proc.js';
import { awaitFile, isAlive, lacks, useFolders } from '../runner/folder.js';

const folder = useFolders();
const spawners: number[] = [];
afterAll(() => {
  for (const pid of spawners.filter(isAlive)) process.kill(pid, 'SIGKILL');
});

function place() {
  const here = folder();
  const call = (args: string[], more = {}) => ({
    cwd: here.dir,
    env: here.env,
    limitMs: 60_000,
    args,
    ...more,
  });
  return {
    ...here,
    call,
    /** A call in which git runs a script, and notes the pids of git and of that script. */
    script: (text: string, more = {}) =>
      call(['-c', `alias.run=!echo $PPID $$ > $$; mv $$ pids; ${text}`, 'run'], more),
    async pids() {
      await expect.poll(() => here.has('pids')).toBe(true);
      return here.read('pids').split(' ').map(Number);
    },
  };
}

async function ready() {
  const [spawner, here] = [new Spawner(), place()];
  await expect.poll(() => spawner.isReady).toBe(true);
  const running = spawner.run(here.script(awaitFile('go')));
  const pid = statOf((await here.pids())[0])!.parent;
  spawners.push(pid);
  here.write('go', '');
  await running;
  return { spawner, pid };
}

const untilEnded = (pids: number[]) => expect.poll(() => pids.filter(isAlive)).toEqual([]);

describe.skipIf(lacks('git') || process.platform !== 'linux')('the spawner', () => {
  test('gives what a direct call gives, for calls that overlap', async () => {
    const [{ spawner }, here] = [await ready(), place()];
    const text = 'grüße\0✓\n'.repeat(50_000);
    here.write('input', text);
    const calls = [
      here.script('cat', { input: text }),
      here.script('cat', { input: { file: join(here.dir, 'input') } }),
      here.script('echo "$WORD"; echo no >&2; exit 3', { env: { ...here.env, WORD: 'given' } }),
      here.call(['version'], { cwd: join(here.dir, 'missing') }),
    ];
    const exits = await Promise.all(calls.map((call) => spawner.run(call)));
    expect(exits).toEqual(await Promise.all(calls.map((call) => spawnGit(call, {}).catch(failedToRun))));
    expect(exits).toMatchObject([
      { status: 0, stdout: text },
      { status: 0, stdout: text },
      { status: 3, stdout: 'given\n', stderr: 'no\n' },
      { status: null, fault: expect.stringContaining('ENOENT') },
    ]);
  });

  test('stops a call that is aborted or late, and no other', async () => {
    const [{ spawner }, aborted, other] = [await ready(), place(), place()];
    const stop = new AbortController();
    const running = spawner.run(aborted.script('exec sleep 600'), stop.signal);
    const goesOn = spawner.run(other.script(awaitFile('go')));
    const pids = await aborted.pids();
    stop.abort();
    expect(await running).toMatchObject({ status: null, stopped: 'aborted' });
    await untilEnded(pids);
    const late = place().script('exec sleep 600', { limitMs: 50 });
    expect(await spawner.run(late)).toMatchObject({ status: null, stopped: 'late' });
    other.write('go', '');
    expect(await goesOn).toMatchObject({ status: 0 });
  });

  test('that is killed fails its calls, and leaves no git running', async () => {
    const [{ spawner, pid }, here] = [await ready(), place()];
    const running = spawner.run(here.script('exec sleep 600'));
    const pids = await here.pids();
    // By the time of a later call's answer, it has told of the first call's process.
    await spawner.run(here.call(['version']));
    process.kill(pid, 'SIGKILL');
    expect(await running).toMatchObject({ status: null, fault: 'the process that starts it has ended' });
    expect(spawner.isReady).toBe(false);
    await untilEnded(pids);
  });

  test.each(['ends', 'is killed'])('ends with a parent that %s, once git has finished', async (how) => {
    const here = place();
    const program = `const { Spawner } = await import('${new URL('../../dist/git/spawner.js', import.meta.url)}');
      const spawner = new Spawner();
      while (!spawner.isReady) await new Promise((done) => setTimeout(done, 20));
      await spawner.run(JSON.parse(process.argv[1]));`;
    const call = JSON.stringify(
      here.script(`${awaitFile('go')}; touch finished`, { env: { PATH: process.env.PATH } }),
    );
    const parent = spawn(process.execPath, ['--input-type=module', '-e', program, call], { stdio: 'ignore' });
    const exit = once(parent, 'exit');
    const spawner = statOf((await here.pids())[0])!.parent;
    expect(statOf(spawner)?.parent).toBe(parent.pid);
    if (how === 'is killed') parent.kill('SIGKILL');
    here.write('go', '');
    expect(await exit).toEqual(how === 'ends' ? [0, null] : [null, 'SIGKILL']);
    await untilEnded([spawner]);
    expect(here.has('finished')).toBe(true);
  });
});
