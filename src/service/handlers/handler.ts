import type { Reply, Request, Verb } from '../../protocol/verbs/index.js';
import type { Instance } from '../instance.js';
import type { Turn } from '../turns.js';

/** A request that has passed its verb's schema. */
export interface Call<V extends Verb> {
  verb: V;
  actor: string;
  board: string;
  request: Request<V>;
  /** Absent if it did not come over the wire. */
  turn?: Turn;
}

export type Handler<V extends Verb> = (instance: Instance, call: Call<V>) => Promise<Reply<V>>;
export type Handlers<V extends Verb> = { [K in V]: Handler<K> };

export function replayMark(replayed: boolean): { replayed?: true } {
  return replayed ? { replayed } : {};
}
