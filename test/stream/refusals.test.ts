import { pino } from 'pino';
import { expect, test } from 'vitest';
import { nextDigest } from '../../src/log/hash.js';
import { uncertain } from '../../src/protocol/errors.js';
import { readAccess } from '../../src/service/audit/access-log.js';
import { Refusals } from '../../src/service/audit/refusals.js';
import { createInstance } from '../../src/service/instance.js';
import { memoryStore } from '../../src/store/memory.js';
import { ManualClock } from '../support/clock.js';
import { revisionsOf } from './support.js';

async function setUp() {
  const [clock, log] = [new ManualClock(), pino({ enabled: false })];
  const store = memoryStore(clock);
  const peers = { place: { index: 0, count: 1 }, replace() {} };
  const { view, access } = createInstance({
    id: 'i',
    durability: 'unknown',
    peers,
    store,
    log,
    announce() {},
  });
  await view.start();
  const refusals = new Refusals(access, clock, log);
  const note = (actor: string, item: string) => refusals.note({ actor, item, verb: 'withdraw', board: 'x' });
  const stored = async () => (await revisionsOf(store)).map((revision) => readAccess(revision).entry as any);
  return { clock, store, note, stored };
}

const total = (entries: any[]) => entries.reduce((sum, { body }) => sum + body.count, 0);

test('one actor’s flood of refusals takes few entries, loses no count, and hides nobody else’s', async () => {
  const { clock, note, stored } = await setUp();
  for (let at = 0; at < 5000; at++) await note('eve', `item-${at}`);
  await note('bob', 'a');
  expect((await stored()).at(-1)).toMatchObject({ actor: 'bob', item: 'a' });
  await clock.advance(60_000);
  expect(await stored()).toHaveLength(12);
  expect(total((await stored()).filter(({ actor }) => actor === 'eve'))).toBe(5000);
  await clock.advance(60_000);
  expect(await stored()).toHaveLength(12);
});

test('a flood under many names takes at most 151 entries a minute', async () => {
  const { clock, note, stored } = await setUp();
  for (let at = 0; at < 6000; at++) await note(`actor-${at % 3000}`, 'a');
  await clock.advance(60_000);
  expect(await stored()).toHaveLength(151);
  expect(total(await stored())).toBe(6000);
});

test('a refusal whose write was in doubt is stored once, and one that failed is stored later', async () => {
  const { clock, store, note, stored } = await setUp();
  const put = store.history.put.bind(store.history);
  store.history.put = async (...write) => {
    await put(...write);
    throw uncertain('no acknowledgement');
  };
  await note('eve', 'a');
  expect(await stored()).toHaveLength(1);
  store.history.put = () => Promise.reject(new Error('broken'));
  await note('eve', 'b');
  store.history.put = put;
  await clock.advance(60_000);
  expect((await stored()).map(({ item }) => item)).toEqual(['a', 'b']);
});

test('the access log goes on from its last entry after a deletion marker', async () => {
  const { store, note } = await setUp();
  await note('eve', 'a');
  await store.history.put('_access.log', '', 1);
  await note('eve', 'b');
  const [first, , last] = await revisionsOf(store);
  const { entry, digest } = readAccess(first!);
  const next = readAccess(last!);
  expect(next).toMatchObject({
    seq: 2,
    entry: { prev: entry.id },
    digest: nextDigest(digest, next.entry.id),
  });
});
