// Facts and bases for a terminal.

import { factLine } from '../../protocol/fact-line.js';
import type { Base, Fact } from '../../protocol/facts.js';
import { dotted, oneLine, plural } from '../../protocol/text.js';

export function briefly(fact: Fact): string {
  const times = fact.observations > 1 ? ` (observed ${fact.observations} times)` : '';
  return `${fact.status.padEnd('superseded'.length)} ${factLine(fact)}${times}`;
}

export function withSources(fact: Fact): string {
  const sources = fact.sources.map(({ actor, at, board, item, attempt, pointer }) =>
    dotted(`observed ${at} by ${actor}`, board && `${board} ${item}, attempt ${attempt}`, pointer),
  );
  const successor = fact.superseded_by ? `, for ${fact.superseded_by}` : '';
  const decided = fact.decided_by ? [`decided ${fact.decided_at} by ${fact.decided_by}${successor}`] : [];
  return [briefly(fact), ...[...sources, ...decided].map((line) => `  ${oneLine(line)}`)].join('\n');
}

export function countsLine({ counts, personal }: Base): string {
  const parts = Object.entries({ ...counts, 'about people': personal }).filter(([, count]) => count > 0);
  const total = parts.reduce((sum, [, count]) => sum + count, 0);
  return [plural(total, 'fact'), parts.map(([what, count]) => `${count} ${what}`).join(', ')]
    .filter(Boolean)
    .join(': ');
}

/** What a list of facts does not show. */
export function notListed({ name, personal, conflicts, pending }: Base): string[] {
  return [
    ...(personal > 0 ? [`${plural(personal, 'fact')} about people: workboard kb people ${name}`] : []),
    ...(conflicts + pending > 0
      ? [`${plural(conflicts + pending, 'update')} with no effect: workboard kb lint ${name}`]
      : []),
  ];
}
