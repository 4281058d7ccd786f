// What needs a person.

import { type Item, isFinal } from '../board/model.js';
import { prerequisiteObstacle, prerequisitesOf } from '../board/readiness.js';
import { reasonText } from '../board/reasons.js';
import type { BoardState } from '../board/state.js';
import { formatTime } from '../protocol/units.js';
import { boardHoldUps } from './board-needs.js';
import { command, TO_FILL_IN } from './command.js';
import { conflictingFiles, landingNeedOf } from './landing-needs.js';
import { itemOutcome } from './outcome.js';
import { type Need, type Report, type RowOf, type Subject, wholeSeconds } from './report.js';
import { scopeTest } from './scope.js';
import { stallsOf } from './stalls.js';

const COLUMNS = ['kind', 'id', 'item', 'items', 'since', 'age_s', 'what', 'command'] as const;

/** A closed board's items no longer move, so its rows only say what was left unsettled. */
function whileOpen(board: BoardState, verb: string, args: string[], flags?: string[]): string | null {
  return board.record ? null : command(verb, board.name, args, flags);
}

function questions({ board, items }: Subject): Need[] {
  const isInScope = scopeTest(board, items);
  return [...board.openQuestions].flatMap(({ id, kind, text, blocked }): Need[] => {
    const waiting = [...blocked].filter(isInScope);
    const [item] = waiting;
    if (!item) return [];
    const answer = whileOpen(board, 'answer', [id], ['--answer', TO_FILL_IN]);
    return [{ kind, id, item, items: waiting.length, since: item.stateSince, what: text, command: answer }];
  });
}

/** Work that waits for a pass on protected files is among the needs of landing. */
function reviews({ board, items }: Subject): Need[] {
  return items.flatMap((item): Need[] => {
    const { result } = item;
    if (item.state !== 'review' || !result || board.landing.awaitingPass.has(item)) return [];
    const what = `the work of ${result.worker} waits for a verdict`;
    const pass = whileOpen(board, 'verdict', [item.id], ['--attempt', result.id, '--pass']);
    return [{ kind: 'review', id: result.id, item, since: item.stateSince, what, command: pass }];
  });
}

function parked({ board, items }: Subject): Need[] {
  return items
    .filter((item) => item.state === 'parked')
    .map((item) => {
      const last = reasonText(item.attempts.at(-1)?.reason);
      const what = `${reasonText(item.reason) ?? 'parked'}${last ? `; last attempt: ${last}` : ''}`;
      return {
        kind: 'parked',
        id: item.id,
        item,
        since: item.stateSince,
        what,
        command: whileOpen(board, 'reopen', [item.id]),
      };
    });
}

/** An effect that its own live attempt is still carrying out needs nobody. */
function effects({ board, items }: Subject): Need[] {
  const isInScope = scopeTest(board, items);
  return [...board.unresolved].flatMap(([{ key, status, attempt: id }, item]): Need[] => {
    const attempt = item.attempts.find((other) => other.id === id);
    if (!attempt || !isInScope(item) || (status === 'begun' && attempt === item.claim)) return [];
    const doubt = status === 'begun' ? 'never reported its outcome' : 'is uncertain whether it happened';
    const what = `${attempt.worker} began ${key}, and ${doubt}`;
    const resolve = command('resolve', board.name, [item.id, key, 'done'], ['--evidence', TO_FILL_IN]);
    return [
      { kind: 'effect', id: key, item, since: attempt.endedAt ?? attempt.startedAt, what, command: resolve },
    ];
  });
}

/** Only an idle claim can go on for ever. One that is silent, stopped or recalled lapses by itself. */
function stalls(subject: Subject): Need[] {
  const { board, query } = subject;
  const watched = { ...subject, query: { ...query, source: query.source ?? 'live' } };
  return subject.items.flatMap((item): Need[] => {
    const stall = item.claim && stallsOf(item.claim, watched).at(-1);
    if (!item.claim || stall?.kind !== 'idle' || item.claim.stop || item.claim.recalled) return [];
    const stop = command('stop', board.name, [item.id], ['--restart']);
    const what = `${item.claim.worker} ${stall.source === 'live' ? 'is' : 'was'} ${stall.kind}`;
    return [{ kind: 'stall', id: item.claim.id, item, since: stall.since, what, command: stop }];
  });
}

/** Open items that wait for a prerequisite which will never be delivered. */
function stranded({ board, items }: Subject): Need[] {
  const isNeverDelivered = (other: Item): boolean =>
    ['withdrawn', 'not_delivered'].includes(itemOutcome(other));
  return items
    .filter(({ state, unmet }) => state === 'open' && unmet > 0)
    .flatMap((item): Need[] => {
      const after = prerequisitesOf(board, item)
        .filter(isNeverDelivered)
        .map(({ id }) => id);
      if (after.length === 0) return [];
      const what = prerequisiteObstacle(board, item)?.reason ?? '';
      // The shorter flag splits its ids at commas.
      const remove = after.some((id) => id.includes(','))
        ? ['--remove', JSON.stringify({ after })]
        : ['--remove-after', after.join(',')];
      const unlink = whileOpen(board, 'link', [item.id], remove);
      return [{ kind: 'stranded', id: item.id, item, since: item.stateSince, what, command: unlink }];
    });
}

function landingNeeds({ board, items }: Subject): Need[] {
  return items.flatMap((item) => landingNeedOf(item, board) ?? []);
}

/** Entries that a merge of journals made void. What they asked for may have to be done again. */
export function mergeNeeds(board: BoardState): Need[] {
  return [...board.mergeConflicts.values()].map(({ seq, type, item, actor, reason, at }) => ({
    kind: 'merge',
    id: String(seq),
    item: (item !== null && board.items.get(item)) || null,
    since: at,
    what: `${type} by ${actor} was not applied in a merge: ${reason}`,
    command: null,
  }));
}

function merges({ board, items }: Subject): Need[] {
  const isInScope = scopeTest(board, items);
  return mergeNeeds(board).filter(({ item }) => !item || isInScope(item));
}

/** A row, less its age. */
export function needRow({
  kind,
  id,
  item,
  items = 1,
  since,
  what,
  command,
}: Need): Omit<RowOf<typeof COLUMNS>, 'age_s'> {
  return { kind, id, item: item?.id ?? null, items, since: formatTime(since), what, command };
}

// What is about the whole board holds up every item, so no filter leaves it out.
const holdUps = ({ board }: Subject): Need[] => boardHoldUps(board);
const conflicts = ({ board }: Subject): Need[] => conflictingFiles(board);

export const attention: Report = {
  columns: COLUMNS,
  key: ['kind', 'id', 'item'],
  takes: ['longer_than', 'source'],
  rows(subject) {
    // Most items are done, and those are read once and not for each kind of need.
    const unfinished = { ...subject, items: subject.items.filter((item) => !isFinal(item)) };
    const kinds = [
      holdUps(subject),
      questions(subject),
      landingNeeds(subject),
      reviews(unfinished),
      effects(subject),
      stalls(unfinished),
      parked(unfinished),
      stranded(unfinished),
      conflicts(subject),
      merges(subject),
    ];
    return kinds
      .flatMap((needs) => needs.sort((a, b) => a.since - b.since))
      .concat(subject.baseNeeds ?? [])
      .map((need) => {
        const { kind, id, item, items, since, what, command } = needRow(need);
        return { kind, id, item, items, since, age_s: wholeSeconds(subject.now - need.since), what, command };
      });
  },
};
