// An instance's knowledge bases: read when they are used, written in turn, and tidied by the hour.
import { setImmediate as nextTurn } from 'node:timers/promises';
import pTimeout from 'p-timeout';
import type { Logger } from 'pino';
import { dueAt } from '../../knowledge/decisions.js';
import { noSuchBase } from '../../knowledge/guards.js';
import { SERVICE_ACTOR } from '../../log/envelope.js';
import { logOfKey } from '../../log/stored.js';
import { faultOf } from '../../protocol/errors.js';
import { every } from '../../store/clock.js';
import type { Store } from '../../store/store.js';
import type { LiveBase } from '../live-base.js';
import type { View } from '../view.js';
import { People } from './people.js';
import { BaseWrites } from './writer.js';

const TIDY_EVERY_MS = 3_600_000;
const TIDY_WAIT_MS = 2000;
/** Other requests are heard between two such slices. */
const INDEXED_AT_ONCE = 250;

export class Bases {
  readonly people: People;
  readonly stop: () => void;
  private readonly lastWrite = new Map<string, Promise<unknown>>();

  constructor(
    private readonly id: string,
    private readonly store: Store,
    private readonly view: View,
    private readonly log: Logger,
  ) {
    this.people = new People(store);
    this.stop = every(store.clock, TIDY_EVERY_MS, () => void this.tidyAll());
  }

  /** The base with every write that was acknowledged before this call. */
  async fresh(name: string): Promise<LiveBase> {
    await this.view.sync();
    const base = await this.view.bases.get(name);
    if (!base.isOpened) throw noSuchBase(name);
    if (this.store.clock.now() - base.tidiedAt >= TIDY_EVERY_MS)
      await pTimeout(this.tidy(base), { milliseconds: TIDY_WAIT_MS, message: false });
    return base;
  }

  /** Like `fresh`, with its catalog up to date. */
  async searchable(name: string): Promise<LiveBase> {
    const base = await this.fresh(name);
    while (!base.catalog.catchUp(INDEXED_AT_ONCE)) await nextTurn();
    return base;
  }

  /** The base as far as this instance knows it, if it is in memory and little is left to index. */
  ifIndexed(name: string): LiveBase | undefined {
    const base = this.view.bases.logs.get(name);
    return base?.served && base.catalog.catchUp(INDEXED_AT_ONCE) ? base : undefined;
  }

  /** One request at a time writes to a base, so that an instance never races itself. */
  write<T>(name: string, work: (writes: BaseWrites) => Promise<T>): Promise<T> {
    const { id, store, view, people } = this;
    const run = async (): Promise<T> => {
      const writes = new BaseWrites({ id, store, view, people }, await view.bases.get(name));
      try {
        return await work(writes);
      } catch (error) {
        throw writes.failure(error);
      } finally {
        view.anchor?.note(writes.base.storedName);
      }
    };
    const result = (this.lastWrite.get(name) ?? Promise.resolve()).then(run);
    const ended: Promise<unknown> = result
      .catch(() => {})
      .then(() => this.lastWrite.get(name) === ended && this.lastWrite.delete(name));
    this.lastWrite.set(name, ended);
    return result;
  }

  /** It never fails: a store that takes no writes can still be read. */
  private async tidy(base: LiveBase): Promise<void> {
    base.tidiedAt = this.store.clock.now();
    await this.write(base.name, async (writes) => {
      const due = dueAt(writes.state, this.store.clock.now());
      await writes.commitAll(
        due.map((event) => ({ actor: SERVICE_ACTOR, delivery: null, decide: () => event })),
      );
      if (writes.state.textsApart.size > 0) await this.people.sweep(writes.state);
    }).catch((error: unknown) =>
      this.log.warn({ base: base.name, reason: faultOf(error) }, 'cannot tidy a base'),
    );
  }

  /** Facts about people are purged even if nobody uses their base. */
  private async tidyAll(): Promise<void> {
    const withPeople = await this.store.people.keys('*').catch(() => []);
    for (const name of new Set([...this.view.bases.logs.keys(), ...withPeople.map(logOfKey)]))
      await this.fresh(name).catch(() => {});
  }
}
