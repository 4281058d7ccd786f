// The journals that a release exported, each with what it rebuilt from them.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promised, RELEASES, read } from './releases.js';

export interface Journal {
  /** It starts with `kb-` for a knowledge base. */
  name: string;
  text: string;
}

/** What comes before `export`, `rebuild` or `restore` on the command line. */
export const groupOf = (name: string) => (name.startsWith('kb-') ? ['kb'] : []);

/** `print` runs the release's command, and gives its output. */
export async function recordJournals(
  folder: string,
  journals: Journal[],
  print: (args: string[]) => Promise<string>,
) {
  mkdirSync(join(folder, 'journals'));
  const rebuilt: Record<string, unknown> = {};
  for (const { name, text } of journals) {
    const path = join(folder, 'journals', `${name}.jsonl`);
    writeFileSync(path, text);
    // A conflict names its file, which is no part of the promise.
    rebuilt[name] = promised(JSON.parse(await print([...groupOf(name), 'rebuild', path, '--json'])), 'file');
  }
  writeFileSync(join(folder, 'rebuilt.json'), `${JSON.stringify(rebuilt, null, 1)}\n`);
}

export const journalsOf = (release: string) =>
  Object.entries<object>(JSON.parse(read(RELEASES, release, 'rebuilt.json'))).map(([name, rebuilt]) => ({
    name,
    path: join(RELEASES, release, 'journals', `${name}.jsonl`),
    rebuilt,
  }));
