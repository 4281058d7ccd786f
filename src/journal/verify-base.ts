// Folds a knowledge base's history afresh, and compares the result with what the service says.
import type { BaseEntry } from '../knowledge/events.js';
import { BASE_LOG, stateHash } from '../knowledge/fold.js';
import type { BaseState } from '../knowledge/state.js';
import { unapplied } from '../knowledge/views.js';
import type { Head } from '../log/envelope.js';
import { CheckedFold } from '../log/verify.js';
import { hasCode } from '../protocol/errors.js';
import type { Finding } from '../protocol/facts.js';
import { type BaseSource, servedBase } from './base.js';
import { type LeftOut, leftOut } from './left-out.js';

export interface BaseVerification extends Head {
  base: string;
  clean: boolean;
  /** Null if the history could not be read to its end. */
  state_hash: string | null;
  facts: number;
  problems: string[];
  left_out: LeftOut[];
  /** Conflicts and pending updates. They are on the history, and no fault of it. */
  unapplied: Finding[];
}

function goneFromBase({ textsApart }: BaseState, fold: CheckedFold<BaseEntry, BaseState>): LeftOut[] {
  // The history never had the texts that are kept apart.
  const erased = fold.erased - textsApart.size;
  return [
    ...(erased > 0 ? [leftOut('erased_text', `the text of ${erased} of its entries, which is erased`)] : []),
    ...(fold.hasAcceptedLoss ? [leftOut('accepted_loss', 'the entries whose loss was accepted')] : []),
  ];
}

export async function verifyBase(source: BaseSource, name: string): Promise<BaseVerification> {
  const fold = new CheckedFold(BASE_LOG, servedBase(source, name), undefined);
  const { state, problems } = fold;
  let hash: string | null = null;
  try {
    const served = await source['kb-status'](name, { check: true });
    await fold.through(served.base.seq);
    hash = stateHash(state);
    if (state.digest !== served.base.digest)
      problems.push('the service has another digest than its entries give');
    if (hash !== served.state_hash) problems.push('the service has another state than its entries give');
    problems.push(...(served.problems ?? []));
  } catch (error) {
    // With a `why`, the fault is the base's and not the connection's.
    if (!hasCode(error, 'UNAVAILABLE') || error.details.why === undefined) throw error;
    problems.push(error.message);
  }
  const { seq, digest, facts } = state;
  const clean = problems.length === 0;
  return {
    base: name,
    clean,
    seq,
    digest,
    state_hash: hash,
    facts: facts.length,
    problems,
    left_out: goneFromBase(state, fold),
    unapplied: unapplied(state),
  };
}
