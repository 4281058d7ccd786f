import { z } from 'zod';
import { EVIDENCE_RULE } from '../evidence.js';
import * as field from '../fields.js';
import * as view from '../views.js';
import { type Declaration, held, itemReply, write, written } from './declare.js';

const evidence = field.pointer.describe(`A pointer to the proof: ${EVIDENCE_RULE}.`);
const disposition = field.name.describe("One of the board's dispositions.");
const key = field.itemId.describe('Names the action within the item, such as `open-pr`.');
const ref = field.pointer.optional().describe('A pointer to what the action made.');

export const ledgerVerbs = {
  cost: {
    about: 'Add to what one of your attempts cost, or to its trace, also after it ended.',
    roles: ['worker', 'verifier'],
    request: write({
      ...held,
      usd: field.usd.optional().describe('Dollars, kept to the millionth.'),
      tokens: field.tokens.optional().describe('Tokens.'),
      review: z.boolean().optional().describe("It is the cost of your review of someone's finished attempt."),
      trace: field.trace.optional(),
    }),
    reply: itemReply,
    args: ['item'],
    examples: ['cost ops links --as w1 --usd 0.42 --tokens 18000'],
  },
  block: {
    about:
      'End your claim on a question for a person. If the question was answered before, the reply has `answer` and your claim goes on.',
    roles: ['worker'],
    request: write({
      ...held,
      question: field.statement.describe('What you need to know. The same wording is the same question.'),
      evidence: evidence.optional(),
      cost: field.cost.optional(),
      trace: field.trace.optional(),
    }),
    reply: itemReply.extend({
      blocked: z.boolean(),
      question: view.question.nullable(),
      answer: z.string().optional(),
      fact: z
        .string()
        .optional()
        .describe('The fact that had the answer, if it came from the knowledge base.'),
    }),
    args: ['item', 'question'],
    examples: ['block ops links "Do archived pages count?" --as w1'],
  },
  answer: {
    about:
      'Answer a question, and reopen every item blocked on it. The same answer again does nothing; a new one supersedes it.',
    roles: ['triage'],
    request: write({
      question: field.itemId.describe("The question's id, or the id of the item that asked it."),
      answer: field.statement.describe('The answer.'),
      only_here: z.boolean().optional().describe("Keep it out of the board's knowledge base."),
    }),
    reply: written.extend({
      question: view.question,
      reopened: z.array(z.string()).describe('The first 500.'),
      reopened_count: z.int(),
      fact: z.string().optional().describe('The fact that it has become in the knowledge base.'),
      not_shared: z.string().optional().describe('Why it could not become one.'),
    }),
    args: ['question', 'answer'],
    examples: ['answer ops q-3f9a1c2b7d4e "No, skip them"', 'answer ops links "No, skip them"'],
  },
  verdict: {
    about:
      "Pass or fail an attempt that is live, in review or done. For anyone but that attempt's actor. A failure blocks the item on the note, unless `rework` is set. A done item stays done, but is no longer delivered.",
    roles: ['verifier'],
    request: write({
      item: field.item,
      attempt: field.itemId.describe('The attempt that was judged.'),
      pass: z.boolean().describe('Whether the work is good.'),
      evidence: evidence.optional(),
      note: field.text.optional().describe('What was found.'),
      rework: z.boolean().optional().describe('A failure sends the item back to a worker, with the note.'),
      disposition: disposition.optional(),
    }),
    reply: itemReply,
    args: ['item'],
    examples: ['verdict ops links --attempt k2v7q9x4m1ab --pass --evidence https://example.com/ci/81'],
  },
  dispose: {
    about:
      'Say how an item ended, with proof. An unclaimed item becomes done; on a done one this supersedes.',
    roles: ['verifier'],
    request: write({ item: field.item, disposition, evidence }),
    reply: itemReply,
    args: ['item', 'disposition'],
    examples: ['dispose ops links dead --evidence docs/unused.md'],
  },
  effect: {
    about:
      'Guard an action in the outside world. Send `begin`, act only on `proceed: true`, then report how it went.',
    roles: ['worker'],
    request: write({
      ...held,
      key,
      status: z
        .enum(['begin', 'done', 'failed', 'uncertain'])
        .describe('`begin`, `done`, `failed` (known not to have happened) or `uncertain`.'),
      ref,
    }),
    reply: itemReply.extend({
      proceed: z.boolean().describe('True only for a `begin` that may act now.'),
      ref: z.string().nullable(),
      effect: view.effect,
    }),
    args: ['item', 'key', 'status'],
    examples: [
      'effect ops links open-pr --as w1 -- gh pr create --fill',
      'effect ops links open-pr begin --as w1',
    ],
  },
  resolve: {
    about:
      'Settle an effect that was begun and never reported. `done` needs `ref` or `evidence`. `failed` needs the attempt to have ended, and evidence or acceptance of the risk.',
    roles: [],
    request: write({
      item: field.item,
      key,
      status: z.enum(['done', 'failed']).describe('`done`, or `failed`, which lets it be begun again.'),
      ref,
      evidence: evidence.optional(),
      accept_duplicate_risk: z.boolean().optional().describe('Record that it may now happen twice.'),
    }),
    reply: itemReply.extend({ effect: view.effect }),
    args: ['item', 'key', 'status'],
    examples: ['resolve ops links open-pr done --evidence https://example.com/pull/7'],
  },
} satisfies Record<string, Declaration>;
