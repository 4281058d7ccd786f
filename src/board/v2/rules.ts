// The rules of version 2: those of version 1, with these differences.

import { invalid, WorkboardError } from '../../protocol/errors.js';
import { passingVerdict } from '../assurance.js';
import type { Event, EventType } from '../events.js';
import { findItem } from '../guards.js';
import { isUnresolved } from '../model.js';
import { findIntent } from '../rules/effects.js';
import { RULES } from '../rules/index.js';
import { defaultOutcome } from '../rules/lifecycle.js';
import { attemptToJudge, verdictOf } from '../rules/review.js';
import { moveTo, type Rule, type Rules } from '../rules/rule.js';
import { illegal, withDependants } from '../transitions.js';
import { withAddenda } from './addenda.js';

const closed: Rule<'closed'> = (board, event, stamp, version) => {
  const change = RULES.closed(board, event, stamp, version);
  const { cause, outcome, by_default } = event.body;
  if ((by_default || cause !== 'called') && outcome !== defaultOutcome(board))
    throw new WorkboardError('NOT_READY', 'what is delivered changed while the board was being closed');
  return change;
};

/** A done item stays done. A failure takes it out of what is delivered, and a later pass puts it back. */
const verdict: Rule<'verdict'> = (board, event, stamp, version) => {
  const item = board.items.get(event.item);
  if (item?.state !== 'done') return RULES.verdict(board, event, stamp, version);
  if (item.attempts.length === 0)
    throw illegal(item, 'it had no attempt to judge', 'give it another disposition');
  attemptToJudge(board, item, event.body.attempt, stamp);
  if (event.body.rework)
    throw new WorkboardError('NOT_READY', `${item.id} became done while it was being sent back`);
  if (event.body.disposition !== undefined)
    throw invalid('disposition', `${item.id} is done; give it another disposition with dispose`);
  const given = verdictOf(event, item.dispositions.at(-1), stamp);
  const changesStanding = item.failedWhenDone || (given.hasEvidence && !passingVerdict(item)?.hasEvidence);
  if (given.pass && !changesStanding)
    throw illegal(item, 'this pass would add nothing', 'a pass counts if it brings the first evidence');
  return moveTo('done', () =>
    withDependants(board, item, () => {
      item.verdicts = [...item.verdicts, given];
      item.failedWhenDone = given.pass ? undefined : given;
    }),
  );
};

const effectResolved: Rule<'effect_resolved'> = (board, event, stamp, version) => {
  const item = findItem(board, event.item);
  const intent = findIntent(item, event.body.key);
  if (event.body.status === 'failed' && isUnresolved(intent) && item.claim?.id === intent.attempt) {
    throw illegal(
      item,
      `the attempt that began ${intent.key} may still carry it out`,
      'wait for its report, or stop it first',
    ).with({ key: intent.key });
  }
  return RULES.effect_resolved(board, event, stamp, version);
};

function addingAddenda<T extends EventType>(rule: Rule<T>): Rule<T> {
  return (board, event, stamp, version) =>
    withAddenda(board, event as Event, stamp, rule(board, event, stamp, version));
}

export const RULES_2: Rules<EventType> = {
  ...RULES,
  closed,
  cost: addingAddenda(RULES.cost),
  refused: addingAddenda(RULES.refused),
  disposed: addingAddenda(RULES.disposed),
  verdict: addingAddenda(verdict),
  effect_reported: addingAddenda(RULES.effect_reported),
  effect_resolved: addingAddenda(effectResolved),
  landing_settled: addingAddenda(RULES.landing_settled),
};
