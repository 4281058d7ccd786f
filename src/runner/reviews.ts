// A runner's work as it comes from the items in review. The verdict is in the result file, or is the exit status.
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { isLanding } from '../client/exhaustion.js';
import { pages } from '../client/pages.js';
import { CANNOT_RUN } from '../os/run-process.js';
import { hasCode, messageOf, WorkboardError } from '../protocol/errors.js';
import { LIMITS } from '../protocol/limits.js';
import { clipBytes } from '../protocol/text.js';
import type { Item } from '../protocol/views.js';
import type { OpenCheckout } from './checkouts.js';
import { type AgentResult, type Job, type Result, runAgent, runCheck } from './command.js';
import { logEvidence } from './evidence.js';
import { RUNNER_STOPPED } from './held-claim.js';
import { jobFor } from './job.js';
import { attemptName, Log } from './log.js';
import type { AttemptContext, Intake, Source } from './options.js';
import { retryWrite } from './report.js';
import { takeReviewerResult } from './result-file.js';
import type { ThrottleEffect } from './throttle.js';

const POLL_MS = 500;
const THROTTLE_EFFECTS: Partial<Record<Result['kind'], ThrottleEffect>> = {
  passed: 'success',
  failed: 'failure',
  later: 'pause',
  broken: 'halt',
};

export function reviews(context: AttemptContext, reviewer: Intake, closed: AbortSignal): Source {
  const { client, board, checkouts, signals, onEvent } = context;
  /** Attempts that are being judged, or that this runner cannot judge. */
  const skipped = new Set<string>();
  const keyOf = (item: Pick<Item, 'id' | 'attempt_count'>): string => `${item.id} ${item.attempt_count}`;
  let quietAt: number | undefined;
  const stop = AbortSignal.any([signals.stop, closed]);
  setMaxListeners(0, stop);

  async function take(id: string): Promise<(() => Promise<void>) | undefined> {
    const { item } = await client.show(board, { item: id });
    if (item.state !== 'review') return undefined;
    skipped.add(keyOf(item));
    // Only a person may pass a change to protected files.
    if (item.awaiting_pass) return undefined;
    const skip = (why: string): undefined => {
      onEvent({ type: 'notice', text: `Passing over ${id}: ${why}` });
      reviewer.onPassedOver?.(id);
    };
    if (item.attempts.at(-1)?.worker.split('/')[0] === client.actor)
      return skip(
        `${client.actor} did the work, and nobody judges their own; review with another --as or --creds`,
      );
    const open = await checkouts.findDelivered(item);
    if (!open) return skip('its work is no commit of this repository, which --worktree needs');
    return async () => {
      const kind = await runReview(context, item, open, reviewer, stop);
      if (kind === 'unfit') reviewer.onPassedOver?.(id);
      else skipped.delete(keyOf(item));
    };
  }

  return {
    async next(_seat, wait, signal) {
      for await (const page of pages((cursor) =>
        client.list(board, { state: 'review', cursor }, { signal }),
      )) {
        for (const brief of page.items) {
          const work = skipped.has(keyOf(brief)) ? undefined : await take(brief.id);
          if (work) return work;
        }
      }
      if (wait && quietAt === undefined) await sleep(POLL_MS, undefined, { signal });
      return undefined;
    },

    /** Live claims will come up for review. Open items may not, since there may be no worker. */
    isExhausted(status) {
      const before = quietAt;
      quietAt = status.counts.claimed > 0 || isLanding(status) ? undefined : status.board.seq;
      return quietAt !== undefined && before === quietAt;
    },
  };
}

/** The steps of an attempt, without a claim, and with a verdict as the report. */
async function runReview(
  context: AttemptContext,
  item: Item,
  open: OpenCheckout,
  { rework }: Intake,
  stop: AbortSignal,
): Promise<Result['kind']> {
  const { id: runnerId, client, board, logFolder, watchdog, throttle, signals, onEvent } = context;
  const ids = { item: item.id, attempt: item.attempts.at(-1)?.id ?? '' };
  const name = `${attemptName(item.id, ids.attempt)}-review-${runnerId}`;
  const began = performance.now();
  const notify = (text: string): void => onEvent({ type: 'notice', text: `${item.id}: ${text}` });
  const end = (outcome: string, why?: string): void =>
    onEvent({ type: 'ended', ...ids, outcome, why, tookMs: performance.now() - began });
  const log = new Log(logFolder, name);
  const watch = watchdog.watch();
  try {
    onEvent({ type: 'started', ...ids, title: item.title, log: log.path });
    const checkout = await open({ name, watch, notify, ...signals, stop }).catch((error) => {
      if (!stop.aborted) throw new WorkboardError('INVALID_REQUEST', messageOf(error), {}, { cause: error });
    });
    if (!checkout) {
      end('no verdict', RUNNER_STOPPED);
      return 'stopped';
    }
    const job = jobFor(context, 'reviewer', {
      item,
      attempt: ids.attempt,
      checkout,
      log,
      watch,
      ...signals,
      stop,
    });
    const result = await judge(context, job).finally(() => checkout.close());

    const { kind, why, note, cost, warnings } = result;
    if (cost) await retryWrite(context, (op) => client.cost(board, { ...ids, ...cost, review: true, op }));
    const pass = kind === 'passed';
    if (pass) warnings.forEach(notify);
    const excused = throttle.record(item.id, THROTTLE_EFFECTS[kind] ?? 'none', result);
    if (excused || !(pass || kind === 'failed')) {
      end('no verdict', `${why}; log: ${log.path}`);
      return kind;
    }
    const failure = clipBytes(`The review failed (${why})${note ? `: ${note}` : ''}`, LIMITS.textBytes);
    const verdict = {
      ...ids,
      pass,
      note: pass ? note : failure,
      evidence: logEvidence(log),
      rework: (rework && !pass) || undefined,
    };
    await retryWrite(context, (op) => client.verdict(board, { ...verdict, op })).then(
      () =>
        pass ? end('passed', note) : end(rework ? 'sent back' : 'failed', `${failure}; log: ${log.path}`),
      (error) => {
        if (!hasCode(error, 'ILLEGAL_TRANSITION', 'BOARD_CLOSED')) throw error;
        end('no verdict', error.message);
      },
    );
    return kind;
  } finally {
    watch.end();
    log.close();
  }
}

/** What the command changes is kept on a branch of the review's own. */
async function judge({ gateway }: AttemptContext, job: Job): Promise<AgentResult> {
  const { command, checkout, item, attempt, log } = job;
  const access = gateway.admit({ item: item.id, attempt, role: 'reviewer' });
  const ran = await runAgent({ ...job, env: { ...job.env, ...access.env } }).finally(() => access.close());
  const judged = { ...ran, ...verdictIn(ran, takeReviewerResult(checkout.resultFile, log), command) };
  await checkout.commit();
  if (judged.kind !== 'passed' || command.check === undefined) return judged;
  return { ...judged, ...(await runCheck(job, command.check, ran.ranMs)) };
}

/** An agent's exit status says whether it ran, and nothing about the work that it looked at. */
function verdictIn(
  ran: AgentResult,
  { result, fault }: ReturnType<typeof takeReviewerResult>,
  { agent }: Job['command'],
): Partial<AgentResult> {
  if (ran.kind !== 'passed' && ran.kind !== 'failed') return {};
  if (result?.outcome === 'fail')
    return { kind: 'failed', why: 'by its result file', note: result.note ?? ran.note };
  if (fault !== undefined) return { kind: 'unfit', why: fault };
  if (CANNOT_RUN.includes(ran.status))
    return { kind: 'broken', why: `the reviewer cannot run (${ran.why}): ${ran.note}` };
  if (ran.reportedError || (agent && ran.kind === 'failed')) return { kind: 'unfit' };
  if (agent && !result) return { kind: 'unfit', why: 'it wrote no verdict to its result file' };
  return { note: result?.note ?? ran.note };
}
