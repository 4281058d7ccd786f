// The spawner's program. It ends once its parent has gone and no git runs.
import { failedToRun, spawnGit } from './process.js';
import type { FromSpawner, ToSpawner } from './spawner.js';

const running = new Map<number, AbortController>();
const send = (message: FromSpawner): void => void process.send?.(message, undefined, {}, () => {});

// A service manager signals every process at once, and the parent may still have work to save.
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => {});

process.on('message', async ({ id, call }: ToSpawner) => {
  if (!call) return running.get(id)?.abort();
  const stop = new AbortController();
  running.set(id, stop);
  const onStart = (pid: number): void => send({ id, pid });
  const exit = await spawnGit(call, { signal: stop.signal, onStart }).catch(failedToRun);
  running.delete(id);
  send({ id, exit });
});
send('ready');
