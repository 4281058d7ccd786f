// The commands that post, change and judge items.
import { type Command, Option } from 'commander';
import { pinBrief } from '../../client/brief.js';
import { reopenParked } from '../../client/parked.js';
import { plural } from '../../protocol/text.js';
import type { Reply } from '../../protocol/verbs/index.js';
import { describeBriefly, describeItem } from '../describe.js';
import { collectCommas, parseJson } from '../flags.js';
import { outResult, usage } from '../output.js';
import { addListFlags, LIST_OPTIONS } from '../run/list-flags.js';
import { addCheckBrief, checkBriefIfAsked } from './check-brief.js';
import type { Invocation, Overrides } from './invocation.js';

function addContentFlags(command: Command): void {
  command
    .option('--item-data <json>', 'any JSON, passed to the worker as it is', parseJson)
    .option('--brief <file>', 'pin this file as the text to work from')
    .option('--brief-ref <pointer>', 'where workers find the brief (default: the path of --brief)');
}

async function contentOf({ itemData, brief, briefRef }: Invocation['flags']): Promise<object> {
  const pinned = typeof brief === 'string' ? await pinBrief(brief) : undefined;
  if (briefRef !== undefined && !pinned) throw usage('--brief-ref needs --brief, the file to hash', 'brief');
  return { data: itemData, brief: pinned && { ...pinned, ref: briefRef ?? pinned.ref } };
}

function addLinkFlags(command: Command, prefix: string, verb: string): void {
  command
    .option(`--${prefix}after <ids>`, `${verb}the items that must be done first`, collectCommas)
    .option(`--${prefix}part-of <id>`, `${verb}the larger item that it belongs to`)
    .option(`--${prefix}spawned-from <id>`, `${verb}the item whose work brought it to light`);
}

function linksOf({ after, partOf, spawnedFrom }: Record<string, unknown>): object {
  return { after, part_of: partOf, spawned_from: spawnedFrom };
}

async function reopenAll({ board, body, flags, client: open }: Invocation): Promise<void> {
  if (body.item !== undefined || body.op !== undefined)
    throw usage('--all-parked takes neither an item nor --op');
  if (body.fresh) throw usage('--fresh starts one item over; name it, and leave out --all-parked', 'fresh');
  const reopened = await reopenParked(await open(), board, body.reason as string | undefined);
  const lines = [...reopened.map((id) => `${id} open`), `${plural(reopened.length, 'item')} reopened`];
  outResult(flags, { reopened }, lines.join('\n'));
}

async function draftOf({ body, flags }: Invocation): Promise<object> {
  const idle = LIST_OPTIONS.find((option) => flags[option.attributeName()] !== undefined);
  if (idle) throw usage(`${idle.long} goes with --file`);
  const { id, detail, component, needs, touches, shared, hold } = flags;
  return {
    title: body.title,
    id,
    detail,
    component,
    needs,
    touches,
    shared,
    hold,
    ...linksOf(flags),
    ...(await contentOf(flags)),
  };
}

function describePosted({ id, state, created }: Reply<'post'>['items'][number]): string {
  if (!created) return `${id} was posted before, and is ${state}`;
  return state === 'parked' ? `${id} posted, and is parked` : `${id} posted`;
}

export const ITEM_OVERRIDES: Overrides = {
  post: {
    omit: ['items'],
    args: ['title'],
    addFlags(command) {
      command
        .option('--id <id>', "the item's id (default: a short one is minted)")
        .option('--detail <text>', 'all else that a worker needs to know')
        .option('--component <name>', 'what reports group it under')
        .option('--needs <tags>', 'tags that a worker must have', collectCommas)
        .option('--touches <paths>', 'files, folders or names that its claim reserves', collectCommas)
        .option('--shared <ids>', 'texts from share that its worker must read too', collectCommas)
        .option('--hold <reason>', 'post it parked, for this reason');
      addContentFlags(command);
      addLinkFlags(command, '', '');
      addListFlags(
        command.option('--file <file>', 'post a work list, a file or a folder; - is standard input'),
      );
    },
    async prepare(invocation) {
      const { body, flags } = invocation;
      if ((flags.file === undefined) === (body.title === undefined))
        throw usage('post needs a title or --file, and not both', 'title');
      if (flags.file === undefined)
        Object.assign(body, { items: [await draftOf(invocation)], title: undefined });
    },
    async instead(invocation) {
      if (invocation.flags.file === undefined) return false;
      await (await import('../run/post-list.js')).postList(invocation);
      return true;
    },
    describe: ({ items }) => items.map(describePosted).join('\n'),
  },

  share: { describe: ({ id }) => id },

  amend: {
    omit: ['data', 'brief'],
    addFlags: addContentFlags,
    prepare: async ({ body, flags }) => void Object.assign(body, await contentOf(flags)),
  },

  link: {
    addFlags(command) {
      addLinkFlags(command, '', 'add ');
      addLinkFlags(command, 'remove-', 'remove ');
    },
    prepare({ body, flags }) {
      const { removeAfter: after, removePartOf: partOf, removeSpawnedFrom: spawnedFrom } = flags;
      const lists = { add: linksOf(flags), remove: linksOf({ after, partOf, spawnedFrom }) };
      for (const [name, links] of Object.entries(lists)) {
        if (body[name] !== undefined && Object.values(links).some((link) => link !== undefined))
          throw usage(
            `give the links to ${name} either as --${name} or with their own flags, not both`,
            name,
          );
        body[name] ??= links;
      }
    },
    describe: ({ item }) => `${describeBriefly(item)}\n  after: ${item.after.join(', ') || 'none'}`,
  },

  stop: { instead: async (invocation) => (await import('./stop.js')).stop(invocation) },

  reopen: {
    addFlags: (command) => command.option('--all-parked', 'reopen every parked item'),
    instead: async (invocation) =>
      invocation.flags.allParked === true && reopenAll(invocation).then(() => true),
  },

  show: {
    addFlags: (command) => addCheckBrief(command, 'refuse'),
    prepare({ body, board }) {
      if (board === process.env.WORKBOARD_BOARD) body.item ??= process.env.WORKBOARD_ITEM || undefined;
    },
    after: ({ item }, { flags }) => checkBriefIfAsked(item, flags),
    describe: ({ item }) => describeItem(item),
  },

  verdict: {
    addFlags: (command) => command.addOption(new Option('--fail', 'the same as --no-pass').conflicts('pass')),
    async prepare({ board, body, flags, client }) {
      if (body.rework && body.pass)
        throw usage('--rework sends failed work back; leave out --pass', 'rework');
      if (flags.fail || body.rework) body.pass = false;
      if (body.pass === undefined) throw usage('verdict needs --pass or --fail', 'pass');
      if (body.attempt !== undefined || typeof body.item !== 'string') return;
      // Filling in the latest could pass work that nobody has looked at.
      const { item } = await (await client()).show(board, { item: body.item });
      if (item.attempt_count > 1) {
        throw usage(
          `${item.id} has had ${item.attempt_count} attempts, so say which you judged with --attempt; the latest is ${item.attempts.at(-1)?.id}`,
          'attempt',
        );
      }
      body.attempt = item.attempts[0]?.id ?? 'none';
    },
  },

  resolve: { describe: ({ item, effect }) => `effect ${effect.key} of ${item.id} ${effect.status}` },
};
