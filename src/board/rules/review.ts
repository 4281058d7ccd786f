// Verdicts and dispositions.

import type { Stamp } from '../../log/fold.js';
import { invalid, WorkboardError } from '../../protocol/errors.js';
import { endClaim, sendBack, unlessRecalled, withdrawRecalled } from '../attempts.js';
import { ERASED, type Event, type Text } from '../events.js';
import { findItem, findOpenItem, requireOpen } from '../guards.js';
import { type Attempt, type Disposition, type Item, NONE, type Verdict } from '../model.js';
import type { BoardState } from '../state.js';
import { finish, illegal, move, requireState } from '../transitions.js';
import { blockOn, questionId } from './questions.js';
import { type Change, moveTo, type Rules } from './rule.js';

export function dispositionOf(
  board: BoardState,
  name: string | undefined,
  text: Text,
  { actor, at }: Stamp,
): Disposition | null {
  if (name === undefined) return null;
  const { dispositions } = board.settings;
  const known = dispositions.find((disposition) => disposition.name === name);
  if (known) return { ...known, evidence: text.evidence ?? ERASED, by: actor, at };
  const names = dispositions.map((disposition) => disposition.name).join(', ');
  throw invalid('disposition', `board ${board.name} has no disposition ${name}; use one of ${names}`);
}

/** A failure's question is the attempt's own, so an answer about another item never reopens this one. */
export function failureId(attempt: string): string {
  return questionId(`failed ${attempt}`);
}

/** The change of a passing verdict. `judge` records the verdict itself. */
function accept(
  board: BoardState,
  item: Item,
  attempt: Attempt,
  disposition: Disposition | null,
  stamp: Stamp,
  judge: () => void,
): Change {
  const isDelivery = board.settings.land !== undefined && (disposition?.delivered ?? true);
  if (isDelivery && item.claim)
    throw illegal(
      item,
      'its work can land only once it is committed',
      'give the verdict after the attempt has ended',
    );
  return moveTo(isDelivery && attempt.commit !== null ? 'landing' : 'done', (to) => {
    judge();
    if (to === 'done') return finish(board, item, disposition, stamp);
    attempt.proposed = disposition;
    move(board, item, to, stamp);
  });
}

export function attemptToJudge(board: BoardState, item: Item, id: string, stamp: Stamp): Attempt {
  const attempt = item.attempts.at(-1);
  if (attempt?.id !== id) {
    throw illegal(
      item,
      'a verdict applies only to the latest attempt',
      `judge the work of attempt ${attempt?.id}`,
    );
  }
  // One person may both run the workers and pass what they did to protected files.
  const isOpenersPass = board.landing.awaitingPass.has(item) && stamp.actor === board.opened?.by;
  if (attempt.actor === stamp.actor && !isOpenersPass) {
    throw new WorkboardError(
      'FORBIDDEN',
      `${stamp.actor} made this attempt on ${item.id}, and cannot judge it; someone else must`,
      { item: item.id },
    );
  }
  return attempt;
}

export function verdictOf(
  { body, text }: Event<'verdict'>,
  disposition: Disposition | null | undefined,
  { actor, at }: Stamp,
): Verdict {
  const { note = null, evidence = null } = text;
  // Entries of earlier releases have only the text.
  const hasEvidence = body.has_evidence ?? evidence !== null;
  const asDelivered = disposition?.delivered ?? true;
  return { attempt: body.attempt, pass: body.pass, evidence, hasEvidence, asDelivered, note, by: actor, at };
}

export const reviewRules: Rules<'verdict' | 'disposed'> = {
  verdict(board, event, stamp, version) {
    const { item: id, body, text } = event;
    const item = findOpenItem(board, id);
    requireState(item, 'verdict');
    const attempt = attemptToJudge(board, item, body.attempt, stamp);
    const disposition = dispositionOf(board, body.disposition, text, stamp) ?? attempt.proposed;
    const { note = null, evidence = null } = text;
    const judge = (): void => {
      item.verdicts = [...item.verdicts, verdictOf(event, disposition, stamp)];
      // The worker has reported nothing, so the evidence is the only pointer to its work.
      if (item.claim && evidence !== null) attempt.artifacts = [evidence];
      if (item.claim) endClaim(board, item, attempt, 'done', stamp);
    };
    if (body.pass) return accept(board, item, attempt, disposition, stamp, judge);

    const question = note?.trim() ? note : version.failedReviewQuestion(id);
    const rework = { attempt: attempt.id, cause: 'review', files: NONE, with: NONE } as const;
    const fail = (): void => {
      judge();
      attempt.outcome = 'failed';
      attempt.reason =
        body.rework && !note?.trim() ? { code: 'sent_back', rework } : { code: 'question', text: question };
    };
    if (body.rework) return sendBack(board, item, rework, stamp, version, fail);
    return moveTo(unlessRecalled(item, 'blocked'), (to) => {
      fail();
      if (to === 'withdrawn') withdrawRecalled(board, item, stamp);
      else
        blockOn(
          board,
          item,
          { id: body.question_id ?? failureId(attempt.id), kind: 'failed_review', text: question, evidence },
          stamp,
        );
    });
  },

  disposed(board, { item: id, body, text }, stamp) {
    const item = findItem(board, id);
    if (item.state !== 'done') requireOpen(board);
    requireState(item, 'dispose');
    const disposition = dispositionOf(board, body.disposition, text, stamp);
    return moveTo('done', () => finish(board, item, disposition, stamp));
  },
};
