// Running the command, and its check, for one item. It knows nothing of claims or verdicts.
import { join } from 'node:path';
import { CANNOT_RUN } from '../os/run-process.js';
import { oneLine } from '../protocol/text.js';
import type { AgentResult, Job, OutputOptions, Result } from './agent/job.js';
import { readJsonResult } from './agent/json-result.js';
import { builtInPreset, importPreset } from './agent/presets/load.js';
import { readPlainOutput, runLogged, runPlain } from './agent/run-plain.js';
import { readLeftStream, runPreset } from './agent/run-preset.js';
import { loggedOutput } from './log.js';

export type { AgentResult, CommandOptions, Job, OutputOptions, Result } from './agent/job.js';

export function runAgent(job: Job): Promise<AgentResult> {
  return job.command.agent ? runPreset(job, job.command.agent) : runPlain(job);
}

/** Runs the check on what was committed. `usedMs` is the part of the timeout that the command has used. */
export async function runCheck(job: Job, check: string, usedMs?: number): Promise<Result> {
  job.log.remark('running --check');
  const unprepared = await job.checkout.prepareCheck();
  if (unprepared)
    return {
      kind: 'failed',
      why: `--check: on its commit, ${unprepared}`,
      stderr: unprepared,
      ranMs: usedMs,
    };
  const checked = await runLogged(job, ['/bin/sh', '-c', check], { usedMs });
  if (!CANNOT_RUN.includes(checked.status)) return { ...checked, why: `--check: ${checked.why}` };
  const said = oneLine(checked.stderr?.trim().split('\n').at(-1) ?? '', 200);
  const why = `--check is broken, since ${checked.why} means that a program is missing or not executable`;
  return { ...checked, kind: 'broken', why: said ? `${why}: ${said}` : why };
}

/** What the command of a runner that died has left. */
export function readLeftOutput(
  logFolder: string,
  name: string,
  sessionFolder: string,
  options: OutputOptions,
): Partial<AgentResult> {
  const { agent, price } = options;
  if (agent) return readLeftStream(join(logFolder, `${name}.log`), sessionFolder, agent, price);
  const printed = loggedOutput(logFolder, name);
  return { ...readPlainOutput(printed, '', options), session: readJsonResult(printed, '').session };
}

/** `OutputOptions` as JSON. `agent` is the name of a built-in preset, or the path of a user's. */
export type StoredCommand = Omit<OutputOptions, 'agent'> & { agent?: string };

export function storable({ noteFrom, costFrom, tokensFrom, price, agent }: OutputOptions): StoredCommand {
  return { noteFrom, costFrom, tokensFrom, price, agent: agent?.source ?? agent?.name };
}

/** A preset whose file is gone must not keep the dead runner's items from being given back. */
export async function revive({ agent, ...stored }: StoredCommand): Promise<OutputOptions> {
  if (agent === undefined) return stored;
  return { ...stored, agent: builtInPreset(agent) ?? (await importPreset(agent).catch(() => undefined)) };
}
