// Read, decide, compare-and-set, and wait for the fold's judgement. Every write to a board goes through here.

import { setTimeout as sleep } from 'node:timers/promises';
import pTimeout from 'p-timeout';
import { capOfClaim } from '../board/caps.js';
import { type Entry, type Event, keyOf } from '../board/events.js';
import { check, summarize } from '../board/fold.js';
import { noSuchBoard } from '../board/guards.js';
import type { Stored } from '../board/model.js';
import type { BoardState } from '../board/state.js';
import { rulesOf } from '../board/versions.js';
import { seal } from '../log/entry.js';
import { tick } from '../log/hlc.js';
import type { Delivery } from '../log/receipts.js';
import { salted } from '../log/salt.js';
import { joinKey } from '../log/stored.js';
import { unavailable, WorkboardError } from '../protocol/errors.js';
import { extend } from '../protocol/extend.js';
import type { Store } from '../store/store.js';
import { Appender } from './append.js';
import type { LiveBoard } from './live-board.js';
import { type ClaimPartition, Reservations, resourcesOf } from './reservations.js';
import type { View } from './view.js';

const MAX_LOST_RACES = 100;
const SUSPECT_RACES = 30;
const WRITE_DEADLINE_MS = 10_000;

export interface Write {
  board: string;
  actor: string;
  /** Null for what no request repeats, such as the service's own entries. */
  delivery: Delivery | null;
  /** True for the one write that needs no board. */
  opens?: boolean;
  /** Called again whenever the board may have changed. Throws a refusal, or gives nothing if there is nothing to store. */
  decide(board: BoardState, now: number, reserved: Reservations): Event | undefined;
}

export interface Committed {
  board: LiveBoard;
  stored: Stored | undefined;
  replayed: boolean;
}

/** An event that its rule accepts, with what to store beside it. */
type Checked = { event: Event; summary: object | null };
type Decision = { checked?: Checked; stored?: Stored; refusal?: WorkboardError };

export class Writer {
  /** Called when a write has let go of what it reserved. */
  onRelease: (board: string) => void = () => {};
  private readonly byBoard = new Map<string, Reservations>();
  private readonly appender: Appender<Entry, LiveBoard>;

  constructor(
    private readonly store: Store,
    private readonly view: View,
    private readonly partition: ClaimPartition,
    private readonly instance: string,
  ) {
    this.appender = new Appender(store, view, view.boards);
  }

  reservations(board: string): Reservations {
    return this.byBoard.get(board) ?? new Reservations(this.partition);
  }

  /** On a board in memory, it decides and reserves before it first yields. Waiting claims rely on that. */
  async commit(write: Write): Promise<Committed> {
    const reserved = this.reservations(write.board);
    if (reserved.users++ === 0) this.byBoard.set(write.board, reserved);
    try {
      return await this.settle(write, reserved);
    } finally {
      if (--reserved.users === 0) this.byBoard.delete(write.board);
    }
  }

  private async settle(write: Write, reserved: Reservations): Promise<Committed> {
    const delivery = write.delivery ? [`op ${write.actor} ${write.delivery.op} ${write.delivery.part}`] : [];
    const deadline = performance.now() + WRITE_DEADLINE_MS;
    let fresh = false;
    for (let lostRaces = 0; lostRaces < MAX_LOST_RACES && performance.now() < deadline; ) {
      const found = this.view.boards.get(write.board);
      const board = found instanceof Promise ? await found : found;
      const now = this.store.clock.now();
      const { checked, stored, refusal } = this.decide(board.state, write, now, reserved);
      const event = checked?.event;
      const resources = event ? [...delivery, ...resourcesOf(event)] : delivery;
      const busy = reserved.busy(resources);
      if (busy) {
        await pTimeout(busy, { milliseconds: Math.max(1, deadline - performance.now()), message: false });
      } else if (!fresh && (!event || event.type === 'refused')) {
        // A write is checked again when it is folded. Any other answer rests on the view alone.
        await this.view.sync();
        fresh = true;
      } else if (refusal) {
        throw refusal;
      } else if (!checked) {
        return { board, stored, replayed: stored !== undefined };
      } else {
        const appended = await this.append(board, write, checked, now, reserved, resources);
        if (appended?.stored) return extend(appended, { replayed: false });
        if (checked.event.type === 'claimed') this.partition.collided(board.state);
        // Perhaps the rival is no writer, but a revision that the view lacks.
        if (lostRaces === SUSPECT_RACES) await this.view.boards.reread(board.name);
        if (lostRaces++ > 1) await sleep(Math.random() * Math.min(lostRaces, 20));
        await this.view.sync();
        fresh = true;
      }
    }
    throw unavailable('other writes to the item kept coming first');
  }

  private decide(board: BoardState, write: Write, now: number, reserved: Reservations): Decision {
    try {
      if (!board.opened && !write.opens) throw noSuchBoard(board.name);
      const stored = write.delivery && board.receipts.partOf(write.delivery);
      if (stored) return { stored };
      const event = write.decide(board, now, reserved);
      if (!event) return {};
      const change = check(board, event, { actor: write.actor, at: now, seq: board.seq + 1 });
      return { checked: { event, summary: summarize(board, event, change) } };
    } catch (error) {
      if (error instanceof WorkboardError) return { refusal: error };
      throw error;
    }
  }

  /** Gives no `stored` if another write got there first: on this key, or so that the fold voided this one. */
  private async append(
    board: LiveBoard,
    write: Write,
    { event, summary }: Checked,
    now: number,
    reserved: Reservations,
    resources: string[],
  ): Promise<Omit<Committed, 'replayed'> | undefined> {
    const { state } = board;
    const key = joinKey(board.name, keyOf(event));
    const head = board.heads.get(key);
    const claimed = event.type === 'claimed' ? state.items.get(event.item) : undefined;
    const cap = claimed && event.type === 'claimed' ? capOfClaim(state, claimed, event.body) : null;
    const free = reserved.reserve(resources, claimed, cap ?? 0);
    try {
      reserved.hlc = tick(now, state.hlc, reserved.hlc);
      const { op = null, part = 0, text } = write.delivery ?? {};
      const entry: Entry = seal(salted(event, text?.ofPart(part)), {
        rules: rulesOf(state),
        prev: head?.id ?? null,
        hlc: reserved.hlc,
        replica: this.instance,
        actor: write.actor,
        op,
        part,
        request: write.delivery && state.receipts.requestOf(write.delivery),
        board: board.name,
      });
      // Freed before the view tells of the entry, so that a waiting claim finds the item free.
      const appended = await this.appender.append(board, entry, summary, free);
      return appended && { board: appended.log, stored: appended.folded.stored };
    } finally {
      free();
      this.onRelease(board.name);
    }
  }
}
