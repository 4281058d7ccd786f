// Questions and answers, which cross boards through a knowledge base.
import { COMMANDS } from '../../board/commands/index.js';
import { plainWording, questionsWorded } from '../../board/commands/questions.js';
import type { Event } from '../../board/events.js';
import { findItem } from '../../board/guards.js';
import { questionId } from '../../board/rules/questions.js';
import type { BoardState } from '../../board/state.js';
import { IDS_SHOWN } from '../../board/views.js';
import { answerTo, questionSubject, whyNoFact } from '../../knowledge/answers.js';
import { confirmationOf, statusSeen } from '../../knowledge/decisions.js';
import type { BaseEvent } from '../../knowledge/events.js';
import type { BaseState } from '../../knowledge/state.js';
import { canonical, hashOf } from '../../log/hash.js';
import type { Delivery } from '../../log/receipts.js';
import { faultOf, hasCode, uncertain } from '../../protocol/errors.js';
import type { Reply } from '../../protocol/verbs/index.js';
import type { Question } from '../../protocol/views.js';
import { attachedTo, usable } from '../bases/on-board.js';
import { propose } from '../bases/proposals.js';
import type { Instance } from '../instance.js';
import { questionKey } from '../question-key.js';
import { commandReply, commandWrite } from './commands.js';
import type { Call, Handlers } from './handler.js';

function subjectOf(question: string): string {
  const wording = plainWording(question);
  return questionSubject(wording, questionId(`asked ${wording}`));
}

/** Two instances that hear a new question at once must give it one id. It is never that of an erased question. */
function withSharedId(
  board: BoardState,
  key: string | undefined,
  event: Event | undefined,
): Event | undefined {
  if (key === undefined || event?.type !== 'blocked' || board.questions.has(event.body.question_id))
    return event;
  for (let count = 0; ; count++) {
    const question_id = questionId(canonical([key, count, plainWording(event.text.question ?? '')]));
    if (!board.questions.has(question_id)) return { ...event, body: { ...event.body, question_id } };
  }
}

/** After a merge one wording may have several ids, and an answer is for them all. */
async function answerTwins(
  { writer }: Instance,
  call: Call<'answer'>,
  board: BoardState,
  delivery: Delivery,
  reply: Reply<'answer'>,
): Promise<Reply<'answer'>> {
  if (reply.question.kind !== 'question') return reply;
  const { actor, op } = delivery;
  let { reopened, reopened_count } = reply;
  for (const [index, { id }] of questionsWorded(board, reply.question.question).entries()) {
    if (id === reply.question.id) continue;
    const request = { ...call.request, question: id };
    const committed = await writer.commit({
      board: call.board,
      actor,
      delivery: { ...delivery, part: index + 1 },
      decide: (state, now) => COMMANDS.answer.decide(state, request, { actor, op, now }),
    });
    const twin = commandReply({ ...call, request }, committed);
    reopened = [...reopened, ...twin.reopened].slice(0, IDS_SHOWN);
    reopened_count += twin.reopened_count;
  }
  return { ...reply, reopened, reopened_count };
}

/** The board's own answer comes first. An item that has had the base's, and asks again, goes to a person. */
function lookedUp(
  board: BoardState,
  base: BaseState | undefined,
  event: Event | undefined,
): Event | undefined {
  if (!base || event?.type !== 'blocked' || board.questions.get(event.body.question_id)?.answers.length)
    return event;
  const fact = answerTo(base, subjectOf(event.text.question ?? ''));
  if (!fact || findItem(board, event.item).attempts.some(({ answeredBy }) => answeredBy.includes(fact.id)))
    return event;
  return { ...event, type: 'looked_up', body: { ...event.body, fact: fact.id } };
}

async function share(
  { bases }: Instance,
  board: BoardState,
  delivery: Delivery,
  { question, kind }: Question,
  answer: string,
): Promise<Pick<Reply<'answer'>, 'fact' | 'not_shared'>> {
  const attached = kind === 'question' ? await attachedTo(bases, board) : undefined;
  if (!attached) return {};
  const draft = {
    subject: subjectOf(question),
    predicate: 'answer',
    value: answer.trim(),
    source: `board:${board.name}`,
  } as const;
  if (!usable(attached)) return { not_shared: attached.fault };
  // One `op` may serve on each of the base's boards.
  const own = { ...delivery, op: hashOf([board.name, delivery.op]) };
  return bases.write(attached.name, async (writes) => {
    const not_shared = whyNoFact(draft);
    if (not_shared !== undefined) {
      // Other boards must not go on hearing the answer that this one corrects.
      const decide = (base: BaseState): BaseEvent | undefined => {
        const old = answerTo(base, draft.subject);
        return old && { type: 'rejected', item: old.id, body: { was: 'confirmed' }, text: {} };
      };
      await writes.commit({ actor: own.actor, delivery: own, decide });
      return { not_shared };
    }
    const { fact } = await propose(writes, bases.people, own, { draft });
    const { conflict } = await writes.commit({
      actor: own.actor,
      delivery: { ...own, part: 1 },
      isDecision: true,
      decide: (base) => confirmationOf(base, fact, statusSeen(fact)),
    });
    return conflict ? { not_shared: conflict.reason } : { fact: fact.id };
  });
}

export const questionHandlers: Handlers<'block' | 'answer'> = {
  async block(instance, call) {
    const { view, bases, writer, store } = instance;
    const known = view.boards.logs.get(call.board)?.state;
    const base = known?.settings.knowledge ? usable(await attachedTo(bases, known))?.state : undefined;
    const isNew = !known || questionsWorded(known, call.request.question).length === 0;
    const key = isNew ? await questionKey(store, (await view.fresh(call.board)).name) : undefined;
    const write = commandWrite(instance, call);
    const committed = await writer.commit({
      ...write,
      decide: (board, ...rest) =>
        lookedUp(board, base, withSharedId(board, key, write.decide(board, ...rest))),
    });
    const reply = commandReply(call, committed);
    if (committed.stored?.type !== 'looked_up') return reply;
    const { fact } = committed.stored.body;
    const answer = base?.byId.get(fact)?.text?.value;
    if (answer === undefined)
      throw uncertain(`the fact ${fact} has answered the question, but its base cannot be read`);
    return { ...reply, answer, fact };
  },

  async answer(instance, call) {
    // An item's id means its present question, and no rule can tell that an older view took another for it.
    await instance.view.sync();
    const write = commandWrite(instance, call);
    const committed = await instance.writer.commit(write);
    const { state } = committed.board;
    const reply = await answerTwins(instance, call, state, write.delivery, commandReply(call, committed));
    const { answer, only_here } = call.request;
    // A late retry must not bring back an answer that a newer one has replaced.
    if (only_here || reply.question.answer?.trim() !== answer.trim()) return reply;
    const shared = await share(instance, state, write.delivery, reply.question, answer).catch(
      (error: unknown) => {
        if (!hasCode(error, 'UNAVAILABLE')) throw error;
        throw uncertain(`the answer is on the board, but not in its base yet: ${faultOf(error)}`, error);
      },
    );
    return { ...reply, ...shared };
  },
};
