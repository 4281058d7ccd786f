import type { Link } from './link.js';
import { nats } from './nats.js';

/** How much longer than its time limit a request may take on a slow link. */
export const MOST_DELAY_MS = 60_000;

/** Fails with a `TimeoutError` after `ms`, but starts that time again while the link is held up by data. */
export function withDeadline<T>(reply: Promise<T>, ms: number, link: Link | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    let settled = false;
    const expire = async (): Promise<void> => {
      const isHeldUp = await link?.isHeldUp();
      if (settled) return;
      if (isHeldUp) timer.refresh();
      else reject(new nats.TimeoutError());
    };
    const timer = setTimeout(expire, ms);
    const settle =
      <V>(pass: (value: V) => void) =>
      (value: V): void => {
        settled = true;
        clearTimeout(timer);
        pass(value);
      };
    reply.then(settle(resolve), settle(reject));
  });
}
