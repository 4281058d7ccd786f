// The one write that a stopped log takes.
import { noSuchBoard } from '../../board/guards.js';
import { rulesOf } from '../../board/versions.js';
import { boardView } from '../../board/views.js';
import { BASE_RULES } from '../../knowledge/events.js';
import { noSuchBase } from '../../knowledge/guards.js';
import { seal } from '../../log/entry.js';
import type { LogEntry } from '../../log/envelope.js';
import { tick } from '../../log/hlc.js';
import type { Delivery } from '../../log/receipts.js';
import { salted } from '../../log/salt.js';
import { encodeEntry, joinKey } from '../../log/stored.js';
import { faultOf, uncertain } from '../../protocol/errors.js';
import type { Reply } from '../../protocol/verbs/index.js';
import { deliveryOf } from '../delivery.js';
import type { Instance } from '../instance.js';
import type { LiveLog } from '../live-log.js';
import type { LogSet } from '../log-set.js';
import { entryPage } from './entry-page.js';
import { type Call, replayMark } from './handler.js';

type Accepting = LogEntry & { text: { message?: string | undefined } };

interface Acceptance<L> {
  call: Call<'accept-loss' | 'kb-accept-loss'>;
  rulesOf(log: L): number;
  /** What an anchor file shows, of which the view knows nothing. */
  alsoLost?: string | undefined;
}

async function storeAcceptance<E extends LogEntry>(
  { id, store, view }: Instance,
  { name, storedName, format, state, heads, settled, unsettled }: LiveLog<E>,
  { text: sent, ...origin }: Delivery & { rules: number },
  text: object,
): Promise<number> {
  const generation = Math.max(settled.generation, view.known.heads.get(storedName)?.generation ?? 0) + 1;
  const body = { generation, found: state.digest, ...unsettled };
  const key = joinKey(storedName, ['loss']);
  const head = heads.get(key);
  const entry = seal(salted({ type: 'loss_accepted', item: null, body, text }, sent?.ofPart(0)), {
    prev: head?.id ?? null,
    hlc: tick(store.clock.now(), state.hlc),
    replica: id,
    ...origin,
    [format.noun]: name,
  });
  const revision = await store.history.put(
    key,
    encodeEntry(entry, null),
    head?.revision ?? 0,
    view.progress.position,
  );
  if (revision === null) throw uncertain('another acceptance of the loss seems to have come first');
  return revision;
}

async function accept<E extends Accepting, L extends LiveLog<E>>(
  instance: Instance,
  logs: LogSet<E, L>,
  { call, rulesOf, alsoLost }: Acceptance<L>,
): Promise<{ log: L; seq: number; lost: string | null; replayed?: true }> {
  const { view, store } = instance;
  await view.sync();
  // This instance may have in memory what the store has lost.
  const found = await logs.reread(call.board);
  if (found.obstacle !== undefined || found.restoring) found.requireServed();
  const delivery = deliveryOf(call);
  const seqIn = ({ state }: L): number => state.receipts.partsOf(delivery)[0]?.seq ?? state.seq;
  const lost = found.findings.join(', and ') || alsoLost;
  const [earlier] = found.state.receipts.partsOf(delivery);
  if (lost === undefined || earlier) {
    const seqs = earlier ? [earlier.seq] : [];
    const [message = null] = await entryPage<E, string>(
      store,
      logs,
      found.requireServed(),
      seqs,
      ({ text }) => text.message ?? '',
    );
    return { log: found, seq: seqIn(found), lost: message, ...replayMark(earlier !== undefined) };
  }
  const text = { message: lost, reason: call.request.reason };
  const revision = await storeAcceptance(instance, found, { ...delivery, rules: rulesOf(found) }, text);
  try {
    await view.progress.reached(revision);
    const log = await logs.get(call.board);
    await view.anchor?.save();
    return { log, seq: seqIn(log), lost };
  } catch (cause) {
    throw uncertain(`the acceptance was stored, but its outcome is not known: ${faultOf(cause)}`, cause);
  }
}

export async function acceptLoss(
  instance: Instance,
  call: Call<'accept-loss'>,
  alsoLost?: string,
): Promise<Reply<'accept-loss'>> {
  const { log, ...reply } = await accept(instance, instance.view.boards, {
    call,
    rulesOf: ({ state }) => rulesOf(state),
    alsoLost,
  });
  if (log.state.seq === 0) throw noSuchBoard(call.board);
  return { ...reply, board: log.isOpened ? boardView(log.state) : null };
}

export async function acceptBaseLoss(
  instance: Instance,
  call: Call<'kb-accept-loss'>,
): Promise<Reply<'kb-accept-loss'>> {
  const { log, ...reply } = await accept(instance, instance.view.bases, { call, rulesOf: () => BASE_RULES });
  if (log.state.seq === 0) throw noSuchBase(call.board);
  return reply;
}
