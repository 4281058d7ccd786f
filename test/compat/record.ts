// Records the surface and the stored data of the version in package.json: `npm run record-release`.
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PAGES } from '../docs/markdown.js';
import { startDatabase } from '../sql/database.js';
import { recordStored } from './record-stored.js';
import { RELEASES, read, SCHEMAS } from './releases.js';
import { presentViews } from './sql-facts.js';
import { presentSurface } from './surface.js';

const folder = join(RELEASES, JSON.parse(read('package.json')).version);
if (existsSync(folder) && !process.argv.includes('--again'))
  throw new Error(`${folder} exists. Raise the version, or if it was never released, add: -- --again`);

// An export or a variable is promised only if a page for users names it, or the reference has its shape.
const pages = PAGES.filter(({ path }) => !/architecture|contributing/.test(path));
const named = new Set([...pages.flatMap(({ spans }) => spans.join().split(/\W+/)), ...Object.keys(SCHEMAS)]);
const isPromised = (fact: string) => !/^(export|variable) /.test(fact) || named.has(fact.split(' ').pop()!);

const scratch = mkdtempSync(join(tmpdir(), 'workboard-record-'));
process.on('exit', () => rmSync(scratch, { recursive: true }));
const surface = (await presentSurface(join(scratch, 'surface'))).filter(isPromised);
// The record is made aside, so that a failure leaves no half of one.
const draft = join(scratch, 'record');
mkdirSync(draft);
writeFileSync(join(draft, 'surface.txt'), `${surface.join('\n')}\n`);
const db = await startDatabase();
try {
  writeFileSync(join(draft, 'sql.txt'), `${(await presentViews(db)).join('\n')}\n`);
  await recordStored(draft, scratch, db);
} finally {
  await db.stop();
}
rmSync(folder, { recursive: true, force: true });
cpSync(draft, folder, { recursive: true });
console.log(`Recorded ${folder}`);
