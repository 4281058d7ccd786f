// A run with a reviewer of its own.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { ending, lacks } from '../runner/scene.js';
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
