// Whether an instance can serve, and how far its view is behind.
import pTimeout from 'p-timeout';
import { messageOf } from '../../protocol/errors.js';
import type { Instance } from '../instance.js';

const TIMEOUT_MS = 1000;

export interface Health {
  /** Why it cannot serve, if it cannot. */
  notReady: string | undefined;
  /** Revisions of the history that the view lacked when it was asked. */
  lag: number;
}

export class HealthCheck {
  started = false;
  private running: Promise<Health> | undefined;

  constructor(private readonly instance: Instance) {}

  /** Callers share the check in flight, so that probes add no load. */
  check(): Promise<Health> {
    this.running ??= this.probe().finally(() => {
      this.running = undefined;
    });
    return this.running;
  }

  private async probe(): Promise<Health> {
    const { view, store, stopping } = this.instance;
    let { lag } = view.progress;
    if (stopping) return { lag, notReady: 'the service is stopping' };
    if (!this.started) return { lag, notReady: 'the service is starting' };
    const catchUp = async (): Promise<undefined> => {
      view.requireFollowing();
      const end = await store.history.lastRevision();
      lag = Math.max(0, end - view.progress.position);
      await view.progress.reached(end);
    };
    const message = 'the history could not be reached and read within a second';
    const notReady = await pTimeout(catchUp(), { milliseconds: TIMEOUT_MS, message }).catch(messageOf);
    return { lag, notReady };
  }
}
