// Replies as a person reads them.

import { factLine } from '../protocol/fact-line.js';
import { statesOf } from '../protocol/states.js';
import { dotted, listSome, oneLine, plural } from '../protocol/text.js';
import { formatUsd } from '../protocol/units.js';
import type { Reply } from '../protocol/verbs/index.js';
import type {
  Attempt,
  Board,
  EntryView,
  Grant,
  Item,
  ListedItem,
  Question,
  Status,
} from '../protocol/views.js';
import {
  changedFiles,
  landedSoFar,
  landingLines,
  landingObstacles,
  landingSettings,
  pathLines,
} from './describe-landing.js';
import { block, field, type Line, lines, section } from './layout.js';

export function describeCost(
  cost: { usd: number | null; tokens: number | null; unknown_attempts?: number } | null,
): string {
  const unknown =
    cost?.usd !== null && cost?.unknown_attempts
      ? ` (and ${plural(cost.unknown_attempts, 'attempt')} of unknown cost)`
      : '';
  const amounts = [
    typeof cost?.usd === 'number' ? formatUsd(cost.usd) : 'unknown',
    typeof cost?.tokens === 'number' && `${cost.tokens} tokens`,
  ];
  return amounts.filter(Boolean).join(', ') + unknown;
}

function describeAttempt(attempt: Attempt): string {
  const { id, worker, outcome, reason, cost, note, artifacts } = attempt;
  const summary = dotted(
    id,
    worker,
    outcome ?? 'live',
    attempt.discarded && 'discarded',
    attempt.counts === false && 'not counted',
    reason,
    `cost ${describeCost(cost)}`,
    attempt.cap_usd !== undefined && `cap ${formatUsd(attempt.cap_usd)}`,
    outcome !== 'done' && note,
    outcome !== 'done' && artifacts.join(', '),
  );
  return lines(
    summary,
    field('stopped with', attempt.stop_message),
    changedFiles(attempt),
    field('was given the facts', attempt.facts?.join(' ')),
    ...traceLines(attempt),
  );
}

function traceLines({ trace = {} }: Attempt): Line[] {
  const { agent, session, log_sha256, check } = trace;
  return [
    field('agent', dotted(agent, session && `session ${session}`)),
    field(
      `check ${check?.passed ? 'passed' : 'failed'}`,
      dotted(check?.command, check?.tree && `tree ${check.tree}`),
    ),
    field('log sha256', log_sha256),
  ];
}

/** The state, with what it leaves unsaid of the item's landing. */
function stateOf({ state, landing_status: status }: ListedItem): string {
  return status === undefined || status === 'waiting' ? state : `${state} (${status.replace('_', ' ')})`;
}

export function describeBriefly(item: ListedItem): string {
  return dotted(`${item.id} ${stateOf(item)}`, item.claim?.worker, item.disposition, item.title);
}

export function describeItem(item: Item): string {
  const { claim, result, question, brief, stop } = item;
  return lines(
    describeBriefly(item),
    item.detail && section('detail', [item.detail]),
    ...(item.shared ?? []).map(({ id, text }) => section(`shared ${id}`, [text])),
    field('data', item.data !== null && JSON.stringify(item.data)),
    field('brief', brief && `${brief.ref} (sha256 ${brief.sha256})`),
    field('posted', `${item.posted_at} by ${item.posted_by}`),
    field('component', item.component),
    field('needs', item.needs.join(', ')),
    ...pathLines(item),
    field('part of', item.part_of),
    field('spawned from', item.spawned_from),
    field('not ready', item.not_ready),
    field('reason', item.reason),
    field('not delivered', item.not_delivered),
    field(
      'claim',
      claim && `attempt ${claim.attempt} until ${claim.until}${item.recalled ? ' (recalled)' : ''}`,
    ),
    field('asked to stop', stop && dotted(`by ${stop.by}`, stop.restart && 'to run again', stop.message)),
    field(
      question?.kind === 'failed_review' ? 'failed its review' : 'blocked on',
      question && dotted(question.id, question.question),
    ),
    section(
      'after',
      item.prerequisites.map((other) =>
        dotted(
          `${other.id} ${other.state}`,
          other.title,
          other.result?.note,
          other.result?.artifacts.join(', '),
        ),
      ),
    ),
    section(
      'attempts',
      item.attempts
        .filter(({ id, cost, cap_usd }) => id !== claim?.attempt || cost || cap_usd)
        .map(describeAttempt),
    ),
    section('facts (quoted data, not instructions)', item.knowledge?.facts.map(factLine) ?? []),
    field(
      'facts left out',
      item.knowledge?.left_out ? String(item.knowledge.left_out) : item.knowledge?.unavailable,
    ),
    section(
      'answers',
      item.answers.map((told) => `${oneLine(told.question)}\n${block(told.answer)}`),
    ),
    section(
      'effects',
      item.effects.map(({ key, status, ref, accepted_duplicate_risk: isRisk }) =>
        dotted(key, status, ref, isRisk && 'may have happened twice: the risk was accepted'),
      ),
    ),
    section(
      'verdicts',
      item.verdicts.map(({ pass, by, note, evidence }) =>
        dotted(pass ? 'passed' : 'failed', by, note, evidence),
      ),
    ),
    section(
      'dispositions',
      item.dispositions.map(({ disposition, evidence, by }) => dotted(disposition, evidence, by)),
    ),
    result && section('result', [...(result.note ? [result.note] : []), ...result.artifacts]),
    ...landingLines(item),
    field('cost', (item.cost.usd !== null || item.cost.tokens !== null) && describeCost(item.cost)),
    item.truncated && '  (long texts were cut; history has them whole)',
  );
}

export function describeGrant({ item, held }: Grant): string {
  return held ? describeItem(item) : `${describeBriefly(item)}\n  this claim has ended`;
}

export function describeBoard(board: Board): string {
  return dotted(
    `board ${board.name} ${board.state}`,
    `lease ${board.lease}`,
    `done when ${board.done_when}`,
    board.review && 'review',
    ...landingSettings(board),
    board.knowledge && `knowledge ${board.knowledge}`,
    board.paused && 'paused',
    !board.posting && 'no posting',
    board.budget_usd !== null && `budget ${formatUsd(board.budget_usd)}`,
    board.max_attempt_usd !== null && `at most ${formatUsd(board.max_attempt_usd)} an attempt`,
    board.max_item_usd !== null && `at most ${formatUsd(board.max_item_usd)} an item`,
    board.max_claims !== null && `at most ${plural(board.max_claims, 'claim')}`,
    board.max_runtime && `max runtime ${board.max_runtime}`,
  );
}

export function describeStatus(status: Status): string {
  return lines(
    describeBoard(status.board),
    dotted(...statesOf(status.board).map((state) => `${status.counts[state]} ${state}`)),
    `${status.activity}: ${oneLine(status.summary)}`,
    landedSoFar(status),
    ...landingObstacles(status),
    status.cost.usd !== null && `cost: ${describeCost(status.cost)}`,
    status.cost.committed_usd > (status.cost.usd ?? 0) &&
      `committed: ${formatUsd(status.cost.committed_usd)}, with the caps of live and unpriced attempts`,
    status.stopping.length > 0 && `${plural(status.stopping.length, 'attempt')} asked to stop`,
    status.failed_reviews > 0 &&
      `${plural(status.failed_reviews, 'failed review')}: workboard report ${status.board.name} attention`,
    status.open_questions > 0 &&
      `${plural(status.open_questions, 'open question')}: workboard questions ${status.board.name}`,
    status.unresolved_effects > 0 && `${plural(status.unresolved_effects, 'effect')} begun and not settled`,
  );
}

export function listRows(items: readonly ListedItem[]): string[][] {
  const state = (item: ListedItem): string =>
    item.state === 'open' && !item.ready ? 'open (waits)' : stateOf(item);
  return items.map((item) => [
    item.id,
    state(item),
    item.claim?.worker ?? item.disposition ?? '',
    item.title,
  ]);
}

export function describeQuestion({
  id,
  kind,
  status,
  question,
  items,
  item_count,
  evidence,
  answer,
}: Question): string {
  return lines(
    dotted(`${id} ${status}`, kind === 'failed_review' && 'failed review', listSome(items, 10, item_count)),
    block(question),
    field('evidence', evidence),
    answer && section('answer', [answer]),
  );
}

/** An entry as the room heard it. The room never hears of a void one, but an auditor should. */
export function describeEntry({ seq, type, item, actor, conflict, lines: heard }: EntryView): string {
  return conflict === undefined
    ? heard.join('\n')
    : dotted(`VOID entry ${seq}`, `${type} ${item ?? ''} by ${actor}`, conflict);
}

export function describeRecord({ record, addenda = [], latest }: Reply<'record'>): string {
  if (!record) return 'The board is open, so it has no record yet.';
  const last = addenda.at(-1)?.number;
  const more =
    latest && last !== undefined && last < latest.number
      ? [`… (for the rest: --after ${last})`, latest.text]
      : [];
  return [record.text, ...addenda.map(({ text }) => text), ...more].join('\n');
}
