import { z } from 'zod';
import * as field from '../fields.js';
import { LIMITS } from '../limits.js';
import { REWORK_CAUSES, SUSPENSIONS } from '../states.js';
import * as view from '../views.js';
import { type Declaration, itemReply, write, written } from './declare.js';

const attempt = field.itemId.describe('The attempt whose work it is.');
const revert = z.boolean().optional().describe("True if the candidate is the item's revert.");

const candidate = z.object({
  item: z.string(),
  title: z.string(),
  attempt: z.string(),
  revert: z.boolean().describe('Its `commit` is on the target, and is to be taken off.'),
  commit: z.string(),
  base: z
    .string()
    .nullable()
    .describe('The commit that its change is measured from, if the worker gave one.'),
  branch: z.string().nullable().describe('The branch that has the commit.'),
  reason: z.string().nullable().describe('Why it is to be reverted.'),
  approved: z.boolean().describe('A person has passed its change to protected files.'),
});

const intent = z.object({
  id: z.int(),
  from: z.string(),
  to: z.string(),
  items: z.array(
    z.object({ item: z.string(), attempt: z.string(), commit: z.string(), revert: z.boolean() }),
  ),
});

export const landingVerbs = {
  candidates: {
    about: 'Read what waits to land, with all else that a lander needs to know.',
    roles: 'all',
    request: z.strictObject({
      after: z
        .int()
        .min(0)
        .optional()
        .describe('With `wait`, answer only once the board is past this `seq`.'),
      wait: field.wait.optional().describe('How long to wait for that; at most 60s.'),
    }),
    reply: z.object({
      board: view.board,
      landing: view.landing,
      intent: intent.nullable().describe('A move of the target that was begun and is not settled.'),
      candidates: z
        .array(candidate)
        .describe(
          `Reverts, then those that hold paths, and then the others, each oldest first; the first ${LIMITS.candidates}.`,
        ),
      reserved: z
        .array(z.object({ item: z.string(), paths: z.array(z.string()) }))
        .describe('Who holds which paths.'),
    }),
    examples: ['candidates port --json'],
  },
  lander: {
    about: "Take or renew the board's lease on landing, which keeps a second lander idle. It is not history.",
    roles: ['lander'],
    request: z.strictObject({
      seat: field.name.describe('Tells this lander from others.'),
      leave: z.boolean().optional().describe('Give the lease up.'),
    }),
    reply: z.object({ held: z.boolean(), holder: z.string().nullable(), renew_in_ms: z.int() }),
    examples: ['lander port --seat l1'],
  },
  intend: {
    about:
      'Store the intent to move the target. Until it is settled, its items cannot be withdrawn and the board cannot close.',
    roles: ['lander'],
    request: write({
      from: field.commit.describe("The target's tip."),
      to: field.commit.describe('The commit to move it to.'),
      items: field
        .listOf(
          z.strictObject({ item: field.item, attempt, commit: field.commit, revert }),
          LIMITS.candidates,
        )
        .refine((items) => items.length > 0, 'must have at least one item')
        .describe('Each candidate with the commit that it gets on the target, oldest first.'),
      check: z
        .strictObject({ command: field.text, tree: field.commit, log_sha256: field.sha256 })
        .optional()
        .describe('The check that `to` passed. Left out, the work is recorded as unchecked.'),
      flakes: z.int().min(1).optional().describe('How many checks failed and then passed on the same tree.'),
      as_of: z.int().min(0).optional().describe('Refuse the intent if paths were reserved after this `seq`.'),
    }),
    reply: written.extend({ intent: z.int() }),
    examples: [
      'intend port --from 1f0c… --to 9a3e… --items \'[{"item":"a","attempt":"k2v7","commit":"9a3e…"}]\'',
    ],
  },
  settle: {
    about:
      'Store what became of an intent. If it landed, its items are done. If not, they wait to land again.',
    roles: ['lander'],
    request: write({
      intent: z.int().min(1).describe("The intent's id."),
      landed: z.boolean().describe('True if the target holds the new tip, and false only if it never can.'),
    }),
    reply: written,
    examples: ['settle port --intent 3 --landed'],
  },
  rework: {
    about:
      'Send back a candidate that cannot land. It uses up no attempt, and past `max_reworks` it is parked. With the cause `protected`, it waits in review for a person.',
    roles: ['lander'],
    request: write({
      item: field.item,
      attempt,
      revert,
      cause: z.enum(REWORK_CAUSES).describe('`conflict`, `check`, `missing` (its commit) or `protected`.'),
      files: field.files.optional().describe('The files that conflict, or are protected.'),
      with: field
        .listOf(field.itemId, LIMITS.artifacts)
        .optional()
        .describe('The landed items that changed them.'),
      touches: field.files.optional().describe('Paths that the item is to reserve from now on.'),
    }),
    reply: itemReply,
    args: ['item'],
    examples: ['rework port links --attempt k2v7q9x4m1ab --cause conflict --files src/links.ts'],
  },
  suspend: {
    about: 'Say why nothing can land now, so that `attention` shows it. The next landing ends that.',
    roles: ['lander'],
    request: write({
      cause: z
        .enum(SUSPENSIONS)
        .optional()
        .describe('`red`, `broken`, `checkout` or `refused`. Left out, landing goes on.'),
      reason: field.text.optional().describe('What is in the way, and what to do about it.'),
    }),
    reply: written,
    examples: ['suspend port --cause red --reason "main fails its check"'],
  },
  revert: {
    about:
      'Take a landed item off the target, through the lander and its check. It then no longer counts as delivered. This works on a closed board too.',
    roles: [],
    request: write({
      item: field.item,
      reopen: z
        .boolean()
        .optional()
        .describe('Have the work done again from the start, with the reason in its prompt.'),
      reason: field.line.optional().describe('Why, in one line.'),
    }),
    reply: itemReply.extend({
      built_on_it: z
        .array(z.string())
        .describe('Landed items that depend on it, or changed its files later; the first 500.'),
    }),
    args: ['item'],
    examples: ['revert port links --reason "it breaks the feed"'],
  },
} satisfies Record<string, Declaration>;
