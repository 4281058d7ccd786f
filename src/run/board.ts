// Opening and closing a list's board.
import type { Client } from '../client/client.js';
import { hasCode, WorkboardError } from '../protocol/errors.js';
import { type Request, VERBS } from '../protocol/verbs/index.js';
import type { Board, DoneRecord, Status } from '../protocol/views.js';

/** The lease is short because the runner renews it, and the attempts are few because they cost money. */
export const RUN_DEFAULTS = { lease: '30s', max_attempts: 2 };
/** Someone is waiting for `run` to end. */
export const RUN_GRACE = '0s';

const FIXED_SETTINGS = ['room', 'review', 'dispositions', 'land'];

export type Settings = Omit<Request<'open'>, 'op'>;

/** Opens the board, or gives an open one the settings that were asked for. */
export async function openOrConfigure(
  client: Client,
  name: string,
  open: Board | undefined,
  wanted: Settings,
): Promise<Board> {
  if (!open) return (await client.open(name, { ...RUN_DEFAULTS, ...wanted })).board;
  const changes = changesTo(open, wanted);
  return changes.length > 0 ? (await client.configure(name, Object.fromEntries(changes))).board : open;
}

/** The wanted settings that differ from the board's. Throws if one of them is fixed once a board is open. */
export function changesTo(open: Board, wanted: Settings): [field: string, value: unknown][] {
  const sorted = (value: unknown): string =>
    JSON.stringify(typeof value === 'object' && value ? Object.entries(value).sort() : value);
  const changes = Object.entries(wanted).filter(
    ([key, value]) => sorted(value) !== sorted(open[key as keyof Board]),
  );
  const [field] = changes.find(([key]) => FIXED_SETTINGS.includes(key)) ?? [];
  if (!field) return changes;
  const target = open.land === null ? 'without landing' : `and lands on ${open.land}`;
  const how = field === 'land' ? target : `with another ${field}`;
  const message = `board ${open.name} is open ${how}, which cannot change; leave --${field} out, or name a new board with --board`;
  throw new WorkboardError('BOARD_EXISTS', message, { field });
}

/** The settings for the board that follows a closed one. When to close is left out, since an empty board would do so at once. */
export function settingsAfter(closed: Board): Settings {
  const copied = Object.entries(closed).filter(
    ([key]) => key in VERBS.open.request.shape && key !== 'done_when',
  );
  return { ...Object.fromEntries(copied), room: closed.room === closed.name ? undefined : closed.room };
}

export function finishedIn({ counts }: Status): number {
  return counts.done + counts.withdrawn;
}

export function totalIn({ counts }: Status): number {
  return Object.values(counts).reduce((sum, count) => sum + count, 0);
}

/**
 * Asks the service to close the board if it is still empty, because a plain close could cut off a follow-up
 * that someone has just posted. Returns null while the board stays open.
 */
export async function closeIfEmpty(
  client: Client,
  status: Status,
  { grace = RUN_GRACE }: Settings,
): Promise<DoneRecord | null> {
  const { name, state, done_when } = status.board;
  try {
    if (state === 'open' && totalIn(status) === 0) return (await client.close(name, {})).record;
    if (state === 'open' && done_when === 'called')
      await client.configure(name, { done_when: 'empty', grace });
  } catch (error) {
    if (!hasCode(error, 'BOARD_CLOSED')) throw error;
  }
  return (await client.record(name, { wait: '2s' })).record;
}
