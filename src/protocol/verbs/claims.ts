import { z } from 'zod';
import * as field from '../fields.js';
import * as view from '../views.js';
import { type Declaration, held, itemReply, write } from './declare.js';

const seat = field.name.optional().describe('Tells apart the workers that share one actor.');
const change = {
  base: field.commit.optional().describe('The commit that the work in a `git:` artifact is measured from.'),
  changed: field.files.optional().describe('The files that the work changed.'),
};
const endingReply = itemReply.extend({
  deferred: z
    .boolean()
    .optional()
    .describe(
      "True for a runner's command: nothing is stored yet, and the runner ends the attempt after the command.",
    ),
});
const claimReply = z.union([view.grant, view.noGrant]);

export const claimVerbs = {
  claim: {
    about:
      'Take an item, with all that earlier attempts left. Do no work before you hold the claim. With nothing to claim, `item` is null and `reason` says why.',
    roles: ['worker'],
    request: write({
      item: field.itemId.optional().describe('Left out, the item that has been claimable longest.'),
      seat,
      can: field.tags.optional().describe("The worker's tags. It gets only items whose `needs` they cover."),
      wait: field.wait.optional().describe('How long to wait for an item; at most 60s.'),
      max_attempt_usd: field.capUsd.optional().describe("As the board's setting. The lower one holds."),
      max_item_usd: field.capUsd.optional().describe("As the board's setting. The lower one holds."),
    }),
    reply: claimReply,
    args: ['item'],
    examples: ['claim ops --as w1', 'claim ops --as w1 --wait 30s --can rust'],
  },
  leave: {
    about: "End the worker's waiting claim, so that no item goes to a caller that has left.",
    roles: ['worker'],
    request: z.strictObject({ seat }),
    reply: z.object({}),
    examples: ['leave ops --as w1'],
  },
  renew: {
    about: 'Extend a live claim by its lease. Renewals are not history.',
    roles: ['worker'],
    request: z.strictObject({
      ...held,
      idle: field.duration.optional().describe('The time since the work last showed life.'),
      op: field.op.optional().describe('Accepted and ignored: a renewal is always decided afresh.'),
    }),
    reply: view.renewal,
    args: ['item'],
    examples: ['renew ops links --as w1'],
  },
  complete: {
    about:
      'Finish a claimed item. On a board with review it then waits for a verdict, and on one that lands, for the lander.',
    roles: ['worker'],
    request: write({
      ...held,
      note: field.text.optional().describe('What was done.'),
      artifacts: field.artifacts.optional().describe('Pointers to the work: URLs, URIs or paths.'),
      ...change,
      unchanged: field.line.optional().describe('Why nothing had to change. Such items are counted apart.'),
      cost: field.cost.optional(),
      trace: field.trace.optional(),
      disposition: field.name.optional().describe("One of the board's dispositions. Needs `evidence`."),
      evidence: field.pointer.optional().describe('A pointer to the proof of the disposition.'),
      next: z.boolean().optional().describe('Also claim the next item, for the same seat, tags and caps.'),
    }),
    reply: endingReply.extend({ next: claimReply.optional() }),
    args: ['item', 'note'],
    examples: ['complete ops links --as w1 --note "3 mended" --artifact https://example.com/pull/7'],
  },
  abandon: {
    about: 'Give a claimed item back. The next claimant sees the reason and the partial work.',
    roles: ['worker'],
    request: write({
      ...held,
      reason: field.line.optional().describe('Why, in one line.'),
      artifacts: field.artifacts.optional().describe('Pointers to the partial work.'),
      ...change,
      cost: field.cost.optional(),
      trace: field.trace.optional(),
      counts: z
        .boolean()
        .optional()
        .describe("False for a failure that is not the item's: it uses up no attempt."),
    }),
    reply: endingReply,
    args: ['item', 'reason'],
    examples: ['abandon ops links --as w1 --reason "the site is down" --no-counts'],
  },
} satisfies Record<string, Declaration>;
