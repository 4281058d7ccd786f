// The digest of the whole history up to a revision, which is what an audit cursor holds.
// It is never stored, since whoever rewrote the history could keep a stored one. An instance works it out when asked.
import { setTimeout as sleep } from 'node:timers/promises';
import pTimeout from 'p-timeout';
import { sha256 } from '../../log/hash.js';
import { invalid } from '../../protocol/errors.js';
import type { History, TimedRevision } from '../../store/store.js';

const MARK_EVERY = 1000;
const RECENT_KEPT = 4096;
/** What one slice reads, after which other requests have the connection to themselves. */
const SLICE = { revisions: 4000, chars: 4 * 1024 * 1024 };
/** A long reading rests for this part of the time that it took. */
const REST_FACTOR = 0.5;
/** Half of the digest, so that two cursors in a row do not let anyone try guesses at the text between them. */
const CURSOR_CHARS = 32;
const CURSOR = new RegExp(`^(0|[1-9]\\d{0,14})-[0-9a-f]{${CURSOR_CHARS}}$`);

/** A place in the history. `latest` is the latest time at which a revision up to it was stored. */
export interface Mark {
  revision: number;
  digest: string;
  latest: number;
}

export const START: Mark = { revision: 0, digest: '0'.repeat(64), latest: 0 };

export function cursorOf({ revision, digest }: Mark): string {
  return `${revision}-${digest.slice(0, CURSOR_CHARS)}`;
}

export function revisionOf(cursor: string): number {
  if (CURSOR.test(cursor)) return Number.parseInt(cursor, 10);
  throw invalid('cursor', 'cursor is not one that audit gave; pass it on as it came, or leave it out');
}

export class Chain {
  /** One for every `MARK_EVERY` revisions, as far as the history has been read. */
  private readonly marks = [START];
  /** Where the latest replies ended, since that is where their readers go on. */
  private readonly recent = new Map<number, Mark>();
  private wanted = 0;
  private reading: Promise<void> | undefined;

  constructor(private readonly history: History) {}

  /** Reads one slice at most, and gives where it ended. `visit` ends it early by returning false. */
  async walk(
    from: Mark,
    upTo: number,
    visit: (revision: TimedRevision, mark: Mark) => boolean = () => true,
  ): Promise<Mark> {
    let mark = from;
    let chars = 0;
    await this.history.range(from.revision, Math.min(upTo, from.revision + SLICE.revisions), (next) => {
      const { revision, key, value, storedAt } = next;
      const digest = sha256(`${mark.digest} ${key} ${value}`);
      mark = { revision, digest, latest: Math.max(mark.latest, storedAt) };
      if (revision === this.marks.length * MARK_EVERY) this.marks.push(mark);
      chars += value.length;
      return visit(next, mark) && chars < SLICE.chars;
    });
    return mark;
  }

  /** Nothing if the history is not read that far within the time. The reading then goes on. */
  async markAt(revision: number, waitMs: number): Promise<Mark | undefined> {
    const known = this.recent.get(revision);
    if (known) return known;
    const index = Math.floor(revision / MARK_EVERY);
    if (index >= this.marks.length) {
      this.wanted = Math.max(this.wanted, index * MARK_EVERY);
      this.reading ??= this.readOn().finally(() => {
        this.reading = undefined;
      });
      await pTimeout(this.reading, { milliseconds: waitMs, message: false });
    }
    let mark = this.marks[index];
    while (mark && mark.revision < revision) mark = await this.walk(mark, revision);
    return mark;
  }

  /** The furthest known place up to which all was stored before that time. */
  before(time: number): Mark {
    return this.marks.findLast(({ latest }) => latest < time) ?? START;
  }

  remember(mark: Mark): void {
    this.recent.delete(mark.revision);
    this.recent.set(mark.revision, mark);
    if (this.recent.size > RECENT_KEPT) this.recent.delete(this.recent.keys().next().value ?? 0);
  }

  stop(): void {
    this.wanted = 0;
  }

  private async readOn(): Promise<void> {
    for (let mark = this.marks.at(-1) ?? START; mark.revision < this.wanted; ) {
      const begun = performance.now();
      mark = await this.walk(mark, this.wanted);
      if (mark.revision < this.wanted) await sleep((performance.now() - begun) * REST_FACTOR);
    }
  }
}
