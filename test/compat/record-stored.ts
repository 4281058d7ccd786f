// Has this release's `serve` fill a data folder, and writes that as text, with all that can be copied out of it.
import assert from 'node:assert/strict';
import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BODIES } from '../../src/board/events.js';
import { type Client, connect } from '../../src/index.js';
import type { TestDatabase } from '../sql/database.js';
import { groupOf, type Journal, recordJournals } from './journals.js';
import { promised, REPORTS, read } from './releases.js';
import { FIRST_POST, workHalfWay, workWholeLife } from './scenario.js';
import { agedBase, fillBases } from './scenario-bases.js';
import { addUsers, landPlan, loseEntries } from './scenario-commands.js';
import { orStatusOne, whileServing, workboard } from './serving.js';
import { dumpBuckets, type Stored } from './stored.js';
import { dumpTables } from './tables.js';

const BOARDS = ['past', 'port', 'live', 'moved'];

/** The arguments of `export`, by the journal's name. */
const EXPORTS = {
  ...Object.fromEntries(BOARDS.map((board) => [board, board])),
  erased: 'past --erase a',
  redacted: 'port --redact',
  'kb-shop': 'shop',
  'kb-staff': 'staff --people',
  'kb-notes': 'notes',
};

async function askAll(boss: Client) {
  const asked: [any, string, object][] = [['post', 'live', FIRST_POST]];
  for (const board of ['past', 'port']) {
    for (const verb of ['record', 'questions']) asked.push([verb, board, {}]);
    for (const name of REPORTS) if (!/ramp|attention/.test(name)) asked.push(['report', board, { name }]);
  }
  for (const board of BOARDS) {
    asked.push(['status', board, {}], ['history', board, { limit: 100 }]);
    for (const { id } of (await boss.list(board)).items) asked.push(['show', board, { item: id }]);
  }
  for (const base of ['shop', 'notes'])
    asked.push(['kb-status', base, { check: true }], ['kb-list', base, {}]);
  asked.push(['kb-show', 'shop', { subject: 'repo/store' }]);
  const answers: Stored['answers'] = [];
  for (const [verb, board, body] of asked)
    answers.push([verb, board, body, promised(await boss.request(verb, board, body))]);
  return answers;
}

/** The folder's files, with nothing in them of the machine that made them, and no secret that was ever in use. */
function readFolder(data: string) {
  const paths = readdirSync(data, { recursive: true, encoding: 'utf8' }).sort();
  const store = dirname(paths.find((path) => path.endsWith('$G'))!);
  const { trusted, users } = JSON.parse(read(data, 'credentials/_users.json'));
  const secrets: string[] = [...Object.values(trusted), ...users.map((user: any) => user.secret)];
  const scrub = (text: string) =>
    secrets
      .reduce((rest, secret, index) => rest.replaceAll(secret, `not-a-secret-${index}`), text)
      .replaceAll(dirname(data), '/recorded')
      .replace(/"(host|boot|machine)": ".*"/g, '"$1": "another"');
  const files = paths
    // The script in `bin` has this machine's paths, and each run writes its own.
    .filter((path) => !path.startsWith('bin/'))
    .filter((path) => !path.startsWith(store) && statSync(join(data, path)).isFile())
    .map((path) => [path, scrub(read(data, path))]);
  return { store, files: Object.fromEntries(files) };
}

/** Gives the live claim and the repository in which work has landed. */
async function fill(boss: Client, data: string, scratch: string) {
  const lost = await loseEntries(scratch);
  await workboard(data, ['restore', ...lost.board]).catch(orStatusOne);
  await workboard(data, ['kb', 'restore', lost.base]);
  await addUsers(data);
  await fillBases(boss);
  const repository = await landPlan(boss, data, scratch);
  const w1 = await connect({ creds: join(data, 'credentials/w1.json') });
  await workWholeLife(boss, w1, 'past');
  // It is the last to write, so that a test can cut the history's end from it.
  const held = await workHalfWay(boss, w1, 'live');
  await w1.disconnect();
  return { held, repository };
}

export async function recordStored(folder: string, scratch: string, db: TestDatabase) {
  const data = join(scratch, 'data');
  const print = async (args: string[]) => String((await workboard(data, args).catch(orStatusOne)).stdout);
  const write = (name: string, value: object) =>
    writeFileSync(join(folder, name), `${JSON.stringify(value, null, 1)}\n`);

  const served = await whileServing(data, async (boss) => {
    const { held, repository } = await fill(boss, data, scratch);
    const journals: Journal[] = [{ name: 'kb-team', text: await agedBase() }];
    for (const [name, args] of Object.entries(EXPORTS))
      journals.push({ name, text: `${await print([...groupOf(name), 'export', ...args.split(' ')])}\n` });
    await recordJournals(folder, journals, print);
    await workboard(data, ['export', 'port', '--bundle', join(folder, 'port.tar')], repository);
    const schema = db.newSchema();
    await workboard(data, ['project', '--postgres', db.url, '--schema', schema, '--once']);
    write('tables.json', await dumpTables(db, schema));

    const lines = (await print(['tail', '--json'])).split('\n');
    // A line of `_store` has its revision's time stamp, which cannot be put back.
    const audit = lines.map((line) => promised(JSON.parse(line), 'lines', 'at'));
    const unseen = Object.keys(BODIES).filter((type) => !audit.some((line) => line.type === type));
    assert.deepEqual(unseen, [], 'the scenario must store every type of entry');
    const answers = await askAll(boss);
    const buckets = await dumpBuckets(JSON.parse(read(data, 'credentials/_owner.json')));
    return { buckets, held, answers, audit };
  });
  write('stored.json', { recorded_at: Date.now(), ...readFolder(data), ...served } satisfies Stored);
}
