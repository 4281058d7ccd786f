import { canonical } from '../../log/hash.js';
import { invalid, WorkboardError } from '../../protocol/errors.js';
import { durationMs, formatTime, isDuration, toMicroUsd } from '../../protocol/units.js';
import type { Reply, Request } from '../../protocol/verbs/index.js';
import type { Body, Settings } from '../events.js';
import { requireOpen } from '../guards.js';
import { defaultOutcome } from '../rules/lifecycle.js';
import { given } from '../rules/rule.js';
import { DEFAULT_SETTINGS } from '../state.js';
import { boardView } from '../views.js';
import type { Commands, Result } from './command.js';

// A time just past is "now" on a slow network. One long past is probably a typo, and a close is for good.
const PAST_TOLERANCE_MS = 60_000;

function toStoredSettings({
  op: _op,
  budget_usd,
  max_attempt_usd,
  max_item_usd,
  done_when,
  ...rest
}: Request<'configure'>): Body<'configured'> {
  const isTime = done_when !== undefined && done_when !== 'empty' && done_when !== 'called';
  return given({
    ...rest,
    done_when: isTime ? formatTime(Date.parse(done_when)) : done_when,
    budget_micro_usd: budget_usd && toMicroUsd(budget_usd),
    max_attempt_micro_usd: max_attempt_usd && toMicroUsd(max_attempt_usd),
    max_item_micro_usd: max_item_usd && toMicroUsd(max_item_usd),
  });
}

function requireFuture(doneWhen: string | undefined, now: number): void {
  if (Date.parse(doneWhen ?? '') < now - PAST_TOLERANCE_MS) {
    throw invalid(
      'done_when',
      `done_when is in the past (it is now ${formatTime(now)}); give a later time, or close the board`,
    );
  }
}

/** The names of the settings that differ. `60m` and `1h` are the same. */
function differences(wanted: Partial<Settings>, present: Settings): string[] {
  const meaning = (value: unknown): unknown =>
    typeof value === 'string' && isDuration(value) ? durationMs(value) : canonical(value ?? null);
  const names = Object.keys({ ...wanted, ...present }) as (keyof Settings)[];
  return names.filter((name) => meaning(wanted[name]) !== meaning(present[name]));
}

function replyWithBoard({ board, stored }: Result): Reply<'open'> {
  return { seq: stored?.seq ?? board.seq, board: boardView(board) };
}

export const lifecycleCommands: Commands<'open' | 'configure' | 'close'> = {
  open: {
    decide(board, { room, review, land, dispositions, ...adjustable }, { now }) {
      const named =
        dispositions &&
        Object.keys(dispositions)
          .sort()
          .map((name) => ({ name, delivered: dispositions[name] === true }));
      const body = {
        ...DEFAULT_SETTINGS,
        ...toStoredSettings(adjustable),
        ...given({ review, land, dispositions: named }),
      };
      if (!board.opened) {
        requireFuture(body.done_when, now);
        return { type: 'opened', item: null, body, text: { room } };
      }
      requireOpen(board);
      const differing = differences(body, board.opened.settings).map((name) => name.replace('_micro', ''));
      if ((room ?? board.name) !== board.opened.room) differing.push('room');
      if (differing.length === 0) return undefined;
      throw new WorkboardError(
        'BOARD_EXISTS',
        `board ${board.name} was opened with another ${differing.join(', ')}; give the settings that it was opened with, or choose another name. Most can be changed with configure`,
      );
    },
    reply: replyWithBoard,
  },

  configure: {
    decide(board, request, { now }) {
      requireOpen(board);
      const body = toStoredSettings(request);
      requireFuture(body.done_when, now);
      // Stored even if it changes nothing now, so that a late retry cannot undo a later change.
      return Object.keys(body).length > 0 ? { type: 'configured', item: null, body, text: {} } : undefined;
    },
    reply: replyWithBoard,
  },

  close: {
    decide: (board, { outcome, next, reason }) => ({
      type: 'closed',
      item: null,
      body: {
        outcome: outcome ?? defaultOutcome(board),
        cause: 'called',
        by_default: outcome ? undefined : true,
      },
      text: { next, reason },
    }),
    reply({ board }) {
      if (!board.record) throw new Error('a close was stored, but the board has no record');
      return { seq: board.record.seq, record: board.record };
    },
  },
};
