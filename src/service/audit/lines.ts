// One revision of the history as a line of the audit stream.
import type { Entry } from '../../board/events.js';
import { BOARD_LOG } from '../../board/fold.js';
import { historyView } from '../../board/lines.js';
import type { AccessEntry } from '../../journal/access.js';
import { SERVICE_ACTOR } from '../../log/envelope.js';
import { markerOf } from '../../log/restore.js';
import { decodeEntry, isDeleteMarker, logOfKey, type Revision } from '../../log/stored.js';
import { clip, dotted, plural } from '../../protocol/text.js';
import { formatTime } from '../../protocol/units.js';
import { ACCESS_LOG, type AuditLine, STORE_LOG } from '../../protocol/verbs/audit.js';
import type { LiveBoard } from '../live-board.js';
import { readAccess } from './access-log.js';

export type Line = Omit<AuditLine, 'cursor'>;

/** What the reader has asked for. With no `board`, every board. */
export interface Selection {
  board: string | undefined;
  since: number;
}

const LINE_CHARS = 2000;

function accessText({ type, item, body }: AccessEntry): string {
  if (type === 'forbidden') {
    const { verb = 'various', board, base, count } = body;
    const places = [board && `board ${board}`, base && `base ${base}`, item && `item ${item}`];
    return dotted('FORBIDDEN', verb, ...places, plural(count, 'request'));
  }
  return dotted(
    `CREDENTIAL ${body.user} ${type.replace('credential_', '').toUpperCase()}`,
    `${body.roles.join(', ')} on ${body.boards.join(', ') || 'every board'}`,
    body.bases && `bases ${body.bases.join(', ')}`,
    body.expires && `expires ${body.expires}`,
    `changed ${body.changed_at}`,
  );
}

function accessLine(read: ReturnType<typeof readAccess>, { board, since }: Selection): Line | undefined {
  const { entry, seq, digest } = read;
  const { id, type, actor, op, item, body, hlc } = entry;
  // A credential's line names other boards, so one board's stream has only the refusals on that board.
  if (hlc.ms < since || (board !== undefined && !('board' in body && body.board === board))) return undefined;
  const lines = [clip(accessText(entry), LINE_CHARS)];
  return { board: ACCESS_LOG, seq, at: formatTime(hlc.ms), type, actor, op, item, body, lines, id, digest };
}

/** What became of a revision that is no entry of a board's present history. */
function storeLine({ key, revision }: Revision, storedAt: number, type: string, more: object = {}): Line {
  const body = { board: logOfKey(key) || null, ...more };
  const lines = [
    clip(dotted(`STORE ${type.replace('_', ' ').toUpperCase()}`, ...Object.values(body)), LINE_CHARS),
  ];
  const nobody = { actor: SERVICE_ACTOR, op: null, item: null, id: null, digest: null };
  return { board: STORE_LOG, seq: revision, at: formatTime(storedAt), type, body, lines, ...nobody };
}

function readable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function entryLine(board: LiveBoard, entry: Entry, revision: number): Line | undefined {
  const seq = board.seqAt(revision);
  if (seq === undefined || !board.has(seq, entry)) return undefined;
  return {
    board: board.name,
    ...historyView(board.state, entry, seq),
    id: entry.id,
    digest: board.digestAt(seq),
  };
}

/** For a revision of a board or of the access log, or a lost one. Nothing if the reader has not asked for it. */
export async function lineOf(
  revision: Revision,
  storedAt: number,
  selection: Selection,
  boardOf: (name: string) => Promise<LiveBoard>,
): Promise<Line | undefined> {
  const log = logOfKey(revision.key);
  const ofStore = (type: string, more?: object): Line | undefined =>
    storedAt < selection.since ? undefined : storeLine(revision, storedAt, type, more);
  if (log === '') return ofStore('lost');
  if (isDeleteMarker(revision)) return ofStore('delete_marker');
  if (log === ACCESS_LOG) {
    const read = readable(() => readAccess(revision));
    return read ? accessLine(read, selection) : ofStore('unreadable');
  }
  const marker = markerOf(log, revision);
  if (marker) return ofStore(marker.restore === 'finished' ? 'restore_finished' : 'restore_begun');
  const entry = readable(() => decodeEntry(BOARD_LOG, revision));
  if ((entry?.hlc.ms ?? storedAt) < selection.since) return undefined;
  const board = await boardOf(log);
  if (!entry) return ofStore('unreadable');
  const { id, type: was, actor: by } = entry;
  return (
    entryLine(board, entry, revision.revision) ??
    ofStore(revision.revision < board.replacedAt ? 'replaced' : 'not_applied', { was, by, entry: id })
  );
}
