// Every write to a knowledge base goes through here.
import { BASE_RULES, type BaseEntry, type BaseEvent, isKeptApart, keyOf } from '../../knowledge/events.js';
import { check, deliveryKey } from '../../knowledge/fold.js';
import type { BaseState } from '../../knowledge/state.js';
import { seal } from '../../log/entry.js';
import type { Judgement } from '../../log/fold.js';
import { tick } from '../../log/hlc.js';
import type { Delivery } from '../../log/receipts.js';
import { salted } from '../../log/salt.js';
import { joinKey } from '../../log/stored.js';
import { faultOf, hasCode, unavailable, uncertain } from '../../protocol/errors.js';
import type { Store } from '../../store/store.js';
import { Appender } from '../append.js';
import type { LiveBase } from '../live-base.js';
import type { View } from '../view.js';
import type { People } from './people.js';

const MAX_LOST_RACES = 20;
const AT_ONCE = 200;

export interface BaseWrite {
  actor: string;
  /** Null for what is safe to repeat anyway. */
  delivery: Delivery | null;
  /** Called again after a lost race. Gives nothing if there is nothing to store. */
  decide(base: BaseState, now: number): BaseEvent | undefined;
  /** A decision is stored even if its rule refuses it, so that it is listed as a conflict. */
  isDecision?: boolean;
}

/** Neither `stored` nor `conflict` if there was nothing to store. */
export type Written = Partial<Pick<Judgement<BaseEntry>, 'stored' | 'conflict'>> & { replayed?: true };

/** Like `Promise.all`, but it fails only once no write is in flight, and with a doubt before any other failure. */
export async function allEnded<T>(writes: readonly Promise<T>[]): Promise<T[]> {
  const outcomes = await Promise.allSettled(writes);
  const doubt = outcomes.find((one) => one.status === 'rejected' && hasCode(one.reason, 'UNCERTAIN'));
  if (doubt?.status === 'rejected') throw doubt.reason;
  return Promise.all(writes);
}

/** The writes of one request. Those that run at once must be about different facts. */
export class BaseWrites {
  private hasStored = false;

  constructor(
    private readonly instance: { id: string; store: Store; view: View; people: People },
    public base: LiveBase,
  ) {}

  get state(): BaseState {
    return this.base.state;
  }

  async commit(write: BaseWrite): Promise<Written> {
    const { actor, delivery, isDecision } = write;
    const { store, view } = this.instance;
    for (let races = 0; races < MAX_LOST_RACES; races++) {
      // A new base is in the view only from its first entry on.
      this.base = await view.bases.get(this.base.name);
      const { state } = this.base;
      const earlier = delivery && this.earlier(delivery);
      if (earlier) return earlier;
      const now = store.clock.now();
      const event = write.decide(state, now);
      if (!event) return {};
      if (!isDecision) check(state, event, { actor, at: now, seq: state.seq + 1 });
      const judgement = await this.append(write, event, now);
      if (judgement && judgement.conflict?.code !== 'OP_REUSED') return judgement;
      await view.sync();
    }
    throw unavailable('other writes to the fact kept coming first');
  }

  /** In the order given. */
  async commitAll(writes: readonly BaseWrite[]): Promise<Written[]> {
    const results: Written[] = [];
    for (let at = 0; at < writes.length; at += AT_ONCE)
      results.push(...(await allEnded(writes.slice(at, at + AT_ONCE).map((write) => this.commit(write)))));
    return results;
  }

  /** "Nothing was written" no longer holds once a part of the request is stored. */
  failure(error: unknown): unknown {
    if (!this.hasStored || !hasCode(error, 'UNAVAILABLE')) return error;
    return uncertain(`a part of the request is stored, and then: ${faultOf(error)}`, error);
  }

  private earlier(delivery: Delivery): Written | undefined {
    const { receipts, conflicts, voidDeliveries } = this.state;
    const stored = receipts.partOf(delivery);
    const conflict = conflicts.get(voidDeliveries.get(deliveryKey(delivery)) ?? 0);
    if (stored) return { stored, replayed: true };
    return conflict && { conflict, replayed: true };
  }

  private async append(
    { actor, delivery }: BaseWrite,
    decided: BaseEvent,
    now: number,
  ): Promise<Written | undefined> {
    const { id, store, view, people } = this.instance;
    const { base } = this;
    const { op = null, part = 0, text } = delivery ?? {};
    const event = salted(decided, text?.ofPart(part));
    const isApart = isKeptApart(event);
    // First, so that no entry is ever without its text.
    if (isApart) await people.add(base.name, event.text);
    base.issued = tick(now, base.state.hlc, base.issued);
    const request = delivery && base.state.receipts.requestOf(delivery);
    const prev = base.heads.get(joinKey(base.storedName, keyOf(event)))?.id ?? null;
    const origin = { rules: BASE_RULES, prev, hlc: base.issued, replica: id, actor, op, part, request };
    const whole: BaseEntry = seal(event, { ...origin, base: base.name });
    const appended = await new Appender(store, view, view.bases).append(
      base,
      isApart ? { ...whole, text: {} } : whole,
      null,
    );
    if (appended) [this.base, this.hasStored] = [appended.log, true];
    if (isApart && whole.text_hash && !appended?.folded.stored)
      await people.erase(base.name, whole.text_hash);
    return appended?.folded;
  }
}
