// What a waiting run says that it needs, and the commands that supply it.
import { oneLine } from '../../protocol/text.js';
import type { Row } from '../../reports/index.js';
import { atSamePlace, itemCommand } from './again.js';

const NEEDS_NAMED = 10;
const HEADINGS: Record<string, string> = {
  question: 'asks',
  failed_review: 'failed its review',
  review: 'needs a verdict',
  pass: 'cannot land yet',
  parked: 'was stopped',
};

/** `args` are those of the run's own command line. */
export function awaitedLines(board: string, needs: readonly Row[], args: readonly string[]): string[] {
  const lines = needs
    .slice(0, NEEDS_NAMED)
    .flatMap(({ kind, item, what, command }) => [
      `${item} ${HEADINGS[String(kind)]}: ${oneLine(String(what), 600)}`,
      ...(kind === 'pass' ? [`$ ${itemCommand(args, 'diff', board, String(item))}`] : []),
      `$ ${atSamePlace(args, String(command))}`,
      ...(kind === 'pass'
        ? ["  To send it back instead, give --fail --rework --note 'WHY' in place of --pass."]
        : []),
    ]);
  const all = atSamePlace(args, `workboard report ${board} attention`);
  return needs.length > NEEDS_NAMED ? [...lines, `and ${needs.length - NEEDS_NAMED} more: ${all}`] : lines;
}
