// Filling in a command's flags from the repository's settings. What the command line says comes first.
import { type Command, InvalidArgumentError, type Option } from 'commander';
import { invalid } from '../../protocol/errors.js';
import { presetNames } from '../../runner/agent/presets/load.js';
import { say } from '../output.js';
import { commandLine } from './again.js';
import { type Config, findConfig } from './config-file.js';

type Settings = Record<string, Config[keyof Config]>;

/** These are true of one agent, and would give another a wrong cost. */
const OF_THE_AGENT = ['agent', 'command', 'price', 'note-from', 'cost-from', 'tokens-from'];

function only(settings: Settings, isWanted: (key: string) => boolean): Settings {
  return Object.fromEntries(Object.entries(settings).filter(([key]) => isWanted(key)));
}

/** The workers' own command would do the work again, and then pass it. An agent is told that it reviews. */
function reviewerIn(config: Config): Settings {
  const { agent, reviewer = agent, 'reviewer-price': price } = config;
  if (reviewer === undefined) return {};
  if (reviewer === agent) return only(config, (key) => OF_THE_AGENT.includes(key));
  return presetNames(process.env).includes(reviewer)
    ? { agent: reviewer, price }
    : { command: ['sh', '-c', reviewer] };
}

/** A flag of one name means other things to `run`, `work` and `land`. */
function settingsFor(command: Command, config: Config): Settings {
  const { check, setup, teardown, remote, review: _review, ...rest } = config;
  if (command.name() === 'run') return config;
  if (command.name() === 'land')
    return { check: config['land-check'] ?? check, jobs: config['land-jobs'], setup, teardown, remote };
  const worktree = config.worktree || config.land !== undefined || undefined;
  return {
    ...(command.opts().review ? reviewerIn(config) : { ...rest, check }),
    setup,
    teardown,
    remote,
    worktree,
  };
}

/** Words after `--` are a command of their own, unless they start with a flag for the agent. */
function namesOtherAgent(command: Command, words: readonly string[], settings: Settings): boolean {
  if ((settings.agent ?? settings.command) === undefined) return false;
  const { agent } = command.opts<{ agent?: string }>();
  return agent === undefined ? words.length > 0 && !words[0]?.startsWith('-') : agent !== settings.agent;
}

/** Says whether the value was taken. A list adds to the file's, so that one more `--protect` does not lift the others. */
function fillIn(command: Command, option: Option, value: string | number | boolean | string[]): boolean {
  const key = option.attributeName();
  const isGiven = command.getOptionValueSource(key) === 'cli';
  const given: unknown = isGiven ? command.getOptionValue(key) : undefined;
  if (value === false || (isGiven && !(Array.isArray(given) && given.length > 0))) return false;
  const parse = (before: unknown, one: string | number | true): unknown =>
    one === true ? one : (option.parseArg?.(String(one), before) ?? one);
  command.setOptionValueWithSource(key, [value].flat().reduce(parse, given), 'config');
  return true;
}

/** `words` are those after `--`. Gives the words to use in their place. */
export async function applyConfig(command: Command, words: readonly string[] = []): Promise<string[]> {
  const { config: named } = command.opts<{ config?: string | false }>();
  const file = named === false ? undefined : await findConfig(named, process.cwd());
  if (!file) return [...words];
  const all = settingsFor(command, file.config);
  const settings = namesOtherAgent(command, words, all)
    ? only(all, (key) => !OF_THE_AGENT.includes(key))
    : all;
  // Whoever turns the review off wants no reviewer.
  if (command.opts().review === false) settings.reviewer = undefined;
  const taken: string[] = [];
  for (const [key, value] of Object.entries(settings)) {
    const option = command.options.find(({ long }) => long === `--${key}`);
    try {
      if (!option || value === undefined || !fillIn(command, option, value)) continue;
    } catch (error) {
      if (!(error instanceof InvalidArgumentError)) throw error;
      throw invalid(key, `${file.name}: ${key} ${error.message.replace(/^It |\.$/g, '')}`);
    }
    taken.push(...[value].flat().flatMap((one) => (one === true ? [`--${key}`] : [`--${key}`, String(one)])));
  }
  const own = Array.isArray(settings.command) ? settings.command : [];
  if (own.length > 0) taken.push('--', ...own);
  // The file names commands that are about to run, and may have come with someone else's repository.
  if (taken.length > 0) say(`From ${file.name}: ${commandLine(...taken)}`);
  return [...own, ...words];
}
