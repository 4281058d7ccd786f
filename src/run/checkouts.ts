// Choosing where a runner's commands run, and refusing a repository in which no checkout can be made.
import { join } from 'node:path';
import { Origin } from '../git/origin.js';
import { findRepository, type Repository } from '../git/repository.js';
import { invalid, messageOf } from '../protocol/errors.js';
import { listSome, oneLine } from '../protocol/text.js';
import { Clones, type ClonesOptions } from '../runner/checkout/clones.js';
import { type Checkouts, sharedFolder } from '../runner/checkouts.js';
import type { CommandOptions } from '../runner/command.js';
import { isProjectFile } from '../runner/project-files.js';
import type { SetupCommands } from '../runner/setup-commands.js';
import { checkoutsFolder } from '../runner/state-folder.js';
import { saveOldWorktrees } from './old-worktrees.js';

const FILES_SHOWN = 20;

export interface CheckoutSetup {
  cwd: string;
  /** The commands' environment. Any login in it is taken out. */
  env: NodeJS.ProcessEnv;
  dataDir: string;
  /** The work list, whose text the commands get in their prompts. */
  listPath?: string;
  /** Gives each attempt a clone of this repository. `preflight` finds it, and on a landing board `workOn` does. */
  repository?: Repository;
  /** What applies to attempts that have a checkout. */
  checkout?: SetupCommands & { remote?: string };
}

/** `needer` is what needs it, for the message. */
export async function requireRepository(
  { cwd, env, checkout }: CheckoutSetup,
  needer: string,
): Promise<Repository> {
  const repository = await findRepository(cwd).catch((cause) => {
    const message = `${needer} needs a git repository with a commit, and ${cwd} is not in one: ${messageOf(cause)}`;
    throw invalid('worktree', message, cause);
  });
  checkoutsFolder(repository.root, env);
  await new Origin(repository.root, checkout?.remote).requireUsable();
  return repository;
}

/** It also saves the work that dead runners have left. */
export async function checkoutsFor(
  setup: CheckoutSetup & { command: CommandOptions; resultFolder: string },
  context: Pick<ClonesOptions, 'client' | 'board' | 'logFolder' | 'watchdog' | 'stop' | 'say'>,
): Promise<Checkouts> {
  const { cwd, env, dataDir, resultFolder, checkout = {} } = setup;
  const { client, board, say } = context;
  const target = (await client.status(board, {})).board.land ?? undefined;
  if (!setup.repository && target === undefined) {
    const flag = (['setup', 'teardown', 'remote'] as const).find((name) => checkout[name] !== undefined);
    if (flag) throw invalid(flag, `--${flag} is for checkouts, so it needs --worktree or a board that lands`);
    return sharedFolder(cwd, env, resultFolder);
  }
  const { root, prefix, uncommitted } =
    setup.repository ?? (await requireRepository(setup, `board ${board} lands its work, so it`));
  const origin = new Origin(root, checkout.remote);
  await origin.requireUsable(board);
  // The runner reads its own files from the user's checkout.
  const unseen = uncommitted.filter((file) => !isProjectFile(file) && join(root, file) !== setup.listPath);
  if (unseen.length > 0) {
    const files = oneLine(listSome(unseen, FILES_SHOWN));
    say(
      `warning: checkouts start from a commit, so the commands will not see your uncommitted changes: ${files}`,
    );
  }
  const folder = join(checkoutsFolder(root, env), 'attempts', board);
  const { check, agent } = setup.command;
  const use = { hasCheck: check !== undefined, resumesSessions: agent !== undefined };
  const clones = new Clones({
    ...context,
    ...checkout,
    origin,
    target,
    folder,
    cwd,
    prefix,
    env,
    resultFolder,
    ...use,
  });
  await saveOldWorktrees(dataDir, board, say);
  await clones.recover();
  return clones;
}
