// A connection that Workboard made, and so may watch and move to another server.
import type { NatsConnection } from '@nats-io/transport-node';
import { Liveness, TICK_MS } from './liveness.js';
import { dialOthersFirst, keepRedialling, socketOf } from './redial.js';

/** A round trip that takes longer has queued behind data. */
const HELD_UP_MS = 400;

const links = new WeakMap<object, Link>();

/** Nothing for a connection that a user made. */
export function linkOf(connection: object): Link | undefined {
  return links.get(connection);
}

export class Link {
  private readonly liveness = new Liveness();
  private connectedAt: number | undefined = performance.now();
  private roundTrip: Promise<boolean> | undefined;
  private inCluster: boolean;

  private constructor(
    private readonly connection: NatsConnection,
    /** The JetStream domain, if one was named. */
    readonly domain: string | undefined,
  ) {
    this.inCluster = Boolean(connection.info?.cluster);
  }

  static watch(connection: NatsConnection, domain: string | undefined): void {
    const link = new Link(connection, domain);
    links.set(connection, link);
    void keepRedialling(connection);
    void link.watch();
  }

  /** Whether the server has peers to move to. */
  get canMove(): boolean {
    return this.inCluster;
  }

  /** Moves to the cluster's next server, unless it has been on this one for less than `stayMs`. */
  move(stayMs: number): void {
    if (!this.inCluster || this.connectedAt === undefined || performance.now() - this.connectedAt < stayMs)
      return;
    this.redial();
  }

  /** Waits for all that is on its way in either direction, and says whether that took long. */
  isHeldUp(): Promise<boolean> {
    if (this.connectedAt === undefined) return Promise.resolve(false);
    const started = performance.now();
    this.roundTrip ??= this.connection
      .flush()
      .then(
        () => performance.now() - started > HELD_UP_MS,
        () => false,
      )
      .finally(() => {
        this.roundTrip = undefined;
      });
    return this.roundTrip;
  }

  private redial(): void {
    dialOthersFirst(this.connection);
    this.connectedAt = undefined;
    this.connection.reconnect().catch(() => {});
  }

  private tick(): void {
    const socket = socketOf(this.connection);
    if (this.connectedAt === undefined || !socket) return;
    const maxPayload = this.connection.info?.max_payload ?? 0;
    const step = this.liveness.tick({ read: socket.bytesRead, written: socket.bytesWritten, maxPayload });
    if (step === 'ping')
      this.connection.flush().then(
        () => this.liveness.pong(),
        () => {},
      );
    if (step === 'give up') this.redial();
  }

  private async watch(): Promise<void> {
    const timer = setInterval(() => this.tick(), TICK_MS).unref();
    for await (const { type } of this.connection.status()) {
      if (type === 'disconnect') this.connectedAt = undefined;
      if (type !== 'reconnect') continue;
      this.connectedAt = performance.now();
      this.inCluster = Boolean(this.connection.info?.cluster);
      this.liveness.reset();
    }
    this.connectedAt = undefined;
    clearInterval(timer);
  }
}
