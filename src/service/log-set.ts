// The logs of one kind, as far as an instance has followed them.
import { EventEmitter } from 'node:events';
import type { LogEntry } from '../log/envelope.js';
import type { Known } from '../log/known.js';
import { markerOf } from '../log/restore.js';
import type { Revision } from '../log/stored.js';
import { NAME } from '../protocol/limits.js';
import type { Store } from '../store/store.js';
import type { Folded, LiveLog } from './live-log.js';
import { readLog } from './log-reading.js';
import type { Progress } from './progress.js';

/** A stopped log rests this many times as long as it took to read, before it is read again. */
const REST_FACTOR = 10;

export interface Listing {
  name: string;
  state: LiveLog<LogEntry>['phase'];
  revision: number;
}

/** A write of this instance's that has not come back yet. */
interface Expected<E extends LogEntry, L> {
  entry: E;
  value: string;
  folded(log: L, folded: Folded<E>): void;
}

interface Events<E extends LogEntry, L> {
  /** An entry was folded into a log that is being served. */
  entry: [L, Folded<E>];
  /** A log was loaded, restored or stopped, so anything about it may be new. */
  log: [L];
  /** The history has a new revision for the log of this name, loaded or not. */
  revision: [string];
}

interface Following {
  known: Known;
  progress: Progress;
  requireFollowing(): void;
}

export class LogSet<E extends LogEntry, L extends LiveLog<E>> extends EventEmitter<Events<E, L>> {
  readonly listings = new Map<string, Listing>();
  /** Those that are in memory. */
  readonly logs = new Map<string, L>();
  /** By key. An instance has at most one write in flight on a key. */
  readonly expected = new Map<string, Expected<E, L>>();
  /** Logs that have changed, and could not be read yet. */
  readonly unread = new Set<string>();
  private readonly loading = new Map<string, { arrived: Revision[]; loaded: Promise<L> }>();

  constructor(
    private readonly store: Store,
    private readonly view: Following,
    private readonly keyPrefix: string,
    private readonly create: (name: string) => L,
  ) {
    super();
  }

  /** Nothing if the store's log of that name is of another kind. */
  nameOf(stored: string): string | undefined {
    const name = stored.slice(this.keyPrefix.length);
    return stored.startsWith(this.keyPrefix) && NAME.test(name) ? name : undefined;
  }

  /** The log as far as this instance knows, at once if it is in memory. A name never seen gives an empty one. */
  get(name: string): L | Promise<L> {
    this.view.requireFollowing();
    const log = this.logs.get(name);
    if (!log)
      return this.listings.has(name)
        ? this.load(name).then((loaded) => loaded.requireServed())
        : this.create(name);
    log.usedAt = performance.now();
    return log.requireServed();
  }

  /** A log that is in the store, even if it has stopped or is being restored. */
  async inAnyPhase(name: string): Promise<L> {
    this.view.requireFollowing();
    const log = this.logs.get(name) ?? (await this.load(name));
    log.usedAt = performance.now();
    return log;
  }

  /** Reads a log from the store again, to learn whether it is whole. Gives it even if it has stopped. */
  async reread(name: string): Promise<L> {
    this.view.requireFollowing();
    await this.loading.get(name)?.loaded;
    return this.listings.has(name) ? this.load(name) : this.create(name);
  }

  /** Resolves once no log is being read. */
  async loaded(): Promise<void> {
    await Promise.allSettled([...this.loading.values()].map(({ loaded }) => loaded));
  }

  clear(): void {
    for (const name of [...this.logs.keys()]) this.drop(name);
    this.listings.clear();
    this.unread.clear();
  }

  receive(name: string, revision: Revision): void {
    if (!this.listings.has(name)) this.logs.set(name, this.create(name));
    const marker = markerOf(this.keyPrefix + name, revision);
    // What was restored is served only once it has been held against the anchor.
    if (marker?.replaces || marker?.restore === 'finished') this.drop(name);
    const log = this.logs.get(name);
    this.loading.get(name)?.arrived.push(revision);
    if (log) this.foldLive(log, revision);
    else this.loadLater(name);
    this.listings.set(name, {
      name,
      state: log?.phase ?? this.listings.get(name)?.state ?? 'closed',
      revision: revision.revision,
    });
    this.view.progress.advance(revision.revision);
    this.emit('revision', name);
  }

  /** Tries again to read what could not be read, or was not whole. A whole copy of the store may have come back. */
  retry(): void {
    for (const name of this.unread) this.loadLater(name);
    for (const { name, findings, restoring, rereadAt } of this.logs.values())
      if (findings.length > 0 && !restoring && performance.now() > rereadAt) this.load(name).catch(() => {});
  }

  load(name: string): Promise<L> {
    const running = this.loading.get(name);
    if (running) return running.loaded;
    const arrived: Revision[] = [];
    const begun = performance.now();
    const install = (log: L): L => {
      log.rereadAt = begun + (performance.now() - begun) * REST_FACTOR;
      this.loading.delete(name);
      return this.install(log);
    };
    const loaded = readLog<E, L>(
      this.store,
      this.view.known,
      () => this.create(name),
      arrived,
      install,
    ).catch((error: unknown) => {
      this.loading.delete(name);
      throw error;
    });
    this.loading.set(name, { arrived, loaded });
    return loaded;
  }

  /** Whoever still holds the log in memory must not act on it. */
  private drop(name: string): void {
    const log = this.logs.get(name);
    if (log) log.obstacle = `${log.label} is being read again; try again`;
    this.logs.delete(name);
  }

  private foldLive(log: L, revision: Revision): void {
    const wasServed = log.served;
    const expected = this.expected.get(revision.key);
    const own = expected?.value === revision.value ? expected : undefined;
    const folded = log.take(revision, own?.entry);
    this.note(log, revision.revision);
    if (folded) own?.folded(log, folded);
    if (folded && log.format.acceptsLoss?.(folded.entry) && !log.served) {
      // Another instance has found less in the store than this one has in memory.
      this.drop(log.name);
      this.loadLater(log.name);
      return;
    }
    if (log.served !== wasServed) this.emit('log', log);
    else if (folded && log.served) this.emit('entry', log, folded);
  }

  private note(
    { storedName, served, state: { seq, digest }, settled: { generation } }: L,
    through: number,
  ): void {
    if (served && seq > 0) this.view.known.note(storedName, { seq, digest, generation, through });
  }

  private loadLater(name: string): void {
    this.unread.add(name);
    this.load(name).catch(() => {});
  }

  private install(log: L): L {
    const { name } = log;
    const old = this.logs.get(name);
    this.unread.delete(name);
    if (old?.served && log.served) {
      // Writes in flight hold the old one. It can only lack deletion markers from before the log's opening.
      for (const [key, head] of log.heads)
        if (head.id === null && !old.heads.has(key)) old.heads.set(key, head);
      return old;
    }
    const hasChanged = !old || old.fault !== log.fault;
    this.drop(name);
    this.logs.set(name, log);
    const revision = Math.max(log.revision, this.listings.get(name)?.revision ?? 0);
    this.listings.set(name, { name, state: log.phase, revision });
    this.note(log, Math.max(log.revision, this.view.progress.position));
    log.usedAt = performance.now();
    if (hasChanged || log.served) this.emit('log', log);
    if (old && (hasChanged || old.revision !== log.revision)) this.emit('revision', name);
    return log;
  }
}
