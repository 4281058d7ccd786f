import type { Pending } from '../board/commands/claims.js';
import type { Event } from '../board/events.js';
import type { Item } from '../board/model.js';
import { waitsForPaths } from '../board/reservations.js';
import type { BoardState } from '../board/state.js';
import type { Hlc } from '../log/hlc.js';

const CONTENDED_MS = 1000;
/** How far down the queue an instance looks for an item of its own partition. */
const PARTITION_WINDOW = 256;

type Wake = () => void;

/** What an event takes that another write of this instance must not take at the same time. */
export function resourcesOf(event: Event): string[] {
  if (event.item === null) return ['board'];
  const item = `item ${event.item}`;
  if (event.type === 'claimed') return [item, `worker ${event.body.worker}`];
  return event.type === 'linked' ? [item, 'links'] : [item];
}

/** One board's writes in flight on this instance, so that the instance never races itself. */
export class Reservations implements Pending {
  hlc: Hlc = { ms: 0, n: 0 };
  /** The commits under way, whether or not they hold anything. */
  users = 0;
  microUsd = 0;
  /** Each with those who wait for it, in order. */
  private readonly taken = new Map<string, Wake[]>();
  private readonly claiming = new Set<Item>();

  constructor(private readonly partition: ClaimPartition) {}

  get claims(): number {
    return this.claiming.size;
  }

  /** Resolves when the first of these resources that is taken is free again. Nothing if none is taken. */
  busy(resources: readonly string[]): Promise<void> | undefined {
    for (const resource of resources) {
      const queue = this.taken.get(resource);
      if (queue) return new Promise((resolve) => queue.push(resolve));
    }
    return undefined;
  }

  /** Takes the resources, and gives the function that frees them, which may be called twice. */
  reserve(resources: readonly string[], claimed: Item | undefined, capMicroUsd = 0): () => void {
    let isHeld = true;
    for (const resource of resources) this.taken.set(resource, []);
    if (claimed) this.claiming.add(claimed);
    this.microUsd += capMicroUsd;
    return () => {
      if (!isHeld) return;
      isHeld = false;
      if (claimed) this.claiming.delete(claimed);
      this.microUsd -= capMicroUsd;
      for (const resource of resources) {
        const waiting = this.taken.get(resource) ?? [];
        this.taken.delete(resource);
        this.handOn(resource, waiting);
      }
    };
  }

  /** Wakes one at a time, since all but one would decide again for nothing. If it takes the resource, the rest wait on. */
  private handOn(resource: string, waiting: Wake[]): void {
    const next = this.taken.get(resource);
    if (next) return void next.unshift(...waiting);
    waiting.shift()?.();
    if (waiting.length > 0) setImmediate(() => this.handOn(resource, waiting));
  }

  pick(board: BoardState, can: readonly string[], accept: (item: Item) => boolean): Item | undefined {
    const free = (item: Item): boolean =>
      !this.claiming.has(item) && accept(item) && !waitsForPaths(board, item, this.claiming);
    const mine = this.partition.filter(board);
    if (!mine) return board.ready.first(can, free);
    let looked = 0;
    return (
      board.ready.first(can, (item) => free(item) && (mine(item) || ++looked > PARTITION_WINDOW)) ??
      board.ready.first(can, free)
    );
  }
}

/**
 * Instances that all hand out the head of the queue collide on every claim. So while claims do
 * collide, each prefers its own partition of the items near the head.
 */
export class ClaimPartition {
  private readonly collidedAt = new WeakMap<BoardState, number>();

  constructor(private readonly place: () => { index: number; count: number }) {}

  collided(board: BoardState): void {
    this.collidedAt.set(board, performance.now());
  }

  filter(board: BoardState): ((item: Item) => boolean) | undefined {
    const collidedAt = this.collidedAt.get(board);
    if (collidedAt === undefined || performance.now() - collidedAt > CONTENDED_MS) return undefined;
    const { index, count } = this.place();
    return (item) => item.ordinal % count === index;
  }
}
