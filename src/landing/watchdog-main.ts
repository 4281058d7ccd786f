// The lander's watchdog process. If the lander dies, it stops the checks and clears their checkouts away.
import { removeClone } from '../git/clone.js';
import { runWatchdog, unwatched } from '../os/watchdog.js';
import { runTeardown } from '../runner/setup-commands.js';
import type { Leftover } from './check-run.js';

await runWatchdog(async ({ path, teardown }: Leftover) => {
  if (teardown) {
    const { script, cwd, env, mark } = teardown;
    await runTeardown({ teardown: script }, { cwd, env, watch: unwatched(mark), onOutput() {} });
  }
  await removeClone(path);
});
