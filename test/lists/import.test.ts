import { join } from 'node:path';
import { describe, test } from 'vitest';
import { inProcess } from '../cli/in-process.js';
import { lacks, useScenes } from '../runner/scene.js';
import { refusal } from '../support/rig.js';

const scene = useScenes();

async function importer(...rows: string[]) {
  const s = await scene([]);
  const file = join(s.dir, 'list');
  /** In this process. The first and the last test start the command itself. */
  const post = async (text: string[], ...flags: string[]) => {
    s.write('list', `${text.join('\n')}\n`);
    const line = ['post', s.board, '--file', file, '--server', s.rig.url, '--as', 'boss', ...flags].join(' ');
    const { out, err } = await inProcess(line);
    return { stdout: out, stderr: err, reply: flags.includes('--json') ? JSON.parse(out) : undefined };
  };
  if (rows.length > 0) await post(rows);
  const seq = async () => (await s.client.status(s.board, {})).board.seq;
  const finish = async (item) => {
    const { attempt } = await s.client.claim(s.board, { item });
    await s.client.complete(s.board, { item, attempt });
  };
  return { ...s, post, seq, finish };
}

describe('post --file', () => {
  test('adds only what is new, also for rows without an id', async ({ expect }) => {
    const s = await importer();
    const list = ['- [x] old', '- [ ] outer', '  - [ ] one', '  - [ ] two'];
    s.write('list.md', list.join('\n'));
    const first = await s.start(['post', s.board, '--file', 'list.md']).ended;
    expect(first).toMatchObject({ status: 0, stdout: `${s.board}: 3 posted, 1 skipped as finished\n` });
    const [one] = (await s.client.list(s.board, {})).items;
    await s.finish(one.id);

    const before = await s.seq();
    const grown = ['- [ ] new', ...list.with(2, '  - [x] one')].join('\n');
    const { stdout } = await s.start(['post', s.board, '--file', '-', '--json'], grown).ended;
    expect(JSON.parse(stdout)).toMatchObject({
      posted: [expect.stringMatching(/^new-/)],
      amended: [],
      unchanged: 2,
      finished: 2,
    });
    expect(await s.seq()).toBe(before + 1);
  });

  test('amends what is unclaimed, reopens nothing, and does what its dry run said', async ({ expect }) => {
    const s = await importer('id,title,detail,after', 'a,A,old,', 'b,B,,', 'c,C,,', 'd,D,,', 'e,E,,d');
    await s.finish('b');
    await s.client.park(s.board, { item: 'd' });
    await s.client.claim(s.board, { item: 'c' });
    const changed = ['id,title,detail,after', 'a,A2,,f', 'b,B2,,', 'c,C2,,', 'd,D2,,e', 'e,E,,', 'f,F,,'];

    const before = await s.seq();
    expect((await s.post(changed, '--dry-run')).stdout.split('\n')).toEqual([
      ...['Read as csv, in 2 waves.', 'Wave 1:', '  f · F', '  c · C2', '  e · E'],
      ...['Wave 2:', '  a · A2', '  d · D2', ''],
      'post     f · F',
      'amend    a · title · detail · add after: f',
      'amend    e · remove after: d',
      'amend    d · title · add after: e',
      'leave    b · it is done',
      'leave    c · it is claimed',
      `Dry run on ${s.board}: 1 posted, 3 amended, 2 changed but left`,
    ]);
    expect(await s.seq()).toBe(before);

    expect((await s.post(changed)).stderr).toContain('b has changed in the list, but it is done');
    expect(await Promise.all([...'abcde'].map(s.item))).toMatchObject([
      { title: 'A2', detail: null, after: ['f'] },
      { title: 'B', state: 'done' },
      { title: 'C', state: 'claimed' },
      { title: 'D2', state: 'parked', after: ['e'] },
      { after: [] },
    ]);
    expect((await s.post(changed, '--json')).reply).toMatchObject({ posted: [], amended: [], unchanged: 4 });
  });

  test('keeps what was amended by hand, and ignores the order of keys', async ({ expect }) => {
    const row = (title, data) => [JSON.stringify({ id: 'a', title, detail: 'thin', data })];
    const s = await importer(...row('A', { x: 1, y: 2 }));
    await s.client.amend(s.board, { item: 'a', detail: 'by hand' });
    for (const title of ['A2', 'A']) {
      const { reply } = await s.post(row(title, { y: 2, x: 1 }), '--json');
      expect(reply.amended).toEqual([{ id: 'a', changes: ['title'] }]);
    }
    expect(await s.item('a')).toMatchObject({ title: 'A', detail: 'by hand' });
  });

  test("leaves another poster's items alone", async ({ expect }) => {
    const s = await importer('id,title', 'a,A');
    const { reply } = await s.post(['id,title', 'a,A2'], '--json', '--as', 'other');
    expect(reply.left).toEqual([{ id: 'a', why: expect.stringContaining("or the board's opener") }]);
  });

  test('withdraws only with --prune, and only what a list posted', async ({ expect }) => {
    const s = await importer('id,title,after', 'a,A,', 'b,B,a', 'c,C,');
    await s.client.post(s.board, { items: [{ id: 'found', title: 'by a worker' }] });
    const shrunk = ['id,title,after,done', 'a,A,,yes', 'b,B,a,'];
    expect((await s.post(shrunk)).stderr).toContain('a is finished in the list, and is held back');
    expect(await s.counts()).toMatchObject({ open: 2, parked: 2 });

    expect((await s.post(shrunk, '--prune', '--json')).reply.withdrawn.map(({ id }) => id)).toEqual([
      'a',
      'c',
    ]);
    expect(await s.item('b')).toMatchObject({ ready: true });
  });

  test('names a bad row by line before it writes anything', async ({ expect }) => {
    const s = await importer('id,title', 'a,A', 'b,B');
    await s.client.link(s.board, { item: 'a', add: { after: ['b'] } });
    const before = await s.seq();
    for (const [row, message] of [
      ['z,Z,nowhere', /line 3: after names "nowhere", which is neither/],
      ['b,B,a', /would make a cycle: /],
    ] as const) {
      const error = await refusal(s.post(['id,title,after', 'y,Y,', row]));
      expect(error).toMatchObject({ code: 'INVALID_REQUEST', message: expect.stringMatching(message) });
    }
    expect(await s.seq()).toBe(before);
  });

  test('takes --map, prints warnings, and refuses a closed board in a dry run too', async ({ expect }) => {
    const s = await importer();
    await s.post(['Nr;Aufgabe', '7;Kehren'], '--map', 'id=Nr', '--map', 'title=Aufgabe');
    expect((await s.item('7')).title).toBe('Kehren');
    expect((await refusal(s.post([]))).message).toContain('it has no entries');
    await s.client.close(s.board, {});
    expect(await refusal(s.post(['more'], '--dry-run'))).toMatchObject({ code: 'BOARD_CLOSED' });
  });
});

// More items than one request holds.
test.skipIf(lacks('script'))(
  'post --file imports a long nested list with a progress bar',
  async ({ expect }) => {
    const s = await importer();
    const parts = (n) => Array.from({ length: 524 }, (_, part) => `  - [ ] part ${n}.${part}\n`).join('');
    s.write('long.md', [1, 2].map((n) => `- [ ] task ${n}\n${parts(n)}`).join(''));
    const { stdout } = await s.startOnTerminal(['post', s.board, '--file', 'long.md']).ended;

    expect(stdout).toMatch(/█+░+ \d+\/1050 written/);
    const { items } = await s.client.list(s.board, { limit: 1000 });
    expect((await s.item(items[999].id)).part_of).toMatch(/^task-2-/);
    const again = await s.start(['post', s.board, '--file', 'long.md']).ended;
    expect(again.stdout).toBe(`${s.board}: 0 posted, 1050 unchanged\n`);
    // Its parts are known as an import's, too.
    s.write('long.md', '- [ ] other work');
    const pruned = await s.start(['post', s.board, '--file', 'long.md', '--prune', '--dry-run']).ended;
    expect(pruned.stdout).toContain('1 posted, 1050 withdrawn');
  },
  240_000,
);
