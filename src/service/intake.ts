// An instance's place in the queue group that takes requests.
import type { Msg, NatsConnection, Subscription } from '@nats-io/transport-node';
import { allRequestsSubject } from '../protocol/subjects.js';

export const QUEUE_GROUP = 'workboard';
const RAISED_WEIGHT = 32;

export class Intake {
  private readonly subscriptions: Subscription[] = [];
  private isOpen = true;

  constructor(
    private readonly connection: NatsConnection,
    private readonly namespace: string,
    private readonly callback: (error: Error | null, message: Msg) => void,
  ) {
    this.outweighStaleRoute(false);
  }

  /**
   * A cluster picks among a group's subscriptions at random, those on a server that is cut off included. While
   * there may be such a one, the instance subscribes many times, so that few requests go to it.
   */
  outweighStaleRoute(isPossible: boolean): void {
    const { connection, subscriptions, callback } = this;
    if (!this.isOpen || connection.isClosed()) return;
    const weight = isPossible ? RAISED_WEIGHT : 1;
    while (subscriptions.length < weight)
      subscriptions.push(
        connection.subscribe(allRequestsSubject(this.namespace), { queue: QUEUE_GROUP, callback }),
      );
    for (const extra of subscriptions.splice(weight)) extra.drain().catch(() => {});
  }

  /** Takes the requests that are on their way, and no more. */
  async drain(): Promise<void> {
    this.isOpen = false;
    await Promise.allSettled(this.subscriptions.map((subscription) => subscription.drain()));
  }

  close(): void {
    this.isOpen = false;
    for (const subscription of this.subscriptions) subscription.unsubscribe();
  }
}
