// One board on the real service, with its store in memory and a clock that the test moves.

import { pino } from 'pino';
import { type Entry, type Event, keyOf } from '../../src/board/events.js';
import { apply, BOARD_LOG } from '../../src/board/fold.js';
import { BoardState } from '../../src/board/state.js';
import { rulesOf } from '../../src/board/versions.js';
import { itemView } from '../../src/board/views.js';
import { seal } from '../../src/log/entry.js';
import { SERVICE_ACTOR } from '../../src/log/envelope.js';
import type { Judgement } from '../../src/log/fold.js';
import { tick } from '../../src/log/hlc.js';
import { encodeEntry, entryKey, joinKey } from '../../src/log/stored.js';
import { WorkboardError } from '../../src/protocol/errors.js';
import { validate } from '../../src/protocol/validate.js';
import { VERBS } from '../../src/protocol/verbs/index.js';
import { handle } from '../../src/service/handlers/index.js';
import { createInstance, type Instance } from '../../src/service/instance.js';
import { memoryStore } from '../../src/store/memory.js';
import { ManualClock } from './clock.js';

const log = pino({ enabled: false });

export class Sim {
  /** The test's own fold of the history, as an auditor would have it. */
  readonly board: BoardState;
  readonly entries: Entry[] = [];
  readonly clock = new ManualClock();
  readonly memory = memoryStore(this.clock);
  private readonly heads = new Map<string, { id: string; revision: number }>();
  private judgement!: Judgement<Entry>;
  private instance: Promise<Instance> | undefined;
  private failure: unknown;
  private count = 0;

  constructor(
    name = 'b',
    readonly replica = 'sim',
  ) {
    this.board = new BoardState(name);
    this.memory.history.follow(null, {
      revision: ({ key, revision, value }) => {
        const { entry } = JSON.parse(value);
        this.heads.set(key, { id: entry.id, revision });
        // A throw here would only reject the store's write, which `add` does not await and the service may catch.
        try {
          this.judgement = this.fold(entry);
        } catch (error) {
          this.failure ??= error;
        }
      },
      trouble: () => {},
    });
  }

  get now() {
    return this.clock.time;
  }

  /** Moves the time with no deadline coming due. `clock.advance` lets them. */
  set now(time: number) {
    this.clock.time = time;
  }

  /** A second board with the same history up to `seq`, which then goes its own way. */
  fork(replica: string, seq = this.board.seq) {
    const other = new Sim(this.board.name, replica);
    other.now = this.now;
    for (const entry of this.entries.slice(0, seq)) other.add(entry);
    return other;
  }

  /** Puts an entry on the history as it is. */
  add(entry: Entry) {
    const key = entryKey(BOARD_LOG, entry);
    void this.memory.history.put(key, encodeEntry(entry, null), this.heads.get(key)?.revision ?? 0);
    if (this.failure) throw this.failure;
    return this.judgement;
  }

  /** Stores an event unchecked, as an instance with a stale view might. */
  store(event: Event, actor = SERVICE_ACTOR, op: string | null = null) {
    const { board, replica } = this;
    const prev = this.heads.get(joinKey(board.name, keyOf(event)))?.id ?? null;
    const origin = { rules: rulesOf(board), prev, hlc: tick(this.now, board.hlc), replica, actor, op };
    return this.add(seal(event, { ...origin, part: 0, request: null, board: board.name }));
  }

  /** Gives the verb's reply or throws its refusal. */
  async send(actor: string, verb: string, body: object = {}): Promise<any> {
    const schema = (VERBS as any)[verb].request;
    const op = 'op' in schema.shape ? { op: `${this.replica}-${++this.count}` } : {};
    const request = validate(schema, { ...op, ...body });
    this.instance ??= this.start();
    return handle(await this.instance, { verb, actor, board: this.board.name, request } as any).finally(
      () => {
        if (this.failure) throw this.failure;
      },
    );
  }

  /** Opens the board as `boss`, with items whose titles are their ids unless given. */
  async open(settings: object = {}, ...items: (string | { id: string; [field: string]: unknown })[]) {
    await this.send('boss', 'open', settings);
    const drafts = items.map((it) =>
      typeof it === 'string' ? { id: it, title: it } : { title: it.id, ...it },
    );
    if (drafts.length > 0) await this.send('boss', 'post', { items: drafts });
    return this;
  }

  /** Sends a holder's verb for the item's latest attempt, as its worker. */
  asHolder(item: string, verb: string, body: object = {}) {
    const attempt = this.board.items.get(item)!.attempts.at(-1)!;
    return this.send(attempt.actor, verb, { item, attempt: attempt.id, ...body });
  }

  lapse(item: string) {
    const { id: attempt, worker } = this.board.items.get(item)!.claim!;
    return this.store({ type: 'lapsed', item, body: { attempt, worker, counts: true }, text: {} });
  }

  stall(item: string, kind: 'silent' | 'idle' = 'silent') {
    const { id: attempt, worker, startedAt: since } = this.board.items.get(item)!.claim!;
    this.store({ type: 'stalled', item, body: { attempt, worker, kind, since }, text: {} });
  }

  show(item: string) {
    return itemView(this.board, this.board.items.get(item)!);
  }

  protected fold(entry: Entry) {
    this.entries.push(entry);
    return apply(this.board, entry);
  }

  private async start() {
    const peers = { place: { index: 0, count: 1 }, replace() {} };
    const instance = createInstance({
      id: this.replica,
      durability: 'unknown',
      peers,
      store: this.memory,
      log,
      announce() {},
    });
    await instance.view.start();
    instance.uptime.start();
    return instance;
  }
}

export const boardWith: Sim['open'] = (...args) => new Sim().open(...args);

/** The refusal that a call ends in, if any. */
export async function refusalOf(call: () => unknown) {
  try {
    await call();
    return undefined;
  } catch (error) {
    if (error instanceof WorkboardError) return error.toJSON();
    throw error;
  }
}
