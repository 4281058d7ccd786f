// The commands of a worker. They fill in its attempt, which the wire requires.
import { type Command, Option } from 'commander';
import { briefStatus, unreadBriefNotice } from '../../client/brief.js';
import type { Client } from '../../client/client.js';
import { listItems } from '../../client/pages.js';
import { describeDeferred } from '../../protocol/deferred.js';
import { hasCode, messageOf, WorkboardError } from '../../protocol/errors.js';
import { LIMITS } from '../../protocol/limits.js';
import { outlineOf } from '../../protocol/outline.js';
import { dotted, oneLine } from '../../protocol/text.js';
import type { Reply, Verb } from '../../protocol/verbs/index.js';
import type { Grant } from '../../protocol/views.js';
import { describeBriefly, describeCost, describeGrant } from '../describe.js';
import { collect, parseNumber } from '../flags.js';
import { EXIT, say } from '../output.js';
import { addCheckBrief, checkBriefIfAsked } from './check-brief.js';
import type { Invocation, Override, Overrides } from './invocation.js';

/** A verb that a worker sends about an attempt of its own. */
export function isHolderVerb(verb: Verb): boolean {
  const { roles, fields } = outlineOf(verb);
  return roles.includes('worker') && fields.some(({ name, required }) => name === 'attempt' && required);
}

async function heldItem(client: Client, board: string, worker: string): Promise<string> {
  for await (const { id, claim } of listItems(client, board, 'claimed'))
    if (claim?.worker === worker) return id;
  throw new WorkboardError(
    'CLAIM_NOT_HELD',
    `${worker} holds no item on ${board}; name the item, or check --as and --seat`,
  );
}

async function fillInAttempt({ board, body, flags, client: open }: Invocation): Promise<void> {
  const { WORKBOARD_BOARD, WORKBOARD_ITEM, WORKBOARD_ATTEMPT } = process.env;
  if (board === WORKBOARD_BOARD && WORKBOARD_ITEM) {
    body.item ??= WORKBOARD_ITEM;
    if (body.item === WORKBOARD_ITEM) body.attempt ??= WORKBOARD_ATTEMPT || undefined;
  }
  if (body.item !== undefined && body.attempt !== undefined) return;
  const client = await open();
  const worker = flags.seat === undefined ? client.actor : `${client.actor}/${flags.seat}`;
  body.item ??= await heldItem(client, board, worker);
  if (body.attempt !== undefined) return;
  const { item } = await client.show(board, { item: String(body.item) });
  // Never another seat's attempt. With none of its own, the service gives the refusal.
  body.attempt = item.attempts.findLast((attempt) => attempt.worker === worker)?.id ?? 'none';
}

const addSeat = (command: Command): Command => command.option('--seat <name>', 'the seat that claimed it');

/** What every holder's verb gets, unless its override says otherwise. */
export const HOLDING = { addFlags: addSeat, prepare: fillInAttempt };

function ending<V extends Verb>(takesArtifacts: boolean): Override<V> {
  return {
    omit: ['cost', 'artifacts'],
    addFlags(command) {
      addSeat(command)
        .option('--usd <number>', 'what it cost since the last report', parseNumber)
        .option('--tokens <number>', 'the same in tokens', parseNumber);
      if (!takesArtifacts) return;
      command.option('--artifact <pointer>', 'a URL, URI or path of the work; may be repeated', collect);
      // Every field answers to its own name.
      command.addOption(new Option('--artifacts <pointer>').argParser(collect).hideHelp());
    },
    async prepare(invocation) {
      const { usd, tokens, artifact = [], artifacts = [] } = invocation.flags;
      const pointers = [artifact, artifacts].flat();
      if (usd !== undefined || tokens !== undefined) invocation.body.cost = { usd, tokens };
      if (pointers.length > 0) invocation.body.artifacts = pointers;
      await fillInAttempt(invocation);
    },
  };
}

function describeClaim(reply: Reply<'claim'>): string {
  if (reply.item) return describeGrant(reply);
  say(`Nothing to claim: ${reply.reason}`);
  return '';
}

/** A brief that is no file here is left to the worker, unless `--check-brief` asks for one. */
async function giveBackUnlessAsPinned(
  { item, attempt }: Grant,
  { board, flags, client }: Invocation,
): Promise<void> {
  if (flags.checkBrief === false) return;
  if (flags.checkBrief === undefined && (await briefStatus(item)) === 'unread')
    return say(oneLine(unreadBriefNotice(item)));
  await checkBriefIfAsked(item, { checkBrief: flags.checkBrief ?? true }).catch(async (error: unknown) => {
    const reason = oneLine(messageOf(error), LIMITS.lineChars);
    await (await client()).abandon(board, { item: item.id, attempt, reason, counts: false });
    throw error;
  });
}

export const HOLDER_OVERRIDES: Overrides = {
  claim: {
    addFlags(command) {
      addCheckBrief(command, 'give the item back');
      command.option('--no-check-brief', 'keep the item even if its brief has changed');
    },
    async after(reply, invocation) {
      if (!reply.item) process.exitCode = EXIT.nothing;
      else if (!reply.held) process.exitCode = EXIT.refused;
      else await giveBackUnlessAsPinned(reply, invocation);
    },
    describe: describeClaim,
  },
  leave: { describe: () => '' },
  renew: { describe: ({ until }) => `renewed until ${until}` },
  complete: {
    ...ending(true),
    async after(reply, invocation) {
      if (!reply.next?.item || !reply.next.held) return;
      // The completion stands, so this is no failure of the command.
      await giveBackUnlessAsPinned(reply.next, invocation).catch((error: unknown) => {
        if (!hasCode(error, 'NOT_READY')) throw error;
        reply.next = { item: null, why: 'brief', reason: error.message };
      });
    },
    describe: ({ item, next, deferred }) =>
      deferred
        ? describeDeferred('complete', item.id)
        : [describeBriefly(item), next && describeClaim(next)].filter(Boolean).join('\n'),
  },
  abandon: {
    ...ending(true),
    describe: ({ item, deferred }) =>
      deferred ? describeDeferred('abandon', item.id) : describeBriefly(item),
  },
  cost: { describe: ({ item }) => `${item.id} has cost ${describeCost(item.cost)}` },

  block: {
    ...ending(false),
    describe: ({ item, question, answer }) =>
      answer === undefined
        ? `${item.id} ${item.state}${question ? ` on ${question.id}` : ''}`
        : `Not blocked: this was answered before, so carry on with your claim. The answer:\n${answer}`,
  },

  effect: {
    runsCommand: true,
    async instead(invocation) {
      if (invocation.command.length > 0) await (await import('./effect-command.js')).runAsEffect(invocation);
      return invocation.command.length > 0;
    },
    after({ proceed }, { body }) {
      // So that `workboard effect … begin && act` does not act twice.
      if (body.status === 'begin' && !proceed) process.exitCode = EXIT.nothing;
    },
    describe: ({ effect: { key, status, ref }, proceed }) =>
      dotted(`effect ${key} ${status}`, proceed && 'proceed', ref),
  },
};
