// What a holder reports: the end of its attempt, and the cost.

import { endClaim, release, takeReport, unlessRecalled, withCost, withdrawRecalled } from '../attempts.js';
import { ERASED } from '../events.js';
import { attemptToCharge, findItem, liveClaim } from '../guards.js';
import { NONE } from '../model.js';
import { givenReason } from '../reasons.js';
import { finish, move } from '../transitions.js';
import { dispositionOf } from './review.js';
import { moveTo, type Rules } from './rule.js';

export const endingRules: Rules<'completed' | 'abandoned' | 'cost'> = {
  completed(board, { item: id, body, text }, stamp) {
    const [item, attempt] = liveClaim(board, id, body.attempt, stamp.actor);
    const disposition = dispositionOf(board, body.disposition, text, stamp);
    const accepted = board.settings.review ? 'review' : body.commit === undefined ? 'done' : 'landing';
    // Work that is only a commit so far can still be kept off the target.
    return moveTo(body.commit === undefined ? accepted : unlessRecalled(item, accepted), (to) => {
      takeReport(board, attempt, body, text);
      endClaim(board, item, attempt, 'done', stamp);
      attempt.note = text.note ?? null;
      attempt.artifacts = text.artifacts ?? NONE;
      attempt.proposed = disposition;
      attempt.commit = body.commit ?? null;
      attempt.base = body.base ?? null;
      attempt.changed = text.changed ?? NONE;
      attempt.unchanged = body.unchanged ? (text.reason ?? ERASED) : null;
      item.rework = null;
      if (to === 'withdrawn') withdrawRecalled(board, item, stamp);
      else if (to === 'done') finish(board, item, disposition, stamp);
      else move(board, item, to, stamp);
    });
  },

  abandoned(board, { item: id, body, text }, stamp) {
    const [item, attempt] = liveClaim(board, id, body.attempt, stamp.actor);
    return release(board, item, { attempt, cost: body.cost, counts: body.counts }, stamp, () => {
      takeReport(board, attempt, body, text);
      endClaim(board, item, attempt, 'abandoned', stamp);
      attempt.reason = givenReason(text.reason);
      attempt.artifacts = text.artifacts ?? NONE;
      attempt.base = body.base ?? null;
      attempt.changed = text.changed ?? NONE;
      board.tally.releases++;
    });
  },

  cost(board, { item: id, body, text }, stamp) {
    const item = findItem(board, id);
    const attempt = attemptToCharge(item, body, stamp.actor);
    return withCost(board, item, { attempt, cost: body.cost, isReview: body.review }, stamp, () =>
      takeReport(board, attempt, body, text),
    );
  },
};
