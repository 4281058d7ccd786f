// What `run --reviewer` makes of its value.
import type { Client } from '../../client/client.js';
import { messageOf } from '../../protocol/errors.js';
import type { ReviewerOptions } from '../../run/reviewer.js';
import { presetNames } from '../../runner/agent/presets/load.js';
import { givesNoDollars } from '../../runner/budget.js';
import type { CommandOptions } from '../../runner/command.js';
import { type GlobalFlags, openClient } from '../context.js';
import { usage } from '../output.js';
import type { RunFlags } from './runner-flags.js';
import { setupOf } from './setup.js';

const ACTOR_STEM_CHARS = 56;

/** An agent by its name, or else a shell command. The workers' price and words hold only for their own agent. */
export async function reviewerCommand(
  words: string[],
  flags: RunFlags & GlobalFlags,
): Promise<CommandOptions | undefined> {
  const { reviewer, jobs, maxFailures, timeout, killAfter, maxSilence, data } = flags;
  if (reviewer === undefined) return undefined;
  if (reviewer.trim() === '') throw usage('--reviewer is empty, and so would pass anything', 'reviewer');
  if (flags.review === false)
    throw usage('--reviewer gives the verdicts of a review, so leave out --no-review', 'reviewer');
  const own = { jobs, maxFailures, timeout, killAfter, maxSilence, data };
  if (reviewer === flags.agent)
    return (await setupOf(words, { ...own, agent: reviewer, price: flags.price })).command;
  if (!presetNames(process.env).includes(reviewer))
    return (await setupOf(['sh', '-c', reviewer], own)).command;
  const { command } = await setupOf([], { ...own, agent: reviewer, price: flags.reviewerPrice });
  if (typeof flags.budgetUsd === 'number' && givesNoDollars(command))
    throw usage(
      `${reviewer} reports tokens and no dollars, so the budget needs --reviewer-price`,
      'reviewer-price',
    );
  return command;
}

/** Calls `action` with the reviewer, if there is one, logged in under a name of its own. */
export async function withReviewer<T>(
  command: CommandOptions | undefined,
  workers: Client,
  flags: GlobalFlags,
  action: (reviewer?: ReviewerOptions) => Promise<T>,
): Promise<T> {
  if (!command) return action();
  const as = `${workers.actor.slice(0, ACTOR_STEM_CHARS)}-review`;
  let client: Client | undefined;
  try {
    client = await openClient({ ...flags, as });
    await client.ping();
  } catch (error) {
    await client?.disconnect();
    const advice =
      'with a credential for one actor, use --review and start "workboard work --review" with another';
    throw usage(`--reviewer cannot act as ${as} (${messageOf(error)}); ${advice}`, 'reviewer');
  }
  return action({ client, command }).finally(client.disconnect);
}
