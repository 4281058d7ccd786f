// Nothing that is left after an erasure confirms a guess, and all that the hashes are for goes on working.
import { describe, expect, it } from 'vitest';
import type { Entry } from '../../src/board/events.js';
import { rulesOf } from '../../src/board/versions.js';
import { BASE_ERASURE, BOARD_ERASURE } from '../../src/journal/privacy.js';
import { seal } from '../../src/log/entry.js';
import type { LogEntry } from '../../src/log/envelope.js';
import { Eraser, type ErasureHints } from '../../src/log/erase.js';
import { hashOf } from '../../src/log/hash.js';
import { unblock } from '../../src/run/unblock.js';
import { simBase } from '../knowledge/base.js';
import { grant, useRig } from '../support/rig.js';
import { boardWith, refusalOf, Sim } from '../support/sim.js';
import { markedBoard } from './marked-board.js';
import { journalOf, rebuildTexts, simWith } from './support.js';

const rig = useRig();

function erase<E extends LogEntry>(hints: ErasureHints<E>, entries: E[], items?: string[]) {
  const eraser = new Eraser(hints, new Set(items), new Set(items ? [] : entries.map((_, at) => at + 1)));
  for (const [at, entry] of entries.entries()) eraser.study(entry, at + 1);
  return { entries: entries.map((entry, at) => eraser.erase(entry, at + 1)), leftovers: eraser.leftovers };
}

const erased = (sim: Sim, items?: string[]) => erase<Entry>(BOARD_ERASURE, sim.entries, items).entries;

function leaves(value: unknown, path = ''): [string, unknown][] {
  if (value === null || typeof value !== 'object') return [[path, value]];
  return Object.entries(value).flatMap(([name, member]) => leaves(member, `${path}/${name}`));
}

/**
 * The guesser has the program, and knows all that happened but the secret: each actor, op and time. It does the
 * same again with its guess. These are the fields that then match the journal, and do not with a wrong guess.
 */
async function confirming(play: (secret: string) => Promise<unknown[]>) {
  const [real, right, wrong] = [await play('hunter2'), await play('hunter2'), await play('hunter3')];
  expect(JSON.stringify(real)).not.toContain('hunter2');
  const [ifRight, ifWrong] = [new Map(leaves(right)), new Map(leaves(wrong))];
  return leaves(real).flatMap(([path, value]) =>
    ifRight.get(path) === value && ifWrong.get(path) !== value ? path : [],
  );
}

function restored(entries: Entry[], replica = 'restored') {
  const sim = new Sim(entries[0]!.board, replica);
  for (const entry of entries) sim.add(entry);
  return sim;
}

/** A board of rules version 1, with the first item of a post as release 0.1.0 stored it. */
async function oldBoard(request: object) {
  const [{ type, item, body, text: _text, ...opened }] = (await boardWith()).entries as [any];
  const origin = { ...opened, rules: 1, id: '' };
  const first = seal({ type, item, body, text: { room: 'b' } }, origin);
  const content = hashOf(['old', ...Array(8).fill(undefined)]);
  const event = { type: 'posted', item: 'a', body: { content }, text: { title: 'old' } };
  return restored([first, seal(event, { ...origin, op: 'k', request: hashOf(['post', request]) })]);
}

describe('a guess at erased text', () => {
  it('is confirmed by no field of a board', async () => {
    expect(await confirming(async (secret) => erased(await markedBoard(secret)))).toEqual([]);
  });

  it('is confirmed by no other item of the same post, nor by the rest of its question', async () => {
    const play = async (secret: string) => {
      const sim = await boardWith({}, { id: 'a', title: secret }, { id: 'b', title: 'kept' });
      await sim.send('w1', 'claim', { item: 'a' });
      await sim.asHolder('a', 'block', { question: `Is it ${secret}?` });
      await sim.send('boss', 'answer', { question: 'a', answer: 'kept' });
      return erased(sim, ['a']);
    };
    expect(await confirming(play)).toEqual([]);
  });

  it('is not confirmed for a new entry under rules version 1, and an old entry is named', async () => {
    const play = async (secret: string) => {
      const sim = await oldBoard({});
      await sim.send('boss', 'post', { items: [{ id: 'b', title: secret }] });
      expect([rulesOf(sim.board), sim.entries[2]!.rules]).toEqual([1, 1]);
      const { entries, leftovers } = erase<Entry>(BOARD_ERASURE, sim.entries, ['a', 'b']);
      expect(leftovers).toMatchObject([{ item: 'a', why: expect.stringContaining('no salt') }]);
      return entries;
    };
    expect(await confirming(play)).toEqual([]);
  });

  it('is confirmed where there is no salt, so the guesser works', async () => {
    const play = async (secret: string) => {
      const sim = await simWith('a');
      sim.store({ type: 'parked', item: 'a', body: {}, text: { reason: secret } }, 'boss');
      return erased(sim);
    };
    expect(await confirming(play)).toEqual(['/2/text_hash']);
  });

  it('is confirmed by no field of a knowledge base, which also loses the secret of its keys', async () => {
    const play = async (secret: string) => {
      const { kb, propose, history } = await simBase();
      const { id } = await propose(`repo/${secret}`, 'note', secret, 'w1', { source: secret, op: '1' });
      await kb('supersede', { id, value: `${secret}!`, op: '2' });
      await kb('alias', { subject: `repo/${secret}`, alias: `repo/${secret}-2`, op: '3' });
      await kb('import', { facts: [{ subject: 'repo/x', predicate: 'note', value: secret }], op: '4' });
      const whole = await history();
      expect(JSON.stringify(erase(BASE_ERASURE, whole, [id]).entries)).not.toContain(whole[0].text.secret);
      return erase(BASE_ERASURE, whole).entries;
    };
    expect(await confirming(play)).toEqual([]);
  });

  it('is not confirmed by the op of an answer that a run gives, which it still gives once', async () => {
    const [boss, worker] = await Promise.all([rig.as('boss'), rig.as('w1')]);
    const play = async (secret: string) => {
      const [board, said] = [await rig.board(), [] as string[]];
      await boss.post(board, { items: [{ id: 'a', title: 'a' }] });
      for (const [index, answer] of [secret, secret, 'other'].entries()) {
        if (index < 2)
          await worker.block(board, { ...(await grant(worker, board)).held, question: `q${index}` });
        await unblock(boss, board, { answers: [{ question: 'a', answer }] }, (line) => said.push(line));
      }
      expect(said.map((line) => line.split(' ')[0])).toEqual(['Answered', 'An', 'Answered']);
      const { entries } = await boss.history(board, {});
      return entries.map(({ op }) => op);
    };
    expect(await confirming(play)).toEqual([]);
  });

  it('can be confirmed by an id that a list made from the title, so erasing names it', async () => {
    const sim = await boardWith();
    await sim.send('boss', 'post', {
      items: [{ id: 'pin-1234-0a1b2c3d', title: 'PIN 1234' }],
      op: 'import-1',
    });
    expect(erase<Entry>(BOARD_ERASURE, sim.entries).leftovers).toMatchObject([
      { seq: 2, why: expect.stringContaining('made from its title') },
    ]);
  });
});

async function ask(sim: Sim, item: string, question = 'Why?') {
  await sim.send(`w-${item}`, 'claim', { item });
  return (await sim.asHolder(item, 'block', { question })).question.id;
}

describe('what the hashes are for', () => {
  const items = [
    { id: 'a', title: 'one' },
    { id: 'b', title: 'two' },
  ];
  const codeOf = async (call: Promise<unknown>) => (await refusalOf(() => call))?.code;

  it('knows a retry from a reused op, also on another instance', async () => {
    const sim = await boardWith();
    await sim.send('boss', 'post', { items, op: 'post' });
    await sim.send('w1', 'claim', { item: 'a' });
    await sim.asHolder('a', 'block', { question: 'Why?' });
    for (const op of ['first', 'again'])
      await sim.send('boss', 'answer', { question: 'a', answer: 'So', op });
    await sim.send('boss', 'park', { item: 'b', reason: 'later', op: 'park' });
    const requests: [string, object, object[]][] = [
      [
        'post',
        { items, op: 'post' },
        [{ items: [items[0], { id: 'b', title: '2' }] }, { items: [items[0]] }],
      ],
      [
        'park',
        { item: 'b', reason: 'later', op: 'park' },
        [{ reason: 'never' }, { reason: undefined }, { item: 'a' }],
      ],
      ['answer', { question: 'a', answer: 'So', op: 'first' }, [{ answer: 'No' }, { question: 'b' }]],
      ['answer', { question: 'a', answer: 'So', op: 'again' }, [{ answer: 'No' }]],
    ];
    for (const instance of [sim, sim.fork('other')]) {
      for (const [verb, request, changes] of requests) {
        expect(await instance.send('boss', verb, request)).toMatchObject({ replayed: true });
        for (const change of changes)
          expect(await codeOf(instance.send('boss', verb, { ...request, ...change }))).toBe('OP_REUSED');
      }
    }
    expect(await restored(erased(sim)).send('boss', 'post', { items, op: 'post' })).toMatchObject({
      replayed: true,
    });
  });

  it('finishes a post that release 0.1.0 began', async () => {
    const request = { items: [{ id: 'a', title: 'old' }, items[1]], op: 'k' };
    const sim = await oldBoard(request);
    expect(await codeOf(sim.send('boss', 'post', { ...request, items }))).toBe('OP_REUSED');
    expect((await sim.send('boss', 'post', request)).items).toMatchObject([
      { created: true },
      { created: true },
    ]);
    expect((await sim.send('boss', 'post', { items: [request.items[0]] })).items[0].created).toBe(false);
    expect([sim.board.seq, sim.board.conflicts.size]).toEqual([3, 0]);
  });

  it('knows the same post again after an amendment, and no longer once it is erased', async () => {
    const sim = await boardWith({}, ...items);
    await sim.send('boss', 'amend', { item: 'a', title: 'new' });
    expect((await sim.fork('other').send('boss', 'post', { items })).items[0].created).toBe(false);
    expect(await codeOf(restored(erased(sim)).send('boss', 'post', { items }))).toBe('ITEM_EXISTS');
  });

  it('gives one wording one id on two instances of a store, though neither has seen the other’s entry', async () => {
    const base = await simWith('a', 'b');
    const [one, two, elsewhere] = [base.fork('one'), base.fork('two'), base.fork('elsewhere')];
    two.memory.leases = one.memory.leases;
    const [first, second] = await Promise.all([ask(one, 'a'), ask(two, 'b', ' why')]);
    expect(second).toBe(first);
    expect(await ask(elsewhere, 'a')).not.toBe(first);
  });

  it('keeps a question after a restore, and answers at once what both sides of a merge asked', async () => {
    const base = await simWith('a', 'b', 'c');
    const [left, right] = [base.fork('left'), base.fork('right')];
    const ids = [await ask(left, 'a'), await ask(right, 'b')];
    const both = restored((await rebuildTexts(journalOf(left), journalOf(right))).entries);
    expect(ids).toContain(await ask(both, 'c'));
    for (const _retry of [1, 2]) {
      const reply = await both.send('boss', 'answer', { question: 'b', answer: 'So', op: 'k' });
      expect(reply.reopened.sort()).toEqual(['a', 'b', 'c']);
    }
    expect(both.board.items.counts.open).toBe(3);
  });

  it('keeps a base’s facts and subjects the same after an erasure, under a new secret', async () => {
    const one = await simBase();
    const [kept, gone] = [
      await one.confirmed('repo/a', 'status', 'make'),
      await one.confirmed('repo/b', 'note', 'pin'),
    ];
    const two = await simBase('two', erase(BASE_ERASURE, await one.history(), [gone]).entries);
    expect((await two.propose('Repo/A', 'status', 'make', 'w2')).id).toBe(kept);
    await two.confirmed('repo/a', 'status', 'npm test');
    const { facts } = await two.kb('show', { subject: 'repo/a' });
    expect(facts.map(({ status }) => status).sort()).toEqual(['confirmed', 'superseded']);
    const secrets = (await two.history()).flatMap(({ text }) => text.secret ?? []);
    expect(secrets).toHaveLength(1);
    expect(secrets[0]).not.toBe((await one.history())[0].text.secret);
  });
});
