// The little that instances tell each other. Nothing unsafe rests on it.
import type { NatsConnection, Subscription } from '@nats-io/transport-node';
import { noticeSubject, peersSubject } from '../protocol/subjects.js';
import { jsonOf } from '../protocol/text.js';

const HEARTBEAT_MS = 400;
const MISSED_BEATS = 3;
/** By default a cluster goes on sending requests to a server that is cut off for about 90 s. */
const STALE_ROUTE_BEATS = 120_000 / HEARTBEAT_MS;
const BEATS_BETWEEN_NOTICES = 10;

export interface Replacement {
  board: string;
  worker: string;
  at: number;
}

type PeerMessage = { from: string } & Partial<Replacement>;

export class Peers {
  private readonly missed = new Map<string, number>();
  private readonly timer = setInterval(() => this.beat(), HEARTBEAT_MS).unref();
  private readonly subscription: Subscription;
  /** This instance's place among those that are up. */
  place = { index: 0, count: 1 };
  connected = true;
  /** Told when the cluster may have begun to send requests to a lost subscription, and when that is over. */
  onStaleRoute: ((isPossible: boolean) => void) | undefined;
  private stopped = false;
  private staleRouteBeats = 0;

  constructor(
    private readonly connection: NatsConnection,
    private readonly namespace: string,
    private readonly instance: string,
    onReplacement: (replacement: Replacement) => void,
  ) {
    this.subscription = connection.subscribe(peersSubject(namespace, '*'), {
      callback: (error, message) => {
        const content = error ? undefined : jsonOf<PeerMessage>(message.string());
        if (typeof content?.from !== 'string' || content.from === instance) return;
        const isNew = !this.missed.has(content.from);
        this.missed.set(content.from, 0);
        if (isNew) this.recount();
        if (content.worker !== undefined) onReplacement(content as Replacement);
      },
    });
    this.say('beat', {});
    void this.watchConnection();
  }

  /** A worker's earlier wait may be on another instance. */
  replace(replacement: Replacement): void {
    this.say('replace', replacement);
  }

  /** Tells clients to send their waiting requests again: the instance that held them may be gone. */
  askForResend(): void {
    if (!this.connection.isClosed())
      this.connection.publish(noticeSubject(this.namespace), '{"resend":true}');
  }

  stop(): void {
    this.stopped = true;
    clearInterval(this.timer);
    this.subscription.unsubscribe();
  }

  private async watchConnection(): Promise<void> {
    for await (const { type } of this.connection.status()) {
      if (this.stopped) return;
      if (type === 'disconnect' || type === 'reconnect') this.connected = type === 'reconnect';
      // Requests and replies on their way when the connection broke are lost, and their clients cannot know.
      if (type === 'reconnect') this.noteLoss();
    }
  }

  /** In a cluster, a wait that is sent again may be routed to the lost subscription too, so the notice is repeated. */
  private noteLoss(): void {
    if (this.connection.info?.cluster) {
      this.staleRouteBeats = STALE_ROUTE_BEATS;
      this.onStaleRoute?.(true);
    }
    this.askForResend();
  }

  private say(topic: string, content: Partial<Replacement>): void {
    if (this.connection.isClosed()) return;
    this.connection.publish(
      peersSubject(this.namespace, topic),
      JSON.stringify({ from: this.instance, ...content }),
    );
  }

  private beat(): void {
    this.say('beat', {});
    if (this.staleRouteBeats > 0 && --this.staleRouteBeats % BEATS_BETWEEN_NOTICES === 0) {
      this.onStaleRoute?.(this.staleRouteBeats > 0);
      this.askForResend();
    }
    for (const [peer, missed] of this.missed) {
      this.missed.set(peer, missed + 1);
      if (missed < MISSED_BEATS) continue;
      this.missed.delete(peer);
      this.recount();
      this.noteLoss();
    }
  }

  private recount(): void {
    const all = [this.instance, ...this.missed.keys()].sort();
    this.place = { index: all.indexOf(this.instance), count: all.length };
  }
}
