import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { Entry } from '../../src/board/events.js';
import type { BoardState } from '../../src/board/state.js';
import { stateHash } from '../../src/board/versions.js';
import { BOARD_ERASURE, BOARD_REDACTION } from '../../src/journal/privacy.js';
import { Eraser } from '../../src/log/erase.js';
import { Redactor } from '../../src/log/redact.js';
import { LANDING, landEveryWay } from '../support/landed-board.js';
import { boardWith, Sim } from '../support/sim.js';
import {
  journalOf,
  linesOf,
  randomLandingSim,
  randomLimitedSim,
  randomSim,
  rebuildTexts,
  simWith,
} from './support.js';

const SECRET = 'sk_live_0123456789abcdef';

function erase(sim: Sim, items: string[], seqs: number[] = []) {
  const eraser = new Eraser(BOARD_ERASURE, new Set(items), new Set(seqs));
  for (const [index, entry] of sim.entries.entries()) eraser.study(entry, index + 1);
  eraser.requireFound();
  const journal = linesOf(sim.entries.map((entry, index) => eraser.erase(entry, index + 1))).join('');
  return { journal, leftovers: eraser.leftovers };
}

function redact(sim: Sim, key: string) {
  const redactor = new Redactor<Entry>(BOARD_REDACTION, key);
  return linesOf(sim.entries.map((entry) => redactor.redact(entry))).join('');
}

describe('erasing', () => {
  it.for([randomSim, randomLandingSim, randomLimitedSim])(
    'changes neither the digest nor the state hash: %#',
    async (simOf) => {
      const property = fc.asyncProperty(fc.nat(), async (seed) => {
        const sim = await simOf(seed, 200);
        const everything = sim.entries.map((_, index) => index + 1);
        const rebuilt = await rebuildTexts(erase(sim, [], everything).journal);
        expect([rebuilt.board.digest, rebuilt.stateHash]).toEqual([sim.board.digest, stateHash(sim.board)]);
        expect(rebuilt.erased).toBe(sim.entries.filter((entry) => entry.text_hash).length);
      });
      await fc.assert(property, { seed: 5, numRuns: 6 });
    },
  );

  it('names the other entries that may hold the text, which can then be erased too', async () => {
    const sim = await simWith('a', 'b');
    await sim.send('boss', 'amend', { item: 'b', detail: `use ${SECRET}, as a does` });
    await sim.send('w1', 'claim', { item: 'a' });
    await sim.asHolder('a', 'effect', { key: SECRET, status: 'begin' });
    const { question } = await sim.asHolder('a', 'block', { question: `Is ${SECRET} the key?` });
    await sim.send('triage', 'answer', { question: question.id, answer: 'yes, that one' });
    const first = erase(sim, ['a']);
    expect(first.leftovers).toMatchObject([
      { seq: 4, item: 'b', why: expect.stringContaining('quotes') },
      { seq: 6, why: expect.stringContaining('cannot be erased') },
      { seq: 8, why: 'answers an erased question' },
    ]);
    const second = erase(sim, ['a'], [4, 8]);
    expect(second.leftovers.map(({ seq }) => seq)).toEqual([6]);
    expect(second.journal.split(SECRET)).toHaveLength(2);
    expect(second.journal).toContain('task b');
  });

  it('finds a secret that stands as a key of data', async () => {
    const sim = await simWith('a');
    await sim.send('boss', 'amend', { item: 'a', data: { [SECRET]: true } });
    await sim.send('boss', 'post', { items: [{ id: 'b', title: 'b', data: { [SECRET]: 1 } }] });
    expect(erase(sim, ['a']).leftovers).toMatchObject([{ item: 'b' }]);
  });

  it('stays erased when merged with a copy that has the text', async () => {
    const sim = await simWith('a');
    const files = [journalOf(sim), erase(sim, ['a']).journal];
    for (const order of [files, files.toReversed()])
      expect((await rebuildTexts(...order)).board.items.get('a')?.title).toBe('[erased]');
  });

  it('refuses an item or an entry that the board does not have', async () => {
    const sim = await simWith('a');
    expect(() => erase(sim, ['A'])).toThrow('no item "A"');
    expect(() => erase(sim, [], [3])).toThrow('no entry 3');
  });
});

describe('redacting', () => {
  const figures = ({ items, tally, spend, conflicts, record, questions, landing }: BoardState) => ({
    landing: landing.tally,
    ...{ tally, spend, counts: items.counts, void: [...conflicts.keys()], questions: questions.size },
    record: record && [record.posted, record.done, record.not_delivered, record.open_count],
    items: items.all.map(({ state, attempts }) => [
      state,
      attempts.map((it) => [it.outcome, it.microUsd, it.tokens]),
    ]),
  });

  it.for([randomSim, randomLandingSim, randomLimitedSim])(
    'keeps the counts, states and costs: %#',
    async (simOf) => {
      const property = fc.asyncProperty(fc.nat(), async (seed) => {
        const sim = await simOf(seed, 200);
        expect(figures((await rebuildTexts(redact(sim, 'key'))).board)).toEqual(figures(sim.board));
      });
      await fc.assert(property, { seed: 6, numRuns: 6 });
    },
  );

  it('leaves no name, no text and no hash that could be guessed from', async () => {
    const sim = new Sim('zzboard', 'zzreplica');
    await sim.send('zzboss', 'open', { room: 'zzroom', dispositions: { zzgone: true }, op: 'zzop' });
    const item = {
      id: 'zzb',
      title: 'zz',
      data: { zz: 1 },
      component: 'zzc',
      needs: ['zzt'],
      part_of: 'zza',
    };
    await sim.send('zzboss', 'post', { items: [{ id: 'zza', title: 'zz' }, item] });
    await sim.send('zzw', 'claim', { item: 'zzb', seat: 'zzs', can: ['zzt'] });
    await sim.asHolder('zzb', 'effect', { key: 'zzk', status: 'begin' });
    const { question } = await sim.asHolder('zzb', 'block', { question: 'zz?' });
    await sim.send('zzboss', 'answer', { question: question.id, answer: 'zz' });
    await sim.send('zzboss', 'link', { item: 'zzb', add: { after: ['zza'] } });
    await sim.send('zzboss', 'dispose', { item: 'zza', disposition: 'zzgone', evidence: 'zz.md' });
    const journal = redact(sim, 'key');
    expect(journal).not.toContain('zz');
    for (const hash of [question.id, ...journalOf(sim).match(/[0-9a-f]{64}/g)!])
      expect(journal).not.toContain(hash);
    expect(redact(sim, 'key')).toBe(journal);
    expect(JSON.parse(redact(sim, 'other').split('\n')[0]!).actor).not.toBe(
      JSON.parse(journal.split('\n')[0]!).actor,
    );
  });

  it('leaves no branch, path, command or commit of a board that lands', async () => {
    const sim = await landEveryWay(await boardWith(LANDING));
    const journal = redact(sim, 'key');
    expect(figures((await rebuildTexts(journal)).board)).toEqual(figures(sim.board));
    const commits = journalOf(sim).match(/\b[0-9a-f]{40}\b/g)!;
    for (const word of ['main', 'lock,sum', 'src/', 'CHANGELOG', 'ci.yml', 'npm', 'first', ...commits])
      expect(journal).not.toContain(word);
  });

  it('leaves out a field that the table does not know', async () => {
    const entry = (await simWith('a')).entries[1]!;
    const newer = { ...entry, mail: 'zz', body: { ...entry.body, owner: 'zz', until: { by: 'zz' } } };
    expect(new Redactor<Entry>(BOARD_REDACTION, 'key').redact(newer as any)).toEqual(
      new Redactor<Entry>(BOARD_REDACTION, 'key').redact(entry),
    );
  });
});
