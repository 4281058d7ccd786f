// One compare-and-set on a log, and the wait for the fold's judgement of it.
import { setTimeout as sleep } from 'node:timers/promises';
import type { LogEntry } from '../log/envelope.js';
import { encodeEntry, entryKey } from '../log/stored.js';
import { faultOf, uncertain } from '../protocol/errors.js';
import type { Store } from '../store/store.js';
import type { Folded, LiveLog } from './live-log.js';
import type { LogSet } from './log-set.js';
import type { View } from './view.js';

const RIVAL_WAIT_MS = 256;

export interface Appended<E extends LogEntry, L> {
  log: L;
  folded: Folded<E>;
}

export class Appender<E extends LogEntry, L extends LiveLog<E>> {
  constructor(
    private readonly store: Store,
    private readonly view: View,
    private readonly logs: LogSet<E, L>,
  ) {}

  /** Gives nothing if another write took the entry's key first. `onFolded` is called before the view tells of the entry. */
  async append(
    log: L,
    entry: E,
    summary: object | null,
    onFolded?: () => void,
  ): Promise<Appended<E, L> | undefined> {
    const { expected } = this.logs;
    const key = entryKey(log.format, entry);
    const head = log.heads.get(key);
    const value = encodeEntry(entry, summary);
    let appended: Appended<E, L> | undefined;
    log.pins++;
    expected.set(key, {
      entry,
      value,
      folded(into, folded) {
        appended = { log: into, folded };
        expected.delete(key);
        onFolded?.();
      },
    });
    try {
      const revision = await this.store.history.put(key, value, head?.revision ?? 0, log.lostUpTo(key));
      if (revision !== null && !appended)
        await this.awaitFold(revision, () => appended !== undefined, log.name);
      if (revision === null && this.store.describe().replicas > 1)
        await this.awaitWinner(log.name, () => log.heads.get(key)?.revision !== head?.revision);
      return appended;
    } finally {
      if (!appended) expected.delete(key);
      log.pins--;
    }
  }

  /**
   * While a partition heals, a write can reach two leaders, and the deposed one may refuse what the other stores.
   * So on a cluster a refusal counts only once the history shows which write took the key.
   */
  private async awaitWinner(name: string, isTaken: () => boolean): Promise<void> {
    try {
      for (let waitMs = 1; !isTaken() && waitMs <= RIVAL_WAIT_MS; waitMs *= 2) {
        await this.view.sync();
        if (!isTaken()) await sleep(waitMs);
      }
      if (!isTaken()) await this.logs.reread(name);
    } catch (cause) {
      if (!isTaken()) throw uncertain(`a leader refused the write, and then: ${faultOf(cause)}`, cause);
    }
    if (!isTaken()) throw uncertain('a leader refused the write, and the history does not show why');
  }

  private async awaitFold(revision: number, isFolded: () => boolean, name: string): Promise<void> {
    try {
      await this.view.progress.reached(revision);
      if (isFolded()) return;
      this.logs.logs.get(name)?.requireServed();
      throw this.view.contradiction(
        `the history went back in time: revision ${revision} was given out twice`,
      );
    } catch (cause) {
      throw uncertain(`the write was stored, but its outcome is not known: ${faultOf(cause)}`, cause);
    }
  }
}
