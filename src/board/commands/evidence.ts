// What may stand as evidence. A board of rules version 1 takes any line of text, as it always has.
import { invalid } from '../../protocol/errors.js';
import { EVIDENCE_RULE, parseEvidence, parsePointer } from '../../protocol/evidence.js';
import { quote } from '../../protocol/text.js';
import type { BoardState } from '../state.js';

export function requirePointer(board: BoardState, evidence: string | undefined): void {
  if (evidence === undefined || board.rules === 1 || parseEvidence(evidence)) return;
  throw invalid(
    'evidence',
    `evidence must be a pointer to the proof, and ${quote(evidence)} is none; give ${EVIDENCE_RULE}. If it is a file's name, put ./ before it`,
  );
}

export function requireEvidence(
  board: BoardState,
  { disposition, evidence }: { disposition?: string | undefined; evidence?: string | undefined },
): void {
  if (disposition !== undefined && evidence === undefined)
    throw invalid('evidence', `the disposition ${disposition} needs evidence; give a pointer to the proof`);
  requirePointer(board, evidence);
}

/** An effect that is said to have happened has left something to point at. `ref` may also be the other side's id. */
export function requireReference(
  board: BoardState,
  { ref, evidence }: { ref?: string | undefined; evidence?: string | undefined },
): void {
  if (board.rules === 1 || (ref === undefined ? evidence !== undefined : parsePointer(ref))) return;
  const fault = ref === undefined ? 'none was given' : `${quote(ref)} is none`;
  throw invalid(
    'ref',
    `done needs a reference to what the effect made, and ${fault}; give its URL or id as ref`,
  );
}
