// The `logs` command.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '../../client/client.js';
import { dotted } from '../../protocol/text.js';
import type { Attempt, Item } from '../../protocol/views.js';
import { Ids } from '../../run/ids.js';
import { logFolders, logName } from '../../run/logs.js';
import { dataDirOf, type GlobalFlags, interruption } from '../context.js';
import { type Follower, followBoards } from '../follow.js';
import { type ItemWords, impliedBoard } from '../only-board.js';
import { EXIT, say } from '../output.js';
import { withBoards } from '../served.js';
import { LogPrinter } from './printer.js';

const LOOK_EVERY_MS = 200;
/** A runner opens the log a moment after it has claimed the item. */
const LOG_DUE_MS = 3000;

export interface LogsFlags extends GlobalFlags {
  follow?: boolean;
  attempt?: string;
  logs?: string;
}

export async function logs(words: ItemWords, flags: LogsFlags): Promise<void> {
  const follower = new AttemptLogs(words, flags);
  if (!flags.follow) return void (await withBoards(flags, (client) => follower.catchUp(client)));
  const signal = interruption();
  await followBoards(flags, follower, signal).catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
}

/** Prints the logs of an item's attempts one after the other, from its latest or from the one that was named. */
class AttemptLogs implements Follower {
  #subject: { board: string; item: string; named?: string } | undefined;
  readonly #finished = new Set<string>();
  readonly #said = new Set<string>();
  #printer: LogPrinter | undefined;

  constructor(
    private readonly words: ItemWords,
    private readonly flags: LogsFlags,
  ) {}

  async follow(client: Client, signal: AbortSignal): Promise<void> {
    while (!(await this.catchUp(client, signal))) await sleep(LOOK_EVERY_MS, undefined, { signal });
  }

  async catchUp(client: Client, signal?: AbortSignal): Promise<boolean> {
    this.#subject ??= await this.#findSubject(client);
    const { board, item: id, named } = this.#subject;
    // The board is asked first, so that the log of an attempt that has ended is read to its end.
    const { item } = await client.show(board, { item: id }, { signal });
    for (const attempt of item.attempts)
      if (!this.#finished.has(attempt.id) && (named ?? attempt.id) === attempt.id)
        await this.#print(board, item, attempt);
    if (named !== undefined) return this.#finished.has(named);
    const needsNoAgent =
      !['open', 'claimed', 'landing'].includes(item.state) ||
      (!item.claim && (await client.status(board, {}, { signal })).board.state === 'closed');
    if (item.attempts.length === 0) {
      const waits = this.flags.follow && !needsNoAgent;
      this.#sayOnce(`${id} has had no attempt${waits ? ' yet. Waiting for one.' : ', so it has no log.'}`);
      if (!waits) process.exitCode = EXIT.refused;
    } else if (needsNoAgent && this.flags.follow) say(dotted(`${id} ${item.state}`, item.reason));
    return needsNoAgent;
  }

  async #findSubject(client: Client): Promise<{ board: string; item: string; named?: string }> {
    const board = this.words.board ?? (await impliedBoard(client, 'logs'));
    const ids = new Ids(client, board, say);
    const item = await ids.show(this.words.item);
    const { attempt } = this.flags;
    if (attempt !== undefined) return { board, item: item.id, named: ids.attempt(item, attempt).id };
    for (const { id } of item.attempts.slice(0, -1)) this.#finished.add(id);
    return { board, item: item.id };
  }

  async #print(board: string, item: Item, attempt: Attempt): Promise<void> {
    const isLast = attempt.outcome !== null || !this.flags.follow;
    this.#printer ??= this.#open(board, item, attempt, isLast);
    await this.#printer?.printMore();
    if (!isLast) return;
    await this.#printer?.end();
    this.#printer = undefined;
    this.#finished.add(attempt.id);
  }

  #open(board: string, item: Item, attempt: Attempt, isLast: boolean): LogPrinter | undefined {
    const { logs: given, json } = this.flags;
    const name = logName(item.id, attempt.id);
    const folders = [...(given === undefined ? [] : [given]), ...logFolders(dataDirOf(this.flags), board)];
    const path = folders.map((folder) => join(folder, name)).find(existsSync);
    if (path) {
      say(dotted(`Attempt ${attempt.id} on ${item.id}`, attempt.outcome ?? 'live', path));
      return new LogPrinter(path, json ? { board, item: item.id, attempt: attempt.id } : undefined);
    }
    if (isLast) process.exitCode = EXIT.refused;
    if (isLast || Date.now() - Date.parse(attempt.started_at) > LOG_DUE_MS) {
      this.#sayOnce(
        `The log of attempt ${attempt.id} is not in ${folders.join(' or ')}. If ${attempt.worker} is a runner, ` +
          `it has the log on its own machine, as logs/${board}/${name} in its data folder or under its --logs.`,
      );
    }
    return undefined;
  }

  #sayOnce(text: string): void {
    if (!this.#said.has(text)) say(text);
    this.#said.add(text);
  }
}
