// The journals and bundles that each release wrote, under today's command.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { useCli } from '../support/cli.js';
import { groupOf, journalsOf } from './journals.js';
import { RELEASES, read, releases } from './releases.js';

const cli = useCli();

describe.for(releases())('what release %s exported', (release) => {
  const journals = journalsOf(release);

  it.for(journals)('rebuilds the journal $name as the release did', async ({ name, path, rebuilt }) => {
    expect(rebuilt).toHaveProperty('state_hash');
    expect(await cli.json([...groupOf(name), 'rebuild', path])).toMatchObject(rebuilt);
  });

  it('is restored, and exported again with the same bytes', async () => {
    const cwd = cli.folder();
    await cli.serve(['--port', '0', '--sync', 'relaxed'], { cwd });
    const exports = { past: ['past'], 'kb-staff': ['staff', '--people'] };
    const restored = journals.filter(({ name }) => name in exports);
    expect(restored).not.toEqual([]);
    for (const { name, path } of restored) {
      expect(await cli.run([...groupOf(name), 'restore', path], { cwd })).toMatchObject({ status: 0 });
      const { stdout } = await cli.run([...groupOf(name), 'export', ...exports[name]], { cwd });
      expect(`${stdout}\n`).toBe(read(path));
    }
  });

  const bundle = join(RELEASES, release, 'port.tar');
  // The first release wrote none.
  if (!existsSync(bundle)) return;

  it('verifies as a bundle, with its record, logs and commits', async () => {
    const found = await cli.json(['verify', bundle]);
    expect(found).toMatchObject({ problems: [], checked: { record: true, logs: 1, commits: 4 } });
  });
});
