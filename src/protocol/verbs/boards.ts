import { z } from 'zod';
import * as field from '../fields.js';
import { LIMITS } from '../limits.js';
import { record } from '../record.js';
import { CLOSE_OUTCOMES } from '../states.js';
import * as view from '../views.js';
import { boardReply, type Declaration, write, written } from './declare.js';

const time = z.iso.datetime({ offset: true });

const doneWhen = z
  .string()
  .refine(
    (value) => value === 'empty' || value === 'called' || time.safeParse(value).success,
    'must be "empty", "called" or a time such as "2030-03-01T18:00:00Z"',
  );

const settings = {
  lease: field.lease.optional().describe('How long a new claim lasts unless renewed. Default 1h.'),
  done_when: doneWhen
    .optional()
    .describe('When the board closes: `empty`, `called` (the default), or a time.'),
  grace: field.duration.optional().describe('How long it must stay empty before it closes. Default 30s.'),
  max_attempts: z.int().min(1).optional().describe('Abandons and lapses that park an item. Default 5.'),
  max_runtime: field.span.nullish().describe('The age at which a claim can no longer be renewed.'),
  max_claims: z.int().min(1).nullish().describe('The most live claims on the board.'),
  budget_usd: field.usd.nullish().describe('No new claims once this much is spent.'),
  max_attempt_usd: field.capUsd
    .nullish()
    .describe('The most that one attempt may cost. Each claim reserves it of the budget.'),
  max_item_usd: field.capUsd.nullish().describe('An item that has cost this much is parked.'),
  max_follow_up_depth: z
    .int()
    .min(0)
    .optional()
    .describe('The longest chain of follow-ups. Deeper ones are parked. Default 3.'),
  max_follow_ups: z
    .int()
    .min(0)
    .optional()
    .describe('The most follow-ups that stem from one item. Further ones are parked. Default 20.'),
  paused: z.boolean().optional().describe('No new claims.'),
  stall_after: field.span
    .nullish()
    .describe(
      'A claim silent or idle this long gets a `stalled` entry. By default, silent for half its lease or idle for 30m.',
    ),
  max_reworks: z
    .int()
    .min(0)
    .optional()
    .describe('How often an item is sent back before it is parked. Default 5.'),
  union: field.globs
    .optional()
    .describe("Files, such as a changelog, in which a merge keeps both sides' lines."),
  protect: field.globs.optional().describe("Files whose change needs a person's pass before it lands."),
  knowledge: field.name
    .nullish()
    .describe('The knowledge base whose facts its claims carry, and that keeps its answers.'),
};

const dispositions = z
  .record(field.name, z.boolean())
  .refine((names) => Object.keys(names).length > 0, 'must name at least one disposition')
  .refine((names) => Object.keys(names).length <= LIMITS.dispositions, {
    error: `has more than ${LIMITS.dispositions} names`,
    params: { limit: true },
  });

export const boardVerbs = {
  open: {
    about: 'Open a board. The settings it was opened with succeed again; others are refused.',
    roles: [],
    request: write({
      ...settings,
      room: field.line.optional().describe("The room's name in the DONE record. Default: the board's."),
      land: field.branch
        .optional()
        .describe('The branch to land on. An item is done only once its work is there.'),
      review: z.boolean().optional().describe('Completed items wait for a verdict.'),
      dispositions: dispositions
        .optional()
        .describe(
          'Each name, and whether it counts as delivered. Default: migrated does; dropped, deferred and dead do not.',
        ),
    }),
    reply: boardReply,
    examples: ['open ops --lease 15m --done-when empty', 'open port --review --budget-usd 500'],
  },
  configure: {
    about: "Change an open board's settings. Null lifts a limit.",
    roles: [],
    request: write({ ...settings, posting: z.boolean().optional().describe('False stops new posts.') }),
    reply: boardReply,
    examples: ['configure ops --no-posting', 'configure ops --budget-usd 800 --max-claims none'],
  },
  close: {
    about: 'Close a board for good, and get its DONE record. Live claims end unfinished.',
    roles: [],
    request: write({
      outcome: z
        .enum(CLOSE_OUTCOMES)
        .optional()
        .describe(
          '`completed`, `switched` or `abandoned`. The default is `completed`, or `abandoned` if nothing was delivered.',
        ),
      next: field.line.optional().describe('The pattern and version that the room goes on with.'),
      reason: field.line.optional().describe('Why.'),
    }),
    reply: written.extend({ record }),
    examples: ['close ops', 'close ops --drain', 'close ops --outcome abandoned --reason "plans changed"'],
  },
  'accept-loss': {
    about: 'Go on with what is left of a board that has lost entries. It is paused until you resume it.',
    roles: [],
    request: write({ reason: field.line.optional().describe('What you found out, for the history.') }),
    reply: written.extend({
      lost: z.string().nullable().describe('What was lost. Null if nothing was.'),
      board: view.board.nullable().describe('Null if its opening was lost, so that it must be opened again.'),
    }),
    examples: ['accept-loss ops --reason "put back the backup of Monday"'],
  },
} satisfies Record<string, Declaration>;
