// A runner's work as it comes from claims.
import { setTimeout as sleep } from 'node:timers/promises';
import { Exhaustion } from '../client/exhaustion.js';
import { hasCode } from '../protocol/errors.js';
import type { Obstacle } from '../protocol/states.js';
import type { Reply, Request } from '../protocol/verbs/index.js';
import type { Status } from '../protocol/views.js';
import { runAttempt } from './attempt.js';
import type { AttemptContext, Intake, Source } from './options.js';

const POLL_MS = 500;

/** No agent can mend this. New work would start without all that waits to land, conflict with it, and be paid twice. */
function isMoveRefused({ counts, landing }: Status): boolean {
  return landing?.suspended?.cause === 'refused' && counts.landing > 0;
}

export function claims(context: AttemptContext, intake: Intake, closed: AbortSignal): Source {
  const { client, board, boardWatch, records, onEvent } = context;
  const { can, caps, untilEmpty, awaitVerdicts } = intake;
  // Their work is finished, and another machine's runner would pay for it again.
  const first = records.all().flatMap(({ runner, item }) => (runner === undefined ? item : []));
  let isHalted = false;
  let obstacle: Obstacle | 'refused' | undefined;
  const exhaustion = new Exhaustion(awaitVerdicts);

  async function claimFirst(
    request: Request<'claim'>,
    signal: AbortSignal,
  ): Promise<Reply<'claim'> | undefined> {
    for (let item = first.shift(); item !== undefined; item = first.shift()) {
      // A refusal means that the item has moved on. Any other fault will show again in the plain claim.
      const reply = await client.claim(board, { ...request, item }, { signal }).catch(() => undefined);
      if (reply?.item) return reply;
    }
    return undefined;
  }

  /** The watch reads the status only while commands run, so a refusal is read again before it is believed. */
  async function mustAwaitMove(signal: AbortSignal): Promise<boolean> {
    if (!isMoveRefused(boardWatch.status)) return false;
    boardWatch.status = await client.status(board, {}, { signal });
    if (!isMoveRefused(boardWatch.status)) return false;
    if (obstacle !== 'refused')
      onEvent({ type: 'notice', text: 'No new claims until the finished work can land.' });
    obstacle = 'refused';
    return true;
  }

  return {
    async next(seat, wait, signal) {
      isHalted = (await intake.mayClaim?.()) === false;
      if (isHalted) return undefined;
      if (await mustAwaitMove(signal)) return wait ? sleep(POLL_MS, undefined, { signal }) : undefined;
      const time = untilEmpty ? exhaustion.wait : '30s';
      try {
        const request = { seat, can, ...caps };
        const reply =
          (await claimFirst(request, signal)) ??
          (await client.claim(board, { ...request, wait: wait ? time : undefined }, { signal }));
        if (reply.item !== null)
          return reply.held ? () => runAttempt(context, reply, closed, intake) : undefined;
        if (reply.why !== obstacle && (reply.why === 'paused' || reply.why === 'budget')) {
          onEvent({ type: 'notice', text: `No new claims: ${reply.reason}` });
        }
        obstacle = reply.why;
      } catch (error) {
        if (!hasCode(error, 'ALREADY_HOLDING')) throw error;
        // The seat is free here, so this is a claim whose reply never came.
        const { item = '', attempt = '' } = error.details;
        const reason = 'the runner never learnt of this claim';
        await client.abandon(board, { item, attempt, reason, counts: false }).catch((failure) => {
          if (!hasCode(failure, 'CLAIM_NOT_HELD')) throw failure;
        });
      }
      return undefined;
    },

    isExhausted: (status) => isHalted || exhaustion.isReached(status),
  };
}
