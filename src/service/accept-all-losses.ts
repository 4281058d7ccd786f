import type { Logger } from 'pino';
import { SERVICE_ACTOR } from '../log/envelope.js';
import type { Losses } from './file-anchor.js';
import { acceptBaseLoss, acceptLoss } from './handlers/accept-loss.js';
import type { Instance } from './instance.js';

/** `serve --accept-loss`, once the view has started. `losses` are those that the anchor file showed. */
export async function acceptAllLosses(
  instance: Instance,
  losses: Losses | undefined,
  log: Logger,
): Promise<void> {
  let hasAccepted = false;
  for (const board of new Set([...instance.view.boards.listings.keys(), ...(losses?.keys() ?? [])])) {
    const found = await instance.view.boards.reread(board);
    if (found.phase === 'restoring' || found.obstacle !== undefined || (found.served && !losses?.has(board)))
      continue;
    const call = { verb: 'accept-loss', actor: SERVICE_ACTOR, board, request: {} } as const;
    const { lost } = await acceptLoss(instance, call, losses?.get(board));
    log.warn({ board, lost }, 'accepted the loss of history, and paused the board');
    hasAccepted = true;
  }
  for (const base of [...instance.view.bases.listings.keys()]) {
    const found = await instance.view.bases.reread(base);
    if (found.findings.length === 0 || found.restoring || found.obstacle !== undefined) continue;
    const call = { verb: 'kb-accept-loss', actor: SERVICE_ACTOR, board: base, request: {} } as const;
    log.warn({ base, lost: (await acceptBaseLoss(instance, call)).lost }, 'accepted the loss of history');
    hasAccepted = true;
  }
  if (!hasAccepted)
    log.warn('there is no loss to accept; leave --accept-loss out, or a later start will accept one unasked');
}
