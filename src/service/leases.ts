// A claim's first `until` is in its entry. Renewals are not history, so they go to a key of the attempt's own.
import { notRenewable } from '../board/commands/claims.js';
import { claimNotHeld } from '../board/guards.js';
import { type Lease, leaseOf, type Renewals } from '../board/leases.js';
import type { Attempt, Item } from '../board/model.js';
import type { Outages } from '../board/outages.js';
import { shortId } from '../log/hash.js';
import { joinKey } from '../log/stored.js';
import { unavailable } from '../protocol/errors.js';
import { jsonOf } from '../protocol/text.js';
import type { Store } from '../store/store.js';
import type { LiveBoard } from './live-board.js';

const ATTEMPT_ID_CHARS = 16;
const MAX_RENEWAL_RACES = 10;

/** The mark that a lease has ended. `counts` says whether its lapse uses up an attempt. */
type Mark = { expired: true; counts?: boolean };

/** An attempt's key. The revision is 0 until its first renewal. */
export type StoredLease = { revision: number; mark?: Mark };

type Value = { until: number; renewed_at: number; active_at: number } | Mark;

function toValue({ until, renewedAt, activeAt }: Lease): Value {
  return { until, renewed_at: renewedAt, active_at: activeAt };
}

function note({ renewals }: LiveBoard, attempt: Attempt, lease: Lease): void {
  if (lease.until >= leaseOf(attempt, renewals).until) renewals.set(attempt, lease);
}

/** All that this instance knows of why a claim may not have been renewed. */
export function renewalsOf({ renewals, orphans }: LiveBoard, outages: Outages): Renewals {
  return {
    get: (attempt) => renewals.get(attempt),
    outages,
    isRestored: (attempt) => orphans.has(attempt.id) && !renewals.has(attempt),
  };
}

export class Leases {
  /** Told of each renewal through this instance. */
  onRenewal: (board: LiveBoard, item: Item, attempt: Attempt) => void = () => {};
  private minted = 0;

  constructor(
    private readonly store: Store,
    private readonly instance: string,
  ) {}

  /** An id that no other attempt has, and so no other lease. */
  newAttemptId(): string {
    return shortId(`${this.instance} ${this.store.clock.now()} ${this.minted++}`, ATTEMPT_ID_CHARS);
  }

  /** Also notes what it says among the board's renewals. */
  async read(board: LiveBoard, attempt: Attempt): Promise<StoredLease> {
    const found = await this.store.leases.get(joinKey(board.name, [attempt.id]));
    if (!found) return { revision: 0 };
    const value = jsonOf<Value>(found.value);
    // `nats kv del` leaves an empty value, which must not keep the claim from being renewed or from lapsing.
    if (!value) return { revision: found.revision };
    if (!('until' in value)) return { revision: found.revision, mark: value };
    note(board, attempt, { until: value.until, renewedAt: value.renewed_at, activeAt: value.active_at });
    return { revision: found.revision };
  }

  /** Learns of renewals that went through other instances, so that a reply can show them. */
  async refresh(board: LiveBoard, items: Iterable<Item | undefined>): Promise<void> {
    await Promise.all([...items].map((item) => item?.claim && this.read(board, item.claim)));
  }

  /**
   * Extends a lease by compare-and-set, so that an expired one cannot come back. If it has expired, `lapse`
   * is called to end the claim before the refusal.
   */
  async extend(
    board: LiveBoard,
    [item, attempt]: [Item, Attempt],
    read: StoredLease,
    idleMs: number,
    lapse: () => Promise<void>,
  ): Promise<void> {
    for (let races = 0; races < MAX_RENEWAL_RACES; races++) {
      const stored = races === 0 ? read : await this.read(board, attempt);
      const now = this.store.clock.now();
      const known = leaseOf(attempt, board.renewals);
      const isRestored = stored.revision === 0 && board.orphans.has(attempt.id);
      if (isRestored && now < known.until)
        throw notRenewable(item, known, 'restored', 'the board was restored without its leases');
      if (stored.mark || isRestored) {
        await lapse();
        if (item.claim !== attempt) throw claimNotHeld(item, attempt);
      } else {
        const lease = {
          until: Math.max(known.until, now + attempt.leaseMs),
          renewedAt: now,
          activeAt: Math.max(known.activeAt, now - idleMs),
        };
        if (await this.put(board, attempt, toValue(lease), stored.revision)) {
          note(board, attempt, lease);
          return this.onRenewal(board, item, attempt);
        }
      }
    }
    throw unavailable('the lease is changing too fast to be renewed');
  }

  /**
   * Ends a lease that is still at `revision`. It is a write because a deposed leader may answer a
   * read, but never acknowledges a write.
   */
  markExpired(board: LiveBoard, attempt: Attempt, revision: number, counts: boolean): Promise<boolean> {
    return this.put(board, attempt, { expired: true, counts }, revision);
  }

  private async put(board: LiveBoard, { id }: Attempt, value: Value, expected: number): Promise<boolean> {
    return (await this.store.leases.put(joinKey(board.name, [id]), JSON.stringify(value), expected)) !== null;
  }
}
