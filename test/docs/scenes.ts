// What each page takes for granted. A page that is not here gets an empty folder and a running service.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { addUser } from '../../src/broker/users.js';
import type { Client, Request } from '../../src/index.js';
import { sha256 } from '../../src/log/hash.js';
import { awaitFile } from '../runner/folder.js';
import { ROOT } from '../support/cli.js';
import { grant } from '../support/rig.js';
import type { Reader, Scene } from './run-page.js';

/** The reader's own code, which the TypeScript blocks import. */
export const MY_AGENT = {
  code: "export const myAgent = async (title) => ({ note: title, url: 'https://example.com/pull/7', usd: 0.5 });",
  types: `export function myAgent(title: string, detail: string | null, signal: AbortSignal):
    Promise<{ note: string; url: string; usd: number }>;`,
};

/** A worker that runs until its board closes needs one that closes by itself. */
const CLOSES_ITSELF = { done_when: 'empty', grace: '0s' };

async function open(reader: Reader, board: string, settings: Request<'open'>, ...ids: string[]) {
  const boss = await reader.as('boss');
  await boss.open(board, settings);
  if (ids.length > 0) await boss.post(board, { items: ids.map((id) => ({ id, title: id })) });
  return boss;
}

async function finish(worker: Client, board: string, item: string, result = {}) {
  const { held } = await grant(worker, board, { item });
  await worker.complete(board, { ...held, ...result });
  return held;
}

/** A git repository, with an agent that succeeds and tests that pass. */
async function startProject(reader: Reader) {
  reader.install(
    'my-agent',
    `echo done > "$WORKBOARD_ITEM.txt"; echo '{"result": "ok", "total_cost_usd": 0.5, "usage": {"output_tokens": 9}}'`,
  );
  reader.install('npm', 'test "$1" = test');
  const git = 'git -c user.name=reader -c user.email=reader@example.com';
  await reader.shell(`git init -q -b main && ${git} commit -qm First --allow-empty`);
}

const statusOf = async (reader: Reader, board: string) => (await reader.as('boss')).status(board, {});

export const SCENES: Record<string, Scene> = {
  'README.md': {
    needs: 'git',
    serve: false,
    async before(reader) {
      await startProject(reader);
      const result = {
        type: 'result',
        subtype: 'success',
        is_error: false,
        result: 'ok',
        total_cost_usd: 0.5,
      };
      reader.install('claude', `echo done > "$WORKBOARD_ITEM"; echo '${JSON.stringify(result)}'`);
      reader.install('npm', 'test "$1" = test -o "$1" = ci');
      reader.write('docs/examples/tasks.md', readFileSync(join(ROOT, 'docs/examples/tasks.md'), 'utf8'));
      reader.standIns.set('workboard run', () => 'workboard run --port 0');
    },
  },

  'docs/adapters.md': {
    async before(reader) {
      reader.write('my-agent.js', MY_AGENT.code);
      reader.write('package.json', '{"type": "module"}');
      await open(reader, 'ops', {});
      await open(reader, 'port', CLOSES_ITSELF, 'parser');
    },
    async after(reader) {
      expect((await statusOf(reader, 'ops')).counts.done).toBe(1);
      expect(await statusOf(reader, 'port')).toMatchObject({ counts: { done: 1 }, cost: { usd: 0.5 } });
    },
  },

  'docs/auditing.md': {
    needs: 'git',
    async before(reader) {
      await startProject(reader);
      reader.install('npm', 'echo ok *.txt');
      reader.write('../port.csv', 'id,title,after\nparser,Port the parser,\nguide,Write the guide,parser\n');
      const landed = await reader.shell(
        `workboard run ../port.csv --land main --check 'npm test' --cost-from total_cost_usd -- my-agent {prompt} &&
        workboard export port --bundle port.tar`,
      );
      expect(landed.exitCode, landed.stderr).toBe(0);

      const boss = await reader.as('boss');
      await boss.open('site', { review: true });
      const items = [
        { id: 'links', title: 'Check the links' },
        { id: 'fax', title: 'Drop the fax form' },
      ];
      await boss.post('site', { items });
      const held = await finish(await reader.as('w1'), 'site', 'links');
      await (await reader.as('ci')).verdict('site', {
        ...held,
        pass: true,
        evidence: 'https://example.com/ci/81',
      });
      reader.write('notes/unused.md', 'Unused.\n');
      const evidence = `notes/unused.md#sha256=${sha256('Unused.\n')}`;
      await boss.dispose('site', { item: 'fax', disposition: 'dead', evidence });
      await boss.close('site');
      await addUser(reader.dataDir, {
        name: 'audit',
        roles: ['auditor'],
        out: join(reader.folder, 'audit.json'),
      });
    },
  },

  'docs/deploy.md': { before: (reader) => open(reader, 'ops', {}, 'links') },

  'docs/knowledge.md': { serve: false },

  'docs/landing.md': {
    needs: 'git',
    serve: false,
    async before(reader) {
      await startProject(reader);
      await reader.shell('git clone -q --bare . ../origin.git && git remote add origin ../origin.git');
      reader.install('my-agent', 'echo done > "$WORKBOARD_ITEM.yml"');
      // The runner stands for another machine, so the page goes on beside it.
      reader.standIns.set('origin -- my-agent {prompt}', () => 'origin -- my-agent {prompt} 2>&1 &');
      reader.standIns.set('workboard run', () => 'workboard run --port 0');
    },
    async after(reader) {
      const subjects = await reader.shell('git -C ../origin.git log --format=%s main');
      expect(subjects.stdout).toBe('Check the links\nFirst');
    },
  },

  'docs/operating.md': {
    needs: 'curl',
    serve: false,
    before(reader) {
      const port = () => /http:\/\/127\.0\.0\.1:(\d+)/.exec(reader.log)?.[1];
      reader.standIns.set('--metrics-port 9464', () => '--metrics-port 0');
      reader.standIns.set(':9464', () => `:${port()}`);
      reader.write(
        'tasks.csv',
        'id,title,detail\nlinks,Check the links,\nsearch,Port the search,\nblog,Translate the blog,Log in with the-secret\n',
      );
      reader.install(
        'my-agent',
        `case $WORKBOARD_ITEM in
          links) echo 3 mended ;;
          search) workboard block --question 'Which index?' ;;
          *) exit 1 ;;
        esac`,
      );
    },
  },

  'docs/reports.md': {
    async before(reader) {
      const boss = await open(
        reader,
        'ops',
        { stall_after: '1h' },
        ...Array.from({ length: 96 }, (_, n) => `a${n}`),
      );
      let attempts = 0;
      for (const fleet of [...Array(10).fill(4), 16, 16, 16]) {
        const claims = [];
        for (let seat = 0; seat < fleet; seat++) claims.push(await grant(boss, 'ops', { seat: `s${seat}` }));
        for (const { held } of claims)
          await (++attempts % 13
            ? boss.complete('ops', held)
            : boss.abandon('ops', { ...held, reason: 'failed' }));
      }
      await boss.close('ops');
    },
  },

  'docs/running.md': {
    needs: 'git',
    async before(reader) {
      await startProject(reader);
      reader.write('do-item.sh', '#!/bin/sh\necho "did $1"\n');
      await open(reader, 'ops', CLOSES_ITSELF, 'links');
      await open(reader, 'site', CLOSES_ITSELF, 'links');
      await open(reader, 'port', { ...CLOSES_ITSELF, review: true }, 'parser');
      await finish(await reader.as('w1'), 'port', 'parser');
    },
    async after(reader) {
      for (const [board, done] of Object.entries({ tasks: 2, ops: 1, port: 1 }))
        expect((await statusOf(reader, board)).counts.done).toBe(done);
      expect((await statusOf(reader, 'site')).cost).toMatchObject({ usd: 0.5, tokens: 9 });
    },
  },

  'docs/sql.md': {
    async before(reader) {
      reader.standIns.set('postgres://workboard@localhost/fleet', () => reader.database.url);
      await finish(await open(reader, 'ops', {}, 'links', 'blog'), 'ops', 'links', { cost: { usd: 2 } });
    },
  },

  'docs/steering.md': {
    serve: false,
    before(reader) {
      reader.install(
        'my-agent',
        `case "$1" in
          *staging*|*'Keep it short'*) ;;
          *'Port the search'*) workboard block --question 'Which index?' ;;
          *) echo Translating page 1; touch began; exec sleep 600 ;;
        esac`,
      );
      reader.standIns.set('workboard logs', () => `${awaitFile('began')}; workboard logs`);
    },
    async after(reader) {
      const record = async () => (await reader.shell('workboard record')).stdout;
      await vi.waitFor(async () => expect(await record()).toContain('2/2 done'), { timeout: 60_000 });
    },
  },

  'docs/work-lists.md': { before: (reader) => open(reader, 'ops', {}) },

  'docs/list-formats.md': {
    async before(reader) {
      await open(reader, 'ops', {});
      reader.write('aufgaben.csv', 'Nr;Aufgabe;Fertig\n1;Links prüfen;x\n2;Blog übersetzen;\n');
    },
  },
};
