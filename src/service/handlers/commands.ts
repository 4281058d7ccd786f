// The verbs that store one entry. Most need nothing here: their rule is all there is to them.

import { decideConfirmation } from '../../board/commands/effects.js';
import { COMMANDS, type CommandVerb } from '../../board/commands/index.js';
import { storedRefusal } from '../../board/commands/late.js';
import type { Event } from '../../board/events.js';
import type { BoardState } from '../../board/state.js';
import type { Delivery } from '../../log/receipts.js';
import { messageOf, uncertain } from '../../protocol/errors.js';
import { extend } from '../../protocol/extend.js';
import type { Reply } from '../../protocol/verbs/index.js';
import { requireAttached } from '../bases/on-board.js';
import { deliveryOf } from '../delivery.js';
import type { Instance } from '../instance.js';
import type { Committed, Write } from '../writer.js';
import { type Call, type Handlers, replayMark } from './handler.js';

/** The event as the actor may still store it. */
function allowed(
  { view }: Instance,
  state: BoardState,
  event: Event | undefined,
  actor: string,
): Event | undefined {
  const board = view.boards.logs.get(state.name);
  return board ? board.allowances.admit(state, event, actor) : event;
}

export function commandWrite<V extends CommandVerb>(
  instance: Instance,
  call: Call<V>,
): Write & { delivery: Delivery } {
  const { verb, actor, board, request } = call;
  const delivery = deliveryOf(call);
  return {
    board,
    actor,
    delivery,
    decide: (state, now) =>
      allowed(instance, state, COMMANDS[verb].decide(state, request, { actor, op: delivery.op, now }), actor),
  };
}

export function commandReply<V extends CommandVerb>(
  { verb, request }: Call<V>,
  { board, stored, replayed }: Committed,
): Reply<V> {
  if (stored?.type === 'refused')
    throw storedRefusal(board.state, stored.item ?? '', stored.body, stored.seq);
  return extend(
    COMMANDS[verb].reply({ board: board.state, renewals: board.renewals, stored }, request),
    replayMark(replayed),
  );
}

async function runCommand<V extends CommandVerb>(
  instance: Instance,
  call: Call<V>,
  more?: Pick<Write, 'opens'>,
): Promise<Reply<V>> {
  return commandReply(call, await instance.writer.commit({ ...commandWrite(instance, call), ...more }));
}

async function requireBase(
  { bases }: Instance,
  { board, request }: Call<'open' | 'configure'>,
): Promise<void> {
  if (request.knowledge) requireAttached(await bases.fresh(request.knowledge), board);
}

const plain = Object.fromEntries(
  Object.keys(COMMANDS).map((verb) => [verb, runCommand]),
) as unknown as Handlers<CommandVerb>;

export const commandHandlers: Handlers<CommandVerb> = {
  ...plain,

  async open(instance, call) {
    await requireBase(instance, call);
    return runCommand(instance, call, { opens: true });
  },

  async configure(instance, call) {
    await requireBase(instance, call);
    return runCommand(instance, call);
  },

  async close(instance, call) {
    const reply = await runCommand(instance, call);
    const record = await instance.projector.project(call.board, reply.record).catch((cause: unknown) => {
      throw uncertain(
        `the board is closed, but its DONE record is not stored yet (${messageOf(cause)})`,
        cause,
      );
    });
    return { ...reply, record };
  },

  async recall(instance, call) {
    const { writer, leases } = instance;
    const committed = await writer.commit(commandWrite(instance, call));
    // The reply tells the `until` that now stands. The recall is stored, so a failure here is none of it.
    await leases
      .refresh(committed.board, [committed.board.state.items.get(call.request.item)])
      .catch(() => {});
    return commandReply(call, committed);
  },

  async effect(instance, call) {
    const { writer } = instance;
    const { actor, board, request } = call;
    const first = await writer.commit(commandWrite(instance, call));
    if (!first.replayed || first.stored?.type !== 'effect_begun') return commandReply(call, first);
    const { seq } = first.stored;
    const confirmed = await writer.commit({
      board,
      actor,
      delivery: null,
      decide: (state) => allowed(instance, state, decideConfirmation(state, request, actor, seq), actor),
    });
    return { ...commandReply(call, { ...confirmed, replayed: true }), seq };
  },
};
