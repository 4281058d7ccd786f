// A board that is kept as plain messages. It stands in for the service: it keeps the clock, lapses
// claims that ran out, and hands each line to the fold as an entry.

import type { Entry, Event, Settings } from '../../board/events.js';
import { apply } from '../../board/fold.js';
import { type Lease, leaseOf } from '../../board/leases.js';
import type { Attempt, Item } from '../../board/model.js';
import { BoardState, type Consequence } from '../../board/state.js';
import { rulesOf } from '../../board/versions.js';
import { seal } from '../../log/entry.js';
import { SERVICE_ACTOR } from '../../log/envelope.js';
import type { Conflict } from '../../log/fold.js';
import { durationMs, formatDuration } from '../../protocol/units.js';
import { eventOf, ROOM, workerOn } from './events.js';
import { flakeEvents, landingEvents } from './landing.js';
import type { ItemStatement, MoveStatement, Statement } from './statements.js';
import { type Moment, place } from './time.js';
import type { Message } from './transcript.js';

const DERIVED_STATES: Partial<Record<ItemStatement['verb'], string>> = {
  WITHDRAWN: 'withdrawn',
  PARKED: 'parked',
  REOPENED: 'open',
};

// A time without a date that is further back than this is taken to be on the next day.
const LOOK_BACK_MS = 3_600_000;

export interface Setup {
  name: string;
  room: string;
  settings: Settings;
  /** When the transcript starts, as near as can be told. */
  start: number;
  /** Whether the lease was stated, so that a claim's `until` tells when it was made. */
  leaseKnown: boolean;
}

export class Room {
  readonly board: BoardState;
  readonly entries: Entry[] = [];
  readonly conflicts: (Conflict & { line: number })[] = [];
  readonly renewals = new WeakMap<Attempt, Lease>();
  private now: number;
  private line = 0;
  private announced = false;
  private move: MoveStatement | undefined;
  /** The moves that the fold derived, which `tail` prints as lines of their own. */
  private derived: Consequence[] = [];

  constructor(private readonly setup: Setup) {
    this.board = new BoardState(setup.name);
    this.now = setup.start;
  }

  read(statement: Statement, { line, at, speaker = ROOM }: Message): void {
    this.line = line;
    if (at) this.now = this.place(at);
    if (!this.board.opened || (statement.kind === 'open' && this.announced)) this.open();
    this.announced ||= statement.kind === 'open';
    if (statement.kind === 'configure' && (statement.leaseMs ?? statement.maxReworks) !== undefined) {
      const { leaseMs, maxReworks } = statement;
      const body = {
        lease: leaseMs === undefined ? undefined : formatDuration(leaseMs),
        max_reworks: maxReworks,
      };
      this.store({ type: 'configured', item: null, body, text: {} }, speaker);
    } else if (statement.kind === 'move') {
      this.move = statement;
      if (statement.flakes > 0) this.storeIntent(flakeEvents(this.board, statement));
    } else if (statement.kind === 'answer') {
      const body = { question_id: statement.question, answer_hash: `line ${line}` };
      this.store({ type: 'answered', item: null, body, text: { answer: statement.answer } }, statement.actor);
    } else if (statement.kind === 'close') {
      const body = { outcome: statement.outcome, cause: 'called' } as const;
      this.store({ type: 'closed', item: null, body, text: { next: statement.next } }, speaker);
    } else if (statement.kind === 'item') {
      if (statement.until) this.claim(statement, statement.until, at !== undefined);
      else this.readItemLine(statement, speaker);
    }
  }

  private place(moment: Moment): number {
    const earliest = this.board.opened ? this.now - LOOK_BACK_MS : this.now;
    return place(moment, Math.max(0, earliest));
  }

  private open(): void {
    const { settings, room } = this.setup;
    this.store({ type: 'opened', item: null, body: settings, text: { room } }, ROOM);
  }

  private readItemLine(statement: ItemStatement, speaker: string): void {
    const item = this.board.items.get(statement.item);
    const state = DERIVED_STATES[statement.verb];
    const index = this.derived.findIndex((move) => move.item === statement.item && move.state === state);
    if (index >= 0) return void this.derived.splice(index, 1);
    // A close withdraws what was recalled, and says so before its record.
    if (statement.verb === 'WITHDRAWN' && item?.claim?.recalled) return;
    // Such a pass only brings evidence, which a line does not tell from a note.
    if (statement.verb === 'PASSED' && item?.state === 'done' && !item.failedWhenDone) return;
    if (statement.verb === 'WITHDRAWN') this.lapseIfRunOut(item);
    if (statement.verb === 'LANDED' || statement.verb === 'REVERTED')
      return void this.storeIntent(landingEvents(this.board, statement, this.move));
    // It follows a verdict that passed the work as not delivered, which never waited to land.
    if (statement.verb === 'DISPOSED' && item?.state === 'landing')
      this.store({ type: 'reopened', item: item.id, body: {}, text: {} }, ROOM);
    const stated = eventOf(statement, this.board, speaker);
    if (stated?.event.type === 'lapsed' && item?.attempts.at(-1)?.outcome === 'lapsed') return;
    if (stated) this.store(stated.event, stated.actor);
  }

  private claim({ item: id, fields }: ItemStatement, end: Moment, stamped: boolean): void {
    const item = this.board.items.get(id);
    const worker = workerOn(item, fields[0] ?? '');
    const leaseMs = durationMs(this.board.settings.lease);
    const until = this.place(end);
    // Without a time stamp, a claim is taken to be made one lease before its end.
    if (!stamped && this.setup.leaseKnown) this.now = Math.max(this.now, until - leaseMs);
    if (item?.claim?.worker === worker) {
      this.renewals.set(item.claim, { until, renewedAt: this.now, activeAt: this.now });
      return;
    }
    this.lapseIfRunOut(item);
    if (!item?.claim) this.lapseIfRunOut(this.board.held.get(worker));
    const body = { attempt: `line-${this.line}`, worker, until, lease_ms: leaseMs };
    this.store({ type: 'claimed', item: id, body, text: {} }, worker);
  }

  /** Only when another line needs it: a claim past its `until` may have been renewed unannounced. */
  private lapseIfRunOut(item: Item | undefined): void {
    const hasRunOut = (claim: Attempt): boolean => leaseOf(claim, this.renewals).until <= this.now;
    if (!item?.claim || !hasRunOut(item.claim)) return;
    const body = { attempt: item.claim.id, worker: item.claim.worker, counts: false };
    this.store({ type: 'lapsed', item: item.id, body, text: {} }, SERVICE_ACTOR);
  }

  private storeIntent([begun, settled]: [Event, Event]): void {
    this.store(begun, ROOM);
    if (this.board.landing.intent) this.store(settled, ROOM);
  }

  private store(event: Event, actor: string): void {
    const { board } = this;
    const hlc = { ms: this.now, n: board.seq };
    const origin = { prev: null, hlc, replica: 'replay', actor, op: null, part: 0, request: null };
    const entry = seal(event, { ...origin, rules: rulesOf(board), board: board.name });
    this.entries.push(entry);
    const { conflict } = apply(board, entry);
    if (conflict) this.conflicts.push({ ...conflict, line: this.line });
    else this.derived = [...(board.consequences.get(board.seq) ?? [])];
  }
}
