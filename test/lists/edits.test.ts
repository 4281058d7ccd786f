// Editing a plan never pays for work twice, and never skips work.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { applyPlan } from '../../src/lists/import/apply.js';
import { keysOf } from '../../src/lists/import/origin.js';
import { planPost } from '../../src/run/import.js';
import { Sim } from '../support/sim.js';
import { lines, readWhole } from './lists.js';

async function board() {
  const sim = await new Sim().open();
  const client: any = new Proxy(
    { actor: 'boss' },
    { get: (own, verb: string) => own[verb] ?? ((_, body) => sim.send('boss', verb, body)) },
  );
  async function post(text: string, { list = 'plan', reading = {}, ...options }: any = {}) {
    const keys = keysOf(list ? [list] : []);
    const { plan } = await planPost(client, 'b', readWhole(text, reading), {
      name: 'plan',
      keys,
      ...options,
    });
    return applyPlan(client, 'b', plan, { keys, onProgress() {} });
  }
  /** Does all that can be done, and gives the titles. */
  async function work(most = Infinity) {
    const done: string[] = [];
    while (done.length < most) {
      const { item, attempt } = await sim.send('w', 'claim');
      if (!item) break;
      await sim.send('w', 'complete', { item: item.id, attempt });
      done.push(item.title);
    }
    return done;
  }
  /** The work that `after` causes once all of `before` is done. */
  async function edit(before: string, after: string, options?: object) {
    await post(before);
    await work();
    await post(after, options);
    return work();
  }
  return { sim, post, work, edit };
}

const boxes = (...titles: string[]) =>
  titles.map((title) => (title.startsWith('#') ? title : `- [ ] ${title}`)).join('\n');

describe('finished work stays finished after', () => {
  test.for([
    [
      'a new heading',
      boxes('# Parser', 'Split the lexer', 'Move the tokens'),
      boxes('# The parser', 'Split the lexer', 'Move the tokens'),
    ],
    ['a move', boxes('# A', 'Lint', 'Pack', '# B', 'Ship'), boxes('# A', 'Pack', '# B', 'Ship', 'Lint')],
    [
      'a mended typo',
      boxes('Recieve teh mail', 'Sort the leters'),
      boxes('Receive the mail', 'Sort the letters.'),
    ],
    [
      'a typo, a move and a heading at once',
      boxes('# A', 'Pack', 'Shpi it'),
      boxes('# B', '**Ship** it', 'Pack'),
    ],
    [
      'new headings over entries with one title',
      boxes('# A', 'Test', 'Lex', '# B', 'Test', 'Parse'),
      boxes('# D', 'Test', 'Parse', '# C', 'Test', 'Lex'),
    ],
    [
      'a new title above them',
      boxes('## A', 'Test', '## B', 'Test'),
      boxes('# Plan', '## A', 'Test', '## B', 'Test'),
    ],
    [
      'a remark on its state or its links',
      boxes('Pack', 'Ship'),
      boxes('Pack — done, see the log', 'Ship (depends on Pack)'),
    ],
    ['a first row that is taken out', 'id,title\n1,Pack\n2,Ship\n3,Bill', 'id,title\n1,Ship\n2,Bill'],
    [
      'its steps were items',
      boxes('## Task 1: Read it', 'Step 1: Lex'),
      '## Task 1: Read it\n- [ ] Step 1: Lex',
    ],
    ['an id that is added', boxes('Pack'), boxes('Pack (id: p)')],
    ['a change of format', 'Pack\nShip', 'title\nPack\nShip'],
    ['rows that are numbered anew', 'id,title\n1,Pack\n2,Ship\n3,Bill', 'id,title\n1,Ship\n2,Bill\n3,Pack'],
    [
      'a new wording under an id that lasts',
      'id,title\na,Pack\nb,Ship\nc,Bill',
      'id,title\na,Pack\nb,Send it off\nc,Bill',
    ],
    [
      'a changed row that shares its title',
      'title,file,note\nLint,a,\nLint,b,',
      'title,file,note\nLint,a,soon\nLint,b,',
    ],
  ])('%s', async ([, before, after]) => {
    expect(await (await board()).edit(before!, after!)).toEqual([]);
  });
});

describe('new work is done, also', () => {
  test.for([
    [
      'with the number of a finished task',
      boxes('T001 Pack', 'T002 Ship'),
      boxes('T001 Weigh', 'T002 Pack', 'T003 Ship'),
      ['T001 Weigh'],
    ],
    ['with the title of one that stays', boxes('# A', 'Test'), boxes('# A', 'Test', '# B', 'Test'), ['Test']],
    [
      'with a title like one that stays',
      boxes('Test login'),
      boxes('Test login', 'Test logic'),
      ['Test logic'],
    ],
    [
      'if it differs from one that is gone by a number',
      boxes('Move shard 1'),
      boxes('Move shard 2'),
      ['Move shard 2'],
    ],
    ['in a list that is all new', boxes('Pack', 'Ship'), boxes('Sweep', 'Lock up'), ['Sweep', 'Lock up']],
  ] as const)('%s', async ([, before, after, titles]) => {
    expect(await (await board()).edit(before, after)).toEqual(titles);
  });

  test('if it is a part of a new parent, or one of two that read the same', async () => {
    const parts = await board();
    const under = (parent) => `- [ ] ${parent}\n  - [ ] Test\n  - [ ] Describe`;
    await expect(parts.edit(under('Users'), under('Orders'))).rejects.toThrow('"Test" may be new');
    const { post, work } = await board();
    await post(boxes('# Todo', 'Raise React', 'Test', 'Raise Vite', 'Test'));
    await work(2);
    await post(`${boxes('# Todo', 'Raise Vite', 'Test')}\n# Done\n- [x] Raise React\n- [x] Test`, {
      prune: 'all',
    });
    expect(await work()).toEqual(['Raise Vite', 'Test']);
  });

  test('before the open tasks that follow it', async () => {
    const { post, work } = await board();
    await post(boxes('1. Pack', '2. Ship', '3. Bill'));
    await work(2);
    await post(boxes('1. Pack', '2. Weigh', '3. Ship', '4. Bill'));
    expect(await work()).toEqual(['2. Weigh', '4. Bill']);
  });

  test('if it was pruned and has come back', async () => {
    const { post, work } = await board();
    await post('id,title\na,A\nb,B');
    await post('id,title\na,A', { prune: 'all' });
    expect((await post('id,title\na,A\nb,B')).post).toMatchObject([{ id: 'b~2' }]);
    expect(await post('id,title\na,A\nb,B')).toMatchObject({ post: [], unchanged: 2 });
    expect(await work()).toEqual(['A', 'B']);
  });
});

describe('it is refused, with the flags that settle it, for', () => {
  test.for([
    ['a title that is much alike', boxes('Add the sync API'), boxes('Add the async API')],
    [
      'new words in the same place',
      boxes('Pack', 'Split the lexer', 'Ship'),
      boxes('Pack', 'Break up tokenizing', 'Ship'),
    ],
    ['a new title over the same text', boxes('Pack\n  In paper.'), boxes('Wrap\n  In paper.')],
    ['other work under the same ids', 'id,title\n1,mend the api', 'id,title\n1,mend the page'],
    ['other work under the same number', boxes('T001 Pack', 'T002 Ship'), boxes('T001 Pack', 'T002 Sweep')],
    ['the same title under a new id', 'id,title\n5,Update', 'id,title\n8,Update'],
    ['the same title among other neighbours', boxes('# A', 'Lex', 'Test'), boxes('# B', 'Test', 'Draw')],
    ['a task whose steps were items', boxes('Step 1: Lex'), '## Task 1: Read it\n- [ ] Step 1: Lex'],
    [
      'another task with the same stock steps',
      '## Task 1: Lex\n- [ ] Write a failing test first\n## Task 2: Pack\n- [ ] Write a failing test first',
      '## Task 1: Bill\n- [ ] Write a failing test first\n## Task 2: Pack\n- [ ] Write a failing test first',
    ],
    [
      'another story beside one of the same name',
      'id,title\n1,Add a migration\n2,Lock it',
      'id,title\n1,Add a migration\n2,Send bills',
    ],
    ['another number under the same id', boxes('T001 Move shard 1'), boxes('T001 Move shard 10')],
    ['another file', boxes('Split src/user.ts now'), boxes('Split src/users.ts now')],
    [
      'a title in a new section, whose old one is gone',
      boxes('# Auth', 'Test', '# Misc', 'Docs'),
      boxes('# Billing', 'Add bills', 'Test', '# Misc', 'Docs'),
    ],
    [
      'a Task Master file that was written anew',
      '{"tasks":[{"id":1,"title":"Lex","subtasks":[]}]}',
      '{"tasks":[{"id":1,"title":"Bill","subtasks":[]}]}',
    ],
  ])('%s', async ([, before, after]) => {
    const settle = async (flags: (id: string, item: string) => object) => {
      const { edit, post, work } = await board();
      const { message } = await edit(before!, after!).then(
        () => ({ message: '' }),
        (error) => error,
      );
      const [, id, item] = /^plan, line \d: .* may be new, .* --new \S+ or --renamed (\S+)=(\S+)/.exec(
        message,
      )!;
      await post(after!, flags(id!, item!));
      return (await work()).length;
    };
    const [asNew, asRenamed] = [
      await settle((id) => ({ newEntries: [id] })),
      await settle((id, item) => ({ renamed: { [id]: item } })),
    ];
    expect(asNew - asRenamed).toBe(1);
  });
});

test('whatever is moved, renumbered, added or ticked, each entry is done once', async () => {
  const pool = [
    'Pack the crates',
    'Weigh flour',
    'Sweep',
    'Order new bulbs',
    'Call a glazier',
    'Mend fences',
    'Paint doors',
    'Count sheep',
  ];
  const version = fc.record({
    order: fc.shuffledSubarray(pool, { minLength: 8 }),
    heading: fc.constantFrom('A', 'B'),
    steps: fc.nat(3),
    ticks: fc.boolean(),
  });
  const property = fc.asyncProperty(
    fc.array(version, { minLength: 2, maxLength: 4 }),
    fc.constantFrom('', 'T00', '1.'),
    async (versions, label) => {
      const { post, work } = await board();
      const done: string[] = [];
      for (const [index, { order, heading, steps, ticks }] of versions.entries()) {
        const isLast = index === versions.length - 1;
        const present = order.filter((title) => isLast || pool.indexOf(title) < 3 + index);
        const line = (title, at) =>
          `- [${ticks && done.includes(title) ? 'x' : ' '}] ${label && `${label}${at + 1} `}${title}`;
        await post(lines(`# ${heading}`, ...present.map(line)));
        done.push(...(await work(isLast ? Infinity : steps)).map((title) => title.replace(/^\S*\d /, '')));
      }
      expect(done.sort()).toEqual(pool.toSorted());
    },
  );
  await fc.assert(property, { seed: 16, numRuns: 150 });
});

describe('several lists on one board', () => {
  test("never prune or amend one another's items", async () => {
    const { post, work } = await board();
    await post(boxes('T001 Mend the api', 'T002 Ship the api'), { list: 'api' });
    const other = await post(boxes('T001 Draw a page'), { list: 'web', prune: 'all' });
    expect(other).toMatchObject({ post: [{ id: 'T001~2' }], change: [], withdraw: [] });
    expect((await post(boxes('T001 Mend the api'), { list: 'api', prune: 'all' })).withdraw).toMatchObject([
      { id: 'T002' },
    ]);
    expect(await work()).toEqual(['T001 Mend the api', 'T001 Draw a page']);
  });

  test('are refused if they give one id to different work', async () => {
    const { post } = await board();
    await post('id,title\n1,Mend the api', { list: 'api' });
    await expect(post('id,title\n1,Draw a page', { list: 'web' })).rejects.toThrow('--new 1');
  });

  test('are two if they are the issues of two repositories, or differ in a lone entry', async () => {
    const { post, work } = await board();
    const issues = (repository) =>
      JSON.stringify([
        { number: 1, title: `Mend ${repository}`, url: `https://github.com/acme/${repository}/issues/1` },
      ]);
    for (const repository of ['api', 'web', 'api', 'web']) await post(issues(repository), { list: '' });
    expect(await work()).toEqual(['Mend api', 'Mend web']);
    await post('id,title,detail\ns,Set up,the api\nt,Test,', { list: 'api' });
    await expect(post('id,title,detail\ns,Set up,the web', { list: 'web' })).rejects.toThrow('--new s');
  });

  test('are told apart by their entries if they have no name', async () => {
    const { post } = await board();
    await post('a\nb\nc', { list: '' });
    await post('x\ny', { list: '' });
    expect((await post('a\nb', { list: '', prune: 'all' })).withdraw).toMatchObject([
      { id: expect.stringMatching(/^c-/) },
    ]);
  });
});

test('an open item follows its entry when that loses a hold, grows, or is ticked with a note', async () => {
  const { post, work } = await board();
  await post(boxes('Pack (deferred)', 'Ship', 'Bill'));
  const plan = await post(`${boxes('Pack', 'Ship by rail')}\n- [x] Bill, sent on Monday`, {
    prune: 'finished',
  });
  expect(plan).toMatchObject({ post: [], withdraw: [{ id: expect.stringMatching(/^bill/) }] });
  expect((await work()).sort()).toEqual(['Pack', 'Ship by rail']);
});

describe('without --prune', () => {
  const all = 'id,title,after,done\na,A,,\nb,B,a,\nc,C,,\nd,D,,';
  const shrunk = 'id,title,after,done\na,A,,yes\nb,B,a,';

  test('what is ticked or taken out does not run, until it is back or a person reopens it', async () => {
    const { sim, post, work } = await board();
    await post(all);
    await post(shrunk);
    expect(await work()).toEqual(['B']);
    await sim.send('boss', 'reopen', { item: 'c' });
    expect((await post(shrunk)).change).toEqual([]);
    expect(await work()).toEqual(['C']);
    await post(all);
    expect((await work()).sort()).toEqual(['A', 'D']);
  });

  test.for([
    [undefined, ['A', 'Z']],
    ['finished', ['Z']],
  ] as const)(
    'a list that is all new is a further batch for post, and not for run: %s',
    async ([prune, titles]) => {
      const { post, work } = await board();
      await post('id,title\na,A');
      await post('id,title\nz,Z', { prune });
      expect(await work()).toEqual(titles);
    },
  );
});

test('an empty list prunes nothing', async () => {
  const { post } = await board();
  await post('a\nb');
  expect((await post('', { prune: 'all', reading: { allowEmpty: true } })).withdraw).toEqual([]);
});

test('the items that 0.1.0 posted for a numbered plan are still its items', async () => {
  const { sim, post, work } = await board();
  const items = [
    { id: 't001-p-add-the-table-1k3x9a0b', title: 'T001 [P] Add the table', data: { section: 'Phase 1' } },
    { id: 't002-fill-it-0m2c7d4e', title: 'T002 Fill it', data: { section: 'Phase 1' } },
  ];
  await sim.send('boss', 'post', { items, op: 'import-3b241101-e2bb-4255-8caf-4136c566a962' });
  await work(1);
  expect(await post(boxes('# Phase 1', 'T001 [P] Add the table', 'T002 Fill it'))).toMatchObject({
    post: [],
    left: [],
  });
  expect(await work()).toEqual(['T002 Fill it']);
});

test('a prerequisite that is nowhere is refused, in an export too, unless it is taken for finished', async () => {
  const { post, work } = await board();
  const text = '{"id":"a","title":"A","dependencies":[{"depends_on_id":"gone","type":"blocks"}]}';
  await expect(post(text)).rejects.toThrow(/line 1: after names "gone".*--ignore-missing/);
  await post(text, { ignoreMissing: true });
  expect(await work()).toEqual(['A']);
});

test("a hold follows the list, and a person's reopen outlasts an import", async () => {
  const { sim, post, work } = await board();
  const list = (...statuses) =>
    `id,title,status\n${statuses.map((status, n) => `i${n},I${n},${status}`).join('\n')}`;
  await post(list('on hold', 'todo', 'blocked'));
  await sim.send('boss', 'reopen', { item: 'i2' });
  await post(list('todo', 'deferred', 'blocked'));
  expect((await work()).sort()).toEqual(['I0', 'I2']);
  expect(sim.show('i1')).toMatchObject({ state: 'parked', reason: 'held back: its status is "deferred"' });
});

test('shared text is stored once, and a change of it reaches the open items', async () => {
  const { sim, post, work } = await board();
  await post(`Use tabs.\n\n${boxes('a (id: a)', 'b (id: b)', 'c')}`);
  await work(1);
  expect(await post(`Use spaces.\n\n${boxes('a (id: a)', 'b (id: b)', 'c')}`)).toMatchObject({
    left: [],
    unchanged: 1,
  });
  expect(['a', 'b'].map((id) => sim.show(id).shared![0]!.text)).toEqual(['Use tabs.', 'Use spaces.']);
  expect(JSON.stringify(sim.entries).match(/Use \w+/g)).toEqual(['Use tabs', 'Use spaces']);
});
