// What a serving process does for its folder's credentials: it ends those that expire, and records changes.
import { statSync } from 'node:fs';
import pTimeout from 'p-timeout';
import { messageOf } from '../protocol/errors.js';
import { type Recorder, recordChanges } from './changes.js';
import { readRegistry, registryPath, withRegistry } from './registry.js';
import { endExpiredUsers } from './users.js';

/** The clock is read each time, since a timer for a far date would not count the time that a machine sleeps. */
const LOOK_EVERY_MS = 250;
const RETRY_MS = 5000;
/** A store that hangs must not hold the registry, since removals and expiries wait for that. */
const RECORD_MS = 3000;

interface Due {
  version: string;
  expiresAt: number;
  hasUnrecorded: boolean;
}

export class Upkeep {
  private timer: NodeJS.Timeout | undefined;
  private working: Promise<void> | undefined;
  private seen: Due | undefined;
  private failedAt = 0;
  private failure: string | undefined;

  constructor(
    private readonly dataDir: string,
    private readonly namespace: string,
    private readonly warn: (reason: string) => void,
  ) {}

  /** Resolves once what happened while no service ran is recorded, or has failed and will be tried again. */
  async start(record: Recorder): Promise<void> {
    const look = (): Promise<void> =>
      (this.working ??= this.look(record)
        .catch((error: unknown) => {
          this.failedAt = Date.now();
          if (this.failure !== messageOf(error)) this.warn(messageOf(error));
          this.failure = messageOf(error);
        })
        .finally(() => {
          this.working = undefined;
        }));
    this.timer = setInterval(look, LOOK_EVERY_MS).unref();
    await look();
  }

  async stop(): Promise<void> {
    clearInterval(this.timer);
    await this.working;
  }

  private async look(record: Recorder): Promise<void> {
    const { dataDir, namespace } = this;
    const isBackingOff = Date.now() < this.failedAt + RETRY_MS;
    // A store that takes no writes must not put off an expiry that comes due after the failure.
    if (isBackingOff && !(this.seen && this.failedAt < this.seen.expiresAt)) return;
    const { expiresAt, hasUnrecorded } = this.due();
    if (Date.now() < expiresAt && (!hasUnrecorded || isBackingOff)) return;
    await withRegistry(dataDir, async (registry) => {
      await endExpiredUsers(dataDir, registry);
      await recordChanges(dataDir, registry, namespace, (change) =>
        pTimeout(record(change), { milliseconds: RECORD_MS }),
      );
    });
  }

  /** The registry is read only when its file has changed. */
  private due(): Due {
    const { ino, mtimeMs, size } = statSync(registryPath(this.dataDir), { throwIfNoEntry: false }) ?? {};
    const version = `${ino} ${mtimeMs} ${size}`;
    if (this.seen?.version !== version) {
      this.seen = undefined;
      const { users, unrecorded } = readRegistry(this.dataDir);
      const times = users.flatMap(({ expires, expired }) => (expires && !expired ? Date.parse(expires) : []));
      const hasUnrecorded = unrecorded.some(({ namespace }) => namespace === this.namespace);
      this.seen = { version, expiresAt: Math.min(...times), hasUnrecorded };
    }
    return this.seen;
  }
}
