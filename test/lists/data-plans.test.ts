import { describe, expect, it } from 'vitest';
import { FORMAT_NAMES } from '../../src/lists/formats/names.js';
import { fixture, holds, ids, items, lines, read, titles, waves } from './lists.js';

const json = (value: unknown) => JSON.stringify(value, null, 1);

describe("Ralph's lists", () => {
  const story = (id, priority, more = {}) => ({ id, title: id, priority, passes: false, ...more });

  it('skip what passes, go by priority, and have the criteria in the detail', () => {
    const criteria = {
      description: 'Stop guessing.',
      acceptanceCriteria: ['Locks after 7', 'Opens again'],
      notes: '',
    };
    const text = json({
      project: 'Locks',
      userStories: [story('c', 3), story('a', 1, { passes: true }), story('b', 2, criteria)],
    });
    expect(read(text)).toMatchObject({ format: 'ralph', finished: ['a'] });
    expect(waves(text)).toBe('b | c');
    expect(items(text)[0]).toMatchObject({
      detail: 'Stop guessing.\n\n## Acceptance criteria\n\n- Locks after 7\n- Opens again',
      shared: ['project: Locks'],
    });
  });

  it('go by their own links if they have any', () => {
    expect(
      waves(
        json({
          userStories: [story('a', 1, { dependsOn: [] }), story('b', 2), story('c', 3, { dependsOn: ['a'] })],
        }),
      ),
    ).toBe('a b | c');
  });

  it('take a description for the title of a feature', () => {
    const feature = (description, passes) => ({
      category: 'style',
      description,
      steps: ['Open it', 'Look'],
      passes,
    });
    expect(items(json([feature('It is blue', true), feature('It is round', false)]))).toEqual([
      {
        id: expect.any(String),
        title: 'It is round',
        detail: '## Steps\n\n- Open it\n- Look',
        data: { category: 'style' },
      },
    ]);
  });
});

describe('YAML', () => {
  it('is told from a list of bullets, with or without a name', () => {
    const text = '# Keep it small\ntasks:\n  - title: a\n    completed: true\n  - title: b\n  - title: c';
    for (const name of ['t.yaml', undefined])
      expect(read(text, { name })).toMatchObject({
        format: 'yaml',
        items: [{ line: 5, item: { shared: ['Keep it small'] } }, { line: 6 }],
      });
    expect(read('- a\n- b: c').format).toBe('markdown');
  });

  it.each([
    [
      'ids that look like numbers',
      '- id: 1.10\n  title: a\n  after: [1.1, 007]\n- id: 1.1\n  title: b\n- id: 007\n  title: c',
      '1.1 007 | 1.10',
    ],
    ['entries under their ids', 'tasks:\n  b: {title: b, depends_on: a}\n  a: {title: a}', 'a | b'],
    [
      'merged keys',
      'done: &d {status: done}\ntasks:\n  - {<<: *d, id: a, title: a}\n  - {id: b, title: b}',
      'b',
    ],
    [
      'groups that run together',
      'tasks:\n- {id: a, title: a, parallel_group: 2}\n- {id: b, title: b}\n- {id: c, title: c, parallel_group: 2}',
      'a c | b',
    ],
    [
      'phases',
      'phases:\n- name: One\n  tasks: [{id: a, title: a}, {id: b, title: b}]\n- name: Two\n  tasks: [{id: c, title: c}]',
      'a b | c',
    ],
    [
      'a link to an epic',
      'epics:\n- {id: E2, title: y, after: [E1], stories: [{id: b, title: b}]}\n- {id: E1, title: x, stories: [{id: a, title: a}]}',
      'a | b',
    ],
    [
      'parts',
      'tasks:\n- id: 1\n  title: a\n  subtasks: [{id: 1, title: b}, {id: 2, title: c, after: [1.1]}]',
      '1.1 | 1.2 | 1',
    ],
    [
      'parts that name their siblings',
      'tasks:\n- id: 1\n  title: a\n  subtasks: [{id: 1, title: b}, {id: 2, title: c, after: [1]}]',
      '1.1 | 1.2 | 1',
    ],
  ])('is read with %s', (_, text, order) => {
    expect(waves(text, { name: 't.yml' })).toBe(order);
  });

  it("gives an epic's text to its tasks, and holds them back with it", () => {
    const [item] = items('epics:\n- {title: Bills, goal: Be paid, status: on hold, tasks: [{title: a}]}', {
      name: 't.yml',
    });
    expect(item).toMatchObject({
      shared: [expect.stringMatching(/Bills[\s\S]*goal: Be paid/)],
      hold: expect.stringContaining('on hold'),
    });
  });

  const bomb = [
    'a: &a [x, x, x, x, x, x, x, x, x]',
    ...[...'bcdefghij'].map((name, n) => `${name}: &${name} [${`*${'abcdefghi'[n]}, `.repeat(9)}]`),
  ];
  it.each([
    ['tasks:\n  - title: a\n   id: 1', 'line 3: not valid YAML'],
    ['- title: a\n  title: b', 'line 2: not valid YAML'],
    ['- title: Fix #12 at last', 'line 1: YAML takes the rest of this line'],
    ['- title: a\n  notes: As in #12', 'line 2: YAML takes the rest of this line'],
    [lines(...bomb), 'its aliases stand for too much text'],
  ])('is refused: %#', (text, message) => {
    expect(() => read(text, { name: 't.yml' })).toThrow(message);
  });
});

describe('a list in an object', () => {
  const list = [{ name: 'a' }, { name: 'b' }];

  it.each([
    { name: 'Garden', tickets: list, labels: [{ name: 'red' }] },
    { data: { plan: { title: 'Garden', tasks: list } } },
    { version: 1, chores: list },
    { todo: ['a'], doing: ['b'], done: ['c'] },
  ])('is found in %j', (root) => {
    expect(titles(json(root))).toEqual(['a', 'b']);
  });

  it('is refused where it is in doubt, with the flag that says which', () => {
    expect(() => read(json({ bugs: list, wishes: list }))).toThrow(
      'any of "bugs", "wishes" may be the list; choose with --list-key bugs',
    );
    const named = json({ name: 'Garden', chores: list });
    expect(() => read(named)).toThrow('--list-key chores');
    expect([titles(named, { listKey: 'chores' }), titles(named, { listKey: '.' })]).toEqual([
      ['a', 'b'],
      ['Garden'],
    ]);
  });

  it('from Trello has the state of its column, its checklists and its comments', () => {
    const card = (id, idList, more = {}) => ({ id, name: id, desc: '', idList, ...more });
    const text = json({
      name: 'Garden',
      lists: ['To do', 'Done', 'On hold'].map((name) => ({ id: name, name })),
      cards: [
        card('a', 'To do'),
        card('b', 'Done'),
        card('c', 'To do', { closed: true }),
        card('d', 'On hold'),
      ],
      checklists: [
        {
          id: 'k',
          idCard: 'a',
          name: 'Tools',
          checkItems: [{ id: 'i', name: 'Shears', state: 'incomplete' }],
        },
      ],
      actions: [{ type: 'commentCard', data: { card: { id: 'a' }, text: 'Not in frost.' } }],
    });
    expect(read(text)).toMatchObject({ format: 'trello', finished: ['b', 'c'] });
    expect(items(text)).toMatchObject([
      { detail: '## Tools\n\n- [ ] Shears\n\n## Comments\n\nNot in frost.' },
      { id: 'd', hold: expect.any(String) },
    ]);
  });

  it('loses colour codes that JSON has escaped', () => {
    expect(titles('[{"title":"\\u001b[31mMend it\\u001b[0m"}]')).toEqual(['Mend it']);
  });
});

describe('a file for each task', () => {
  const task = (id, status, more = '') =>
    `---\nid: ${id}\ntitle: Do ${id}\nstatus: ${status}\n${more || 'dependencies: []'}\n---\n\n## Description\n\nWhy.\n\n## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [ ] #1 It works\n<!-- AC:END -->\n`;

  it('is one item, with its criteria as text', () => {
    expect(items(task('task-7', 'To Do'))).toEqual([
      {
        id: 'task-7',
        title: 'Do task-7',
        detail: '## Description\n\nWhy.\n\n## Acceptance Criteria\n- [ ] #1 It works',
      },
    ]);
    expect(titles('---\ntitle: Plan\nstatus: draft\n---\n- [ ] a\n- [ ] b')).toEqual(['a', 'b']);
  });

  it("in Backlog.md's folder follows its statuses, and knows what is completed", () => {
    const folder = {
      'config.yml': 'statuses: [Offen, Fertig]',
      'completed/task-1 - a.md': task('task-1', 'Offen'),
      'drafts/task-9 - z.md': task('task-9', 'Offen'),
      'tasks/task-2 - b.md': task('TASK-2', 'Fertig'),
      'tasks/task-3 - c.md': task('task-3', 'Offen', 'dependencies: [task-1, task-2, TASK-004]'),
      'tasks/task-4 - d.md': task('task-4', 'Offen'),
      'tasks/task-4.1 - e.md': task('task-4.1', 'Offen', 'parent_task_id: task-4'),
    };
    expect([read(folder).format, waves(folder)]).toEqual(['backlog', 'task-4.1 | task-4 | task-3']);
  });

  it('in JSON has its links in both directions', () => {
    const file = (id, more) =>
      json({ id, subject: `Do ${id}`, status: 'pending', blocks: [], blockedBy: [], ...more });
    expect(
      waves({
        '1.json': file('1', { blockedBy: ['2'] }),
        '2.json': file('2', { blocks: ['3'] }),
        '3.json': file('3', {}),
      }),
    ).toBe('2 | 1 3');
  });

  it('in plain Markdown has its heading for a title, and shares the README', () => {
    const folder = {
      'README.md': 'Use tabs.',
      'b.md': '# Test it\n## Dependencies\n- a',
      'a.md': '# Lay it\nDeep.',
      'done/c.md': 'Buy it',
      'logo.png': '',
    };
    expect(read(folder, { name: 'tasks' })).toMatchObject({
      items: [
        { item: { id: 'a', title: 'Lay it', detail: 'Deep.', shared: ['Use tabs.'] } },
        { item: { after: ['a'] } },
      ],
      finished: ['c'],
      warnings: ['tasks/logo.png: left out, as it is no task'],
    });
    expect(waves({ '01-lay.md': 'a', '02-test.md': 'b' })).toBe('01-lay | 02-test');
  });

  it('has its state in its path, and its order in its name', () => {
    const folder = {
      'overview.md': 'Rules.',
      'task-01-lay.md': 'a',
      'task-02-test.md': '**Dependencies:** None',
      'task-03-bill.md': 'c',
    };
    const done = { 'done/2030-01/x.md': 'x', '4-done/y.md': 'y', '04-z.DONE.md': 'z' };
    expect(waves({ ...folder, ...done })).toBe('task-01-lay task-02-test | task-03-bill');
    expect(items(folder)[0]!.shared).toEqual(['Rules.']);
    expect(ids(task('a', 'To Do', 'assignee: @ada\ndependencies: []'))).toEqual(['a']);
  });

  it('is named in a refusal', () => {
    expect(() => read({ 'a.md': 'a', 'b.rst': '' }, { name: 'tasks' })).toThrow(
      'tasks/b.rst: this may be a task',
    );
    expect(() => read({ 'a.md': task('a', 'Fertig') }, { name: 'tasks' })).toThrow(
      'tasks/a.md, line 1: the status "Fertig"',
    );
    expect(() => read({ 'a.json': '{\n"title": }' }, { name: 'tasks' })).toThrow(
      'tasks/a.json, line 2: not valid JSON',
    );
  });
});

describe('a table', () => {
  it('parks what is on hold, and refuses every status with no known meaning at once', () => {
    const text = 'id,title,status\na,A,To do\nb,B,On hold\nc,C,Erledigt\nd,D,Erledigt\ne,E,Später';
    expect(() => read(text)).toThrow(
      /^the list, line 4: the status "Erledigt" .*--status Erledigt=todo.*\nthe list, line 6: [^\n]*$/,
    );
    const statuses = { erledigt: 'done', Später: 'held' };
    expect([waves(text, { statuses }), Object.keys(holds(text, { statuses }))]).toEqual(['a', ['B', 'E']]);
    expect(() => read(text, { statuses: { a: 'b' } })).toThrow('use todo, done or held');
  });

  it.each([
    'status\na,Blocked (no key)',
    'status\na,In Review',
    'labels\na,"ui, on-hold"',
    'blocked\na,yes',
    'defer_until\na,2999-01-01',
  ])('holds back by %j', (rest) => {
    expect(holds(`title,${rest}`)).toHaveProperty('a');
  });

  it.each([
    'title,Current Status\na,Done\nb,On hold\nc,To do',
    '| | Task |\n|-|-|\n| ✅ | a |\n| ⬜ | c |',
    'title,% Complete\na,100%\nc,40%',
    'Name,Completed At\na,2030-01-31\nc,',
    '[{"title":"a","archived":true},{"title":"b","enabled":false},{"title":"b2","skip":true},{"title":"c"}]',
    '[{"title":"a","metadata":{"status":"done"}},{"title":"b","blocked_reason":"No key"},{"title":"c"}]',
    '{"tasks":[{"id":"a","title":"a"},{"id":"c","title":"c"}],"completed":["a"]}',
  ])('runs only what is open in %j', (text) => {
    expect(waves(text, {}, 'title')).toBe('c');
  });

  it('refuses a column of statuses under another name, and an order in a form that it does not know', () => {
    expect(() => read('title,Stand\na,Done\nb,Open')).toThrow(
      'line 2: the column "Stand" seems to hold statuses',
    );
    const tasks = [
      { id: 'b', title: 'b' },
      { id: 'a', title: 'a' },
    ];
    expect(waves(json({ tasks, dependencies: { b: ['a'] } }))).toBe('a | b');
    expect(() => read(json({ tasks, edges: [{ from: 'a', to: 'b' }] }))).toThrow(
      /"edges" seems to order.*--in-order/,
    );
  });

  it('has links that name titles, as a sheet for an importer does', () => {
    const text = lines(
      'Summary,Epic Name,Epic Link,Dependencies',
      'All of signing in,Accounts,,',
      'Add the form,,Accounts,"Store users, hashed"',
      '"Store users, hashed",,Accounts,',
    );
    expect(waves(text, {}, 'title')).toBe('Store users, hashed | Add the form | All of signing in');
    expect(() => read('title,after\na,\na,\nb,a')).toThrow('line 4: "a" may be the entry on line 2 or 3');
  });

  it.each([
    ['Vorgänger', 'k-1'],
    ['Dependency ids', '7FS'],
    ['needs', 'k-1'],
  ])('refuses the column %s, which may hold links', (column, value) => {
    const text = `id,title,${column}\nk-1,A,\nk-2,B,${value}`;
    expect(() => read(text)).toThrow(
      new RegExp(`line 3: the column "${column}" seems to hold links.*--map '?after=`),
    );
    expect(waves(text, { map: { ignore: column } })).toBe('k-1 k-2');
  });

  it('refuses a misspelt entry that is to wait for another', () => {
    const [text, map] = ['id,title,then\nbuild,A,shpi\nship,B,', { blocks: 'then' }];
    expect(() => read(text, { map })).toThrow(/line 2: it blocks "shpi".*--ignore-missing/);
    expect(waves(text, { map, ignoreMissing: true })).toBe('build ship');
  });

  it('takes no other column for links', () => {
    expect(waves('id,title,points,related,epic\n1,A,2,2,Bills\n2,B,1,1,Bills')).toBe('1 2');
  });

  it('keeps the order of a column of phases', () => {
    expect(waves('id,title,phase\na,A,10\nb,B,Phase 2\nc,C,2')).toBe('b c | a');
  });
});

describe('every format', () => {
  it.each([
    'plain.txt',
    'checklist.md',
    'table.csv',
    'github.json',
    'beads.jsonl',
    'jira.csv',
    'linear.csv',
    'taskmaster.json',
  ])('goes one by one with --in-order: %s', (name) => {
    expect(waves(fixture(name), { order: 'file' }).split(' | ').sort()).toEqual(ids(fixture(name)).sort());
  });

  it("keeps the file's order with --in-order, unless a link says otherwise", () => {
    expect(waves('id,title,priority,after\na,A,9,\nb,B,1,d\nc,C,1,\nd,D,1,', { order: 'file' })).toBe(
      'a | d | b | c',
    );
  });

  it.each(FORMAT_NAMES)('refuses an empty file, unless that is allowed: %s', (format) => {
    expect(() => read(' \n', { format })).toThrow('it has no entries; if that is right, pass --allow-empty');
    expect(ids('', { format, allowEmpty: true })).toEqual([]);
  });

  it.each(['[]', '{"tasks": []}', 'id,title\n', '# Todo\n'])('refuses %j as empty', (text) => {
    expect(() => read(text)).toThrow('--allow-empty');
  });
});
