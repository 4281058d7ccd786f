import type { Difference } from '../../journal/facts.js';
import type { LeftOut } from '../../journal/left-out.js';
import type { EvidenceCheck } from '../../journal/pointers.js';
import type { Verification } from '../../journal/verify.js';
import type { BaseVerification } from '../../journal/verify-base.js';
import { clip, oneLine, plural } from '../../protocol/text.js';
import { entryCount } from './board-text.js';

const LINES_SHOWN = 200;
const OTHER: Record<Difference['source'], string> = {
  served: 'the service',
  record: 'the stored record',
  outside: 'the outside record',
};

export function differenceLine({ item, field, journal, other, source }: Difference): string {
  const subject = item === null ? (source === 'record' ? 'DONE record' : 'board') : `item ${item}`;
  const show = (value: unknown): string => clip(JSON.stringify(value), 300);
  return `${subject}, ${field}: the history has ${show(journal)}, ${OTHER[source]} has ${show(other)}`;
}

function findings({ problems, loss, differences, orphans, target, evidence }: Verification): string[] {
  return [
    ...(loss ? [loss] : []),
    ...problems,
    ...orphans
      .filter(({ overdue }) => overdue)
      .map(
        ({ item, worker, until }) =>
          `item ${item}: orphaned claim of ${worker}, which should have lapsed at ${until}`,
      ),
    ...differences.map(differenceLine),
    ...(target?.problems ?? []),
    ...(evidence?.problems ?? []),
  ];
}

function checks({ checked, digest, state_hash, target, evidence }: Verification): Verdict['checked'] {
  if (state_hash === null) return [];
  return [
    `the ids and chains of ${entryCount(checked.entries)}, to digest ${digest}`,
    `the served board and ${plural(checked.items, 'item')}, with state hash ${state_hash}`,
    checked.record ? 'the stored DONE record' : `the leases of ${plural(checked.claims, 'live claim')}`,
    target?.where && `${plural(target.commits, 'landed commit')} against ${target.where}`,
    checked.outside !== null && `${plural(checked.outside, 'item')} of the outside record`,
    checked.anchor !== null && `the anchor, at entry ${checked.anchor}`,
    checked.service_anchor && "the service's anchor",
    evidenceLine(evidence),
  ];
}

export function mergeLines(conflicts: Verification['merge_conflicts']): string[] {
  return someOf(
    conflicts,
    ({ seq, type, item, actor, reason }) =>
      `not applied in a merge: entry ${seq}, ${item === null ? 'board' : `item ${item}`} ${type} by ${actor}: ${reason}`,
  );
}

function notes({ orphans, void_entries, merge_conflicts, forks, target }: Verification): string[] {
  const raced = void_entries - merge_conflicts.length;
  const lines = [
    target?.problems.some((problem) => problem.endsWith('not on the target')) === true &&
      'if the work landed in another repository or on a remote, give --repository DIR or --remote NAME',
    raced > 0 && `void, having lost a race: ${entryCount(raced)}`,
    ...mergeLines(merge_conflicts),
    forks > 0 && `following an older entry than their item's latest, as after a merge: ${entryCount(forks)}`,
    ...orphans
      .filter(({ overdue }) => !overdue)
      .map(
        ({ item, worker, until }) =>
          `item ${item}: the claim of ${worker} has no lease, as after a restore, and lapses at ${until}`,
      ),
  ];
  return lines.filter((line) => line !== false);
}

export function evidenceLine(evidence: EvidenceCheck | null): string | null {
  return (
    evidence &&
    `the evidence: ${plural(evidence.pointers, 'pointer')} and ${plural(evidence.logs, 'log')} resolve`
  );
}

/** At most `LINES_SHOWN` of them, and a line for the rest. */
export function someOf<T>(all: readonly T[], linesOf: (one: T) => string | string[]): string[] {
  const more = all.length - LINES_SHOWN;
  return [
    ...all.slice(0, LINES_SHOWN).flatMap(linesOf),
    ...(more > 0 ? [`and ${more} more, which --json lists`] : []),
  ];
}

export function leftOutText({ item, what }: LeftOut): string {
  return item === null ? what : `item ${item}: ${what}`;
}

interface Verdict {
  problems: readonly string[];
  checked?: readonly (string | false | null | undefined)[];
  left?: readonly LeftOut[];
  notes?: readonly string[];
}

/** The one place that says "clean". */
export function noProblemText(left: readonly LeftOut[]): string {
  return left.length === 0 ? 'clean' : 'no problem found, but not everything was checked';
}

export function verdictText(
  subject: string,
  { problems, checked = [], left = [], notes = [] }: Verdict,
): string {
  const lines = [
    ...someOf(problems, (problem) => problem),
    ...checked.flatMap((line) => (line ? `checked ${line}` : [])),
    ...someOf(left, (one) => `not checked: ${leftOutText(one)}`),
    ...notes,
  ];
  const head = `${oneLine(subject)}: ${problems.length > 0 ? plural(problems.length, 'problem') : noProblemText(left)}`;
  return [head, ...lines.map((line) => `  ${oneLine(line, 2000)}`)].join('\n');
}

export function verificationText(verification: Verification): string {
  return verdictText(verification.board, {
    problems: findings(verification),
    checked: checks(verification),
    left: verification.left_out,
    notes: notes(verification),
  });
}

export function baseText({
  base,
  problems,
  left_out: left,
  seq,
  digest,
  state_hash,
}: BaseVerification): string {
  const checked = [state_hash !== null && `${entryCount(seq)}, to digest ${digest}, and the served state`];
  return verdictText(`knowledge base ${base}`, { problems, checked, left });
}
