// A run with a reviewer of its own.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { awaitFile, ending, lacks } from '../runner/scene.js';
import { stepsOf, useProjects } from './project.js';

const project = useProjects();
const LAND = ['--land', 'main', '--check', 'true', '-j', '2'];

describe.skipIf(lacks('git')).concurrent('run --reviewer', { timeout: 90_000 }, () => {
  test('sends back what fails, and lands the rest with no person', async ({ expect }) => {
    const p = project({
      a: 'touch a',
      b: 'case "$1" in *"has a draft"*) rm draft; touch b;; *) touch draft;; esac',
    });
    const run = await p.run(
      ...LAND,
      '--wait',
      '--reviewer',
      'test ! -e draft || { echo {id} has a draft; exit 1; }',
    );
    expect(run).toMatchObject(ending(0, 'stdout', '2 verified'));
    expect(run.stderr).not.toMatch(/Waiting for you|verdict/);
    expect([p.ran(), p.landed().sort(), p.has('draft')]).toEqual([['a', 'b', 'b'], ['a', 'b'], false]);

    for (const step of stepsOf(run)) expect((await p.paste(step).ended).status).toBe(0);
    expect(p.has(`${p.board}.html`)).toBe(true);
    rmSync(join(p.dir, '.git/workboard'), { recursive: true });
    expect(await p.start(['verify', `${p.board}.tar`]).ended).toMatchObject(
      ending(0, 'stdout', '.tar: clean'),
    );
  });

  test('keeps a log with a secret out of the bundle', async ({ expect }) => {
    const p = project({ a: 'touch a', b: 'touch b' }, { DEPLOY_TOKEN: 'hunter2-hunter2' });
    await p.run(...LAND, '--reviewer', 'test {id} = a || echo $DEPLOY_TOKEN');
    const exported = await p.start(['export', p.board, '--bundle', 'proof.tar']).ended;
    expect(exported.stdout + exported.stderr).toContain('seems to hold a secret');
    expect(p.read('proof.tar')).not.toContain('hunter2');
  });

  test('goes on judging after a person has judged what it could not', async ({ expect }) => {
    const p = project({});
    p.plan({ a: 'touch a', b: 'touch b' }, { b: { after: ['a'] } });
    const run = p.startRun(
      ...LAND,
      '--wait',
      '--reviewer',
      'test {id} = b || echo nonsense > "$WORKBOARD_RESULT"',
    );
    await expect.poll(run.output, { timeout: 60_000 }).toContain('a needs a verdict');
    await p.start(['verdict', p.board, 'a', '--pass', '--as', 'person']).ended;
    expect((await run.ended).status).toBe(0);
    expect(p.landed()).toEqual(['a', 'b']);
  });

  test('lets a review finish when the run is drained', async ({ expect }) => {
    const p = project({ a: 'touch a' });
    const run = p.startRun('--reviewer', `touch $NOTES/begun; ${awaitFile('$NOTES/go')}`);
    await expect.poll(() => p.notes.has('begun'), { timeout: 60_000 }).toBe(true);
    const drained = await p.start(['drain', '--json']).ended;
    expect(JSON.parse(drained.stdout).runners).toHaveLength(1);
    await expect.poll(run.output, { timeout: 60_000 }).toContain('Draining');
    p.notes.write('go', '');
    expect((await run.ended).stderr).toContain('passed  a');
  });

  test("asks how the list's next board is to be reviewed, before it pays", async ({ expect }) => {
    const p = project({ a: 'touch a' });
    await p.run(...LAND, '--reviewer', 'true');
    p.plan({ a: '', b: 'touch b' });
    expect(await p.run()).toMatchObject(ending(2, 'stderr', 'give --reviewer, --review or --no-review'));
    expect(p.ran()).toEqual(['a']);
  });

  test('works without checkouts', async ({ expect }) => {
    const p = project({ a: 'touch a' });
    expect(await p.run('--reviewer', 'test -e a')).toMatchObject(ending(0, 'stdout', '1 verified'));
  });

  test('leaves an item without a verdict to a person, and does not wait for it', async ({ expect }) => {
    const p = project({ a: 'touch a', b: 'touch b' });
    const run = await p.run(...LAND, '--reviewer', 'test {id} = a || echo nonsense > "$WORKBOARD_RESULT"');
    expect(run).toMatchObject(ending(1, 'stderr', 'it needs a verdict'));
    expect(p.landed()).toEqual(['a']);
  });

  test('pays for no more work once the reviewer is broken', async ({ expect }) => {
    const p = project({ a: 'touch a' });
    const run = await p.run(...LAND, '--reviewer', 'no-such-reviewer');
    expect(run).toMatchObject(ending(2, 'stderr', 'no-such-reviewer'));
    expect([p.ran(), p.landed()]).toEqual([['a'], []]);
  });
});
