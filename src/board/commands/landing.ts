import { parseGitArtifact } from '../../protocol/artifacts.js';
import { invalid, WorkboardError } from '../../protocol/errors.js';
import type { Request } from '../../protocol/verbs/index.js';
import { quickGlobMatcher } from '../globs.js';
import { findItem } from '../guards.js';
import type { Item } from '../model.js';
import type { BoardState } from '../state.js';
import { IDS_SHOWN } from '../views.js';
import { type Commands, type Result, replyWithItem, sortedSet } from './command.js';

/** The commit that a completion hands to the lander. Nothing if there is nothing to land. */
export function commitToLand(
  { name, settings }: BoardState,
  request: Request<'complete'>,
): string | undefined {
  const isUndelivered = settings.dispositions.some(
    (known) => known.name === request.disposition && !known.delivered,
  );
  if (settings.land === undefined || request.unchanged !== undefined || isUndelivered) return undefined;
  const commit = parseGitArtifact(request.artifacts)?.commit;
  if (commit) return commit;
  throw invalid(
    'artifacts',
    `board ${name} lands its work on ${settings.land}, so complete needs an artifact git:BRANCH@COMMIT, or unchanged with the reason that nothing had to change; under run or work, just exit with status 0, and the runner commits and completes`,
  );
}

/** The items on the target that depend on this one, or changed one of its files after it landed. Lines of a union file stand alone. */
function builtOn(board: BoardState, reverted: Item): string[] {
  const dependants = new Set(reverted.dependants);
  for (const item of dependants) for (const next of item.dependants ?? []) dependants.add(next);
  const isUnion = quickGlobMatcher(board.settings.union ?? []);
  const files = new Set(reverted.result?.changed.filter((file) => !isUnion(file)));
  const since = reverted.landings.at(-1)?.seq ?? 0;
  const isBuiltOn = (item: Item): boolean => {
    const { landing, result } = item;
    if (item === reverted || !landing || landing.revert?.status === 'landed') return false;
    return (
      dependants.has(item) ||
      (landing.seq >= since && result?.changed.some((file) => files.has(file)) === true)
    );
  };
  return board.items.all.filter(isBuiltOn).map(({ id }) => id);
}

function replyWithSeq({ board, stored }: Result): { seq: number } {
  return { seq: stored?.seq ?? board.seq };
}

export const landingCommands: Commands<'intend' | 'settle' | 'rework' | 'suspend' | 'revert'> = {
  intend: {
    decide(board, { from, to, items, check, flakes, as_of = board.seq }) {
      const holder = [...board.holders].find(({ attempts }) => (attempts.at(-1)?.fence ?? 0) > as_of);
      if (holder) {
        const message = `${holder.id} has reserved paths since entry ${as_of}; read the candidates again`;
        throw new WorkboardError('NOT_READY', message, { why: 'reserved' });
      }
      const passed = check && { tree: check.tree, log_sha256: check.log_sha256 };
      const body = { intent: board.landing.settled.length + 1, from, to, items, check: passed, flakes };
      return { type: 'landing_begun', item: null, body, text: { command: check?.command } };
    },
    reply(result) {
      if (result.stored?.type !== 'landing_begun') throw new Error('an intent was not stored');
      return { ...replyWithSeq(result), intent: result.stored.body.intent };
    },
  },

  settle: {
    decide: ({ landing }, { intent, landed }) =>
      landing.settled[intent - 1] === landed
        ? undefined
        : { type: 'landing_settled', item: null, body: { intent, landed }, text: {} },
    reply: replyWithSeq,
  },

  rework: {
    decide: (_board, { item, attempt, revert, cause, files, touches, with: others }) => ({
      type: 'sent_back',
      item,
      body: { attempt, revert, cause, files: sortedSet(files), with: others, touches: sortedSet(touches) },
      text: {},
    }),
    reply: replyWithItem,
  },

  suspend: {
    decide({ landing: { suspended } }, { cause, reason }) {
      const isUnchanged = suspended?.cause === cause && (!cause || suspended?.reason === (reason ?? cause));
      return isUnchanged
        ? undefined
        : { type: 'landing_suspended', item: null, body: { cause }, text: { reason } };
    },
    reply: replyWithSeq,
  },

  revert: {
    decide(board, { item, reopen = false, reason }) {
      // Asking again is how a person has a waiting revert carried out.
      if (findItem(board, item).landing?.revert?.status === 'requested') return undefined;
      return { type: 'revert_requested', item, body: { reopen }, text: { reason } };
    },
    reply: (result, request) => ({
      ...replyWithItem(result, request),
      built_on_it: builtOn(result.board, findItem(result.board, request.item)).slice(0, IDS_SHOWN),
    }),
  },
};
