// Clones and data folders that share nothing but the board and a bare remote.
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { ending, lacks, useFolders } from '../runner/folder.js';
import { useRig } from '../support/rig.js';
import { lines, stepsOf, useProjects } from './project.js';

const rig = useRig();
const project = useProjects();
const folder = useFolders();
const REMOTE = ['--remote', 'origin'];

function withRemote(scripts: Record<string, string>) {
  const p = project(scripts, { NATS_URL: rig.url, WORKBOARD_AS: 'boss' });
  const bare = folder();
  bare.git('clone', '-q', '--bare', p.dir, '.');
  p.git('remote', 'add', 'origin', bare.dir);
  const machine = (actor: string) => {
    const env = { NATS_URL: rig.url, WORKBOARD_AS: actor, NOTES: p.notes.dir, XDG_STATE_HOME: folder().dir };
    const clone = folder(env);
    clone.git('clone', '-q', `file://${bare.dir}`, '.');
    return clone;
  };
  return { ...p, bare, machine };
}

describe.skipIf(lacks('git')).concurrent('several machines', { timeout: 120_000 }, () => {
  test('two runners and a lander land a conflict, a rework and a dependant', async ({ expect }) => {
    // Each runner has one slot, so a and b meet only if they run on different machines.
    const edit = (other) =>
      `until grep -qx ${other} "$NOTES/ran"; do sleep 0.1; done
      if grep -qx $WORKBOARD_ITEM README; then sed -i '/^[<=>|]\\{7\\}/d' README; else echo $WORKBOARD_ITEM >> README; fi`;
    const c = `if test -f bad; then printf %s "$1" > prompt; rm bad; else cp README seen; touch bad; fi`;
    const p = withRemote({ a: edit('b'), b: edit('a'), c });
    const boss = await rig.as('boss');
    await boss.open(p.board, { land: 'main', done_when: 'empty', grace: '0s' });
    const items = ['a', 'b', 'c'].map((id) => ({ id, title: id, after: id === 'c' ? ['a', 'b'] : [] }));
    await boss.post(p.board, { items });

    const [w1, w2, lander] = ['w1', 'w2', 'lander'].map(p.machine);
    const check = 'test ! -f bad || { echo found-$((6 * 7)); exit 1; }';
    const ended = await Promise.all([
      ...[w1!, w2!].map((clone) => clone.start(['work', p.board, ...REMOTE, ...p.agent]).ended),
      lander!.start(['land', p.board, ...REMOTE, '--check', check]).ended,
    ]);
    expect(ended).toMatchObject([{ status: 0 }, { status: 0 }, { status: 0 }]);
    expect(lines(p.bare.git('log', '--format=%s', 'main')).sort()).toEqual(['Start', 'a', 'b', 'c']);
    expect(lines(p.bare.git('show', 'main:seen')).sort()).toEqual(['a', 'b', 'first']);
    expect(p.bare.git('show', 'main:prompt')).toContain('found-42');
    for (const clone of [w1!, w2!, lander!]) expect(clone.git('log', '--format=%s', 'main')).toBe('Start');

    const diff = await p.start(['diff', p.board, 'c', ...REMOTE]).ended;
    expect(diff).toMatchObject(ending(0, 'stdout', '+++ b/seen\n'));
  });

  test('a run takes no new item while the remote refuses its push, and goes on when it takes it', async ({
    expect,
  }) => {
    const p = withRemote({ a: 'touch a' });
    const hook = join('hooks', 'update');
    p.bare.write(
      hook,
      '#!/bin/sh\ntest "$1" != refs/heads/main || { echo protected branch; exit 1; }\n',
      0o755,
    );
    const first = await p.run('--land', 'main', ...REMOTE);
    expect(first).toMatchObject(ending(1, 'stderr', /Landing is suspended: .*pull request/));

    p.plan({ a: 'touch a', b: 'cp a b' });
    expect(await p.run('--land', 'main', ...REMOTE)).toMatchObject(ending(1, 'stderr', 'No new claims'));
    expect(p.ran()).toEqual(['a']);

    p.bare.write(hook, '#!/bin/sh\n');
    const second = await p.paste(stepsOf(first).at(-1)!).ended;
    expect(second).toMatchObject(ending(0, 'stderr', '2 items landed on main of origin'));
    expect(await p.paste(stepsOf(second)[0]!).ended).toMatchObject(ending(0, 'stdout', 'Do a'));
    expect([p.ran(), p.landed()]).toEqual([['a', 'b'], []]);
  });
});
