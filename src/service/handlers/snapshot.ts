// What `verify` holds its own fold against.
import { leaseOf } from '../../board/leases.js';
import type { Attempt, Item } from '../../board/model.js';
import { IDS_SHOWN } from '../../board/views.js';
import { addendaFacts, boardFacts, type Facts, itemFacts } from '../../journal/facts.js';
import { isDeleteMarker } from '../../log/stored.js';
import { jsonOf } from '../../protocol/text.js';
import { formatTime } from '../../protocol/units.js';
import type { Reply } from '../../protocol/verbs/index.js';
import { Page, readCursor } from '../fit.js';
import type { Instance } from '../instance.js';
import type { Handler } from './handler.js';

/** The promise is a lapse within two seconds of the lease's end. */
const LAPSE_MS = 2000;

async function orphansOf(
  { view, store, leases, uptime, deadlines, waitingReads }: Instance,
  name: string,
): Promise<Reply<'snapshot'>['orphans']> {
  const board = await view.fresh(name);
  // A store that takes no writes is in an outage, in which no lapse is due.
  const canLapse =
    board.state.held.size > 0 &&
    (await uptime.recent(board).then(
      () => true,
      () => false,
    ));
  const look = async (item: Item): Promise<{ item: Item; attempt: Attempt; overdue: boolean }[]> => {
    const attempt = item.claim;
    if (!attempt) return [];
    const stored = await leases.read(board, attempt);
    const late = store.clock.now() - deadlines.lapseDue(board, attempt);
    const overdue = canLapse && late > LAPSE_MS;
    const hasNoLease = stored.revision === 0 && board.orphans.has(attempt.id);
    return overdue || (late < 0 && hasNoLease) ? [{ item, attempt, overdue }] : [];
  };
  const suspects = (await Promise.all([...board.state.held.values()].map(look))).flat();
  const live = (): typeof suspects => suspects.filter(({ item, attempt }) => item.claim === attempt);
  // Just after a start or a restore, the lapses are still on their way.
  await waitingReads.until(name, '1s', () => !live().some(({ overdue }) => overdue));
  return live()
    .sort((a, b) => Number(b.overdue) - Number(a.overdue))
    .slice(0, IDS_SHOWN)
    .map(({ item, attempt, overdue }) => ({
      item: item.id,
      worker: attempt.worker,
      attempt: attempt.id,
      until: formatTime(leaseOf(attempt, board.renewals).until),
      overdue,
    }));
}

async function storedRecord({ store, view }: Instance, name: string): Promise<unknown> {
  const found = await store.records.get(name);
  if (!found || isDeleteMarker(found)) return null;
  const record = jsonOf<{ digest?: string }>(found.value) ?? { text: 'not JSON', digest: undefined };
  return view.boards.logs.get(name)?.settled.records.has(record.digest ?? '') ? null : record;
}

async function firstPage(instance: Instance, name: string): Promise<Reply<'snapshot'>> {
  // A replica may have been replaced since the board stopped.
  if (instance.view.boards.logs.get(name)?.findings.length) await instance.view.boards.reread(name);
  const orphans = await orphansOf(instance, name);
  // Read before the board, so that a record from a close in between is not taken for a stray one.
  let record = await storedRecord(instance, name);
  const { state } = await instance.view.fresh(name);
  const page = { seq: state.seq, board: boardFacts(state), orphans, items: [], cursor: '0' };
  // The stored addenda take the place of the folded ones, which the reader has folded for itself.
  Object.assign(page.board, addendaFacts(await instance.projector.addenda.read(state, [...state.addenda])));
  if (state.record && !record) {
    await instance.projector.write(name, state.record);
    record = await storedRecord(instance, name);
  }
  return { ...page, record, anchored: instance.view.anchor !== undefined };
}

export const snapshot: Handler<'snapshot'> = async (
  instance,
  { board: name, request: { cursor, limit } },
) => {
  if (cursor === undefined || cursor === null) return firstPage(instance, name);
  const start = readCursor(cursor);
  const { state } = await instance.view.fresh(name);
  const page = new Page<Facts>(instance.store.describe().maxPayload, limit);
  for (const item of state.items.from(start)) {
    if (!page.add(itemFacts(item))) return { seq: state.seq, items: page.rows, cursor: String(item.ordinal) };
  }
  return { seq: state.seq, items: page.rows, cursor: null };
};
