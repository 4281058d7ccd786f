import { decideClaim, renewable, wantsOf, whyNoItem } from '../../board/commands/claims.js';
import { findAttempt, findItem, liveClaim } from '../../board/guards.js';
import { workerName } from '../../board/model.js';
import { outageMsSince } from '../../board/outages.js';
import { grantView, renewalView } from '../../board/views.js';
import type { Delivery } from '../../log/receipts.js';
import { hasCode, messageOf, uncertain } from '../../protocol/errors.js';
import { extend } from '../../protocol/extend.js';
import { durationMs, toUsd } from '../../protocol/units.js';
import type { Reply, Request } from '../../protocol/verbs/index.js';
import type { NoGrant } from '../../protocol/views.js';
import { withFacts } from '../bases/claim-facts.js';
import { attachedNow, knowledgeFor, usable } from '../bases/on-board.js';
import { deliveryOf } from '../delivery.js';
import type { Instance } from '../instance.js';
import type { Turn } from '../turns.js';
import type { Waiter } from '../waiting-claims.js';
import { stopping } from '../waiting-reads.js';
import { commandReply, commandWrite } from './commands.js';
import { type Handlers, replayMark } from './handler.js';

type Claimant = { board: string; delivery: Delivery };

const REPLACED: NoGrant = { item: null, why: 'replaced', reason: 'this worker has claimed again, or left' };

async function tryClaim(
  { writer, store, leases, view, bases }: Instance,
  { board: name, delivery }: Claimant,
  request: Request<'claim'>,
  wanted = (): boolean => true,
): Promise<Reply<'claim'>> {
  const { actor } = delivery;
  const found = attachedNow(bases, view.boards.logs.get(name)?.state);
  const attached = found instanceof Promise ? await found : found;
  const { board, stored, replayed } = await writer.commit({
    board: name,
    actor,
    delivery,
    decide(state, now, reserved) {
      if (!wanted()) return undefined;
      const event = decideClaim(
        state,
        request,
        actor,
        { attempt: leases.newAttemptId(), startedAt: now },
        reserved,
      );
      return event && withFacts(usable(attached)?.catalog, state, event);
    },
  });
  if (stored?.type !== 'claimed') {
    return wanted()
      ? {
          item: null,
          ...whyNoItem(board.state, wantsOf(request), writer.reservations(board.name)),
        }
      : REPLACED;
  }
  const item = findItem(board.state, stored.item ?? '');
  const attempt = findAttempt(item, stored.body.attempt);
  if (!attempt) throw new Error('a stored claim has no attempt');
  if (replayed) await leases.refresh(board, [item]);
  const grant = grantView(board.state, item, attempt, board.renewals, store.clock.now());
  const knowledge = knowledgeFor(attached, attempt);
  if (knowledge) grant.item.knowledge = knowledge;
  return Object.assign(grant, replayMark(replayed));
}

async function claimOrWait(
  instance: Instance,
  claimant: Claimant,
  request: Request<'claim'>,
  waiter: Waiter,
  turn: Turn | undefined,
): Promise<Reply<'claim'>> {
  const deadline = performance.now() + durationMs(request.wait ?? '0s');
  const attempt = async (): Promise<Reply<'claim'>> => {
    if (instance.stopping) throw stopping();
    return tryClaim(instance, claimant, request, () => !waiter.replaced);
  };
  for (let trying = attempt(), first = true; ; first = false) {
    const isOver = (): boolean => waiter.replaced || performance.now() >= deadline - 1;
    const reply = await trying.catch((error: unknown) => {
      if (isOver() || !hasCode(error, 'ITEM_TAKEN', 'NOT_READY')) throw error;
    });
    if (reply?.item) return reply;
    if (first && !waiter.replaced)
      instance.peers.replace({ board: waiter.board, worker: waiter.worker, at: waiter.arrivedAt });
    if (reply && isOver()) return reply;
    const woken = instance.stopping
      ? attempt()
      : instance.waitingClaims.wait(waiter, deadline - performance.now(), attempt);
    trying = turn?.during(woken) ?? woken;
  }
}

/** The claim that follows a `complete`. That is stored by now, so nothing here may look like its refusal. */
async function claimNext(
  instance: Instance,
  claimant: Claimant,
  request: Request<'claim'>,
): Promise<Reply<'claim'>> {
  try {
    return await tryClaim(instance, claimant, request);
  } catch (error) {
    if (hasCode(error, 'BOARD_CLOSED')) return { item: null, why: 'closed', reason: error.message };
    if (hasCode(error, 'ALREADY_HOLDING')) return { item: null, why: 'holding', reason: error.message };
    throw uncertain(`the item is complete, but the next claim failed (${messageOf(error)})`, error);
  }
}

export const claimHandlers: Handlers<'claim' | 'leave' | 'renew' | 'complete'> = {
  async claim(instance, call) {
    const { board, actor, request } = call;
    const worker = workerName(actor, request.seat);
    const waiter = {
      board,
      worker,
      ...wantsOf(request),
      item: request.item,
      arrivedAt: instance.store.clock.now(),
      replaced: false,
    };
    instance.waitingClaims.enter(waiter);
    try {
      return await claimOrWait(instance, { board, delivery: deliveryOf(call) }, request, waiter, call.turn);
    } finally {
      instance.waitingClaims.exit(waiter);
    }
  },

  async leave({ waitingClaims, peers, store }, { board, actor, request }) {
    const worker = workerName(actor, request.seat);
    waitingClaims.replace(board, worker);
    peers.replace({ board, worker, at: store.clock.now() });
    return {};
  },

  async renew({ view, store, leases, uptime, deadlines }, { board: name, actor, request }) {
    const board = await view.fresh(name);
    // First, so that a refusal names the latest `until` too.
    const [, attempt] = liveClaim(board.state, request.item, request.attempt, actor);
    const stored = await leases.read(board, attempt);
    const outageMs = outageMsSince(await uptime.recent(board), attempt.startedAt);
    const claim = renewable(
      board.state,
      request,
      { actor, now: store.clock.now() - outageMs },
      board.renewals,
    );
    await leases.extend(board, claim, stored, durationMs(request.idle ?? '0s'), () =>
      deadlines.inspect(board, ...claim),
    );
    // The claim may have ended while its lease was being written.
    liveClaim(board.state, request.item, request.attempt, actor);
    return renewalView(board.state, claim[1], board.renewals, store.clock.now());
  },

  async complete(instance, call) {
    const { board, request } = call;
    const write = commandWrite(instance, call);
    const committed = await instance.writer.commit(write);
    const reply = commandReply(call, committed);
    if (!request.next) return reply;
    const ended = findAttempt(findItem(committed.board.state, request.item), request.attempt);
    const { max_attempt_micro_usd, max_item_micro_usd } = ended?.caps ?? {};
    const again = {
      seat: ended?.worker.split('/')[1],
      can: ended && [...ended.can],
      max_attempt_usd: max_attempt_micro_usd && toUsd(max_attempt_micro_usd),
      max_item_usd: max_item_micro_usd && toUsd(max_item_micro_usd),
    };
    const delivery = extend(write.delivery, { part: 1 });
    return extend(reply, { next: await claimNext(instance, { board, delivery }, again) });
  },
};
