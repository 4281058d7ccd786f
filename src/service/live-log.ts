import { UnreadableEntry } from '../log/entry.js';
import type { LogEntry, Loss } from '../log/envelope.js';
import type { Judgement, LogState } from '../log/fold.js';
import type { EntryFormat, LogKind } from '../log/kind.js';
import { type Marker, markerOf } from '../log/restore.js';
import { decodeEntry, isDeleteMarker, type Revision, storedName } from '../log/stored.js';
import { messageOf, WorkboardError } from '../protocol/errors.js';
import { quote } from '../protocol/text.js';
import { Footprint } from './footprint.js';

export interface KeyHead {
  revision: number;
  /** Null if the key has no entry that can be read. */
  id: string | null;
}

export type Folded<E extends LogEntry> = Judgement<E> & { entry: E };

const FINDINGS_KEPT = 4;
const DIGEST_BYTES = 32;

/** Enough of an id to know it again, in a tenth of the memory. */
const idPrefix = (id: string): number => Number.parseInt(id.slice(0, 13), 16);

/** A log's state, with where its entries are in the bucket. */
export abstract class LiveLog<E extends LogEntry> {
  abstract readonly state: LogState<E>;
  /** Whether the entry that begins it has been folded. */
  abstract readonly isOpened: boolean;
  abstract readonly isClosed: boolean;
  /** How the commands for this kind of log start. */
  protected abstract readonly command: string;
  readonly storedName: string;
  readonly footprint = new Footprint();
  /** The latest entry on each key. */
  readonly heads = new Map<string, KeyHead>();
  /** The revision of each entry, by `seq` less one. */
  readonly revisions: number[] = [];
  revision = 0;
  restoring = false;
  /** The revision at which a journal took the place of the log's earlier history. */
  replacedAt = 0;
  /** What shows that entries are missing or changed. The fold goes on, so that the rest can be accepted. */
  readonly findings: string[] = [];
  /** Why the log cannot be served, where accepting a loss would not help. */
  obstacle: string | undefined;
  /** What accepted losses and restored journals have settled: see `Replacement`. */
  readonly settled = { generation: 0, through: 0, unreadable: 0, records: new Set<string>() };
  /** What an acceptance would have to settle, as it was when the log was read. */
  unsettled: { unreadable: number; record?: string | undefined } = { unreadable: 0 };
  /** When to look again whether the store has it whole, if it has stopped. */
  rereadAt = 0;
  /** What one replica lacked, if another had the log whole. */
  replicaFault: string | undefined;
  private readonly ids: number[] = [];
  /** The digest after each entry, packed. */
  private digests = Buffer.alloc(0);
  usedAt = performance.now();
  /** Writes that wait for this log to fold their entry. */
  pins = 0;

  constructor(
    readonly format: Pick<LogKind<E, never>, keyof EntryFormat<E> | 'acceptsLoss'>,
    readonly name: string,
  ) {
    this.storedName = storedName(format, name);
  }

  /** As messages name it, such as "board ops". */
  get label(): string {
    return `${this.format.noun} ${this.name}`;
  }

  /** Why the log has stopped, if it has. */
  get fault(): string | undefined {
    if (this.obstacle !== undefined || this.findings.length === 0 || this.restoring) return this.obstacle;
    return `${this.label} has stopped, because its history is not whole: ${this.findings.join(', and ')}. Put back a whole copy of the store (a replica or a newer backup), restore a journal with "${this.command} restore FILE", or go on without what is lost with "${this.command} accept-loss ${this.name}"`;
  }

  get phase(): 'open' | 'closed' | 'restoring' | 'stopped' {
    if (this.fault !== undefined) return 'stopped';
    if (this.restoring) return 'restoring';
    return this.isClosed ? 'closed' : 'open';
  }

  get served(): boolean {
    return this.obstacle === undefined && this.findings.length === 0 && !this.restoring;
  }

  /** Whether this is the entry that was folded at `seq`. */
  has(seq: number, entry: E): boolean {
    return this.ids[seq - 1] === idPrefix(entry.id);
  }

  digestAt(seq: number): string {
    return this.digests.toString('hex', (seq - 1) * DIGEST_BYTES, seq * DIGEST_BYTES);
  }

  /** The `seq` of the entry at a revision, if one was folded there. */
  seqAt(revision: number): number | undefined {
    let [low, high] = [0, this.revisions.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.revisions[middle] ?? 0) < revision) low = middle + 1;
      else high = middle;
    }
    return this.revisions[low] === revision ? low + 1 : undefined;
  }

  /** The revision up to which the store may know of writes to the key that the log does not. */
  lostUpTo(key: string): number | undefined {
    const upTo = Math.max(this.settled.through, this.replacedAt);
    return upTo > (this.heads.get(key)?.revision ?? 0) ? upTo : undefined;
  }

  found(finding: string): void {
    if (this.findings.length < FINDINGS_KEPT) this.findings.push(finding);
    else this.findings[FINDINGS_KEPT] = 'more';
  }

  requireServed(): this {
    if (this.served) return this;
    const message =
      this.fault ?? `${this.label} is being restored; if that was interrupted, run restore again`;
    throw new WorkboardError('UNAVAILABLE', message, { why: this.phase });
  }

  /** Folds the log's next revision. `own` is its entry, if this instance made it and need not check it. */
  take(revision: Revision, own?: E): Folded<E> | undefined {
    if (revision.revision <= this.revision || this.obstacle !== undefined) return undefined;
    this.revision = revision.revision;
    const marker = markerOf(this.storedName, revision);
    if (marker) return this.mark(marker);
    const before = this.heads.get(revision.key)?.id ?? null;
    const head: KeyHead = { revision: revision.revision, id: before };
    this.heads.set(revision.key, head);
    if (isDeleteMarker(revision)) return undefined;
    try {
      const entry = own ?? decodeEntry(this.format, revision);
      // In a merged journal, an entry may follow an older one than its key's latest.
      if (entry.prev !== before && entry.prev !== null && this.ids.lastIndexOf(idPrefix(entry.prev)) < 0)
        this.found(
          `an entry of ${entry.item === null ? `the ${this.format.noun}` : `item ${quote(entry.item)}`} is missing before revision ${revision.revision}`,
        );
      if (this.format.acceptsLoss?.(entry)) this.settle(entry.body as Loss);
      head.id = entry.id;
      this.ids.push(idPrefix(entry.id));
      this.revisions.push(revision.revision);
      const judgement = this.fold(entry, this.footprint.note(entry, revision.value));
      this.keepDigest();
      return { entry, ...judgement };
    } catch (error) {
      const finding = `the entry at revision ${revision.revision} cannot be read, as ${messageOf(error)}`;
      if (error instanceof UnreadableEntry && !error.mayBeNewer) this.found(finding);
      else this.obstacle = `${this.label} has stopped: ${finding}`;
      return undefined;
    }
  }

  /** `bytes` is the entry's stored size. */
  protected abstract fold(entry: E, bytes: number): Judgement<E>;

  /** Called where the log goes on after a restore or an accepted loss. */
  protected onResumed(): void {}

  private keepDigest(): void {
    const end = this.state.seq * DIGEST_BYTES;
    if (end > this.digests.length) this.digests = Buffer.concat([this.digests], 2 * end);
    this.digests.write(this.state.digest, end - DIGEST_BYTES, 'hex');
  }

  private settle({ generation, found, unreadable, record }: Loss): void {
    const { settled } = this;
    settled.generation = Math.max(settled.generation, generation);
    if (record !== undefined) settled.records.add(record);
    // A journal's acceptance speaks of the store that it came from.
    if (!this.restoring) {
      if (found !== this.state.digest) {
        this.found(`the entries before revision ${this.revision} are not those that were accepted there`);
        return;
      }
      Object.assign(settled, { through: this.revision, unreadable });
    }
    this.findings.length = 0;
    this.onResumed();
  }

  private mark({ restore, replaces }: Marker): undefined {
    this.restoring = restore !== 'finished';
    Object.assign(this.settled, replaces);
    if (replaces) this.replacedAt = this.revision;
    this.onResumed();
    return undefined;
  }
}
