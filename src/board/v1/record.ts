// The DONE record of rules version 1. It is stored and verified, so its wording never changes.

import type { Stamp } from '../../log/fold.js';
import { listSome, oneLine, plural } from '../../protocol/text.js';
import { formatTime } from '../../protocol/units.js';
import type { DoneRecord } from '../../protocol/views.js';
import type { Event } from '../events.js';
import { deliverablesOf, type Item, isDelivered, isFinal, isReverted } from '../model.js';
import type { BoardState } from '../state.js';

const NAMED_IN_TEXT = 20;
const OPEN_IDS_LISTED = 500;

/** One clause of a line, or none if it has nothing to name. */
function clause(label: string, names: readonly string[]): string[] {
  const shown = names.slice(0, NAMED_IN_TEXT).map((name) => oneLine(name));
  return names.length === 0 ? [] : [`${label}${listSome(shown, NAMED_IN_TEXT, names.length)}`];
}

const idsOf = (items: readonly Item[]): string[] => items.map(({ id }) => id);

export function landingClause({
  branch,
  tip,
  landed,
  unchecked,
  reverted,
}: NonNullable<DoneRecord['landing']>): string {
  const where = tip === null ? oneLine(branch) : `${oneLine(branch)} at ${tip.slice(0, 12)}`;
  return `${landed - reverted} landed on ${where}${unchecked > 0 ? ` (${unchecked} unchecked)` : ''}`;
}

/** The DONE record of a board whose close has just ended its claims. */
export function doneRecord(
  board: BoardState,
  { body, text }: Event<'closed'>,
  { actor, at, seq }: Stamp,
): DoneRecord {
  const { all, counts, size: posted } = board.items;
  const room = board.opened?.room ?? board.name;
  const open = idsOf(all.filter((item) => !isFinal(item)));
  const notDelivered = all.filter((item) => item.state === 'done' && !isDelivered(item));
  const unchanged = all.filter(
    ({ state, result }) => state === 'done' && result && result.unchanged !== null,
  );
  const branch = board.settings.land;
  const landing =
    branch === undefined ? undefined : { branch, tip: board.landing.tip, ...board.landing.tally };
  const result = [
    ...(landing ? [landingClause(landing)] : []),
    ...clause('', [
      ...new Set(all.filter((item) => isDelivered(item) && !item.landing).flatMap(deliverablesOf)),
    ]),
    ...clause('unchanged: ', idsOf(unchanged)),
    ...clause('reverted: ', idsOf(all.filter(isReverted))),
    ...clause('not delivered: ', idsOf(notDelivered.filter((item) => !isReverted(item)))),
    ...clause('withdrawn: ', idsOf([...board.items.from(0, 'withdrawn')])),
    ...clause('still open: ', open),
  ];
  const unsettled = [
    ...clause('', open),
    ...clause(
      'unanswered questions: ',
      [...board.openQuestions].map(({ id, text }) => `${id} (${oneLine(text, 120)})`),
    ),
    ...clause(
      'unresolved effects: ',
      [...board.unresolved].map(([{ key }, item]) => `${key} of ${item.id}`),
    ),
  ];
  const { claims, releases, lapses } = board.tally;
  const tally = Object.entries({
    post: posted,
    claim: claims,
    release: releases,
    lapse: lapses,
    withdrawal: counts.withdrawn,
    ...(landing && { rework: landing.reworks, flake: landing.flakes }),
  });
  // It names no server or namespace, so that a restored board has the same record.
  const history = `history: workboard tail ${board.name} (entries 1 to ${seq}, digest ${board.digest.slice(0, 16)})`;
  const lines = [
    `DONE · pattern: work-board v1 · room: ${oneLine(room)}`,
    `outcome: ${body.outcome}`,
    `result: ${counts.done}/${posted} done, ${result.join('; ') || 'no artifacts'}`,
    `record: ${tally.map(([noun, count]) => plural(count, noun)).join(', ')}; ${history}`,
    `open: ${unsettled.join('; ') || 'none'}`,
    `next: ${oneLine(text.next ?? 'none')}`,
  ];
  return {
    room,
    outcome: body.outcome,
    posted,
    done: counts.done,
    not_delivered: notDelivered.length,
    withdrawn: counts.withdrawn,
    ...(unchanged.length > 0 && { unchanged: unchanged.length }),
    ...(landing && { landing }),
    open: open.slice(0, OPEN_IDS_LISTED),
    open_count: open.length,
    next: text.next ?? null,
    reason: text.reason ?? null,
    closed_by: actor,
    closed_at: formatTime(at),
    seq,
    digest: board.digest,
    text: lines.join('\n'),
  };
}
