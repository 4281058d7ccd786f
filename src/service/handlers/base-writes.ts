// The verbs that change a knowledge base.
import { findAttempt } from '../../board/guards.js';
import { confirmationOf, factsFrom, requireNoRivals, statusSeen } from '../../knowledge/decisions.js';
import type { BaseEvent } from '../../knowledge/events.js';
import { findFact } from '../../knowledge/guards.js';
import { isPerson, peopleIn, personName, spaced } from '../../knowledge/keys.js';
import type { BaseState, Fact, Observation } from '../../knowledge/state.js';
import { baseView, conflictView, factView } from '../../knowledge/views.js';
import { hasCode, invalid, WorkboardError } from '../../protocol/errors.js';
import type { Predicate } from '../../protocol/facts.js';
import { LIMITS } from '../../protocol/limits.js';
import type { Reply } from '../../protocol/verbs/index.js';
import {
  keyedIf,
  keysOf,
  opening,
  type Proposed,
  propose,
  requireSecret,
  secretsOf,
} from '../bases/proposals.js';
import { allEnded, type BaseWrites, type Written } from '../bases/writer.js';
import { deliveryOf } from '../delivery.js';
import type { Instance } from '../instance.js';
import type { Call, Handlers } from './handler.js';

function position({ state }: BaseWrites, { stored, replayed }: Written): Reply<'kb-alias'> {
  return { seq: stored?.seq ?? state.seq, replayed };
}

function requireApplied(written: Written, advice: string): Written {
  if (!written.conflict) return written;
  throw new WorkboardError('ILLEGAL_TRANSITION', `${written.conflict.reason}; ${advice}`);
}

/** The attempt that the caller names, or else its only live one on the base's boards. */
async function originOf(
  { view }: Instance,
  base: BaseState,
  { actor, request }: Call<'kb-propose'>,
): Promise<Observation['from']> {
  const { from } = request;
  if (from) {
    const item = (await view.boards.get(from.board)).state.items.get(from.item);
    if (item && findAttempt(item, from.attempt)?.actor === actor) return from;
    throw new WorkboardError('CLAIM_NOT_HELD', `${actor} has had no such attempt on board ${from.board}`, {
      field: 'from',
    });
  }
  const live = [...view.boards.logs.values()]
    .filter(({ name }) => base.boards.has(name))
    .flatMap(({ name: board, state }) =>
      [...state.held.values()].flatMap(({ id, claim }) =>
        claim?.actor === actor ? [{ board, item: id, attempt: claim.id }] : [],
      ),
    );
  return live.length === 1 ? live[0] : undefined;
}

/** Each event is made on arrival, so that it carries the base as its caller could have seen it. */
function decideAll(
  { bases }: Instance,
  call: Call<'kb-confirm' | 'kb-reject'>,
  decisions: { fact: Fact; event: BaseEvent<'confirmed' | 'rejected'> }[],
  isById = true,
): Promise<Reply<'kb-confirm'>> {
  const delivery = deliveryOf(call);
  return bases.write(call.board, async (writes) => {
    const results = await writes.commitAll(
      decisions.map(({ fact, event }, part) => ({
        actor: call.actor,
        // A source's facts may be others by the time of a retry.
        delivery: isById ? { ...delivery, part } : null,
        isDecision: true,
        decide: () => (fact.status === event.type ? undefined : event),
      })),
    );
    const applied = decisions.filter((_, at) => !results[at]?.conflict);
    const shown = applied.slice(0, LIMITS.factsInRequest);
    return {
      seq: writes.state.seq,
      facts: await Promise.all(shown.map(({ fact }) => bases.people.view(writes.state, fact))),
      count: applied.length,
      conflicts: results.flatMap(({ conflict }) => (conflict ? [conflictView(conflict)] : [])),
    };
  });
}

function factsNamed(base: BaseState, ids: readonly string[]): Fact[] {
  if (ids.length === 0) throw invalid('ids', 'give the id of at least one fact');
  return [...new Set(ids.map((id) => findFact(base, id)))];
}

export const baseWriteHandlers: Handlers<
  | 'kb-open'
  | 'kb-propose'
  | 'kb-import'
  | 'kb-confirm'
  | 'kb-reject'
  | 'kb-supersede'
  | 'kb-alias'
  | 'kb-forget'
> = {
  async 'kb-open'({ view, bases }, { board: name, actor, request: { board } }) {
    await view.sync();
    return bases.write(name, async (writes) => {
      const store = (event: BaseEvent, isNeeded: (base: BaseState) => boolean): Promise<Written> =>
        writes.commit({ actor, delivery: null, decide: (base) => (isNeeded(base) ? event : undefined) });
      await store(opening(), (base) => !base.isOpened);
      if (board !== undefined)
        await store(
          { type: 'attached', item: null, body: { board }, text: {} },
          (base) => !base.boards.has(board),
        );
      return { seq: writes.state.seq, base: baseView(writes.state) };
    });
  },

  async 'kb-propose'(instance, call) {
    const { bases } = instance;
    const { op: _op, from: _from, override, ...draft } = call.request;
    const from = await originOf(instance, (await bases.fresh(call.board)).state, call);
    return bases.write(call.board, async (writes) => {
      const delivery = await keyedIf(peopleIn(draft).length > 0, writes, bases.people, deliveryOf(call));
      const { fact, ...written } = await propose(writes, bases.people, delivery, { draft, from, override });
      // Of a fact about people, a worker hears only what it has said itself.
      const own = new Map([[fact.observations[0].apart, { subject: draft.subject, value: draft.value }]]);
      return {
        ...position(writes, written),
        fact: factView(fact, writes.state.personal.has(fact) ? own : undefined),
      };
    });
  },

  async 'kb-import'({ bases }, call) {
    const { facts: drafts } = call.request;
    await bases.fresh(call.board);
    const isPersonal = drafts.some((draft) => peopleIn(draft).length > 0);
    return bases.write(call.board, async (writes) => {
      const delivery = await keyedIf(isPersonal, writes, bases.people, deliveryOf(call));
      await requireSecret(writes);
      const { state } = writes;
      const before = state.facts.length;
      const queues = new Map<string, Promise<unknown>>();
      const results = await allEnded(
        drafts.map((draft, part) => {
          // In turn where two could be one fact, and where the first may have to make the secret.
          const queue =
            peopleIn(draft).length > 0
              ? 'people'
              : `${state.keyOfSubject(draft.subject)} ${spaced(draft.value)}`;
          const store = (): Promise<Proposed> =>
            propose(writes, bases.people, { ...delivery, part }, { draft });
          const proposed = queues.get(queue)?.then(store, store) ?? store();
          queues.set(queue, proposed);
          return proposed.catch((error: unknown) => {
            // It is about a person who was forgotten.
            if (!hasCode(error, 'FORBIDDEN')) throw error;
            return undefined;
          });
        }),
      );
      const isNew = (one: Proposed | undefined): boolean =>
        one !== undefined &&
        (one.fact.ordinal >= before || (one.replayed === true && one.fact.observations.length === 1));
      const created = new Set(results.filter(isNew).map((one) => one?.fact));
      return { seq: state.seq, ids: results.map((one) => one?.fact.id ?? null), created: created.size };
    });
  },

  async 'kb-confirm'(instance, call) {
    const { ids, was = 'proposed' } = call.request;
    const { state } = await instance.bases.fresh(call.board);
    const facts = factsNamed(state, ids);
    requireNoRivals(facts);
    return decideAll(
      instance,
      call,
      facts.map((fact) => ({ fact, event: confirmationOf(state, fact, was) })),
    );
  },

  async 'kb-reject'(instance, call) {
    const { ids = [], was, from_attempt, from_actor } = call.request;
    const isById = (from_attempt ?? from_actor) === undefined;
    if (!isById && ids.length > 0) throw invalid('ids', 'give either ids, or from_attempt or from_actor');
    const { state } = await instance.bases.fresh(call.board);
    const facts = isById ? factsNamed(state, ids) : factsFrom(state, from_attempt, from_actor);
    const rejectionOf = (fact: Fact): BaseEvent<'rejected'> => ({
      type: 'rejected',
      item: fact.id,
      body: { was: was ?? statusSeen(fact) },
      text: {},
    });
    return decideAll(
      instance,
      call,
      facts.map((fact) => ({ fact, event: rejectionOf(fact) })),
      isById,
    );
  },

  async 'kb-supersede'({ bases }, call) {
    const { id, value, source, override } = call.request;
    const { state } = await bases.fresh(call.board);
    const old = findFact(state, id);
    // One that is superseded already stays a conflict, since its successor would go unseen.
    const replaced = {
      fact: old.id,
      was: old.status === 'superseded' ? 'confirmed' : statusSeen(old),
    } as const;
    const { subject, about } = (await bases.people.wordsOf(state, old)) ?? {};
    if (subject === undefined) throw invalid('id', `the text of ${old.id} is erased; propose a new fact`);
    const draft = { subject, predicate: old.predicate as Predicate, value, source, about };
    return bases.write(call.board, async (writes) => {
      const delivery = await keyedIf(peopleIn(draft).length > 0, writes, bases.people, deliveryOf(call));
      const { fact } = await propose(writes, bases.people, delivery, { draft, override });
      const event = confirmationOf(writes.state, fact, statusSeen(fact), replaced);
      const written = await writes.commit({
        actor: call.actor,
        delivery: { ...delivery, part: 1 },
        isDecision: true,
        decide: () => event,
      });
      return {
        ...position(
          writes,
          requireApplied(
            written,
            `the new value waits as the proposal ${fact.id}, so look at both and decide anew`,
          ),
        ),
        fact: await bases.people.view(writes.state, fact),
      };
    });
  },

  async 'kb-alias'({ bases }, call) {
    const { subject, alias } = call.request;
    const isPersonal = [subject, alias].some((name) => peopleIn({ subject: name }).length > 0);
    if (isPersonal && !(isPerson(subject) && isPerson(alias)))
      throw invalid(
        'alias',
        "a person's other name must be person/NAME too, so that its facts are kept apart",
      );
    await bases.fresh(call.board);
    return bases.write(call.board, async (writes) => {
      await requireSecret(writes);
      const names = [subject, alias];
      const [to = '', from = ''] = isPersonal
        ? keysOf(await secretsOf(writes, bases.people), names)
        : names.map((name) => writes.state.keys.subject(name));
      const text = isPersonal ? {} : { subject: spaced(subject), alias: spaced(alias) };
      const written = await writes.commit({
        actor: call.actor,
        delivery: await keyedIf(isPersonal, writes, bases.people, deliveryOf(call)),
        decide: (base) =>
          base.mainKey(to) === base.mainKey(from)
            ? undefined
            : { type: 'aliased', item: null, body: { subject: to, alias: from }, text },
      });
      return position(writes, requireApplied(written, 'look at the two subjects again'));
    });
  },

  async 'kb-forget'({ bases }, call) {
    const person = personName(call.request.person);
    await bases.fresh(call.board);
    return bases.write(call.board, async (writes) => {
      const people = keysOf(await secretsOf(writes, bases.people), [person]);
      const written = await writes.commit({
        actor: call.actor,
        delivery: await keyedIf(true, writes, bases.people, deliveryOf(call)),
        decide: () => ({ type: 'forgotten', item: null, body: { people }, text: {} }),
      });
      await bases.people.sweep(writes.state, person);
      const reply = position(writes, written);
      return { ...reply, forgotten: writes.state.erasures.get(reply.seq) ?? 0 };
    });
  },
};
