// Keeps a running board and its list in step: the board takes up the list's edits, and the list gets its ticks.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '../client/client.js';
import { stampOf, UNREADABLE } from '../lists/files.js';
import { applyPlan, writesIn } from '../lists/import/apply.js';
import type { MatchedList } from '../lists/import/match.js';
import type { Plan, PlanOptions } from '../lists/import/plan.js';
import { hasCode, messageOf, WorkboardError } from '../protocol/errors.js';
import type { ListSource, ListVersion } from './list-source.js';
import type { OwnTicks } from './own-ticks.js';
import { planSeries, type Series, withBoardAsItIs } from './series.js';
import { Ticker } from './tick.js';

const LOOK_EVERY_MS = 400;
/** A save may be half done, so a file is read once it has stayed the same for this long. */
const SETTLE_MS = 100;
/** A long list must not keep the runner busy, so the watch rests this many times as long as it has worked. */
const REST_FACTOR = 10;
/** A folder of more files is not looked at before every claim. */
const LARGE_FOLDER_FILES = 2000;
const REFUSALS = [
  'INVALID_REQUEST',
  'LIMIT_EXCEEDED',
  'POSTING_CLOSED',
  'BOARD_CLOSED',
  'FORBIDDEN',
] as const;

export type WatchEvent = { type: 'edited'; board: string; plan: Plan } | { type: 'notice'; text: string };

export interface Watched {
  client: Client;
  source: ListSource;
  series: Series;
  options: PlanOptions;
  tick: boolean;
  ownTicks: OwnTicks;
  onEvent(event: WatchEvent): void;
}

export class ListWatch {
  /** Why the list as it is now cannot be used. */
  #fault: unknown;
  #stamp: string | undefined;
  #stampRestsUntil = 0;
  #queue: Promise<unknown> = Promise.resolve();
  /** An edit could not change an item that was claimed. It is tried again once an attempt has ended. */
  #pending: 'no' | 'waiting' | 'due' = 'no';
  /** The items that run now, and those that have run since the list was last looked at. */
  readonly #running = new Set<string>();
  #ranLately = new Set<string>();
  readonly #said: Set<string>;
  readonly #ticker: Ticker | undefined;

  constructor(
    private readonly watched: Watched,
    private version: ListVersion,
    public list: MatchedList,
    private plan: Plan,
  ) {
    this.#stamp = version.stamp;
    this.#said = new Set([...plan.warnings, ...plan.left.map(({ id }) => id)]);
    if (watched.tick) this.#ticker = new Ticker(watched.client, watched.source, watched.series);
  }

  noteAttempt(item: string, what: 'started' | 'ended'): void {
    this.#ranLately.add(item);
    if (what === 'started') this.#running.add(item);
    else this.#running.delete(item);
    if (what === 'ended' && this.#pending === 'waiting') this.#pending = 'due';
  }

  async keepInStep(signal: AbortSignal): Promise<void> {
    for (let restMs = LOOK_EVERY_MS; this.#stamp !== undefined; ) {
      await sleep(restMs, undefined, { signal }).catch(() => {});
      if (signal.aborted) return;
      const begun = performance.now();
      // The runner itself says when the board does not answer.
      await this.catchUp().catch(() => {});
      restMs = Math.max(LOOK_EVERY_MS, (performance.now() - begun) * REST_FACTOR);
    }
  }

  /** An edit that was saved before a claim counts for it. One that cannot be read may be meant to stop that very item. */
  async mayClaim(): Promise<boolean> {
    if (this.#stamp !== undefined && performance.now() >= this.#stampRestsUntil)
      await this.#inTurn(() => this.#takeUpEdit());
    return this.#fault === undefined;
  }

  /** Says whether that changed the board. */
  async catchUp(): Promise<boolean> {
    if (this.#stamp === undefined) return false;
    return this.#inTurn(async () => {
      const wrote = await this.#takeUpEdit();
      if (!this.#fault)
        await this.#ticker?.tick(this.version, this.list, this.plan, (text) => this.#sayOnce(text));
      return wrote;
    });
  }

  /**
   * False if the list can be used and has no entry in doubt. Otherwise it waits for a mend, or for other news on the
   * board, until `stop` aborts. Without one it throws.
   */
  async awaitMend(stop: AbortSignal | undefined): Promise<boolean> {
    const { client, series } = this.watched;
    const doubts = (): string[] => [...(this.list.doubts?.values() ?? [])];
    if (!this.#fault && doubts().length === 0) return false;
    if (!stop) throw this.#fault ?? new WorkboardError('INVALID_REQUEST', doubts().join('\n'));
    const seqNow = async (): Promise<number> => (await client.status(series.name)).board.seq;
    const seq = await seqNow();
    while (!stop.aborted && (this.#fault || (doubts().length > 0 && seq === (await seqNow()))))
      await sleep(LOOK_EVERY_MS);
    return true;
  }

  #inTurn<T>(step: () => Promise<T>): Promise<T> {
    const next = this.#queue.then(step);
    this.#queue = next.catch(() => {});
    return next;
  }

  async #settledStamp(): Promise<string | undefined> {
    const { path } = this.watched.source;
    const begun = performance.now();
    let stamp = await stampOf(path);
    // By its size and not by the time taken, which a busy machine would make long for any list.
    const { input } = this.version;
    if (Array.isArray(input) && input.length > LARGE_FOLDER_FILES)
      this.#stampRestsUntil = begun + (performance.now() - begun) * REST_FACTOR;
    for (let [before, looks] = [this.#stamp, 0]; stamp !== before && looks < 20; looks++) {
      await sleep(SETTLE_MS);
      [before, stamp] = [stamp, await stampOf(path)];
    }
    return stamp;
  }

  async #takeUpEdit(): Promise<boolean> {
    const [ranBefore, ran] = [this.#ranLately, new Set(this.#running)];
    this.#ranLately = ran;
    const stamp = await this.#settledStamp();
    // A list that is moved away or deleted stands as it was last read.
    if (stamp === UNREADABLE || (stamp === this.#stamp && this.#pending !== 'due')) {
      if (this.#fault) for (const id of ranBefore) ran.add(id);
      return false;
    }
    try {
      const wrote = await this.#import((id) => ranBefore.has(id) || ran.has(id));
      this.#fault = undefined;
      return wrote;
    } catch (error) {
      for (const id of ranBefore) ran.add(id);
      if (!hasCode(error, ...REFUSALS)) throw error;
      [this.#fault, this.#stamp, this.#pending] = [error, stamp, 'no'];
      this.watched.onEvent({
        type: 'notice',
        text: `No new claims until the list can be read again: ${messageOf(error)}`,
      });
      return false;
    }
  }

  async #import(hasRun: (id: string) => boolean): Promise<boolean> {
    const { client, source, options, ownTicks, onEvent } = this.watched;
    // An attempt that ends from now on makes it due again.
    this.#pending = 'waiting';
    const version = await source.read();
    const series = await withBoardAsItIs(client, this.watched.series);
    let { list, plan } = planSeries(version.list, series, options);
    const stateOf = (id: string): string | undefined => series.known.get(id)?.state;
    if (ownTicks.update(list, (id) => stateOf(id) !== 'done' && (hasRun(id) || stateOf(id) === 'claimed')))
      ({ list, plan } = planSeries(version.list, series, options));
    const applied = await applyPlan(client, series.name, plan, { keys: options.keys, onProgress() {} });
    [this.version, this.list, this.plan, this.#stamp] = [version, list, applied, version.stamp];
    const listed = new Set([...list.items.map(({ item }) => item.id), ...list.finished]);
    const unchanged = [
      ...applied.left.map(({ id }) => id),
      ...(list.doubts?.keys() ?? []),
      ...[...list.own].filter((id) => !listed.has(id)),
    ];
    if (!unchanged.some((id) => stateOf(id) === 'claimed' || this.#running.has(id))) this.#pending = 'no';
    const news = {
      ...applied,
      warnings: applied.warnings.filter(
        (text) => this.#isNews(text) && !text.includes('no longer in the list'),
      ),
      left: applied.left.filter(({ id }) => this.#isNews(id)),
    };
    for (const doubt of list.doubts?.values() ?? []) this.#sayOnce(doubt);
    if (writesIn(news) + news.left.length > 0) onEvent({ type: 'edited', board: series.name, plan: news });
    return writesIn(applied) > 0;
  }

  #isNews(key: string): boolean {
    return !this.#said.has(key) && Boolean(this.#said.add(key));
  }

  #sayOnce(text: string): void {
    if (this.#isNews(text)) this.watched.onEvent({ type: 'notice', text });
  }
}
