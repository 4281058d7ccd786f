import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Entry } from '../board/events.js';
import { noSuchBoard } from '../board/guards.js';
import type { BaseEntry } from '../knowledge/events.js';
import { BASE_LOG } from '../knowledge/fold.js';
import { Known } from '../log/known.js';
import { logOfKey, type Revision } from '../log/stored.js';
import { heapInUse } from '../os/heap.js';
import { faultOf, WorkboardError } from '../protocol/errors.js';
import { every } from '../store/clock.js';
import { readAtStart } from '../store/retry.js';
import type { Follower, Store } from '../store/store.js';
import { LiveBase } from './live-base.js';
import { LiveBoard } from './live-board.js';
import { LogSet } from './log-set.js';
import { Progress } from './progress.js';

const LEADER_LAG_MS = 512;
const EVICT_EVERY_MS = 2000;
const CLOSED_IDLE_MS = 30_000;
const CLOSED_KEPT = 4;
const START_AGAIN_MS = 500;

interface Events {
  trouble: [string | undefined];
  /** Following goes on after a break, during which the store may have been changed for another. */
  resumed: [];
  /** The history has a new revision, of the log that the store knows by this name. */
  revision: [string];
}

/** Follows the history, and folds each revision into its board or base. */
export class View extends EventEmitter<Events> {
  readonly progress: Progress;
  /** In memory are the open boards, and closed ones that were used lately. */
  readonly boards: LogSet<Entry, LiveBoard>;
  /** A base is read at its first use, and then stays in memory. */
  readonly bases: LogSet<BaseEntry, LiveBase>;
  /** Why the history cannot be followed now. Nothing is served meanwhile. */
  trouble: string | undefined;
  /** How far each log has been seen to go, by this instance or by its anchor. */
  readonly known = new Known();
  /** Keeps `known` beyond this process. */
  anchor: { open(): Promise<void>; note(log: string): void; save(): Promise<void> } | undefined;
  private followedFrom = 0;
  private stopped = false;
  private readonly stopEvicting: () => void;
  private follower: Follower | undefined;
  private asking: Promise<unknown> = Promise.resolve();
  private nextAsk: Promise<number> | undefined;

  constructor(private readonly store: Store) {
    super();
    // A feed from a replica that has fallen behind sees neither a gap nor silence.
    this.progress = new Progress(store.clock, () => this.follower?.recheck());
    this.boards = new LogSet(store, this, '', (name) => new LiveBoard(name));
    this.bases = new LogSet(store, this, BASE_LOG.keyPrefix, (name) => new LiveBase(name));
    this.stopEvicting = every(store.clock, EVICT_EVERY_MS, () => this.evict());
  }

  /** Follows the history from its present end, and reads the boards that have no DONE record yet. */
  async start(): Promise<void> {
    const { store, known } = this;
    const { history, records } = store;
    await readAtStart(store, async () => this.anchor?.open());
    const [recorded, last, stored] = await readAtStart(
      store,
      async () =>
        [new Set(await records.keys()), await history.last(), new Set(await history.logNames())] as const,
    );
    if (this.stopped) return;
    this.followedFrom = last?.revision ?? 0;
    this.progress.advance(this.followedFrom);
    known.endAt(this.followedFrom);
    for (const log of new Set([...stored, ...recorded, ...known.heads.keys()]))
      for (const logs of [this.boards, this.bases]) {
        const name = logs.nameOf(log);
        if (name !== undefined)
          logs.listings.set(name, { name, state: 'closed', revision: this.followedFrom });
      }
    const names = [...this.boards.listings.keys()];
    this.follower = history.follow(last, {
      revision: (revision) => this.receive(revision),
      trouble: (reason) => {
        if (reason === undefined) this.emit('resumed');
        this.report(reason);
      },
      lost: () => void this.startAgain(),
    });
    // After an accepted loss, a board may be open although it once had a record.
    const isClosed = (name: string): boolean =>
      recorded.has(name) && stored.has(name) && !known.heads.get(name)?.generation;
    for (const name of names.filter((other) => !isClosed(other)))
      await readAtStart(store, () => this.boards.load(name));
  }

  /** Notes that `known` accounts for all that was followed, unless a log that changed is yet to be read. */
  noteWatched(): void {
    if (this.boards.unread.size + this.bases.unread.size === 0 && this.trouble === undefined)
      this.known.watch([this.followedFrom + 1, this.progress.position]);
  }

  stop(): void {
    this.stopped = true;
    this.stopEvicting();
    this.follower?.stop();
    this.progress.stop();
  }

  /** The board with every write that was acknowledged before this call. */
  async fresh(name: string): Promise<LiveBoard> {
    await this.sync();
    const board = await this.boards.get(name);
    if (!board.state.opened) throw noSuchBoard(name);
    return board;
  }

  /** Waits until the view has every write that was acknowledged before this call. */
  async sync(): Promise<void> {
    this.requireFollowing();
    // One question serves all who arrived before it was sent.
    this.nextAsk ??= this.asking.then(() => {
      this.nextAsk = undefined;
      const answer = this.askForEnd();
      this.asking = answer.catch(() => {});
      return answer;
    });
    await this.progress.reached(await this.nextAsk);
  }

  /** The store said something that the followed history rules out. */
  contradiction(reason: string): WorkboardError {
    this.report(reason);
    this.follower?.recheck();
    return new WorkboardError('UNAVAILABLE', reason);
  }

  private async askForEnd(): Promise<number> {
    const seen = this.progress.position;
    let end = await this.store.history.lastRevision();
    // The view may be fed by a replica that applies committed writes a moment before the leader does.
    for (let waitMs = 2; end < seen && waitMs <= LEADER_LAG_MS; waitMs *= 2) {
      await sleep(waitMs);
      end = await this.store.history.lastRevision();
    }
    if (end < seen)
      throw this.contradiction(
        `the history went back in time, from revision ${seen} to ${end}, or its leader is changing`,
      );
    return end;
  }

  requireFollowing(): void {
    if (this.trouble !== undefined) throw new WorkboardError('UNAVAILABLE', this.trouble);
  }

  private report(trouble: string | undefined): void {
    if (trouble === this.trouble) return;
    this.trouble = trouble;
    if (trouble !== undefined) this.progress.fail(trouble);
    this.emit('trouble', trouble);
  }

  /** After the store has lost revisions. The boards that had some of them stop, and the others go on. */
  private async startAgain(): Promise<void> {
    while (!this.stopped) {
      this.follower?.stop();
      await Promise.all([this.boards.loaded(), this.bases.loaded()]);
      this.boards.clear();
      this.bases.clear();
      try {
        return await this.start();
      } catch (error) {
        this.follower?.stop();
        this.report(faultOf(error));
        await sleep(START_AGAIN_MS, undefined, { ref: false });
      }
    }
  }

  private receive(revision: Revision): void {
    const log = logOfKey(revision.key);
    const [board, base] = [this.boards.nameOf(log), this.bases.nameOf(log)];
    if (board !== undefined) this.boards.receive(board, revision);
    else if (base !== undefined) this.bases.receive(base, revision);
    else this.progress.advance(revision.revision);
    this.emit('revision', log);
  }

  private evict(): void {
    this.noteWatched();
    this.boards.retry();
    this.bases.retry();
    const closed = [...this.boards.logs.values()].filter(
      (board) => board.phase === 'closed' && board.pins === 0,
    );
    closed.sort((a, b) => b.usedAt - a.usedAt);
    const kept = heapInUse() < 0.5 ? CLOSED_KEPT : 0;
    closed.forEach((board, rank) => {
      if (performance.now() - board.usedAt > (rank < kept ? CLOSED_IDLE_MS : EVICT_EVERY_MS))
        this.boards.logs.delete(board.name);
    });
  }
}
