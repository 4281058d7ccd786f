// Draining: a runner finishes what is running, and takes nothing new.
import { signal } from '../../os/identity.js';
import { checkName } from '../../protocol/subjects.js';
import { livingRunners } from '../../run/registry.js';
import { dataDirOf, type GlobalFlags } from '../context.js';
import { EXIT, outResult, say } from '../output.js';
import type { Screen } from './screen.js';

/** Node keeps SIGUSR1 for its debugger. */
const DRAIN_SIGNAL = 'SIGUSR2';

/** Aborts once this process is told to drain. */
export function catchDrain(screen: Screen): AbortSignal {
  const controller = new AbortController();
  process.on(DRAIN_SIGNAL, () => {
    if (!controller.signal.aborted) screen.say('Draining: the running commands finish, and no more start.');
    controller.abort();
  });
  return controller.signal;
}

/** The `drain` command. */
export function drain(board: string | undefined, flags: GlobalFlags): void {
  const dataDir = dataDirOf(flags);
  const runners = livingRunners(dataDir, board === undefined ? undefined : checkName('board', board))
    // A run's reviewer is a runner in the same process.
    .filter((runner, at, all) => at === all.findIndex((one) => one.process.pid === runner.process.pid))
    .filter((runner) => signal(runner.process, DRAIN_SIGNAL))
    .map((runner) => ({ board: runner.board, pid: runner.process.pid }));
  const lines = runners.map((runner) => `The runner on ${runner.board} (pid ${runner.pid}) is draining.`);
  outResult(flags, { runners }, lines.join('\n'));
  if (runners.length > 0) return;
  const pause = `workboard configure ${board ?? 'BOARD'} --paused`;
  say(
    `No runner on this machine uses ${dataDir}${board ? ` for ${board}` : ''}. To hold back all workers: ${pause}`,
  );
  process.exitCode = EXIT.refused;
}
