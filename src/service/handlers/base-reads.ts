// The verbs that read a knowledge base.
import { liveTexts, stateHash } from '../../knowledge/fold.js';
import { findFact } from '../../knowledge/guards.js';
import { isPerson } from '../../knowledge/keys.js';
import { findingsOf } from '../../knowledge/lint.js';
import { queryOf } from '../../knowledge/search.js';
import type { BaseState, Fact } from '../../knowledge/state.js';
import { baseView, factView, unapplied } from '../../knowledge/views.js';
import { WorkboardError } from '../../protocol/errors.js';
import type { Fact as FactView, Finding } from '../../protocol/facts.js';
import { LIMITS } from '../../protocol/limits.js';
import type { Reply, Request } from '../../protocol/verbs/index.js';
import { keysOf } from '../bases/proposals.js';
import { Page, readCursor } from '../fit.js';
import type { Instance } from '../instance.js';
import { entryPage, seqsAfter } from './entry-page.js';
import type { Handlers } from './handler.js';

const FACT_ID = /^f-[0-9a-z]+$/;
/** See `FactIndex.search`. */
const MOST_OCCURRENCES = 100_000;
const LINTED_IN_A_PAGE = 250;
/** A lint's cursor counts the unapplied updates, and from here on the facts. */
const FIRST_FACT = 1e12;

/** Of facts in the order proposed. */
function pageOf(
  { store }: Instance,
  facts: readonly Fact[],
  { status, limit, cursor }: Request<'kb-list'>,
): Reply<'kb-list'> {
  const start = readCursor(cursor);
  const page = new Page<FactView>(store.describe().maxPayload, limit);
  for (const fact of facts) {
    if (fact.ordinal < start || fact.people || (status !== undefined && fact.status !== status)) continue;
    if (!page.add(factView(fact))) return { facts: page.rows, cursor: String(fact.ordinal) };
  }
  return { facts: page.rows, cursor: null };
}

function keptApart({ name }: BaseState): WorkboardError {
  return new WorkboardError(
    'FORBIDDEN',
    `facts about people are kept apart; triage reads them with: workboard kb people ${name}`,
  );
}

export const baseReadHandlers: Handlers<
  | 'kb-list'
  | 'kb-search'
  | 'kb-show'
  | 'kb-people'
  | 'kb-lint'
  | 'kb-status'
  | 'kb-entries'
  | 'kb-texts'
  | 'kb-bases'
> = {
  'kb-list': async (instance, { board, request }) =>
    pageOf(instance, (await instance.bases.fresh(board)).state.facts, request),

  async 'kb-search'({ bases, store }, { board, request: { text, status, limit, cursor } }) {
    const start = readCursor(cursor);
    const { catalog } = await bases.searchable(board);
    const query = queryOf([text, 1]);
    const matches = (status ? [status] : (['confirmed', 'proposed'] as const)).flatMap((one) =>
      catalog[one].search(query, Math.max(MOST_OCCURRENCES, catalog[one].size)),
    );
    const page = new Page<FactView>(store.describe().maxPayload, limit);
    const isLast = matches.slice(start).every(({ fact }) => page.add(factView(fact)));
    return { facts: page.rows, cursor: isLast ? null : String(start + page.rows.length) };
  },

  async 'kb-show'(instance, { board, request }) {
    const { subject } = request;
    const { state } = await instance.bases.fresh(board);
    const key = state.keyOfSubject(subject);
    const one = FACT_ID.test(subject) && !state.bySubject.has(key) ? findFact(state, subject) : undefined;
    if (isPerson(subject) || one?.people) throw keptApart(state);
    const others = [...state.names].filter(
      ([other]) => other !== state.keys.subject(subject) && state.mainKey(other) === key,
    );
    const aliases = others.slice(0, LIMITS.defaultPage).map(([, name]) => name);
    return { ...pageOf(instance, one ? [one] : (state.bySubject.get(key) ?? []), request), aliases };
  },

  async 'kb-people'({ bases, store }, { board, request: { person, status, limit, cursor } }) {
    const start = readCursor(cursor);
    const { state } = await bases.fresh(board);
    const facts =
      person === undefined
        ? [...state.personal]
        : state.about(keysOf(await bases.people.secrets(state), [person]));
    const page = new Page<FactView>(store.describe().maxPayload, limit);
    for (const fact of facts) {
      if (fact.ordinal < start || (status !== undefined && fact.status !== status)) continue;
      if (!page.add(await bases.people.view(state, fact)))
        return { facts: page.rows, cursor: String(fact.ordinal) };
    }
    return { facts: page.rows, cursor: null };
  },

  async 'kb-lint'({ bases, store }, { board, request: { kind, limit = LIMITS.defaultPage, cursor } }) {
    const start = readCursor(cursor);
    const { state, catalog } = await bases.searchable(board);
    const findings: Finding[] = [];
    const isFull = (more: Finding[]): boolean =>
      findings.push(...more.filter((one) => (kind ?? one.kind) === one.kind)) >= limit;
    for (const [at, finding] of unapplied(state).entries())
      if (at >= start && isFull([finding])) return { findings, cursor: String(at + 1) };
    if (kind === 'conflict' || kind === 'pending') return { findings, cursor: null };
    let next = Math.max(0, start - FIRST_FACT);
    for (const fact of state.facts.slice(next, next + LINTED_IN_A_PAGE)) {
      next++;
      if (!fact.people && isFull(findingsOf(catalog, fact, store.clock.now()))) break;
    }
    return { findings, cursor: next < state.facts.length ? String(FIRST_FACT + next) : null };
  },

  async 'kb-status'({ bases, view }, { board, request: { check } }) {
    // A replica may have been replaced since the base stopped.
    if (check && view.bases.logs.get(board)?.findings.length) await view.bases.reread(board);
    const base = await bases.fresh(board);
    const { state } = base;
    if (!check) return { base: baseView(state) };
    // In turn with the writes, so that an erasure under way is not taken for one that failed.
    const problems =
      state.textsApart.size > 0 ? await bases.write(board, () => bases.people.problems(base)) : [];
    return { base: baseView(state), state_hash: stateHash(state), problems };
  },

  async 'kb-entries'({ bases, store, view }, { board, request: { after = 0, limit = LIMITS.defaultPage } }) {
    const base = await bases.fresh(board);
    const head = { seq: base.state.seq, digest: base.state.digest };
    const entries = await entryPage(store, view.bases, base, seqsAfter(base, after, limit), (entry, seq) => ({
      seq,
      entry,
    }));
    return { entries, head };
  },

  async 'kb-texts'({ bases }, { board, request: { hashes } }) {
    const live = liveTexts((await bases.fresh(board)).state);
    const kept = await Promise.all(
      hashes.map((hash) => (live.has(hash) ? bases.people.read(board, hash) : undefined)),
    );
    return { texts: kept.map((one) => one?.text ?? null) };
  },

  async 'kb-bases'({ view }, { request: { limit = LIMITS.defaultPage, cursor } }) {
    await view.sync();
    const rest = [...view.bases.listings.keys()].filter((name) => name > (cursor ?? '')).sort();
    return { bases: rest.slice(0, limit), cursor: rest.length > limit ? (rest[limit - 1] ?? null) : null };
  },
};
