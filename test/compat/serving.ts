// The built command on a data folder. The recorder runs outside Vitest, so it cannot call `useCli`.
import { join } from 'node:path';
import { type ExecaError, execa } from 'execa';
import { type Client, connect } from '../../src/index.js';
import { cleanEnvironment, MAIN, ROOT } from '../support/cli.js';
import { stateIn } from './stored.js';

export const git = (repository: string, ...args: string[]) => execa('git', ['-C', repository, ...args]);

/** With an author, so that the user's own name gets into no record. */
export async function newRepository(repository: string) {
  await execa('git', ['init', '-b', 'main', repository]);
  await git(repository, 'config', 'user.name', 'test');
  await git(repository, 'config', 'user.email', 'test@example.com');
  await git(repository, 'commit', '--allow-empty', '-m', 'First');
  return repository;
}

export const workboard = (data: string, args: string[], cwd = ROOT) =>
  execa(process.execPath, [MAIN, '--data', data, ...args], {
    cwd,
    env: cleanEnvironment(stateIn(data)),
    extendEnv: false,
  });

/** For a command that is meant to end with status 1, as after a merge with conflicts. */
export function orStatusOne(error: ExecaError) {
  if (error.exitCode !== 1) throw error;
  return error;
}

export async function whileServing<T>(data: string, action: (boss: Client, metrics: string) => Promise<T>) {
  const anchor = join(data, 'anchor.json');
  const serve = workboard(data, ['serve', '--port', '0', '--metrics-port', '0', '--anchor', anchor]);
  let log = '';
  serve.stderr.on('data', (chunk) => (log += chunk));
  await Promise.race([serve, new Promise((ready) => serve.stdout.once('data', ready))]);
  try {
    const boss = await connect({ creds: join(data, 'credentials/_owner.json'), actor: 'boss' });
    return await action(boss, /http:\/\/127\.0\.0\.1:\d+/.exec(log)![0]).finally(boss.disconnect);
  } finally {
    serve.kill();
    await serve;
  }
}
