// A runner on one board, with its data folder, its watchdog and recovery from an earlier crash.
import { randomBytes } from 'node:crypto';
import { delimiter, join, resolve } from 'node:path';
import { makePrivateFolder } from '../broker/files.js';
import type { Client } from '../client/client.js';
import { createMask } from '../client/secrets.js';
import { withoutLogin } from '../os/login.js';
import type { StopSignals } from '../os/run-process.js';
import { invalid } from '../protocol/errors.js';
import { quote } from '../protocol/text.js';
import type { Board } from '../protocol/views.js';
import { Gateway } from '../runner/access/gateway.js';
import { requireProgram } from '../runner/agent/program.js';
import { loadTemplate } from '../runner/agent/prompt-template.js';
import { AttemptRecords } from '../runner/attempt-records.js';
import { BoardWatch } from '../runner/board-watch.js';
import { unpricedMessage } from '../runner/budget.js';
import { type CommandOptions, storable } from '../runner/command.js';
import type { AttemptContext, Intake, RunnerEvent } from '../runner/options.js';
import { type RunnerEnd, runRunner, startWatchdog } from '../runner/runner.js';
import { Throttle } from '../runner/throttle.js';
import { type CheckoutSetup, checkoutsFor, requireRepository } from './checkouts.js';
import { noteLogFolder } from './logs.js';
import { recoverDeadRunners } from './recovery.js';
import {
  recordsFolderOf,
  registerRunner,
  scratchFolderOf,
  sessionFolderOf,
  unregisterRunner,
} from './registry.js';
import { shimFolder } from './shim.js';

/** What to run for each item, and where. */
export interface Setup extends CheckoutSetup {
  command: CommandOptions;
  jobs: number;
  /** Stop when this many items in a row fail at once. 0 means never. */
  maxFailures: number;
  can?: string[];
  /** The script that the commands get as `workboard` on their PATH. */
  cliPath?: string;
  logFolder?: string;
  /** The template of the prompt, in place of the repository's or the default. */
  promptFile?: string;
  /** Caps that each claim asks for, besides the board's. */
  caps?: Intake['caps'];
}

export type WorkEvent = RunnerEvent | { type: 'working'; board: string };

export interface Control<Event = WorkEvent> extends StopSignals {
  /** Once it aborts, the running commands finish and nothing more is taken. */
  drain?: AbortSignal;
  onEvent(event: Event): void;
}

/** `tally` counts this runner's attempts by their outcome. */
export type Worked = RunnerEnd & { tally: Record<string, number> };

/** Refuses a setup that cannot work, before anything is written. */
export async function preflight(setup: Setup, worktree: boolean): Promise<Setup> {
  const { command, cwd, env } = setup;
  if (command.argv.length > 0 && command.argv[0] !== 'workboard') requireProgram(command.argv, cwd, env);
  const ready = worktree ? { ...setup, repository: await requireRepository(setup, '--worktree') } : setup;
  await templateOf(ready);
  return ready;
}

export function templateOf({ promptFile, cwd, repository }: Setup): Promise<string> {
  return loadTemplate(promptFile, [cwd, repository?.root ?? cwd]);
}

export function logFolderOf({ logFolder, dataDir }: Setup, board: string): string {
  return resolve(logFolder ?? join(dataDir, 'logs', board));
}

/** Works on a board that was opened by other means. `undone` counts the items that are left for a person. */
export async function work(
  client: Client,
  board: string,
  setup: Setup,
  intake: Intake,
  control: Control,
): Promise<Worked & { undone: number }> {
  const before = (await client.status(board, {}, { signal: control.stop })).board;
  if (intake.review && !before.review)
    throw invalid('review', `board ${board} has no review; it is a setting of open`);
  if (before.state === 'closed') control.onEvent({ type: 'notice', text: `Board ${board} is closed.` });
  const worked = await workOn(client, board, setup, intake, control);
  if (worked.end !== 'exhausted') return { ...worked, undone: 0 };
  const { open, blocked, parked, review, landing } = worked.status.counts;
  const forPerson = worked.status.landing?.awaiting_pass ?? 0;
  const undone = intake.review
    ? review + (worked.tally.failed ?? 0)
    : open + blocked + parked + landing + forPerson;
  return { ...worked, undone };
}

/** Before any command is paid for. */
function requireDisposition(
  { name, dispositions }: Board,
  given: string | undefined,
  { review }: Intake,
): void {
  if (given === undefined) return;
  if (review) throw invalid('disposition', '--disposition is for workers; leave it out with --review');
  if (Object.hasOwn(dispositions, given)) return;
  const known = Object.keys(dispositions).join(', ') || 'none';
  throw invalid('disposition', `board ${name} has no disposition ${quote(given)}; it has: ${known}`);
}

export async function workOn(
  client: Client,
  board: string,
  setup: Setup,
  intake: Intake,
  { onEvent, drain, stop, force }: Control,
): Promise<Worked> {
  const { command, jobs, can, caps, maxFailures } = setup;
  const say = (text: string): void => onEvent({ type: 'notice', text });
  const [dataDir, logFolder] = [resolve(setup.dataDir), logFolderOf(setup, board)];
  makePrivateFolder(dataDir);
  noteLogFolder(dataDir, board, logFolder);
  let recovering = Promise.resolve();
  const recover = (): Promise<void> => {
    const next = (): Promise<void> => recoverDeadRunners({ client, board, dataDir, say });
    recovering = recovering.then(next, next);
    return recovering;
  };
  if (!intake.review) await recover();

  const boardWatch = new BoardWatch(client, await client.status(board, {}));
  const { board: settings } = boardWatch.status;
  requireDisposition(settings, command.disposition, intake);
  const throttle = new Throttle(maxFailures);

  const path = [setup.cliPath && shimFolder(dataDir, setup.cliPath), setup.env.PATH];
  const env = { ...withoutLogin(setup.env), PATH: path.filter(Boolean).join(delimiter) };
  const tally: Worked['tally'] = {};
  const countAndForward = (event: RunnerEvent): void => {
    if (event.type === 'ended') tally[event.outcome] = (tally[event.outcome] ?? 0) + 1;
    onEvent(event);
  };
  // The id is random, because runners on other hosts may share the actor, and containers share process ids.
  const id = randomBytes(4).toString('hex');
  const scratch = scratchFolderOf(dataDir, board, id);
  const gateway = await Gateway.open(client, board, scratch, setup.env);
  const watchdog = startWatchdog();
  try {
    const shared = { client, board, logFolder, watchdog };
    const checkouts = await checkoutsFor(
      { ...setup, env, dataDir, resultFolder: scratch },
      { ...shared, stop, say },
    );
    const context: AttemptContext = {
      ...{ ...shared, id, command, checkouts, gateway, boardWatch, throttle, recover },
      template: await templateOf(setup),
      mask: createMask(setup.env),
      records: new AttemptRecords(recordsFolderOf(dataDir, board)),
      sessionFolder: sessionFolderOf(dataDir),
      signals: { stop, force },
      onEvent: countAndForward,
    };
    registerRunner(dataDir, board, id, watchdog.pid, { ...storable(command), logFolder });
    onEvent({ type: 'working', board });
    const ending = await runRunner(context, { ...intake, jobs, can, caps, drain }).finally(() => {
      // If it stays registered, the next runner reports what this one could not.
      if (!context.records.all().some(({ runner }) => runner === id)) unregisterRunner(dataDir, board, id);
    });
    if (ending.end === 'unpriced') say(unpricedMessage(command));
    if (ending.end === 'tripped') {
      say(
        `Stopped: ${maxFailures} items in a row failed at once, so the command itself may be broken. ` +
          `See the logs in ${logFolder}. If the items are at fault, pass --max-failures 0.`,
      );
    }
    return { ...ending, tally };
  } finally {
    boardWatch.close();
    await Promise.all([watchdog.close(), gateway.close()]);
  }
}
