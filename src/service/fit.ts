// No reply may outgrow the server's payload limit, whatever the board holds.
import { invalid, WorkboardError } from '../protocol/errors.js';
import { LIMITS } from '../protocol/limits.js';
import { clip } from '../protocol/text.js';

interface Cut {
  chars: number;
  members: number;
  /** Fields that are left whole. */
  spare: readonly string[];
}

const WORK_FIELDS = [
  'detail',
  'shared',
  'data',
  'title',
  'after',
  'text',
  'items',
  'entries',
  'rows',
  'posted',
];

/** The hand-over is cut first, and the description of the work last. No cut reaches an id. */
const CUTS: readonly Cut[] = [
  { chars: 4000, members: 1000, spare: WORK_FIELDS },
  { chars: 600, members: 1000, spare: WORK_FIELDS },
  { chars: 600, members: 100, spare: WORK_FIELDS },
  { chars: 300, members: 10, spare: WORK_FIELDS },
  { chars: 300, members: 3, spare: WORK_FIELDS.filter((field) => field !== 'after') },
];

function shorten(value: unknown, cut: Cut, tally: { cuts: number }): unknown {
  if (typeof value === 'string') {
    if (value.length > cut.chars) tally.cuts++;
    return clip(value, cut.chars);
  }
  if (Array.isArray(value)) {
    if (value.length > cut.members) tally.cuts++;
    return value.slice(-cut.members).map((member) => shorten(member, cut, tally));
  }
  if (value === null || typeof value !== 'object') return value;
  const before = tally.cuts;
  const fields = Object.entries(value).map(([name, field]) => [
    name,
    cut.spare.includes(name) ? field : shorten(field, cut, tally),
  ]);
  if (tally.cuts > before && 'id' in value) fields.push(['truncated', true]);
  return Object.fromEntries(fields);
}

/** A reply as JSON, with long texts and lists cut if it would not fit. */
export function encodeReply(reply: object, maxBytes: number): string {
  let json = JSON.stringify(reply);
  for (const cut of CUTS) {
    if (Buffer.byteLength(json) <= maxBytes) return json;
    json = JSON.stringify(shorten(reply, cut, { cuts: 0 }));
  }
  if (Buffer.byteLength(json) <= maxBytes) return json;
  const error = new WorkboardError(
    'UNCERTAIN',
    `the request was carried out, but its reply does not fit the server's max_payload of ${maxBytes} bytes; raise that to 1 MiB`,
  );
  return JSON.stringify({ ok: false, error });
}

/** Gathers one page, ending it early where it would outgrow the payload limit. It always takes one row. */
export class Page<T> {
  readonly rows: T[] = [];
  private bytes = 0;

  constructor(
    private readonly maxBytes: number,
    readonly limit: number = LIMITS.defaultPage,
  ) {}

  /** False if the row belongs on the next page. */
  add(row: T): boolean {
    if (this.rows.length === this.limit) return false;
    this.bytes += Buffer.byteLength(JSON.stringify(row)) + 1;
    if (this.rows.length > 0 && this.bytes > this.maxBytes - 1024) return false;
    this.rows.push(row);
    return true;
  }
}

/** A cursor that counts, such as a `seq` or an ordinal. */
export function readCursor(cursor: string | null | undefined, otherwise = 0): number {
  if (cursor === undefined || cursor === null) return otherwise;
  if (/^\d{1,15}$/.test(cursor)) return Number(cursor);
  throw invalid('cursor', 'cursor is not one that this verb gave; pass it on as it came, or leave it out');
}
