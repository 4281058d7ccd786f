// Running a command that has no preset. Its output goes to the log as it comes.
import { execute, type Monitor } from './execute.js';
import { resultOfFault } from './faults.js';
import type { AgentResult, Job, OutputOptions, Result } from './job.js';
import { readJsonResult } from './json-result.js';
import { type Output, readOutput, Tail } from './output.js';
import { priceOf } from './price.js';

export async function runPlain(job: Job): Promise<AgentResult> {
  const result = await runLogged(job, job.command.argv, { limited: true });
  const { stdout = '', stderr = '' } = result;
  const { error, fault, ...reported } = readJsonResult(stdout, result.status ? stderr : '');
  const found = { ...result, ...readPlainOutput(stdout, stderr, job.command), ...reported };
  if (error === undefined || result.status === undefined || result.kind === 'later') return found;
  return { ...found, ...resultOfFault('the command', fault, error), reportedError: true };
}

export function readPlainOutput(stdout: string, stderr: string, options: OutputOptions): Output {
  const { cost, ...output } = readOutput(stdout, stderr, options);
  return { ...output, cost: cost && { ...cost, usd: cost.usd ?? priceOf(options.price, cost.tokens) } };
}

/** The process gets the item on its standard input. `limited` holds it to the limits of silence and cost. */
export async function runLogged(
  job: Job,
  template: readonly string[],
  { usedMs, limited }: { usedMs?: number; limited?: boolean },
): Promise<Result> {
  const { command, board, item, attempt, checkout } = job;
  const tails = { stdout: new Tail(command), stderr: new Tail() };
  let chunks = 0;
  let priced: { chunks: number; usd?: number } = { chunks };
  const monitor: Monitor = {
    progress: () => chunks,
    spentUsd() {
      if (priced.chunks !== chunks && (command.costFrom ?? command.tokensFrom))
        priced = { chunks, usd: readPlainOutput(tails.stdout.text(), '', command).cost?.usd };
      return priced.usd;
    },
  };
  const { limit: _, ...result } = await execute(job, {
    template,
    usedMs,
    input: `${JSON.stringify({ ...item, board, attempt, notices: checkout.notices })}\n`,
    monitor: limited ? monitor : undefined,
    onOutput(stream, chunk) {
      chunks++;
      job.onOutput?.();
      tails[stream].add(chunk);
      job.log.write(chunk);
    },
  });
  return { ...result, stdout: tails.stdout.text(), stderr: tails.stderr.text() };
}
