// The log of credentials and refusals. It lies on one key of the history, and so is in one order with the boards.
// Each revision says where the log stands, so a write needs only the latest, and no instance holds the log in memory.
import pRetry from 'p-retry';
import { z } from 'zod';
import { ACCESS_FORMAT, type AccessEntry, type AccessEvent } from '../../journal/access.js';
import { seal } from '../../log/entry.js';
import { ENVELOPE_FIELDS } from '../../log/envelope.js';
import { nextDigest } from '../../log/hash.js';
import { tick } from '../../log/hlc.js';
import { decodeEntry, encodeEntry, type Revision } from '../../log/stored.js';
import { hasCode, unavailable } from '../../protocol/errors.js';
import { jsonOf } from '../../protocol/text.js';
import { ACCESS_LOG } from '../../protocol/verbs/audit.js';
import type { Store } from '../../store/store.js';
import type { View } from '../view.js';

const KEY = `${ACCESS_LOG}.log`;
const OPS_KEPT = 8;
const RETRY = { retries: 6, minTimeout: 5, randomize: true };

/** `ops` has the latest of each type of entry, so that a write which is sent again is not stored twice. */
const summary = z.object({
  seq: z.int(),
  digest: z.string(),
  ops: z.record(z.string(), z.array(z.string())),
});
const stored = z.object({ entry: z.object({ id: ENVELOPE_FIELDS.id, hlc: ENVELOPE_FIELDS.hlc }), summary });

type Stored = z.infer<typeof stored>;

const storedIn = ({ value }: Revision): Stored | undefined => stored.safeParse(jsonOf(value)).data;

/** Throws if the revision is not an entry of this log. */
export function readAccess(revision: Revision): { entry: AccessEntry; seq: number; digest: string } {
  const entry = decodeEntry(ACCESS_FORMAT, revision);
  const { seq, digest } = stored.parse(JSON.parse(revision.value)).summary;
  return { entry, seq, digest };
}

export class AccessLog {
  private writing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly id: string,
    private readonly store: Store,
    private readonly view: View,
  ) {}

  /** An instance's writes take turns, in the order of the calls. */
  append(actor: string, op: string, event: AccessEvent): Promise<void> {
    const written = this.writing.then(() =>
      pRetry(() => this.write(actor, op, event), {
        ...RETRY,
        shouldRetry: ({ error }) => hasCode(error, 'UNAVAILABLE', 'UNCERTAIN'),
      }),
    );
    this.writing = written.catch(() => {});
    return written;
  }

  /** The log goes on from here if its latest revision is no entry, such as the marker of `nats kv del`. */
  private async lastReadable(): Promise<Stored | undefined> {
    let last: Stored | undefined;
    await this.store.history.read(ACCESS_LOG, (revision) => {
      last = storedIn(revision) ?? last;
    });
    return last;
  }

  private async write(actor: string, op: string, event: AccessEvent): Promise<void> {
    const { history, clock } = this.store;
    this.view.requireFollowing();
    // A later revision of the key than the one that is read, and yet no later than this, is one that the store has lost.
    const seen = this.view.progress.position;
    const latest = await history.get(KEY);
    const before = latest ? (storedIn(latest) ?? (await this.lastReadable())) : undefined;
    const { seq = 0, digest = '', ops = {} } = before?.summary ?? {};
    const recent = ops[event.type] ?? [];
    if (recent.includes(op)) return;
    const hlc = tick(clock.now(), before?.entry.hlc ?? { ms: 0, n: 0 });
    const origin = { rules: 1, prev: before?.entry.id ?? null, hlc, replica: this.id, actor, op };
    const entry = seal({ ...event, text: {} }, { ...origin, part: 0, request: null });
    const value = encodeEntry(entry, {
      seq: seq + 1,
      digest: nextDigest(digest, entry.id),
      ops: { ...ops, [event.type]: [...recent, op].slice(-OPS_KEPT) },
    });
    if ((await history.put(KEY, value, latest?.revision ?? 0, seen)) === null)
      throw unavailable('another instance wrote to the access log first');
  }
}
