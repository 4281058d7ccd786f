import { invalid } from '../../protocol/errors.js';
import type { Request } from '../../protocol/verbs/index.js';
import type { Event } from '../events.js';
import { findItem, liveClaim, ownAttempt } from '../guards.js';
import { type Intent, isUnresolved } from '../model.js';
import { contradicts, findIntent, latestIntent } from '../rules/effects.js';
import type { BoardState } from '../state.js';
import { effectView } from '../views.js';
import { type Commands, replyWithItem } from './command.js';
import { requirePointer, requireReference } from './evidence.js';
import { underClaim } from './late.js';

/** An outcome for an intent that may be settled already: the same changes nothing, and a contrary one is recorded. */
function outcomeFor(
  intent: Intent,
  verb: 'effect' | 'resolve',
  event: Event<'effect_reported' | 'effect_resolved'>,
): Event | undefined {
  const { key, status } = event.body;
  // After a failure the effect may begin again. So a repeat is stored too, or its retry could settle that next intent.
  if (!contradicts(intent, status)) return intent.status === 'done' ? undefined : event;
  return {
    type: 'refused',
    item: event.item,
    body: { verb, code: 'ILLEGAL_TRANSITION', attempt: intent.attempt, key, status },
    text: event.text,
  };
}

/** The write that a retried `begin` needs before it may proceed, or nothing if the effect is done. */
export function decideConfirmation(
  board: BoardState,
  request: Request<'effect'>,
  actor: string,
  begunAt: number,
): Event | undefined {
  const { item, key } = request;
  if (latestIntent(findItem(board, item), key)?.status === 'done') return undefined;
  const [{ intents }, { id, worker }] = liveClaim(board, item, request.attempt, actor);
  // Its place among the item's intents, since a merge of journals can change a `seq`.
  const intent = intents.findIndex(({ seq }) => seq === begunAt);
  return { type: 'effect_confirmed', item, body: { attempt: id, worker, key, intent }, text: {} };
}

export const effectCommands: Commands<'effect' | 'resolve'> = {
  effect: {
    decide(board, request, { actor }) {
      const { key, status, ref } = request;
      if (status === 'begin') {
        return underClaim(board, request, actor, { verb: 'effect', key, status, text: {} }, (held) => {
          if (latestIntent(findItem(board, request.item), key)?.status === 'done') return undefined;
          return { type: 'effect_begun', item: request.item, body: { ...held, key }, text: { ref } };
        });
      }
      const item = findItem(board, request.item);
      const { id: attempt, worker } = ownAttempt(item, request.attempt, actor);
      const body = { attempt, worker, key, status };
      return outcomeFor(findIntent(item, key, attempt), 'effect', {
        type: 'effect_reported',
        item: item.id,
        body,
        text: { ref },
      });
    },
    reply(result, request) {
      const { board, stored } = result;
      // A late report is answered with its own intent, not with one that a later attempt began.
      const own = request.status === 'begin' ? undefined : request.attempt;
      const effect = effectView(findIntent(findItem(board, request.item), request.key, own));
      const proceed = stored?.type === 'effect_begun' || stored?.type === 'effect_confirmed';
      return { ...replyWithItem(result, request), proceed, ref: effect.ref, effect };
    },
  },

  resolve: {
    decide(board, { item, key, status, ref, evidence, accept_duplicate_risk = false }) {
      if (status === 'failed' && evidence === undefined && !accept_duplicate_risk) {
        throw invalid(
          'evidence',
          'failed lets the effect happen again, so it needs evidence that it did not happen, or accept_duplicate_risk',
        );
      }
      requirePointer(board, evidence);
      const intent = findIntent(findItem(board, item), key);
      if (status === 'done' && isUnresolved(intent)) requireReference(board, { ref, evidence });
      const body = { key, status, accept_duplicate_risk };
      return outcomeFor(intent, 'resolve', {
        type: 'effect_resolved',
        item,
        body,
        text: { ref, evidence },
      });
    },
    reply: (result, request) => ({
      ...replyWithItem(result, request),
      effect: effectView(findIntent(findItem(result.board, request.item), request.key)),
    }),
  },
};
