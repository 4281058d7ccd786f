// What `work` and `run` make of their flags and of the terminal's signals.
import { fileURLToPath } from 'node:url';
import type { StopSignals } from '../../os/run-process.js';
import { preflight, type Setup } from '../../run/work.js';
import type { Preset } from '../../runner/agent/preset.js';
import { loadPreset } from '../../runner/agent/presets/load.js';
import { dataDirOf, type GlobalFlags, interruption } from '../context.js';
import { usage } from '../output.js';
import type { RunnerFlags } from './runner-flags.js';
import type { Screen } from './screen.js';

/** npm passes a terminal's Ctrl-C on, so that it arrives twice. */
const SAME_KEY_PRESS_MS = 300;

export async function setupOf(words: string[], flags: RunnerFlags & GlobalFlags): Promise<Setup> {
  if (flags.check?.trim() === '')
    throw usage('--check is empty, and so would pass anything; give a command', 'check');
  const agent = await presetOf(flags, words);
  const { check, noteFrom, costFrom, tokensFrom, timeout: timeoutMs, killAfter: killAfterMs } = flags;
  const setup: Setup = {
    command: {
      argv: agent ? [agent.program, ...words] : words,
      agent,
      price: flags.price,
      maxSilenceMs: flags.maxSilence,
      check,
      noteFrom,
      costFrom,
      tokensFrom,
      timeoutMs,
      killAfterMs,
      allowUnchanged: flags.allowUnchanged,
      disposition: flags.disposition,
    },
    jobs: flags.jobs,
    maxFailures: flags.maxFailures,
    can: flags.can,
    cwd: process.cwd(),
    env: { ...process.env },
    cliPath: fileURLToPath(new URL('../main.js', import.meta.url)),
    dataDir: dataDirOf(flags),
    logFolder: flags.logs,
    promptFile: flags.prompt,
    checkout: {
      setup: flags.setup,
      teardown: flags.teardown,
      remote: flags.remote,
    },
  };
  return preflight(setup, flags.worktree === true || agent !== undefined);
}

async function presetOf(flags: RunnerFlags, words: string[]): Promise<Preset | undefined> {
  if (flags.agent === undefined) return undefined;
  if ((flags.noteFrom ?? flags.costFrom ?? flags.tokensFrom) !== undefined)
    throw usage(
      '--agent reads the note, cost and tokens by itself; leave out --note-from, --cost-from and --tokens-from',
    );
  const preset = await loadPreset(flags.agent, process.cwd(), process.env);
  if (words[0] === preset.program)
    throw usage(`--agent takes the place of the command, so leave out "${preset.program}" after --`);
  return preset;
}

/** The first interrupt stops the commands, and the second kills them. */
export function catchInterrupts(screen: Screen): StopSignals {
  const [stop, force] = [interruption(), new AbortController()];
  stop.addEventListener('abort', () => {
    screen.say('Stopping. Interrupt again to kill the commands at once.');
    setTimeout(() => interruption().addEventListener('abort', () => force.abort()), SAME_KEY_PRESS_MS);
  });
  return { stop, force: force.signal };
}
