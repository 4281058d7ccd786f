import { beforeAll, describe, expect, test } from 'vitest';
import { toTable } from '../../src/cli/report/text.js';
import { frame } from '../../src/cli/watch/frame.js';
import { CHECK, deliver, judge, LANDING, land, landEveryWay, sendBack } from '../support/landed-board.js';
import { commitOf } from '../support/random-landing.js';
import { boardWith, type Sim } from '../support/sim.js';
import { report } from './boards.js';
import { pageOf } from './browser.js';

let sim: Sim;
beforeAll(async () => {
  sim = await landEveryWay(await boardWith(LANDING));
});

const by = (key: string, column: string, rows: any[]) =>
  Object.fromEntries(rows.map((row) => [row[key], row[column]]));
const rowOf = (name: string, item: string) => report(sim, name).find((row) => row.item === item);

describe('the landing report', () => {
  test("says where each item's work stands", () => {
    expect(by('item', 'status', report(sim, 'landing'))).toEqual({
      ...{ first: 'landed', unchecked: 'landed', reworked: 'landed', passed: 'landed', stuck: 'landed' },
      ...{ same: 'unchanged', reverted: 'reverted', reverting: 'reverting', held: 'awaiting_pass' },
      ...{ waiting: 'waiting', back: 'sent_back', parked: 'sent_back' },
      ...{ dropped: null, fresh: null, refused: null, redone: null, stranded: null, next: null },
    });
    expect(rowOf('landing', 'reworked')).toMatchObject({
      ...{
        commit: commitOf('on reworked'),
        checked: true,
        check_command: 'npm test',
        check_tree: CHECK.tree,
      },
      ...{ changed_files: 1, reworks: 2, conflicts: 1, failed_checks: 1, reason: null },
    });
    expect(rowOf('landing', 'unchecked')).toMatchObject({ checked: false, check_command: null });
    expect(rowOf('landing', 'reverted')).toMatchObject({
      revert_commit: commitOf('off reverted'),
      reason: 'it breaks the feed',
    });
    expect(rowOf('landing', 'back')!.reason).toBe('it conflicts with first in CHANGELOG.md');
  });

  test('comes in pages', async () => {
    const first = await sim.send('a', 'report', { name: 'landing', limit: 10 });
    const second = await sim.send('a', 'report', { name: 'landing', cursor: first.cursor });
    expect([...first.rows, ...second.rows]).toEqual(report(sim, 'landing'));
  });

  test('and every other trace of landing is absent from a board that does not land', async () => {
    const plain = await boardWith({}, 'a');
    expect(report(plain, 'landing')).toEqual([]);
    expect(report(plain, 'depth').map(({ state }) => state)).not.toContain('landing');
    expect((await plain.send('a', 'report', { name: 'rework' })).columns).not.toContain('sent_back');
    expect(pageOf(plain)).not.toMatch(/landing/i);
  });
});

describe('the other reports', () => {
  test('count work that was sent back as lost only if nothing came of it', () => {
    expect(by('name', 'lost_usd', report(sim, 'cost', { by: 'item' }))).toMatchObject({
      ...{ first: 0, reworked: 0, back: 0, parked: 0, stuck: 0 },
      ...{ dropped: 1, fresh: 1, reverted: 1, redone: 1, refused: 1 },
    });
  });

  test('count what passed a check as checked, and what was reverted as not delivered', () => {
    const depth = report(sim, 'depth');
    expect(by('state', 'items', depth)).toMatchObject({ landing: 1, review: 1, done: 9 });
    expect(depth.find(({ state }) => state === 'done')).toMatchObject({
      verified: 0,
      checked: 5,
      unchecked: 2,
      not_delivered: 2,
    });
    expect(rowOf('dispositions', 'reverted')).toMatchObject({
      disposition: 'reverted item',
      delivered: false,
      decided_by: 'boss',
      reason: 'its work was reverted: it breaks the feed',
    });
    expect(rowOf('dispositions', 'same')).toMatchObject({ disposition: 'unchanged item', delivered: true });
  });

  test('do not take the pass of an earlier attempt for one of the work that landed', async () => {
    const other = await boardWith(LANDING, 'a');
    await deliver(other, 'a');
    await sendBack(other, 'a', 'protected');
    await judge(other, 'a', { pass: true });
    await sendBack(other, 'a', 'check');
    await deliver(other, 'a');
    expect(report(other, 'ramp')).toMatchObject([{ sample: 1, rework_rate: 1 }]);
    await land(other, ['a'], {});
    expect(report(other, 'dispositions')).toMatchObject([{ delivered: true, verified_by: null }]);
    expect(report(other, 'ramp')).toMatchObject([{ sample: 2, rework_rate: 0.5 }]);
  });

  test("tell the lander's reworks from failed reviews", () => {
    expect(report(sim, 'rework').at(-1)).toMatchObject({
      reworked_items: 3,
      sent_back: 4,
      failed_reviews: 1,
    });
  });
});

describe('attention', () => {
  const FIX = 'workboard configure b --union CHANGELOG.md';

  test('has what landing needs from a person, with commands that the table leaves whole', async () => {
    const rows = report(sim, 'attention');
    const { id: attempt } = sim.board.items.get('held')!.result!;
    expect(rows).toMatchObject([
      { kind: 'suspended', id: 'red', item: null, items: 2, what: 'main fails its check' },
      {
        kind: 'revert',
        item: 'stuck',
        what: expect.stringContaining('conflicts with the target in src/stuck.ts'),
      },
      { kind: 'pass', id: attempt, item: 'held' },
      { kind: 'parked', item: 'parked' },
      { kind: 'stranded', what: 'its prerequisite reverted was reverted' },
      { kind: 'conflict', id: 'CHANGELOG.md', item: null },
    ]);
    const text = toTable({ name: 'attention' }, Object.keys(rows[0]!), rows);
    expect(text).toContain(FIX);
    expect(text).toContain(`workboard verdict b held --attempt ${attempt} --pass`);
    const snapshot = { status: await sim.send('a', 'status'), attention: rows, claims: [], latest: [] };
    const screen = frame(snapshot, { columns: 200, rows: 30 })
      .map((line) => line.text)
      .join('\n');
    expect(screen).toMatch(/1 suspended landing, 1 failed revert.*\n +suspended +red /);
    expect(screen).toContain('8 landed on main');
  });

  test('names a file from its third conflict, until the glob that it gives is under union', async () => {
    const other = await boardWith({ land: 'main' }, 'a');
    const conflicts = () => report(other, 'attention').map(({ what }) => what);
    for (const _ of [1, 2, 3]) {
      expect(conflicts()).toEqual([]);
      await deliver(other, 'a');
      await sendBack(other, 'a', 'conflict', { files: ['app/[id] (x).md'] });
    }
    const glob = String.raw`app/\[id\] \(x\).md`;
    expect(conflicts()).toEqual([expect.stringContaining(`--union '${glob}'`)]);
    await other.send('boss', 'configure', { union: [glob] });
    expect(conflicts()).toEqual([]);
  });

  test('is not held up by a glob that would take years to match', async () => {
    const other = await boardWith({ land: 'main', union: [`${'*a'.repeat(30)}b`] }, 'a');
    const file = 'a'.repeat(400);
    for (const _ of [1, 2, 3]) {
      await deliver(other, 'a');
      await sendBack(other, 'a', 'conflict', { files: [file] });
    }
    expect(report(other, 'attention')).toMatchObject([{ kind: 'conflict', id: file }]);
  });
});

test('the page shows what landed, what was sent back and what waits', () => {
  const text = pageOf(sim)
    .replace(/<(style|script)>.*?<\/\1>/gs, '')
    .replace(/<[^>]*>/g, ' ')
    .replace(/\s+/g, ' ');
  expect(text).toContain('On the target 6 1 with no check');
  expect(text).toContain('Sent back 9 3 conflicts, 4 failed checks');
  expect(text).toMatch(/held awaiting pass .* reverting reverting .* waiting waiting .* back sent back/);
  expect(text).toContain('CHANGELOG.md 3');
  const [, landed = '', reworks] = /What landed 6 (.*) What was sent back 9 (.*) Files that/.exec(text) ?? [];
  expect(landed).toContain(`${commitOf('on first').slice(0, 12)} 1 $1.00`);
  expect(landed).not.toContain(commitOf('on reverted').slice(0, 12));
  expect(reworks).toContain('back it conflicts with first in CHANGELOG.md open');
  expect(text).toContain(`landed ${commitOf('on first').slice(0, 12)} passed npm test`);
});
