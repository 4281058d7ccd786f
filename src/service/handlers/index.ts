import { leaseOf } from '../../board/leases.js';
import { messageOf, uncertain, WorkboardError } from '../../protocol/errors.js';
import { formatTime } from '../../protocol/units.js';
import type { Reply, Verb } from '../../protocol/verbs/index.js';
import type { Instance } from '../instance.js';
import { acceptBaseLoss, acceptLoss } from './accept-loss.js';
import { baseReadHandlers } from './base-reads.js';
import { baseWriteHandlers } from './base-writes.js';
import { claimHandlers } from './claims.js';
import { commandHandlers } from './commands.js';
import type { Call, Handlers } from './handler.js';
import { landingHandlers } from './landing.js';
import { postHandlers } from './post.js';
import { questionHandlers } from './questions.js';
import { readHandlers } from './reads.js';
import { snapshot } from './snapshot.js';

const HANDLERS: Handlers<Verb> = {
  ...commandHandlers,
  ...questionHandlers,
  ...baseReadHandlers,
  ...baseWriteHandlers,
  'kb-accept-loss': acceptBaseLoss,
  ...postHandlers,
  ...claimHandlers,
  ...readHandlers,
  ...landingHandlers,
  snapshot,
  audit: ({ audit }, { board, request, turn }) => audit.read(board, request, turn),
  'accept-loss': acceptLoss,
};

/** Their replies let the caller act outside. If a power cut hid such an entry, the action would be repeated. */
const ANCHORED_FIRST: ReadonlySet<Verb> = new Set(['effect', 'intend']);

async function saveAnchor({ view }: Instance): Promise<void> {
  await view.anchor?.save().catch((cause: unknown) => {
    throw uncertain(`the entry is stored, but not anchored: ${messageOf(cause)}`, cause);
  });
}

/** The rules know who holds an item, and only the lease knows until when. This adds that to a refusal. */
async function withLiveUntil(
  { view, leases }: Instance,
  name: string,
  refusal: WorkboardError,
): Promise<WorkboardError> {
  const { code, details } = refusal;
  const board = view.boards.logs.get(name);
  const attempt = board?.state.items
    .get(details.item ?? '')
    ?.attempts.findLast(({ id, worker }) =>
      code === 'ALREADY_HOLDING' ? id === details.attempt : worker === details.holder,
    );
  if (!board || !attempt) return refusal;
  await leases.read(board, attempt).catch((error: unknown) => {
    // A refusal that is on the history must not turn into "nothing was written".
    if (details.seq === undefined) throw error;
  });
  const until = formatTime(leaseOf(attempt, board.renewals).until);
  const message =
    code === 'ITEM_TAKEN' ? refusal.message.replace(/(?=; [^;]*$)/, ` until ${until}`) : refusal.message;
  return new WorkboardError(code, message, { ...details, until });
}

/** Carries out a request that has passed its verb's schema. */
export async function handle<V extends Verb>(instance: Instance, call: Call<V>): Promise<Reply<V>> {
  try {
    const reply = await HANDLERS[call.verb](instance, call);
    if (ANCHORED_FIRST.has(call.verb)) await saveAnchor(instance);
    return reply;
  } catch (error) {
    throw error instanceof WorkboardError ? await withLiveUntil(instance, call.board, error) : error;
  } finally {
    instance.view.anchor?.note(call.board);
  }
}
