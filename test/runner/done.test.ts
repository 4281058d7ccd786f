// What a command may say and do about its own item, and what it takes for that item to be done.
import { createHash } from 'node:crypto';
import { describe, test } from 'vitest';
import { codex } from '../../src/runner/agent/presets/codex.js';
import { awaitFile, result, useScenes } from './scene.js';

const scene = useScenes();
const ONCE = { max_attempts: 1 };
const SHARED = { worktree: false };
const NOTE_PROMPT = 'printf %s {prompt} > "$USER_DIR/.git/prompt"';

async function inGit(items: (string | object)[], settings = {}) {
  const s = await scene(items, settings);
  s.initGit();
  return s;
}

describe.concurrent('a true done', () => {
  test.for([true, false])(
    'its own complete does not get round the check (checkout: %s)',
    async (worktree, { expect }) => {
      const s = await inGit(['a'], ONCE);
      await s.runHere('echo x > x; workboard complete --note ok', { worktree, check: 'false' });
      expect(await s.item('a')).toMatchObject({
        state: 'parked',
        attempts: [{ outcome: 'abandoned', trace: { check: { command: 'false', passed: false } } }],
      });
    },
  );

  test('the attempt records its check, the tree that passed, and the hash of its log', async ({ expect }) => {
    const s = await inGit(['a']);
    await s.runHere('echo x | tee x', { check: 'cat x' });
    const [{ id, trace }] = (await s.item('a')).attempts;
    const log = s.read(`.git/workboard/logs/${s.board}/a-${id}.log`);
    expect(trace).toEqual({
      check: {
        command: 'cat x',
        passed: true,
        tree: s.git('rev-parse', `workboard/${s.board}/a-${id}^{tree}`),
      },
      log_sha256: createHash('sha256').update(log).digest('hex'),
    });
  });

  test('a JSON result that reports an error or a denied write is a failure, whatever the exit status', async ({
    expect,
  }) => {
    const s = await scene(['error', 'denied'], ONCE);
    const script = `case {id} in
      error) ${result({ outcome: 'complete' })}; echo '{"type":"result","is_error":true,"result":"It broke"}';;
      denied) echo '{"type":"result","is_error":false,"permission_denials":[{"tool_name":"Write"}]}';; esac`;
    await s.runHere(script, SHARED);
    expect(await s.counts()).toMatchObject({ done: 0, parked: 2 });
  });

  test("the command has a worker's rights, and not its runner's", async ({ expect }) => {
    const s = await scene(['a']);
    const script =
      'workboard configure "$WORKBOARD_BOARD" --budget-usd 9999 2> refusal; workboard cost --usd 1';
    await s.runHere(script, { ...SHARED, as: 'boss' });
    expect(s.read('refusal')).toMatch(/configure/);
    expect(await s.client.status(s.board)).toMatchObject({ board: { budget_usd: null }, cost: { usd: 1 } });
  });

  test('no secret reaches the history through a note, a reason, a question or a follow-up', async ({
    expect,
  }) => {
    const secret = ['not-real', '7f3a9c1e5b2d8046'].join('-');
    const s = await scene(['prints', 'asks', 'quits', 'posts'], { ...ONCE, max_follow_ups: 0 });
    const script = `case {id} in
      prints) echo "pushed with $DEPLOY_TOKEN";;
      asks) ${result({ outcome: 'ask', question: `Is ${secret} right?` })};;
      quits) ${result({ outcome: 'give_up', reason: `${secret} has expired` })};;
      posts) ${result({ follow_ups: [{ title: `Replace ${secret}`, detail: secret }] })};; esac`;
    await s.runHere(script, { ...SHARED, check: `true ${secret}`, variables: { DEPLOY_TOKEN: secret } });
    const history = JSON.stringify(await s.history());
    expect(history).not.toContain(secret);
    for (const text of ['pushed with ***', 'Is *** right?', '*** has expired', 'Replace ***'])
      expect(history).toContain(text);
  });

  test('a command that always posts a follow-up comes to an end', async ({ expect }) => {
    const s = await scene(['a']);
    await s.runHere('workboard post "$WORKBOARD_BOARD" "polish $WORKBOARD_ATTEMPT"', SHARED);
    expect(await s.counts()).toMatchObject({ done: 4, parked: 1, open: 0 });
  });
});

describe.concurrent('the result file', () => {
  test('completes an item, posts what builds on it, and is not committed', async ({ expect }) => {
    const s = await inGit(['a']);
    const said = {
      outcome: 'complete',
      note: 'Ported',
      cost: { usd: 2 },
      follow_ups: [{ title: 'Tidy\nup' }],
    };
    await s.runHere(
      `ls > {id}.seen; test {id} != a || { ${NOTE_PROMPT}; ${result(said)}; git add -A; exit 3; }`,
    );
    const { items } = await s.client.list(s.board);
    const [a, followUp] = [await s.item('a'), await s.item(items[1].id)];
    expect(a).toMatchObject({ state: 'done', result: { note: 'Ported' }, cost: { usd: 2 } });
    expect(a.attempts[0].changed).toEqual(['a.seen']);
    expect(followUp).toMatchObject({ title: 'Tidy up', state: 'done', spawned_from: 'a', after: ['a'] });
    expect(s.read('.git/prompt')).toMatch(
      /^a\n\nHow to finish:.*\/\.workboard-result\.json.*"give_up".*"follow_ups"/s,
    );
  });

  test('asks a question, and the retry has the answer and the earlier work', async ({ expect }) => {
    const s = await inGit(['a', 'b'], ONCE);
    const script = `test -e half && { ${NOTE_PROMPT}; exit 0; }; echo > half; ${result({ outcome: 'ask', question: 'Which?' })}`;
    await s.client.park(s.board, { item: 'b' });
    await s.runHere(script);
    expect((await s.item('a')).question.question).toBe('Which?');
    await s.client.answer(s.board, { question: 'a', answer: 'Both' });
    await s.client.reopen(s.board, { item: 'b' });
    await s.runHere(script);
    const outcomes = async (id) => (await s.item(id)).attempts.map(({ outcome }) => outcome);
    expect([await outcomes('a'), await outcomes('b')]).toEqual([
      ['blocked', 'done'],
      ['abandoned', 'done'],
    ]);
    expect(s.read('.git/prompt')).toContain('Answer: Both');
  });

  test('gives up, and a retry does not post the same follow-up twice', async ({ expect }) => {
    const s = await scene(['a'], { max_attempts: 2 });
    const said = { outcome: 'give_up', reason: 'No database', follow_ups: [{ title: 'Make one' }] };
    await s.runHere(`test {id} != a || ${result(said)}`, SHARED);
    expect(await s.counts()).toMatchObject({ parked: 1, done: 1, open: 0 });
    expect((await s.item('a')).attempts[1].reason).toMatch(/^No database; log: /);
  });

  test.for([
    ['\\357\\273\\277{"outcome": "ask",\\r\\n "question": "Why?",}\\r\\n', 'blocked', null],
    ['', 'done', null],
    ['{"outcome": "ask", "question": "Why', 'parked', 'it is not JSON'],
    ['{"outcome": "failed"}', 'parked', 'must be "complete", "ask" or "give_up"'],
    ['{"status": "blocked"}', 'parked', 'status'],
    ['{"outcome": "ask"}', 'parked', 'question'],
  ])('with %j the item is %s', async ([text, state, why], { expect }) => {
    const s = await scene(['a'], ONCE);
    await s.runHere(`printf '${text}' > "$WORKBOARD_RESULT"`, SHARED);
    const item = await s.item('a');
    expect(item.state).toBe(state);
    if (why) expect(item.attempts[0].reason).toContain(why);
  });

  test("gives a reviewer's verdict", async ({ expect }) => {
    const s = await scene(['a'], { review: true });
    await s.runHere('true', SHARED);
    await s.runHere(result({ outcome: 'fail', note: 'No tests' }), {
      ...SHARED,
      as: 'ci',
      intake: { review: true },
    });
    expect((await s.item('a')).verdicts).toMatchObject([
      { pass: false, note: expect.stringContaining('No tests') },
    ]);
  });
});

describe.concurrent('the prompt', () => {
  test.for([
    ['command', true],
    ['check', false],
  ] as const)("of a retry has the end of the failed %s's output", async ([part, worktree], { expect }) => {
    const s = await inGit(['a'], { max_attempts: 2 });
    const fail = 'seq 20000; echo $((6 * 7)) tests fail >&2; exit 1';
    const script = `${NOTE_PROMPT}; echo x > x; ${part === 'command' ? fail : ''}`;
    await s.runHere(script, { worktree, check: fail });
    expect(s.read('.git/prompt')).toMatch(/Its output ended with:\n.*42 tests fail/s);
    expect(s.read('.git/prompt').length).toBeLessThan(20_000);
  });

  test("follows the repository's template, which is checked before any claim", async ({ expect }) => {
    const s = await inGit([{ id: 'a', title: 'Mend {board}' }]);
    s.write('workboard.prompt.md', '{tsak}');
    await expect(s.runHere('true')).rejects.toThrow(
      /workboard.prompt.md has \{tsak\}, which is none of \{task\}/,
    );
    s.write('workboard.prompt.md', '\ufeffBe brief, {{name}}.\r\n\r\n{handover}\r\n\r\n{title} ({id})\r\n');
    await s.runHere(NOTE_PROMPT, { allowUnchanged: true });
    expect([s.read('.git/prompt'), (await s.item('a')).attempt_count]).toEqual([
      'Be brief, {name}.\n\nMend {board} (a)',
      1,
    ]);
  });
});

describe.concurrent('money', () => {
  const FOUR = ['a', 'b', 'c', 'd'];

  test('a budget that sees no cost stops the runner, which says how to give one', async ({ expect }) => {
    const s = await scene(FOUR, { budget_usd: 1 });
    expect(await s.workHere('true', SHARED)).toEqual({
      end: 'unpriced',
      said: expect.stringContaining('--cost-from'),
    });
    expect(await s.counts()).toMatchObject({ done: 1, open: 3 });
  });

  test.for([{ budget_usd: 9 }, { max_attempt_usd: 1 }, { budget_usd: 9, max_item_usd: 1 }])(
    'under %j, an agent that gives only tokens does not start without their price',
    async (settings, { expect }) => {
      const s = await scene(['a'], settings);
      const agent = { ...codex, args: ({ extra }) => extra, sessionFiles: undefined };
      const script = `echo '{"type":"turn.completed","usage":{"output_tokens":1000}}'`;
      await expect(s.runHere(script, { ...SHARED, reading: { agent } })).rejects.toThrow(/with --price/);
      expect(await s.item('a')).toMatchObject({ attempt_count: 0 });
      await s.runHere(script, { ...SHARED, reading: { agent, price: { input: 0, output: 10, cached: 0 } } });
      expect(await s.item('a')).toMatchObject({ state: 'done', cost: { usd: 0.01 } });
    },
  );

  test('with a cap, an unknown cost counts at that', async ({ expect }) => {
    const s = await scene(FOUR, { budget_usd: 1 });
    await s.runHere('true', { ...SHARED, jobs: 4, caps: { max_attempt_usd: 0.5 } });
    expect(await s.client.status(s.board)).toMatchObject({ counts: { done: 2 }, cost: { committed_usd: 1 } });
  });

  test("a review's cost counts too, and does not pass for that of the attempt", async ({ expect }) => {
    const s = await scene(['a'], { review: true, budget_usd: 9, max_attempt_usd: 2 });
    await s.runHere('true', SHARED);
    const reviewer = { ...SHARED, as: 'ci', intake: { review: true }, reading: { costFrom: 'usd' } };
    await s.runHere(`echo '{"usd":0.5}'`, reviewer);
    expect(await s.client.status(s.board)).toMatchObject({
      counts: { done: 1 },
      cost: { usd: 0.5, committed_usd: 2.5 },
    });
  });

  test('a command that reports its way past the cap is stopped, and tokens have their price', async ({
    expect,
  }) => {
    const s = await scene(['a'], { max_item_usd: 1 });
    const price = { input: 2, output: 2, cached: 2 };
    await s.runHere('workboard cost --tokens 600000; exec sleep 600', { ...SHARED, reading: { price } });
    expect(await s.item('a')).toMatchObject({ state: 'parked', attempt_count: 1, cost: { usd: 1.2 } });
  });
});

describe.concurrent('steering', () => {
  test('a stopped attempt keeps its work and its allowance, and the item can be reworded', async ({
    expect,
  }) => {
    const s = await inGit(['a'], ONCE);
    const script = `test -e half && { ${NOTE_PROMPT}; exit 0; }; echo > half; echo > "$USER_DIR/began"; exec sleep 600`;
    const running = s.runHere(script);
    await expect.poll(() => s.has('began')).toBe(true);
    await s.client.stop(s.board, { item: 'a', message: 'Use tabs' });
    await running;
    expect(await s.item('a')).toMatchObject({
      state: 'parked',
      attempts: [{ counts: false, changed: ['half'] }],
    });
    await s.client.amend(s.board, { item: 'a', title: 'Indent it' });
    await s.client.reopen(s.board, { item: 'a' });
    await s.runHere(script);
    expect((await s.item('a')).state).toBe('done');
    expect(s.read('.git/prompt')).toMatch(/^Indent it\n.*said: Use tabs/s);
  });

  test('a drained runner finishes what runs, and takes nothing new', async ({ expect }) => {
    const s = await scene(['a', 'b']);
    const drain = new AbortController();
    const running = s.workHere(`echo > began; ${awaitFile('go')}`, { ...SHARED, drain: drain.signal });
    await expect.poll(() => s.has('began')).toBe(true);
    drain.abort();
    s.write('go', '');
    expect([(await running).end, await s.counts()]).toMatchObject(['drained', { done: 1, open: 1 }]);
  });
});
