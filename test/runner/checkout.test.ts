// What an attempt's checkout has in it, and what becomes of all that is made there.
import { existsSync, mkdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { takeBaseline } from '../../src/git/work/baseline.js';
import { awaitFile, ending, isAlive, lacks, useScenes } from './scene.js';

const scene = useScenes();
const GIT = 'git -c user.name=a -c user.email=a@example.com';
const commitOf = ({ artifacts }) => artifacts.findLast((one) => one.startsWith('git:')).split('@')[1];

async function repository(items: (string | object)[] = ['a'], settings = {}) {
  const s = await scene(items, { max_attempts: 1, ...settings });
  s.initGit();
  const commit = (files: Record<string, string>) => {
    for (const [name, text] of Object.entries(files)) s.write(name, text);
    s.git('add', '-A');
    s.git('commit', '-qm', 'More');
  };
  const attempt = async (id = 'a') => (await s.item(id)).attempts.at(-1);
  const file = async (name: string, id = 'a') => s.git('show', `${commitOf(await attempt(id))}:${name}`);
  return { ...s, commit, attempt, file };
}

describe.skipIf(lacks('git')).concurrent("an attempt's checkout", () => {
  test("lies outside the user's, has its own stash and slot, and is removed", async ({ expect }) => {
    const s = await repository(['a', 'b']);
    const meet = (step: string) =>
      `touch $USER_DIR/.git/${step}-{id}; ${awaitFile(`$USER_DIR/.git/${step}-a -a -f $USER_DIR/.git/${step}-b`)}`;
    await s.runHere(
      `echo {id} > README; ${GIT} stash; ${meet('stashed')}; git stash list | wc -l > count; ${meet('counted')}; git stash pop; echo $PWD $WORKBOARD_SLOT`,
      { jobs: 2 },
    );
    expect([await s.file('README'), await s.file('README', 'b'), await s.file('count')]).toEqual([
      'a',
      'b',
      '1',
    ]);
    const [a, b] = [(await s.attempt()).note.split(' '), (await s.attempt('b')).note.split(' ')];
    expect([a[0].startsWith(s.dir), existsSync(a[0]), a[1] === b[1]]).toEqual([false, false, false]);
  });

  test('keeps other branches, stashes and detached commits', async ({ expect }) => {
    const s = await repository();
    const said = await s.runHere(`make() { echo $1 > $1; git add $1; ${GIT} commit -qm $1; }
      git checkout -qb idea; make branched; git checkout -q --detach main; make detached; git checkout -q $WORKBOARD_BRANCH
      for n in 1 2; do echo stashed$n > README; ${GIT} stash; done; git update-index --assume-unchanged README; echo hidden > README`);
    const kept = s.git('for-each-ref', '--format=%(refname)', `refs/workboard/${s.board}/kept`).split('\n');
    const found = s.git('grep', '-h', '-E', 'branched|detached|stashed', ...kept);
    expect(found.split('\n').sort()).toEqual(['branched', 'detached', 'stashed1', 'stashed2']);
    expect(said).toContain(`is kept as ${kept[0]}`);
    expect([await s.file('README'), s.git('stash', 'list')]).toEqual(['hidden', '']);
  });

  test('saves its work without reading the refs of earlier attempts', async ({ expect }) => {
    const s = await repository();
    // Git fails on this ref wherever it reads them all.
    mkdirSync(`${s.dir}/.git/refs/workboard`);
    s.write('.git/refs/workboard/unreadable', `${'1'.repeat(40)}\n`);
    await s.runHere('echo new > README');
    expect([(await s.attempt()).outcome, await s.file('README')]).toEqual(['done', 'new']);
  });

  test("puts no commit without its parents into the user's repository", async ({ expect }) => {
    const s = await repository();
    const said =
      await s.runHere(`git init -q $USER_DIR/.git/other; (cd $USER_DIR/.git/other; for n in 1 2; do ${GIT} commit -q --allow-empty -m $n; done)
      git fetch -q --depth=1 file://$USER_DIR/.git/other HEAD:refs/heads/theirs; echo new > README`);
    expect(said).toContain('so the checkout stays at');
    expect(s.git('for-each-ref', `refs/workboard/${s.board}/kept`)).toBe('');
    expect(s.git('log', '--all', '--format=%s')).toContain('a');
  });

  test("is whole although the user's is sparse, and has a filter's key and a conditional identity", async ({
    expect,
  }) => {
    const s = await repository();
    for (const folder of ['far', '.git/git-crypt']) mkdirSync(`${s.dir}/${folder}`);
    s.write('.git/git-crypt/key', '');
    s.write('.git/identity', '[user]\nname = Work\nemail = work@example.com\n');
    s.git('config', `includeIf.gitdir:${s.dir}/.path`, 'identity');
    s.git('config', 'filter.crypt.required', 'true');
    for (const way of ['clean', 'smudge'])
      s.git(
        'config',
        `filter.crypt.${way}`,
        'test -e "$(git rev-parse --git-dir)/git-crypt/key" && tr a-z n-za-m',
      );
    s.commit({ '.gitattributes': 'secret filter=crypt\n', secret: 'abc\n', 'far/file': 'far\n' });
    s.git('sparse-checkout', 'set', 'near');
    await s.runHere('cat secret far/file > seen; echo def > secret');
    expect([await s.file('seen'), await s.file('secret'), await s.file('far/file')]).toEqual([
      'abc\nfar',
      'qrs',
      'far',
    ]);
    expect(s.git('log', '-1', '--format=%an', commitOf(await s.attempt()))).toBe('Work');
  });

  test('is made from a subfolder of a linked worktree of a shallow clone', async ({ expect }) => {
    const s = await repository();
    mkdirSync(`${s.dir}/app`);
    s.commit({ 'app/file': 'one\n' });
    s.git('clone', '-q', '--depth=1', `file://${s.dir}`, 'shallow');
    s.git('-C', 'shallow', 'worktree', 'add', '-q', '../linked');
    await s.runHere('echo two >> file; git log --oneline | wc -l', { cwd: `${s.dir}/linked/app` });
    const attempt = await s.attempt();
    expect(attempt).toMatchObject({ note: '1', changed: ['app/file'] });
    expect(s.git('-C', 'shallow', 'show', `${commitOf(attempt)}:app/file`)).toBe('one\ntwo');
  });

  test('has its submodules, and is kept if there is work inside one', async ({ expect }) => {
    const [s, library] = await Promise.all([repository(['reads', 'edits', 'commits']), repository([])]);
    s.git('-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', library.dir, 'lib');
    s.commit({});
    await s.runHere(`cp lib/README seen; test {id} = reads && exit; cd lib; echo precious > README
      test {id} = edits || ${GIT} commit -qam mine`);
    expect([(await s.item('reads')).state, await s.file('seen', 'reads')]).toEqual(['done', 'first']);
    for (const id of ['edits', 'commits']) {
      const attempt = await s.attempt(id);
      expect(attempt).toMatchObject({
        outcome: 'abandoned',
        reason: expect.stringContaining('work in lib'),
        changed: ['seen'],
      });
      expect(s.read(`${attempt.artifacts.at(-1)}/lib/README`)).toBe('precious\n');
    }
  });

  test("commits neither the set-up's files and edits nor the check's litter", async ({ expect }) => {
    const s = await repository();
    s.commit({ lock: 'old\n' });
    await s.runHere(`cat .env > seen; echo agent >> README; git add -A; kill -0 $(cat server)`, {
      setup:
        'echo $WORKBOARD_CHECKOUT > .env; echo new > lock; echo setup >> README; sleep 60 >&- 2>&- & echo $! > server',
      check: 'touch litter; test -f .env',
      teardown: 'cat server >> $WORKBOARD_CHECKOUT/.git/servers',
    });
    expect(await s.attempt()).toMatchObject({ outcome: 'done', changed: ['README', 'seen'] });
    expect([await s.file('seen'), await s.file('README')]).toEqual([s.dir, 'first\nagent']);
    expect(s.read('.git/servers').trim().split('\n').map(Number).filter(isAlive)).toEqual([]);
  });

  test("notes a set-up's edit that keeps a file's size, in the second of its checkout", async ({
    expect,
  }) => {
    const s = await repository();
    const backdate = (name: string) => utimesSync(join(s.dir, name), 1e9, 1e9);
    // A test cannot set that time.
    s.git('config', 'core.trustctime', 'false');
    s.write('lock', 'old');
    backdate('lock');
    s.commit({});
    s.write('lock', 'new');
    for (const name of ['lock', '.git/index']) backdate(name);
    const { setupEdits } = await takeBaseline(s.dir, s.git('rev-parse', 'HEAD'));
    expect(s.git('show', `${setupEdits!.tree}:lock`)).toBe('new');
  });

  test('shows the check no ignored file of the command, and sets up again only for that', async ({
    expect,
  }) => {
    const s = await repository(['tidy', 'adds', 'patches']);
    s.commit({ '.gitignore': 'build\nmodules\n' });
    await s.runHere('touch out; case {id} in adds) touch build;; patches) echo patched > modules/x;; esac', {
      setup: 'mkdir modules; echo fresh > modules/x; basename $PWD | cut -d- -f1 >> $USER_DIR/.git/setups',
      check: 'test -f out && test ! -e build && grep fresh modules/x',
    });
    expect((await s.counts()).done).toBe(3);
    expect(s.read('.git/setups')).toBe('tidy\nadds\nadds\npatches\npatches\n');
  });

  test('fails an attempt that changes nothing, unless it has an excuse', async ({ expect }) => {
    const whole = { id: 'whole', title: 'whole' };
    const s = await repository([whole, 'idle', 'says', { id: 'part', title: 'part', part_of: 'whole' }]);
    await s.runHere(
      'case {id} in says) workboard complete --unchanged "it was mended before";; part) touch x;; esac',
    );
    expect(await s.item('idle')).toMatchObject({
      state: 'parked',
      attempts: [{ reason: expect.stringContaining('it changed nothing') }],
    });
    expect(await s.item('says')).toMatchObject({ state: 'done', unchanged: 'it was mended before' });
    expect(await s.item('whole')).toMatchObject({ state: 'done', unchanged: 'its parts did the work' });
    await s.client.reopen(s.board, { item: 'idle' });
    await s.runHere('true', { allowUnchanged: true });
    expect(await s.item('idle')).toMatchObject({
      state: 'done',
      unchanged: expect.stringContaining('--allow-unchanged'),
    });
  });

  test("commits and checks before the command's own complete counts", async ({ expect }) => {
    const s = await repository(['good', 'bad']);
    await s.runHere(
      'workboard complete --note said --usd 0.5 --artifact https://example.com/pr; touch {id}; echo later',
      { check: 'test -f good' },
    );
    const cost = { usd: 0.5 };
    expect(await s.attempt('good')).toMatchObject({
      outcome: 'done',
      note: 'said',
      cost,
      changed: ['good'],
      artifacts: ['https://example.com/pr', expect.stringMatching(/^git:/)],
    });
    expect(await s.attempt('bad')).toMatchObject({
      outcome: 'abandoned',
      cost,
      reason: expect.stringContaining('--check: exit status 1'),
    });
  });

  test('tells new conflict markers from lines that only look like them', async ({ expect }) => {
    const s = await repository(['writes', 'moves', 'underlines', 'declares']);
    const markers = '<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n';
    s.commit({ sample: markers });
    await s.runHere(`case {id} in
      writes) cat sample >> README;;
      moves) mv sample moved; echo more >> moved;;
      underlines) printf 'Heading\\n=======\\n' >> README;;
      declares) cp sample copy; echo 'copy conflict-marker-size=32' > .gitattributes;;
    esac`);
    expect((await s.attempt('writes')).reason).toContain('conflict markers');
    expect(await s.counts()).toMatchObject({ done: 3, parked: 1 });
  });
});

describe.skipIf(lacks('git')).concurrent('a fault of the runner', () => {
  const hook = (s, script) => s.write('.git/hooks/post-checkout', `#!/bin/sh\n${script}\n`, 0o755);
  const FAULTS: [string, (s) => unknown, object, RegExp][] = [
    [
      'a hook that fails',
      (s) => hook(s, 'echo no luck >&2; exit 1'),
      {},
      /post-checkout hook failed.*no luck/,
    ],
    [
      'a filter that fails',
      (s) => {
        s.commit({ '.gitattributes': 'README filter=bad\n' });
        for (const [key, value] of Object.entries({ required: 'true', clean: 'cat', smudge: 'false' }))
          s.git('config', `filter.bad.${key}`, value);
      },
      {},
      /cannot make a checkout.*filter/,
    ],
    ['a branch named workboard', (s) => s.git('branch', 'workboard'), {}, /has a branch named workboard/],
    [
      'a set-up that fails',
      () => {},
      { setup: 'echo no registry; exit 3' },
      /--setup failed with exit status 3: no registry/,
    ],
    ['a remote that is not there', () => {}, { remote: 'nowhere' }, /cannot read the remote nowhere/],
    ['a set-up with no checkout', () => {}, { setup: 'true', worktree: false }, /--setup is for checkouts/],
  ];
  test.for(FAULTS)(
    '%s stops it before any command runs, and uses up no attempt',
    async ([, arrange, options, message], { expect }) => {
      const s = await repository();
      arrange(s);
      await expect(s.runHere('touch $USER_DIR/ran', options)).rejects.toThrow(message);
      expect([(await s.item('a')).state, s.has('ran')]).toEqual(['open', false]);
    },
  );

  test('a hook that hangs is stopped at the time limit', async ({ expect }) => {
    const s = await repository();
    hook(s, `echo $$ > ${s.dir}/.git/hook; exec sleep 100`);
    s.env.WORKBOARD_GIT_TIMEOUT = '3s';
    const run = await s.sh(['--worktree', '--until-empty'], 'touch out').ended;
    expect(run).toMatchObject(ending(2, 'stderr', /post-checkout hook failed.*did not end within 3s/));
    expect([(await s.item('a')).state, isAlive(Number(s.read('.git/hook')))]).toEqual(['open', false]);
  });

  test("a prerequisite's missing commit keeps the command from running", async ({ expect }) => {
    const s = await repository(['a', { id: 'b', title: 'b', after: ['a'] }]);
    const { attempt } = await s.client.claim(s.board, { item: 'a' });
    await s.client.complete(s.board, { item: 'a', attempt, artifacts: [`git:elsewhere@${'1'.repeat(40)}`] });
    await expect(s.runHere('touch $USER_DIR/ran')).rejects.toThrow(
      /prerequisite of b, is not in this repository/,
    );
    expect([(await s.item('b')).state, s.has('ran')]).toEqual(['open', false]);
  });

  test('a check that cannot run blames nobody, and the next run goes on from the work', async ({
    expect,
  }) => {
    const s = await repository();
    await expect(s.runHere('echo paid > out', { check: 'no-such-program' })).rejects.toThrow(
      /--check is broken.*127/,
    );
    await s.runHere('true', { check: 'true' });
    expect([(await s.item('a')).state, await s.file('out')]).toEqual(['done', 'paid']);
  });
});
