import { type Command, InvalidArgumentError } from 'commander';
import { outlineOf } from '../../protocol/outline.js';
import { DURATION_RULE, durationMs, isDuration } from '../../protocol/units.js';
import { RUN_DEFAULTS, RUN_GRACE } from '../../run/board.js';
import { PRICE_RULE, type Price, parsePrice } from '../../runner/agent/price.js';
import { CONFIG_FILE } from '../../runner/project-files.js';
import { collectCommas, splitCommand, wholeNumber } from '../flags.js';
import { usage } from '../output.js';
import type { ListFlags } from './list-flags.js';

const MAX_JOBS = 1000;

export interface RunnerFlags {
  jobs: number;
  agent?: string;
  prompt?: string;
  price?: Price;
  maxSilence?: number;
  timeout?: number;
  killAfter?: number;
  check?: string;
  noteFrom?: string;
  costFrom?: string;
  tokensFrom?: string;
  worktree?: boolean;
  setup?: string;
  teardown?: string;
  remote?: string;
  allowUnchanged?: boolean;
  disposition?: string;
  can?: string[];
  logs?: string;
  maxFailures: number;
}

export interface WorkFlags extends RunnerFlags {
  untilEmpty?: boolean;
  review?: boolean;
  rework?: boolean;
  maxAttemptUsd?: number;
  maxItemUsd?: number;
}

export interface RunFlags extends RunnerFlags, ListFlags {
  retryFailed?: boolean;
  budgetUsd?: unknown;
  review?: boolean;
  reviewer?: string;
  reviewerPrice?: Price;
  tick?: boolean;
  answer?: string[];
  board?: string;
  port?: number;
}

const SHOWN_DEFAULTS: Record<string, unknown> = { ...RUN_DEFAULTS, grace: RUN_GRACE };

/** The settings of `open`, which `run` takes as flags. */
export const SETTINGS = outlineOf('open')
  .fields.filter(({ name }) => name !== 'op')
  .map((field) => ({
    ...field,
    about: field.about.replace(
      /(?<=Default )\w+(?=\.$)/,
      (usual) => `${SHOWN_DEFAULTS[field.name] ?? usual}`,
    ),
  }));

/** The fields of `claim` that `work` takes as flags. */
export const CAPS = outlineOf('claim').fields.filter(({ name }) => /^max_\w+_usd$/.test(name));

/** The argument before `--`, if there is one, and the command after it. With `--agent`, those words are the agent's. */
export async function subjectAndCommand(
  command: Command,
  words: readonly string[],
  form: string,
): Promise<[string | undefined, string[]]> {
  const { args, command: given } = splitCommand(words);
  const { applyConfig } = await import('./config-flags.js');
  const argv = await applyConfig(command, given);
  // A dry run starts no command, so it needs none.
  const { agent, dryRun } = command.opts();
  if (args.length <= 1 && (agent !== undefined || argv[0] || dryRun)) return [args[0], argv];
  if (agent !== undefined)
    throw usage(`the form is: workboard ${form} --agent NAME [options] [-- FLAGS FOR THE AGENT…]`);
  throw usage(
    `the form is: workboard ${form} [options] -- COMMAND…, with -- before the command, or with --agent NAME in its place; ${CONFIG_FILE} may name either`,
  );
}

export function addConfigFlags(command: Command): Command {
  return command
    .option(
      '--config <file>',
      `the file of settings (default: ${CONFIG_FILE}, here or at the top of the repository)`,
    )
    .option('--no-config', 'read no such file');
}

const COMMAND_HELP = `
With --agent, the words after -- are passed on to the agent's program.
In the command's arguments, {id}, {title}, {attempt} and {prompt} are replaced as text. It gets the item as
JSON on standard input. Exit status 0 completes the item, 75 means "try later", and any other abandons it.`;

/** The flags that `work` and `run` share. */
export function addRunnerFlags(command: Command): Command {
  return addConfigFlags(command)
    .option('--agent <name>', 'claude, codex, gemini or a preset of your own; or give a command after --')
    .option('--prompt <file>', 'the template of the prompt')
    .option('-j, --jobs <n>', 'how many commands to run at once', wholeNumber(1, MAX_JOBS), 1)
    .option(
      '--timeout <duration>',
      'stop a command that runs longer, and count that as a failure',
      duration(1),
    )
    .option(
      '--max-silence <duration>',
      'stop a command that shows no sign of life for this long; 0s for never (default: 30m with --agent)',
      duration(0),
    )
    .option('--check <command>', 'a shell command, such as your tests, that all work must pass')
    .option('--worktree', 'give each attempt a git checkout and a branch of its own')
    .option('--setup <command>', 'a shell command that prepares each new checkout, such as "npm ci"')
    .option('--teardown <command>', 'a shell command to run before a checkout is removed')
    .option('--remote <name>', 'share commits with other machines through this git remote')
    .option('--allow-unchanged', 'complete an attempt that changes nothing in its checkout')
    .option('--disposition <name>', 'complete with this disposition, and the commit or the log as evidence')
    .option('--note-from <field>', "take the note from this field of the command's JSON output")
    .option('--cost-from <field>', 'take the cost in dollars from this field')
    .option('--tokens-from <field>', 'take the count of tokens from this field')
    .option('--price <dollars>', 'dollars for a million tokens: 5, or input=3,output=15,cached=0.3', price)
    .option('--can <tags>', "the workers' tags, for items with needs", collectCommas)
    .option('--logs <folder>', 'where the logs go (default: logs/BOARD in the data folder)')
    .option('--kill-after <duration>', 'the time between SIGTERM and SIGKILL (default: 5s)', duration(0))
    .option(
      '--max-failures <n>',
      'stop when this many items in a row fail at once; 0 for never',
      wholeNumber(0, 1e9),
      5,
    )
    .addHelpText('after', COMMAND_HELP);
}

export function duration(leastMs: number): (text: string) => number {
  return (text) => {
    if (isDuration(text) && durationMs(text) >= leastMs) return durationMs(text);
    throw new InvalidArgumentError(
      `It must be ${DURATION_RULE}${leastMs > 0 ? ', and more than zero' : ''}.`,
    );
  };
}

export function price(text: string): Price {
  const parsed = parsePrice(text);
  if (parsed) return parsed;
  throw new InvalidArgumentError(`It must be ${PRICE_RULE}.`);
}
