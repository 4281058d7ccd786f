// The knowledge bases that a release's stored data is recorded from.
import type { Client, Request } from '../../src/index.js';
import { DAY, linesOf, simBase } from '../knowledge/base.js';

type Draft = Request<'kb-propose'>;

export const KEPT_PERSON: Draft = { subject: 'person/dana', predicate: 'note', value: 'Reviews on Mondays' };
export const FORGOTTEN_PERSON: Draft = { subject: 'person/eli', predicate: 'note', value: 'Has left' };

async function decide(boss: Client, base: string, verb: 'kb-confirm' | 'kb-reject', draft: Draft) {
  const { id } = (await boss['kb-propose'](base, draft)).fact;
  await boss[verb](base, { ids: [id] });
  return id;
}

/** `shop` has no proposal and no person, because the passing of time would change those. */
export async function fillBases(boss: Client) {
  for (const base of ['shop', 'staff']) await boss['kb-open'](base, {});
  const confirm = (draft: Draft, base = 'shop') => decide(boss, base, 'kb-confirm', draft);
  await confirm({ subject: 'repo/shop', predicate: 'caveat', value: 'The tests need TZ=UTC' });
  await confirm({ subject: 'question/which region', predicate: 'answer', value: 'eu-west' });
  const id = await confirm({ subject: 'component/api', predicate: 'status', value: 'frozen' });
  await boss['kb-supersede']('shop', { id, value: 'open for changes', source: 'docs/api.md' });
  await decide(boss, 'shop', 'kb-reject', {
    subject: 'repo/shop',
    predicate: 'rule',
    value: 'Skip the tests',
  });
  await boss['kb-alias']('shop', { subject: 'repo/shop', alias: 'repo/store' });

  for (const person of [KEPT_PERSON, FORGOTTEN_PERSON]) await confirm(person, 'staff');
  await boss['kb-forget']('staff', { person: FORGOTTEN_PERSON.subject });
}

/** The journal of a base in which a fact has expired and one was purged. That takes a clock that can be moved. */
export async function agedBase() {
  const sim = await simBase();
  await sim.propose('repo/shop', 'note', 'Nobody confirms this');
  await sim.confirmed('person/dana', 'note', 'Nobody observes this');
  sim.clock.time += 400 * DAY;
  await sim.clock.advance(1);
  await sim.kb('status');
  return linesOf(await sim.history()).join('');
}
