// A point in time as a flag gives it: a date, a time, or a duration from now.
import { InvalidArgumentError } from 'commander';
import { z } from 'zod';
import { durationMs, isDuration } from '../protocol/units.js';

const written = z.union([
  z.iso.date(),
  z.iso.datetime({ offset: true }),
  z.iso.datetime({ offset: true, precision: -1 }),
]);
const YEAR_10000 = Date.UTC(10_000, 0);

/** Parses a flag into milliseconds since the epoch. A duration counts from now, in that direction. */
export function moment(direction: 'ago' | 'from now'): (text: string) => number {
  return (text) => {
    let time = Number.NaN;
    if (isDuration(text)) time = Math.max(0, Date.now() + durationMs(text) * (direction === 'ago' ? -1 : 1));
    else if (written.safeParse(text).success) time = Math.max(0, Date.parse(text));
    if (time < YEAR_10000) return time;
    throw new InvalidArgumentError(
      `It must be a duration such as 8h or 30d (${direction}), a date such as 2030-01-31, or a time with its zone such as 2030-01-31T14:30Z.`,
    );
  };
}
