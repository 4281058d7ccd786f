// What it takes to run one item's command, and what comes of it.
import type { StopSignals } from '../../os/run-process.js';
import type { Watch } from '../../os/watchdog.js';
import type { Item } from '../../protocol/views.js';
import type { Checkout } from '../checkouts.js';
import type { Log } from '../log.js';
import type { ResultFields } from './output.js';
import type { Fault, Preset } from './preset.js';
import type { Price } from './price.js';
import type { Cost } from './usage.js';

export interface CommandOptions extends ResultFields {
  /** The program and its arguments, with placeholders. */
  argv: readonly string[];
  /** With a preset, `argv` is its program and the words to pass on. `source` is the file of a user's preset. */
  agent?: Preset & { source?: string };
  price?: Price;
  /** Stop a command that shows no sign of life for this long. 0 means never. */
  maxSilenceMs?: number;
  /** A shell command that must pass after the command has. */
  check?: string;
  /** An attempt that changes nothing in its checkout is done all the same. */
  allowUnchanged?: boolean;
  /** Given to each completion that names none. */
  disposition?: string;
  /** The limit for the command and its check together. */
  timeoutMs?: number;
  /** The time between SIGTERM and SIGKILL. */
  killAfterMs?: number;
}

/** One item's command, and where and how it runs. */
export interface Job extends StopSignals {
  command: CommandOptions;
  board: string;
  item: Item;
  attempt: string;
  checkout: Checkout;
  log: Log;
  watch: Watch;
  prompt: string;
  /** Variables that win over the checkout's. `undefined` unsets one. */
  env?: NodeJS.ProcessEnv;
  /** The agent's session to go on with, if this machine has it. */
  resume?: string;
  /** Stop the command once it has cost this much. */
  capUsd?: number;
  /** What the command has sent to the board with `workboard cost`. */
  reportedUsd?(): number;
  /** Where the runner keeps what it knows of agents' sessions. */
  sessionFolder: string;
  onOutput?(): void;
}

export interface Result {
  /**
   * `failed`: the work failed. `unfit`: this item cannot be given to this command. `later`: try again after a
   * pause. `stopped`: it was told to stop. `broken`: the fault is the runner's, which cannot go on.
   */
  kind: 'passed' | 'failed' | 'unfit' | 'later' | 'stopped' | 'broken';
  why: string;
  status?: number;
  /** How long it ran, if it ended by itself. */
  ranMs?: number;
  /** The end of what it printed. */
  stdout?: string;
  stderr?: string;
}

export interface AgentResult extends Result {
  note?: string;
  /** The cost of this run alone, without what `reportedUsd` gives. */
  cost?: Cost;
  session?: string;
  /** When a rate limit ends, in milliseconds since 1970. */
  retryAt?: number;
  /** Its output says that it failed, whatever its exit status. */
  reportedError?: boolean;
  fault?: Fault;
  /** It was refused a write or a command. */
  denied?: boolean;
  /** Fields that were asked for and were not there. */
  warnings: string[];
}

/** What it takes to read a command's output. */
export type OutputOptions = ResultFields & Pick<CommandOptions, 'agent' | 'price'>;
