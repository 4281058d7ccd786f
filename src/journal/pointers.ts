// All that a board rests on and does not hold: its pointers, and the logs whose hashes it has.
import { ERASED } from '../board/events.js';
import { type Attempt, type Item, latestIntents } from '../board/model.js';
import type { BoardState } from '../board/state.js';
import { parseGitArtifact } from '../protocol/artifacts.js';
import { parseEvidence } from '../protocol/evidence.js';
import { plural } from '../protocol/text.js';
import { type LeftOut, leftOut } from './left-out.js';
import { recordedCommits } from './target.js';

const REVIEW_LOG = /\/([^/]+-review-[\da-f]+\.log)#sha256=([\da-f]{64})$/;

export interface Pointer {
  item: string;
  role: 'evidence' | 'artifact' | 'reference' | 'brief';
  text: string;
  /** A brief's hash, which is kept beside its path. */
  sha256?: string;
  /** The commit with the item's work, which may have a file that is in no checkout. */
  commit: string | undefined;
}

export type RecordedLog = { item: string; sha256: string } & (
  | { of: 'check'; tree: string }
  | { of: 'attempt'; attempt: Attempt }
  | { of: 'review'; attempt: Attempt; name: string }
);

export interface EvidenceCheck {
  /** How many pointers and logs were found as the board has them. */
  pointers: number;
  logs: number;
  problems: string[];
}

export type FollowEvidence = (board: BoardState) => Promise<EvidenceCheck & { leftOut: LeftOut[] }>;

/**
 * Only what is in force counts: a later disposition, verdict or try of an effect replaces the one before, and
 * work that was not accepted proves nothing. A landed commit replaces the attempt's own, whose branch may be gone.
 */
function pointersOf(item: Item): Pointer[] {
  const { id, result, landing, brief } = item;
  const commit = landing?.commit ?? parseGitArtifact(result?.artifacts)?.commit;
  const isReplaced = (text: string): boolean => {
    const named = parseEvidence(text);
    return landing !== null && named?.kind === 'git' && !named.path && named.commit === result?.commit;
  };
  const as = (role: Pointer['role'], texts: readonly (string | null | undefined)[]): Pointer[] =>
    [...new Set(texts)].flatMap((text) =>
      text && text !== ERASED && !isReplaced(text) ? { item: id, role, text, commit } : [],
    );
  const judged = result ?? item.attempts.at(-1);
  const effects = latestIntents(item);
  const pinned = item.state === 'withdrawn' ? null : brief;
  return [
    ...as('brief', [pinned?.ref]).map((pointer) => ({ ...pointer, sha256: pinned?.sha256 })),
    ...as('artifact', result?.artifacts ?? []),
    ...as('evidence', [
      item.dispositions.at(-1)?.evidence,
      item.verdicts.findLast(({ attempt }) => attempt === judged?.id)?.evidence,
      ...effects.map(({ evidence }) => evidence),
    ]),
    ...as(
      'reference',
      effects.map(({ ref }) => ref),
    ),
  ];
}

export function pointersInForce({ items }: BoardState): Pointer[] {
  return items.all.flatMap(pointersOf);
}

/** The logs of the checks that landed commits passed. One check may cover several items, and is listed once. */
export function landingLogs(board: BoardState): RecordedLog[] {
  const logs = new Map<string, RecordedLog>();
  for (const { item, check } of recordedCommits(board)) {
    if (check && !logs.has(check.tree + check.logSha256))
      logs.set(check.tree + check.logSha256, {
        item,
        of: 'check',
        tree: check.tree,
        sha256: check.logSha256.toLowerCase(),
      });
  }
  return [...logs.values()];
}

/** The log of the attempt whose work was accepted, if it reported a hash. */
export function resultLog({ id: item, result: attempt }: Item): RecordedLog[] {
  const sha256 = attempt?.trace?.log_sha256;
  return attempt && sha256 ? [{ item, of: 'attempt', attempt, sha256 }] : [];
}

/** The log of the runner's review that passed the accepted work. Other evidence may be any file, and is no log. */
export function reviewLog({ id: item, result: attempt, verdicts }: Item): RecordedLog[] {
  const verdict = verdicts.findLast(
    (one) => one.attempt === attempt?.id && REVIEW_LOG.test(one.evidence ?? ''),
  );
  const [, name, sha256] = REVIEW_LOG.exec(verdict?.evidence ?? '') ?? [];
  return attempt && name && sha256 ? [{ item, of: 'review', attempt, name, sha256 }] : [];
}

export function logsInForce(board: BoardState): RecordedLog[] {
  return [...landingLogs(board), ...board.items.all.flatMap(resultLog)];
}

/** What a verification leaves out if it follows nothing. */
export function notFollowed(pointers: number, logs: number): LeftOut[] {
  const counts = [pointers > 0 && plural(pointers, 'pointer'), logs > 0 && plural(logs, 'log')].filter(
    Boolean,
  );
  return counts.length > 0 ? [leftOut('evidence', `${counts.join(' and ')}, which --evidence follows`)] : [];
}
