// Reading `workboard.config.json`, in which a repository keeps the flags that its runs always need.
import { existsSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { closest, distance } from 'fastest-levenshtein';
import { z } from 'zod';
import { findGitFolder } from '../../git/git-folder.js';
import { Problems } from '../../lists/problems.js';
import { isObject } from '../../lists/syntax/data.js';
import { decode } from '../../lists/syntax/decode.js';
import { parseJson } from '../../lists/syntax/json.js';
import { readInput } from '../../os/files.js';
import { messageOf } from '../../protocol/errors.js';
import { quote } from '../../protocol/text.js';
import { validate } from '../../protocol/validate.js';
import { CONFIG_FILE } from '../../runner/project-files.js';

const MAX_BYTES = 64 * 1024;
const MAX_TYPOS = 2;

const text = z.string().regex(/\S/, 'is empty; give it a value, or leave it out');
const texts = z.array(text);

/** Each key but `command` is a flag of `run`. Logins and one-time decisions are no settings of a repository. */
const CONFIG = z
  .strictObject({
    agent: text,
    command: z.array(z.string()).min(1, 'is empty; give it a value, or leave it out'),
    prompt: text,
    price: text.or(z.number()),
    'note-from': text,
    'cost-from': text,
    'tokens-from': text,
    jobs: z.number(),
    timeout: text,
    'max-silence': text,
    check: text,
    setup: text,
    teardown: text,
    worktree: z.boolean(),
    remote: text,
    land: text,
    'land-check': text,
    'land-jobs': z.number(),
    union: texts,
    protect: texts,
    review: z.boolean(),
    reviewer: text,
    'reviewer-price': text.or(z.number()),
    knowledge: text,
    tick: z.boolean(),
    lease: text,
    'max-attempts': z.number(),
    'max-reworks': z.number(),
    'budget-usd': z.number(),
    'max-attempt-usd': z.number(),
    'max-item-usd': z.number(),
  })
  .partial();

const KEYS = Object.keys(CONFIG.shape);
const OTHER_WORDS = new Map([
  ['target', 'land'],
  ['branch', 'land'],
  ['budget', 'budget-usd'],
  ['args', 'command'],
  ['j', 'jobs'],
]);

export type Config = z.output<typeof CONFIG>;

export interface ConfigFile {
  /** For messages. */
  name: string;
  config: Config;
}

/** The file that the user named, or else the one in `cwd` or at the top of its repository. */
export async function findConfig(named: string | undefined, cwd: string): Promise<ConfigFile | undefined> {
  const usual = [cwd, findGitFolder(cwd)?.top ?? cwd].map((folder) => join(folder, CONFIG_FILE));
  const path = named === undefined ? usual.find((one) => existsSync(one)) : resolve(cwd, named);
  if (path === undefined) return undefined;
  const name = named ?? relative(cwd, path);
  const problems = new Problems(name);
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_BYTES)
    throw problems.error(undefined, `it is larger than ${MAX_BYTES / 1024} KiB`);
  const config = parseConfig(await readInput(path), problems);
  // A path means the same from whichever folder the command runs.
  const beside = (file: string): string => resolve(dirname(path), file);
  if (config.prompt) config.prompt = beside(config.prompt);
  if (config.agent?.startsWith('.')) config.agent = beside(config.agent);
  return { name, config };
}

function parseConfig(bytes: Uint8Array, problems: Problems): Config {
  const [first, second] = parseJson(decode(bytes, undefined, problems), problems).documents;
  const value = first?.value;
  if (second || !isObject(value))
    throw problems.error(second?.line, 'it must hold one JSON object, such as {"check": "npm test"}');
  for (const key of Object.keys(value))
    if (!KEYS.includes(key)) problems.doubt(undefined, `${quote(key)} is not a setting; ${adviceFor(key)}`);
  problems.throwDoubts();
  try {
    return validate(CONFIG, value);
  } catch (error) {
    throw problems.error(undefined, messageOf(error));
  }
}

function adviceFor(key: string): string {
  const word = key.replace(/^-+/, '').toLowerCase();
  const near = closest(word, KEYS);
  const meant = OTHER_WORDS.get(word) ?? (distance(word, near) <= MAX_TYPOS ? near : undefined);
  return meant ? `did you mean "${meant}"?` : `the settings are ${KEYS.join(', ')}`;
}
