// The DONE record, and the addenda that follow it.
import { z } from 'zod';
import { CLOSE_OUTCOMES } from './states.js';

export const time = z.string().describe('RFC 3339, in UTC.');

export const cost = z
  .object({ usd: z.number().nullable(), tokens: z.int().nullable() })
  .describe('An amount that was never reported is null, not zero.');

export const totalCost = cost.extend({
  unknown_attempts: z.int().describe('Attempts whose worker reported no `usd`.'),
});

export const landingCounts = {
  branch: z.string(),
  tip: z.string().nullable().describe('Where the last landing left the branch.'),
  landed: z
    .int()
    .describe(
      'Counts an item again if it lands after a revert. Less `reverted`, it is what is on the branch.',
    ),
  unchecked: z.int().describe('Those that landed with no check.'),
  reverted: z.int(),
  reworks: z.int(),
  flakes: z.int().describe('Checks that failed and then passed on the same tree.'),
};

const totals = z.object({
  delivered: z.int().describe('The sum of `verified`, `checked` and `asserted`.'),
  verified: z.int().describe('Delivered, and passed by a verdict that has evidence.'),
  checked: z.int().describe('Delivered, not verified, and passed by a check.'),
  asserted: z.int().describe('Delivered, on nothing but the word of whoever finished it.'),
  cost: totalCost,
});

/** A record of rules version 1 has none of these. */
const sinceVersion2 = totals
  .extend({
    claims: z.int(),
    releases: z.int(),
    lapses: z.int(),
    unanswered_questions: z.int(),
    unresolved_effects: z.int(),
    duplicate_risks: z.int().describe('Effects that someone allowed to happen twice.'),
    commits: z
      .array(z.object({ item: z.string(), commit: z.string() }))
      .describe('What is on the target, in the order of landing; as many as fit in 128 KiB.'),
    references: z
      .array(z.string())
      .describe('The artifacts of the other delivered items; as many as fit in 128 KiB.'),
    reference_count: z.int(),
  })
  .partial();

export const record = z
  .object({
    room: z.string(),
    outcome: z.enum(CLOSE_OUTCOMES),
    posted: z.int(),
    done: z.int(),
    not_delivered: z
      .int()
      .describe(
        'Done items that were reverted or failed, have an unresolved effect, or whose disposition says so.',
      ),
    withdrawn: z.int(),
    unchanged: z.int().optional().describe('Done items that needed no change, if there are any.'),
    landing: z.object(landingCounts).optional().describe('On a board that lands.'),
    ...sinceVersion2.shape,
    open: z.array(z.string()).describe('Unfinished items; the first 500.'),
    open_count: z.int(),
    next: z.string().nullable(),
    reason: z.string().nullable(),
    closed_by: z.string(),
    closed_at: time,
    seq: z.int(),
    digest: z.string().describe('Over the history up to the close.'),
    text: z.string(),
  })
  .meta({ id: 'DoneRecord' });

export const addendum = z
  .object({
    number: z.int().describe('From 1.'),
    kind: z.enum(['cost', 'disposition', 'verdict', 'revert', 'effect']),
    item: z.string(),
    by: z.string(),
    at: time,
    totals: totals.describe("The record's totals, as this addendum leaves them."),
    seq: z.int().describe('The entry that caused it, which has the details.'),
    digest: z.string().describe('Over the history up to that entry.'),
    text: z.string(),
  })
  .meta({ id: 'Addendum' });

export type Totals = z.infer<typeof totals>;
export type Addendum = z.infer<typeof addendum>;
