// What the runner adds to commands that do nothing, and to checkouts that only wait.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unpackParallel } from '../install.js';
import { Child, ENV, ROOT, scratch } from '../processes.js';
import { Project, secondsOf } from '../project.js';
import type { Row } from '../report.js';
import { alternate } from '../rounds.js';
import { startNats } from '../servers.js';
import { sizes } from '../settings.js';
import { times } from '../systems/system.js';

const JOBS = '8';
const AT_ONCE = 12;

const titles = (count: number): string[] => times(count, (index) => `Item ${index}`);

const BARE_RUNNER = join(ROOT, 'test/bench/systems/bare-runner.mjs');

async function emptyCommands(): Promise<Row[]> {
  const nats = await startNats('always');
  const program = unpackParallel();
  const list = titles(sizes.emptyCommands);
  const of = await alternate({
    run: async () => ({ seconds: await new Project().run(list, '-j', JOBS, '--', 'true') }),
    async bare() {
      const args = [BARE_RUNNER, nats.url, `${list.length}`, JOBS];
      return { seconds: await secondsOf(new Child('bare', process.execPath, args, { cwd: scratch() })) };
    },
    async parallel() {
      const cwd = scratch();
      writeFileSync(join(cwd, 'list'), `${list.join('\n')}\n`);
      const args = ['--will-cite', '-j', JOBS, '--joblog', 'log', '--arg-file', 'list', 'true'];
      return {
        seconds: await secondsOf(new Child('parallel', program, args, { cwd, env: { ...ENV, HOME: cwd } })),
      };
    },
  });
  await nats.child.stop();
  return [
    {
      measure: `\`run -j ${JOBS}\` on ${list.length} empty commands, against GNU parallel with a job log`,
      unit: 's',
      value: of('run', 'seconds'),
      against: of('parallel', 'seconds'),
      target: ['≤', 2],
      aim: ['≤', 1],
    },
    {
      measure: 'bare Node with two synced writes a command, against the same',
      unit: 's',
      value: of('bare', 'seconds'),
      against: of('parallel', 'seconds'),
    },
  ];
}

async function slowCheckouts(): Promise<Row> {
  const of = await alternate({
    async run() {
      const project = new Project();
      writeFileSync(join(project.cwd, '.git/hooks/post-checkout'), '#!/bin/sh\nsleep 1\n', { mode: 0o755 });
      const command = ['sh', '-c', 'echo done > "$WORKBOARD_ITEM"'];
      const seconds = await project.run(titles(AT_ONCE), '-j', `${AT_ONCE}`, '--worktree', '--', ...command);
      const { cwd, env } = project;
      const one = new Child('git', 'git', ['worktree', 'add', '-q', '../one'], { cwd, env });
      return { seconds, one: await secondsOf(one) };
    },
  });
  return {
    measure: `a run of ${AT_ONCE} attempts at once whose checkouts take a second each, against one checkout`,
    unit: 's',
    value: of('run', 'seconds'),
    against: of('run', 'one'),
    target: ['≤', 5],
  };
}

export async function runner(): Promise<Row[]> {
  return [...(await emptyCommands()), await slowCheckouts()];
}
