// The commands of a board that lands, and what they print.
import { expect, test } from 'vitest';
import { describeItem, describeStatus, listRows } from '../../src/cli/describe.js';
import { CHECK, LANDING, landEveryWay } from '../support/landed-board.js';
import { commitOf } from '../support/random-landing.js';
import { useRig } from '../support/rig.js';
import { boardWith } from '../support/sim.js';
import { inProcess } from './in-process.js';

const rig = useRig();
const run = (line: string) => inProcess(`${line} --server ${rig.url}`);
const json = async (line: string) => JSON.parse((await run(`${line} --json`)).out);

test('a glob keeps its braces, commas and escapes, and configure drops none unless told to', async () => {
  const opened = await json(
    String.raw`open globs --land main --max-reworks 2 --union *.{md,txt},NEWS --union a\,\[b\] --protect ci/`,
  );
  expect(opened.board).toMatchObject({
    land: 'main',
    max_reworks: 2,
    union: ['*.{md,txt}', 'NEWS', String.raw`a,\[b\]`],
    protect: ['ci/'],
  });
  expect((await json('configure globs --protect *.yml,ci/')).board.protect).toEqual(['ci/', '*.yml']);
  const { out } = await run('configure globs --union none --union NEWS');
  expect(out).toContain('lands on main · at most 2 reworks · union NEWS · protect ci/ *.yml');
  expect((await json('configure globs --protect none')).board).toMatchObject({
    union: ['NEWS'],
    protect: [],
  });
});

test('an item is posted with paths, sent back, started over and completed unchanged', async () => {
  await run('open flags --land main --review');
  await run('post flags title --id a --touches src/,db:staging --touches NEWS');
  expect((await json('show flags a')).item.touches).toEqual(['NEWS', 'db:staging', 'src']);
  expect((await json('amend flags a --touches docs')).item.touches).toEqual(['docs']);
  await run('claim flags --as w1');
  await run(`complete flags --as w1 --artifact git:a@${commitOf('a')}`);
  await expect(run('verdict flags a --as ci --pass --rework')).rejects.toThrow('leave out --pass');
  expect((await run('verdict flags a --as ci --rework --note untested')).out).toBe(
    'a open (sent back) · title',
  );
  expect((await run('claim flags --as w1')).out).toContain('sent back:\n    review · untested');
  await run('complete flags --as w1 --unchanged fine');
  expect((await run('show flags a')).out).toContain('\n  unchanged: fine');
  await expect(run('reopen flags --all-parked --fresh')).rejects.toThrow('--fresh starts one item over');
  expect((await json('reopen flags a --fresh')).item.attempts).toMatchObject([
    { discarded: true },
    { discarded: true },
  ]);
});

test('show, status and list say what landed and what waits', async () => {
  const sim = await landEveryWay(await boardWith(LANDING));
  const shown = (item: string) => describeItem(sim.show(item));
  expect(shown('first')).toContain('\n      changed: src/first.ts\n');
  expect(shown('first')).toMatch(
    new RegExp(`landed: ${commitOf('on first')} on main .*npm test.*tree ${CHECK.tree}`, 's'),
  );
  expect(shown('unchecked')).toMatch(/landed: .*, unchecked/);
  expect(shown('back')).toContain('touches: src/back.ts, CHANGELOG.md (from a conflict)');
  expect(shown('back')).toContain(
    'conflicts with first in CHANGELOG.md\n    first landed · first · made first',
  );
  expect(shown('held')).toContain("awaits a person's pass for: ci.yml");
  expect(shown('reverted')).toContain(`revert: landed · ${commitOf('off reverted')}`);
  expect(shown('reverted')).not.toContain('\n  landed:');
  expect(shown('stuck')).toContain('revert: failed · it conflicts with the target');
  expect(describeStatus(await sim.send('a', 'status'))).toMatch(
    / 1 landing .*8 landed on main .* 2 reverted .*suspended: main fails its check\n1 item awaiting/s,
  );
  expect(Object.fromEntries(listRows((await sim.send('a', 'list')).items))).toMatchObject({
    first: 'done (landed)',
    reverted: 'done (reverted)',
    held: 'review (awaiting pass)',
    waiting: 'landing',
  });
});

test('a board that does not land says nothing of it', async () => {
  const sim = await boardWith({}, 'a');
  expect(describeStatus(await sim.send('a', 'status')) + describeItem(sim.show('a'))).not.toMatch(
    /land|rework/,
  );
});

test('no link is dropped unsaid, and a parked post and a silent entry are named', async () => {
  await run('open said');
  await run('post said first --id a');
  expect((await run('post said second --id b --hold later')).out).toContain('b posted, and is parked');
  await expect(run('link said b --add {"part_of":"a"} --after a')).rejects.toThrow('not both');
  expect((await json('link said b --add {"part_of":"a"}')).item.part_of).toBe('a');
  expect((await json('link said b --after a --remove-part-of a')).item).toMatchObject({
    after: ['a'],
    part_of: null,
  });
  await run('share said rules');
  expect((await run('history said')).out).toMatch(/\n {2}shared\n?$/);
});
