import type { Options } from 'p-retry';

/** Every request goes through p-retry, which is slow to fill in options that are left out. So all are given. */
export const FOR_EVER = {
  retries: Number.POSITIVE_INFINITY,
  factor: 2,
  minTimeout: 0,
  maxTimeout: Number.POSITIVE_INFINITY,
  maxRetryTime: Number.POSITIVE_INFINITY,
  randomize: false,
  onFailedAttempt: () => {},
  shouldRetry: () => true,
  shouldConsumeRetry: () => true,
} satisfies Options;
