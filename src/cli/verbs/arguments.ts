// What the words of a verb's command line stand for, where the board is left out or an id is shortened.
import type { Client } from '../../client/client.js';
import { hasCode } from '../../protocol/errors.js';
import { outlineOf, takesOp } from '../../protocol/outline.js';
import { NO_BOARD } from '../../protocol/subjects.js';
import type { Verb } from '../../protocol/verbs/index.js';
import type { Ids } from '../../run/ids.js';
import { impliedBoard, someBoards } from '../only-board.js';
import { say, usage } from '../output.js';
import { isHolderVerb } from './holding.js';
import type { Invocation } from './invocation.js';

/** The length of an attempt's whole id. */
const ATTEMPT_CHARS = 16;
const LINK_FLAGS = ['after', 'partOf', 'spawnedFrom', 'removeAfter', 'removePartOf', 'removeSpawnedFrom'];

export interface Line extends Pick<Invocation, 'flags' | 'client'> {
  verb: Verb;
  /** The names of the arguments after the board. */
  names: readonly string[];
  words: readonly string[];
}

/** The board, and a word for each name. */
export async function splitBoard(
  line: Line,
): Promise<[board: string, words: readonly (string | undefined)[]]> {
  const { verb, names, words, client } = line;
  const { onBoard, examples } = outlineOf(verb);
  const all = onBoard ? ['board', ...names] : names;
  if (words.length > all.length)
    throw usage(`${verb} takes at most: ${all.join(' ')}; put text with spaces in quotes`);
  if (!onBoard) return [NO_BOARD, words];
  const { WORKBOARD_BOARD: ofRunner, WORKBOARD_ITEM: item } = process.env;
  const [first, ...rest] = words;
  if (first === undefined) {
    if (ofRunner) return [ofRunner, []];
    const needed = usage(`${verb} needs a board, as in "workboard ${examples[0]}"`, 'board');
    if (verb === 'open') throw needed;
    return [await impliedBoard(await client().catch(orIfUnavailable(needed)), verb), []];
  }
  if (first === ofRunner) return [first, rest];
  // Under a runner the item is known too, and the arguments start after it.
  const own = names.filter((name) => name !== 'item');
  if (ofRunner && words.length <= own.length) {
    if (verb === 'post') return [ofRunner, words];
    if (item && isHolderVerb(verb)) return [ofRunner, names.includes('item') ? [undefined, ...words] : words];
  }
  const only = await boardBefore(first, line);
  return only === undefined ? [first, rest] : [only, words];
}

function orIfUnavailable(instead: Error): (error: unknown) => never {
  return (error) => {
    throw hasCode(error, 'UNAVAILABLE') ? instead : error;
  };
}

/** The only board, if `first` is not meant as a board. A mistyped board must not become an item to act on. */
async function boardBefore(first: string, line: Line): Promise<string | undefined> {
  const { verb, names, words, flags } = line;
  const [name] = names;
  const isGiven = name === undefined || [name, 'file', 'items', 'allParked'].some((flag) => flag in flags);
  if (isGiven || words.length > names.length) return undefined;
  // With no service, what is wrong with the line itself is said first.
  const client = await line.client().catch(() => undefined);
  const [only, other] = client ? await someBoards(client) : [];
  if (!client || only === undefined || other !== undefined || only === first) return undefined;
  // A title that could be a board's name is more likely that, with the title forgotten.
  if (verb === 'post') return /^[\w-]+$/.test(first) ? undefined : only;
  return lacksWord(line) || (await namesItem(client, only, line, takesOp(verb))) ? only : undefined;
}

/** Whether the line would be refused if its first word were the board. */
function lacksWord({ verb, names, words, flags }: Line): boolean {
  const last = names[words.length - 1] ?? '';
  if (last in flags || (last === 'item' && isHolderVerb(verb))) return false;
  return outlineOf(verb).fields.some(({ name, required }) => name === last && required);
}

async function namesItem(client: Client, board: string, { words }: Line, writes: boolean): Promise<boolean> {
  const [first = '', second] = words;
  const ids = await idsOn(client, board, () => {});
  if (await ids.hasItem(first)) return true;
  if (writes && (second === undefined || (await ids.hasItem(second)))) return false;
  return (await ids.item(first)) !== first;
}

/** For after a refusal that an id is unknown. Says whether any id has changed. */
export async function lengthenIds(verb: Verb, { board, body, flags, client }: Invocation): Promise<boolean> {
  const ids = await idsOn(await client(), board, say);
  const before = JSON.stringify([body, flags]);
  if (typeof body.item === 'string') body.item = await ids.item(body.item);
  if (verb === 'answer') body.question = await ids.questionOrItem(String(body.question));
  for (const flag of LINK_FLAGS) {
    const value = flags[flag];
    if (typeof value === 'string') flags[flag] = await ids.item(value);
    if (Array.isArray(value)) flags[flag] = await Promise.all(value.map((id) => ids.item(id)));
  }
  return JSON.stringify([body, flags]) !== before;
}

/** An unknown attempt is refused in several ways, so a short one is looked up beforehand. */
export async function lengthenAttempt({ board, body, client: open }: Invocation): Promise<void> {
  const { item, attempt } = body;
  if (typeof item !== 'string' || typeof attempt !== 'string' || attempt.length >= ATTEMPT_CHARS) return;
  const client = await open();
  const ids = await idsOn(client, board, say);
  body.attempt = ids.attemptId((await client.show(board, { item })).item, attempt);
}

/** Only people shorten ids, so a worker's command need not load this. */
async function idsOn(client: Client, board: string, tell: (line: string) => void): Promise<Ids> {
  return new (await import('../../run/ids.js')).Ids(client, board, tell);
}
