// What the printed replies say of landing. On a board that does not land, all of it is empty.
import { LIMITS } from '../protocol/limits.js';
import { dotted, oneLine, plural } from '../protocol/text.js';
import type { Attempt, Board, Item, Status } from '../protocol/views.js';
import { field, type Line, section } from './layout.js';

export function changedFiles({ changed = [] }: Attempt): Line {
  const cut = changed.length >= LIMITS.paths ? ` (the first ${LIMITS.paths})` : '';
  return field(`changed${cut}`, changed.join(', '));
}

export function pathLines({ touches, learnt_touches, reserved }: Item): Line[] {
  const marked = (path: string): string =>
    learnt_touches.includes(path) ? `${path} (from a conflict)` : path;
  return [field('touches', touches.map(marked).join(', ')), field('reserved now', reserved.join(', '))];
}

function whySentBack({ rework, attempts }: Item): string[] {
  if (!rework) return [];
  return [
    dotted(rework.cause, attempts.find(({ id }) => id === rework.attempt)?.reason),
    ...rework.with.map(({ id, title, note }) => dotted(`${id} landed`, title, note && oneLine(note, 200))),
  ];
}

export function landingLines(item: Item): Line[] {
  const { landed, revert, awaiting_pass: files } = item;
  const check = landed?.check;
  return [
    field('reworks', item.reworks > 0 && String(item.reworks)),
    section('sent back', whySentBack(item)),
    field("awaits a person's pass for", files && (files.join(', ') || 'its change')),
    field('unchanged', item.unchanged),
    field(
      'landed',
      landed && `${landed.commit} on ${landed.branch} at ${landed.at}${check ? '' : ', unchecked'}`,
    ),
    section(
      'check',
      check
        ? [
            oneLine(check.command),
            `passed on commit ${check.commit}`,
            `tree ${check.tree}`,
            `log sha256 ${check.log_sha256}`,
          ]
        : [],
    ),
    field(
      'revert',
      revert &&
        dotted(
          revert.status,
          revert.commit,
          revert.failure,
          `asked by ${revert.by} at ${revert.at}`,
          revert.reason,
        ),
    ),
  ];
}

export function landingSettings({ land, max_reworks, union, protect }: Board): Line[] {
  return [
    land !== null && `lands on ${land}`,
    land !== null && `at most ${plural(max_reworks, 'rework')}`,
    union.length > 0 && `union ${union.join(' ')}`,
    protect.length > 0 && `protect ${protect.join(' ')}`,
  ];
}

/** What has landed so far, in one line. */
export function landedSoFar({ landing }: Status): Line {
  if (!landing) return null;
  const { branch, tip, landed, unchecked, reverted, reworks, flakes, reverts_waiting } = landing;
  return dotted(
    `${landed} landed on ${branch}${tip ? ` at ${tip.slice(0, 12)}` : ''}`,
    unchecked > 0 && `${unchecked} unchecked`,
    reverted > 0 && `${reverted} reverted`,
    reverts_waiting > 0 && `${plural(reverts_waiting, 'revert')} waiting`,
    reworks > 0 && plural(reworks, 'rework'),
    flakes > 0 && plural(flakes, 'flake'),
  );
}

export function landingObstacles({ landing, board }: Status): Line[] {
  if (!landing) return [];
  return [
    landing.suspended && `landing is suspended: ${oneLine(landing.suspended.reason)}`,
    landing.awaiting_pass > 0 &&
      `${plural(landing.awaiting_pass, 'item')} awaiting a person's pass: workboard report ${board.name} attention`,
  ];
}
