// Run from test/sql, to share its database, which takes seconds to start.
import { expect, it } from 'vitest';
import { db } from '../sql/fixture.js';
import { useCli } from '../support/cli.js';
import { breaks, unannounced } from './breaks.js';
import { RELEASES, read, recordedFacts, releases } from './releases.js';
import { presentViews } from './sql-facts.js';
import { putBack, stateIn, storedBy } from './stored.js';
import { loadTables, type Tables, viewRows } from './tables.js';

const cli = useCli();

it.for(releases())('keeps every column of the views of release %s', async (release) => {
  const released = recordedFacts(release, 'sql.txt');
  expect(released).toContain('view depth.board is text');
  expect(unannounced(breaks(released, await presentViews(db)))).toEqual([]);
});

it.for(releases())('goes on from the tables that release %s filled', async (release) => {
  const recorded: Tables = JSON.parse(read(RELEASES, release, 'tables.json'));
  const schema = await loadTables(db, recorded);
  expect(recorded.views.events!.length).toBeGreaterThan(30);
  expect(await viewRows(db, schema)).toEqual(recorded.views);

  const data = cli.folder();
  await putBack(storedBy(release), data);
  const serving = await cli.serve(['--data', data, '--port', '0'], { env: stateIn(data) });
  for (const flag of ['--once', '--check']) {
    const args = ['project', '--data', data, '--postgres', db.url, '--schema', schema, flag];
    const { status, stdout, stderr } = await cli.run(args);
    expect(status, stdout + stderr).toBe(0);
  }
  expect(await viewRows(db, schema)).toMatchObject(recorded.views);
  serving.kill('SIGTERM');
  await serving.ended;
});
