import { describe, expect, it } from 'vitest';
import { fixture, holds, ids, items, jsonLines, lines, read, waves } from './lists.js';

describe('gh', () => {
  it('reads open issues, and keeps labels out of needs', () => {
    expect(read(fixture('github.json'))).toEqual({
      format: 'github',
      items: [
        {
          line: 2,
          item: {
            id: '7',
            title: 'Crash on “save”',
            detail: 'It stops at once.',
            data: { labels: ['bug'], url: 'https://github.com/acme/api/issues/7' },
          },
        },
      ],
      finished: ['5'],
      warnings: [],
    });
  });

  it('refuses exactly 30 issues, which may be only the first', () => {
    const issues = (length) =>
      JSON.stringify(Array.from({ length }, (_, number) => ({ number, title: 'a' })));
    expect(() => read(issues(30))).toThrow(/line 1: exactly 30 issues.*--limit.*--allow-30/);
    expect(
      [ids(issues(29)), ids(issues(30), { allow30: true }), ids(issues(31))].map((all) => all.length),
    ).toEqual([29, 30, 31]);
  });

  const node = (number, more = {}) => ({
    ...{ id: `I_${number}`, number, state: 'OPEN', title: `Issue ${number}` },
    ...{ url: `https://github.com/acme/api/issues/${number}`, ...more },
  });
  const linked = (...nodes) => ({ nodes, totalCount: nodes.length });
  const list = (...issues) => JSON.stringify(issues);

  it.each([
    ['blockedBy', [node(2, { blockedBy: linked(node(1)) }), node(1)]],
    ['a line of the body', [node(2, { body: 'Blocked by #1, #9' }), node(1)]],
    ['blocking', [node(2), node(1, { blocking: linked(node(2)) })]],
    ['parent', [node(2, { parent: null }), node(1, { parent: node(2) })]],
    ['subIssues', [node(2, { subIssues: linked(node(1)) }), node(1)]],
  ])('keeps the order of %s', (_, issues) => {
    expect(waves(list(...issues))).toBe('1 | 2');
  });

  it('takes a closed blocker for met, and tells an issue of another repository by its URL', () => {
    const elsewhere = node(1, { url: 'https://github.com/acme/web/issues/1' });
    const blockedBy = linked(node(9, { state: 'CLOSED' }), elsewhere);
    expect(items(list(node(1), node(2, { blockedBy })))[1]!.after).toEqual(['acme/web#1']);
  });

  it('refuses links that gh has cut short, and holds back a parent whose parts it does not know', () => {
    expect(() => read(list(node(2, { blockedBy: { nodes: [], totalCount: 51 } })))).toThrow(
      /names 0 of 51.*--ignore-missing/,
    );
    expect(holds(list(node(1, { subIssuesSummary: { total: 2, completed: 1 } })))).toHaveProperty('Issue 1');
  });

  it('puts the comments in the detail, but not those that are hidden', () => {
    const comments = [
      { author: { login: 'owner' }, body: 'Keep the flag.' },
      { body: 'spam', isMinimized: true },
    ];
    expect(items(list(node(1, { body: 'Drop it.', comments })))[0]!.detail).toBe(
      'Drop it.\n\n## Comments\n\n- owner: Keep the flag.',
    );
  });

  it('takes the id from the fields that were asked for', () => {
    expect(ids('[{"title":"a","url":"https://github.com/a/b/issues/9"}]')).toEqual(['9']);
    expect(ids('[{"title":"a","id":"I_kw","number":9}]')).toEqual(['9']);
    expect(ids('[{"title":"a","number":9,"repository":{"nameWithOwner":"a/b"}}]')).toEqual(['a/b#9']);
  });

  it('cuts a body past the limit only when asked to, and then between characters', () => {
    const text = JSON.stringify([{ number: 1, title: 'a', body: '😀'.repeat(20_000) }]);
    expect(() => read(text)).toThrow(/line 1: the detail of 1 is larger than 32 KiB.*--cut-details/);
    const cut = read(text, { cutDetails: true });
    expect(cut.items[0]!.item.detail).toMatch(/^(😀){8000,}\n\n\[Cut short/u);
    expect(cut.warnings).toEqual(['the list, line 1: the detail of 1 is larger than 32 KiB, and is cut']);
  });
});

describe('Beads', () => {
  it('carries each kind of link, and drops those to closed issues', () => {
    const list = read(fixture('beads.jsonl'));
    expect(list).toMatchObject({ format: 'beads', finished: ['bd-b2'] });
    expect(list.items.map(({ item }) => item)).toEqual([
      {
        id: 'bd-c3',
        title: 'Mend the build',
        detail: '## Notes\n\nFails on arm.',
        spawned_from: 'bd-a1',
        data: { issue_type: 'bug', dependencies: [{ type: 'related', depends_on_id: 'bd-a1.1' }] },
      },
      {
        id: 'bd-a1.1',
        title: 'Store the keys',
        detail: 'In a bucket.\n\n## Design\n\nOne key each.\n\n## Acceptance criteria\n\nIt restarts.',
        after: ['bd-c3', 'bd-gone'],
        part_of: 'bd-a1',
        data: { issue_type: 'task', labels: ['db'] },
      },
      { id: 'bd-a1', title: 'Storage', after: ['bd-a1.1'], data: { issue_type: 'epic' } },
    ]);
  });

  const issue = (id, more = {}, edges = {}) => ({
    ...{ id, title: id, status: 'open', issue_type: 'task', ...more },
    dependencies: Object.entries(edges).map(([depends_on_id, edge]) => ({
      ...{ issue_id: id, depends_on_id },
      ...(typeof edge === 'string' ? { type: edge } : (edge as object)),
    })),
  });
  const partOf = (parent) => ({ [parent]: 'parent-child' });

  it('puts a parent after its parts, which inherit its prerequisites', () => {
    const epics = [issue('a', { priority: 0 }), issue('b', { priority: 0 }, { a: 'blocks' })];
    expect(waves(jsonLines(...epics, issue('a.1', {}, partOf('a')), issue('b.1', {}, partOf('b'))))).toBe(
      'a.1 | a | b.1 | b',
    );
  });

  it('lets a parent go first if a part waits for it', () => {
    const part = issue('a.1', { parent: 'a' }, { a: 'blocks' });
    expect(waves(jsonLines(issue('a'), part))).toBe('a | a.1');
  });

  it.each([
    [{ status: 'deferred' }, true],
    [{ status: 'blocked' }, true],
    [{ defer_until: '2031-01-01T00:00:00Z' }, true],
    [{ status: 'in_progress' }, false],
    [{ status: 'hooked' }, false],
    [{ status: 'pinned' }, false],
    [{ issue_type: 'gate' }, false],
    [{ issue_type: 'molecule' }, false],
    [{ is_template: true }, false],
  ])('holds back %j (with its parts: %s)', (fields, withParts) => {
    const text = jsonLines(
      issue('a', fields),
      issue('a.1', {}, partOf('a')),
      issue('a.1.1', {}, partOf('a.1')),
    );
    expect(Object.keys(holds(text, { now: Date.parse('2030-01-01') })).sort()).toEqual(
      withParts ? ['a', 'a.1', 'a.1.1'] : ['a'],
    );
  });

  it('lets go of what was deferred until a day that has passed', () => {
    expect(
      holds(jsonLines(issue('a', { defer_until: '2029-12-31T00:00:00Z' })), {
        now: Date.parse('2030-01-01'),
      }),
    ).toEqual({});
  });

  it('keeps work behind a gate, and not behind what is pinned', () => {
    const behind = (fields) => waves(jsonLines(issue('a', fields), issue('b', {}, { a: 'blocks' })));
    expect([behind({ issue_type: 'gate' }), behind({ status: 'pinned' })]).toEqual(['', 'b']);
  });

  it.each([
    [{}, false],
    [{ status: 'closed', close_reason: 'Migrated' }, false],
    [{ status: 'closed', close_reason: 'Failed on row 9' }, true],
  ])('runs a fallback only once its issue has failed: %j', (fields, runs) => {
    expect(
      'undo' in holds(jsonLines(issue('a', fields), issue('undo', {}, { a: 'conditional-blocks' }))),
    ).toBe(!runs);
  });

  it("waits for a spawner's parts, or for any one of them", () => {
    const sumUp = (edge, status) =>
      waves(
        jsonLines(
          issue('s', { status: 'closed' }),
          issue('n', { status }, partOf('s')),
          issue('m', {}, partOf('s')),
          issue('sum', {}, { s: edge }),
        ),
      );
    expect(sumUp('waits-for', 'open')).toBe('n m | sum');
    expect(sumUp('waits-for', 'closed')).toBe('m | sum');
    expect(sumUp({ type: 'waits-for', metadata: '{"gate":"any-children"}' }, 'closed')).toBe('m sum');
  });

  it('puts the comments in the detail', () => {
    const comments = [{ id: 1, author: 'owner', text: 'A cache was tried.' }];
    expect(items(jsonLines(issue('a', { comments })))[0]!.detail).toBe(
      '## Comments\n\n- owner: A cache was tried.',
    );
  });

  it('refuses a listing that counts prerequisites and does not name them', () => {
    const text = JSON.stringify(
      { issues: [issue('a'), issue('b', { dependency_count: 1 })], has_more: false },
      null,
      1,
    );
    expect(() => read(text)).toThrow(
      /line 10: b has a prerequisite that this list does not name.*--ignore-missing/,
    );
    expect(waves(text, { ignoreMissing: true })).toBe('a b');
  });

  it('reads the links as `bd show` prints them', () => {
    const shown = { ...issue('b'), dependencies: [{ ...issue('a'), dependency_type: 'blocks' }] };
    expect(waves(JSON.stringify([shown, issue('a')]))).toBe('a | b');
  });

  it('sums up a warning that repeats', () => {
    const rows = Array.from({ length: 50 }, (_, n) => ({
      id: `b${n}`,
      title: 'a',
      dependencies: [{ depends_on_id: 'x', type: 'parent-child' }],
    }));
    expect(read(jsonLines(...rows)).warnings.slice(5)).toEqual([
      'the list: 50 links that leave the file in all',
    ]);
  });
});

describe('Task Master', () => {
  const task = (id: number, more = {}) => ({ id, title: `Task ${id}`, subtasks: [], ...more });

  it('puts subtasks after what their task waits for, and the task after them', () => {
    const detail = 'Find items.\n\n## Details\n\nBy title.\n\n## Test strategy\n\nAsk for one.';
    const shared = [`This task is one part of: Search\n\n${detail}`];
    expect(read(fixture('taskmaster.json'))).toEqual({
      format: 'taskmaster',
      items: [
        { line: 10, item: { id: '4.1', title: 'Hash passwords', part_of: '4' } },
        { line: 5, item: { id: '4', title: 'Log in', after: ['4.1'] } },
        { line: 22, item: { id: '16.2', title: 'Build the index', after: ['4'], part_of: '16', shared } },
        {
          line: 23,
          item: { id: '16.3', title: 'Query it', after: ['4', '16.2', '4.1'], part_of: '16', shared },
        },
        {
          line: 12,
          item: {
            id: '16',
            title: 'Search',
            detail,
            after: ['4', '16.2', '16.3'],
          },
        },
      ],
      finished: ['1', '16.1'],
      warnings: [],
    });
  });

  it.each(['deferred', 'blocked', 'review'])('holds back a task that is %s', (status) => {
    expect(holds(JSON.stringify({ tasks: [task(1, { status }), task(2)] }))).toEqual({
      'Task 1': `its status is "${status}"`,
    });
  });

  it('needs a choice between tags that have tasks', () => {
    const text = JSON.stringify({
      master: { tasks: [task(1)] },
      next: { tasks: [task(2)] },
      idle: { tasks: [] },
    });
    expect(() => read(text)).toThrow('it has the tags "master", "next"; choose with --tag');
    expect(() => read(text, { tag: 'nope' })).toThrow('no tag "nope"');
    expect(ids(text, { tag: 'next' })).toEqual(['2']);
  });

  it('skips the subtasks of a cancelled task, in a file from before tags', () => {
    const list = read(JSON.stringify({ tasks: [task(1, { status: 'cancelled', subtasks: [task(1)] })] }));
    expect(list).toMatchObject({ format: 'taskmaster', items: [], finished: ['1', '1.1'] });
  });
});

describe('Jira', () => {
  it('gathers repeated columns and both directions of a link', () => {
    const list = read(fixture('jira.csv'));
    expect(list).toMatchObject({ format: 'jira', finished: ['SHOP-3'] });
    expect(list.items.map(({ line, item }) => [line, item.id])).toEqual([
      [6, 'SHOP-4'],
      [3, 'SHOP-2'],
      [2, 'SHOP-1'],
    ]);
    expect(list.items[1]!.item).toEqual({
      id: 'SHOP-2',
      title: 'Pay by card',
      detail: 'Steps:\n- [ ] ask the bank',
      after: ['OTHER-9', 'SHOP-4'],
      part_of: 'SHOP-1',
      data: { 'Issue id': '10002', Status: 'Backlog', Labels: ['web', 'money'] },
    });
  });

  it("holds back by a team's own status, and puts the comments in the detail", () => {
    const text = lines(
      'Summary,Issue key,Status,Status Category,Comment,Comment',
      'a,A-1,On Hold,In Progress,,',
      'b,A-2,Refinement,To Do,One,Two',
    );
    expect(holds(text)).toEqual({ a: 'its status is "On Hold"' });
    expect(items(text)[1]!.detail).toBe('## Comment\n\n- One\n- Two');
  });

  it('holds back what someone has begun, as no plan does', () => {
    const text =
      'Summary,Issue key,Status,Status Category\na,A-1,In Progress,In Progress\nb,A-2,Building,In Progress';
    expect(holds(text)).toEqual({ a: 'its status is "In Progress"', b: 'its status is "Building"' });
    expect(Object.keys(holds(text, { statuses: { Building: 'todo' } }))).toEqual(['a']);
    expect(holds(text, { statuses: { 'In Progress': 'todo' } })).toEqual({});
    expect(waves('id,title,status\na,A,In Progress')).toBe('a');
  });

  it('in another language is refused until its links and statuses are named', () => {
    const text = lines(
      'Titel,Schlüssel,Zustand,Eingehende Verknüpfung (Blocks)',
      'a,K-1,Fertig,',
      'c,K-3,Offen,K-2',
      'b,K-2,Offen,',
    );
    const map = { id: 'Schlüssel', title: 'Titel', status: 'Zustand' };
    expect(() => read(text, { map })).toThrow(
      /line 3: the column "Eingehende Verknüpfung \(Blocks\)".*--map.*\n.*"Fertig".*\n.*"Offen"/,
    );
    const settled = {
      map: { ...map, after: 'Eingehende Verknüpfung (Blocks)' },
      statuses: { fertig: 'done', offen: 'todo' },
    };
    expect(waves(text, settled)).toBe('K-2 | K-3');
  });

  it('fits 2,261 filled columns into data, leaving out the largest', () => {
    const extra = Array.from({ length: 2258 }, (_, n) => `Custom field (Number ${n})`);
    const text = `Summary,Issue key,Log Work,${extra}\nWide,W-1,${'x'.repeat(9000)},${extra.map(() => 'é')}`;
    expect(() => read(text)).toThrow(/line 2: the data of W-1, with "Log Work", .*--cut-details/);
    const list = read(text, { cutDetails: true });
    const { data } = list.items[0]!.item;
    expect(Buffer.byteLength(JSON.stringify(data))).toBeGreaterThan(32_700);
    expect(Buffer.byteLength(JSON.stringify(data))).toBeLessThanOrEqual(32_768);
    expect(list.warnings).toEqual([expect.stringContaining('with "Log Work", ')]);
  });
});

it('reads Linear, without its formula guards', () => {
  expect(read(fixture('linear.csv'))).toMatchObject({ format: 'linear', finished: ['ENG-3', 'ENG-4'] });
  expect(items(fixture('linear.csv'))).toEqual([
    { id: 'ENG-5', title: "'Tis the season", data: { Team: 'Core' } },
    {
      id: 'ENG-2',
      title: '+1 button',
      detail: '- one click',
      after: ['ENG-5'],
      part_of: 'ENG-1',
      data: { Team: 'Core', Labels: ['Feature', 'Front end'] },
    },
    { id: 'ENG-1', title: 'Reactions', after: ['ENG-2'], data: { Team: 'Core', Priority: 'No priority' } },
  ]);
});

it('does not take a note under the table for work in silence', () => {
  expect(() => read('Summary,Issue key\na,A-1\nAs of May,')).toThrow('line 3: "As of May" has no id');
  expect(() => read('title,id\na,A-1\nAs of May,')).toThrow('line 3: "As of May" has no id');
  expect(ids('title,id,after\na,A-1,\nb,,A-1')).toHaveLength(2);
});

it('finds a Jira parent by its number, as a spreadsheet has grouped that', () => {
  const list = 'Summary,Issue key,Issue id,Parent\nCheckout,SHOP-1,10001,\nPay,SHOP-2,10002,"10,001"';
  expect(items(list).find(({ id }) => id === 'SHOP-2')?.part_of).toBe('SHOP-1');
});
