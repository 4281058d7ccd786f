import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { verifyBase } from '../../src/journal/verify-base.js';
import { useCli } from '../support/cli.js';
import { refusalOf } from '../support/sim.js';
import { DAY, simBase } from './base.js';

const cli = useCli();

const filesWith = (folder: string, pattern: RegExp) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((file) => file.isFile())
    .map((file) => join(file.parentPath, file.name))
    .filter((path) => pattern.test(readFileSync(path, 'latin1')));

describe('forgotten', () => {
  test('nothing of the person is in any file, reply or export, and the journal verifies', {
    timeout: 240_000,
  }, async () => {
    const cwd = cli.folder();
    const options = { cwd, env: { XDG_STATE_HOME: join(cwd, 'state') } };
    const kb = (...args: string[]) => cli.run(['kb', ...args], options);
    const traces = /quillon|saxophone/i;
    const serving = await cli.serve(['--port', '0'], options);
    await kb(
      'propose',
      'team',
      'person/Quillon',
      'note',
      'plays the saxophone',
      '--source',
      'notes/quillon.md',
    );
    await kb('propose', 'team', 'repo/api', 'owner', 'person/quillon');
    await kb('propose', 'team', 'person/kim', 'note', 'plays the oboe');
    expect((await kb('show', 'team', 'person/quillon')).stdout).toContain('saxophone');
    expect((await kb('export', 'team')).stdout).not.toMatch(/quillon|saxophone|oboe/i);
    expect(filesWith(cwd, traces)).toEqual([expect.stringContaining('workboard_people')]);
    const backup = join(cli.folder(), 'before.jsonl');
    await kb('export', 'team', '--people', '--out', backup);

    expect((await kb('forget', 'team', 'person/quillon')).stdout).toContain('Erased 2 facts');
    expect(filesWith(cwd, traces)).toEqual([]);
    expect(await kb('propose', 'team', 'person/QUILLON', 'note', 'saxophone')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('--override'),
    });
    await kb('export', 'team', '--people', '--out', 'after.jsonl');
    expect((await kb('rebuild', backup, 'after.jsonl', '--out', 'merged.jsonl')).status).toBe(0);
    expect((await kb('restore', backup, 'after.jsonl', '--namespace', 'copy')).status).toBe(0);
    serving.kill('SIGTERM');
    expect(JSON.stringify(await serving.ended)).not.toMatch(traces);
    expect(filesWith(cwd, traces)).toEqual([]);

    expect(await kb('verify')).toMatchObject({ status: 0, stdout: expect.stringContaining('team: clean') });
    const { facts } = await cli.json(['kb', 'people', 'team', '--namespace', 'copy'], options);
    expect(facts.map(({ value }) => value)).toEqual(['plays the oboe']);
    expect((await kb('propose', 'team', 'person/quillon', 'note', 'x', '--namespace', 'copy')).status).toBe(
      1,
    );
  });

  test('covers aliases, mentions and a text whose entry never came, and yields only to an override', async () => {
    const sim = await simBase();
    await sim.propose('person/dlee', 'note', 'one');
    await sim.propose('repo/a', 'note', 'Ask person/dana first');
    await sim.propose('repo/a', 'note', 'Dana wrote it', 'w1', { about: ['person/dana'] });
    await sim.kb('alias', { subject: 'person/dana', alias: 'person/dlee' });
    const { put } = sim.store.history;
    sim.store.history.put = () => Promise.reject(new Error('lost'));
    await expect(sim.propose('person/dana', 'note', 'stray')).rejects.toThrow('lost');
    sim.store.history.put = put;
    expect(await sim.store.people.keys('team')).toHaveLength(5);

    expect((await sim.kb('forget', { person: 'person/Dana' })).forgotten).toBe(3);
    expect(await sim.store.people.keys('team')).toHaveLength(1);
    expect(JSON.stringify(await sim.history(true))).not.toMatch(/dana|dlee/i);
    expect((await refusalOf(() => sim.propose('person/dlee', 'note', 'one')))?.code).toBe('FORBIDDEN');
    expect(
      (await sim.kb('import', { facts: [{ subject: 'person/dana', predicate: 'note', value: 'x' }] })).ids,
    ).toEqual([null]);
    expect(await sim.propose('person/dana', 'note', 'one', 'w1', { override: true })).toMatchObject({
      status: 'proposed',
    });
    expect(await verifyBase(sim.source, 'team')).toMatchObject({ clean: true });
  });

  test('verify reports a text that was not erased, or is missing', async () => {
    const sim = await simBase();
    await sim.propose('person/kim', 'note', 'x');
    await sim.propose('person/dana', 'note', 'x');
    const { people } = sim.store;
    await people.erase((await people.keys('team'))[1]!);
    people.erase = async () => {};
    await sim.kb('forget', { person: 'person/dana' });
    expect((await verifyBase(sim.source, 'team')).problems).toEqual([
      expect.stringContaining('still has 1 text'),
      expect.stringContaining('lacks 1 text'),
    ]);
  });
});

test('a fact about a person is in no list, search or lint, and the same again is one observation more', async () => {
  const sim = await simBase();
  const id = await sim.confirmed('repo/api', 'owner', 'person/dana');
  expect(await sim.propose('repo/api', 'owner', 'person/dana', 'w2')).toMatchObject({
    id,
    observations: 2,
    personal: true,
  });
  const reads = [
    sim.kb('list'),
    sim.kb('search', { text: 'dana api' }),
    sim.kb('show', { subject: 'repo/api' }),
    sim.kb('lint'),
  ];
  expect((await Promise.all(reads)).map((reply) => reply.facts ?? reply.findings)).toEqual([[], [], [], []]);
  expect((await refusalOf(() => sim.kb('show', { subject: id })))?.code).toBe('FORBIDDEN');
  await sim.confirmed('repo/api', 'owner', 'team/red');
  expect((await sim.kb('people', { person: 'person/dana' })).facts).toMatchObject([
    { value: 'person/dana', status: 'superseded' },
  ]);
});

test('a fact about a person is purged after a year unobserved, even if nobody uses the base', async () => {
  const sim = await simBase();
  await sim.confirmed('person/dana', 'note', 'old');
  sim.clock.time += 300 * DAY;
  await sim.confirmed('person/dana', 'note', 'newer');
  sim.clock.time += 65 * DAY;
  await sim.clock.advance(1);
  await expect.poll(() => sim.store.people.keys('team')).toHaveLength(2);
  expect((await sim.kb('people')).facts).toMatchObject([{ value: 'newer' }]);
});

test('an op is not taken for a retry of a request about another person, and a plain fact cannot become a personal one', async () => {
  const sim = await simBase();
  await sim.kb('forget', { person: 'person/ann', op: 'once' });
  expect((await sim.kb('forget', { person: 'person/ann', op: 'once' })).replayed).toBe(true);
  expect((await refusalOf(() => sim.kb('forget', { person: 'person/bob', op: 'once' })))?.code).toBe(
    'OP_REUSED',
  );
  await sim.propose('repo/a', 'note', 'Fay wrote it');
  const again = () => sim.propose('repo/a', 'note', 'Fay wrote it', 'w1', { about: ['person/fay'] });
  expect((await refusalOf(again))?.message).toContain('cannot be erased');
});

test('verify reports that the bucket of people was emptied', async () => {
  const sim = await simBase();
  await sim.propose('person/kim', 'note', 'x');
  for (const key of await sim.store.people.keys('team')) await sim.store.people.erase(key);
  expect((await verifyBase(sim.source, 'team')).problems).toEqual([expect.stringContaining('lacks 2 texts')]);
});
