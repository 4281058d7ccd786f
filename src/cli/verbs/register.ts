// One command for each verb, derived from the verb table.
import type { Command } from 'commander';
import type { Client } from '../../client/client.js';
import { pages } from '../../client/pages.js';
import { hasCode } from '../../protocol/errors.js';
import { LIMITS } from '../../protocol/limits.js';
import { type FieldOutline, isKnowledgeVerb, outlineOf, verbNames } from '../../protocol/outline.js';
import { NO_BOARD } from '../../protocol/subjects.js';
import type { Reply, Request, Verb } from '../../protocol/verbs/index.js';
import type { Item } from '../../protocol/views.js';
import { flagsOf, type GlobalFlags, interruption, openClient } from '../context.js';
import { describeBriefly } from '../describe.js';
import { addExamples, addFieldFlags, bodyFromFlags, flagName, splitCommand } from '../flags.js';
import { impliedBoard } from '../only-board.js';
import { out, outJson, say, usage } from '../output.js';
import { lengthenAttempt, lengthenIds, splitBoard } from './arguments.js';
import { HOLDER_OVERRIDES, HOLDING, isHolderVerb } from './holding.js';
import type { Invocation, Override, Overrides } from './invocation.js';

/** A worker's own verbs are started most often, and load nothing of the others. */
async function overrideOf<V extends Verb>(verb: V): Promise<Override<V>> {
  const others = async (): Promise<Overrides> => ({
    ...(await import('./boards.js')).BOARD_OVERRIDES,
    ...(await import('./items.js')).ITEM_OVERRIDES,
  });
  return { ...(isHolderVerb(verb) ? HOLDING : {}), ...(HOLDER_OVERRIDES[verb] ?? (await others())[verb]) };
}

/** What a person asks or decides once a run has ended, and has taken its server with it. */
function worksAfterRun(verb: Verb): boolean {
  // `ping` is the health check, and new work needs a service that stays.
  if (verb === 'ping' || verb === 'open' || verb === 'post') return false;
  const { roles } = outlineOf(verb);
  return roles.includes('auditor') || !(roles.includes('worker') || roles.includes('lander'));
}

/** Only a lander has a use for these, so the help names them in one line. */
function isLanderVerb(verb: Verb): boolean {
  const { roles } = outlineOf(verb);
  return verb === 'candidates' || (roles.includes('lander') && !roles.includes('auditor'));
}

function groupOf(verb: Verb): string {
  const { roles } = outlineOf(verb);
  if (roles.includes('auditor')) return 'Reading:';
  if (roles.includes('poster')) return 'Posting:';
  return roles.includes('worker') ? 'Working:' : 'Running a board:';
}

function describe<V extends Verb>(override: Override<V>, reply: Reply<V>): string | Promise<string> {
  if (override.describe) return override.describe(reply);
  const { item } = reply as { item?: Item };
  return item ? describeBriefly(item) : JSON.stringify(reply, null, 2);
}

async function send<V extends Verb>(verb: V, override: Override<V>, invocation: Invocation): Promise<void> {
  const { board, body, flags } = invocation;
  const { fields } = outlineOf(verb);
  const missing = fields.find(({ name, required }) => required && body[name] === undefined);
  if (missing)
    throw usage(`${verb} needs ${flagName(missing.name)}; see "workboard ${verb} --help"`, missing.name);
  const client = await invocation.client();
  const signal = body.wait === undefined ? undefined : interruption();
  const ask = (more: object): Promise<Reply<V>> =>
    client.request(verb, board, { ...body, ...more } as Request<V>, { signal });
  // The audit stream has no last page. `tail` is the command that reads on.
  const paged = verb !== 'audit' && fields.some(({ name }) => name === 'cursor');
  if (paged && !flags.json && body.limit === undefined) {
    const askPage = (cursor?: string): Promise<Reply<V>> =>
      ask({ limit: LIMITS.page, cursor: cursor ?? body.cursor });
    for await (const page of pages(askPage as () => Promise<Reply<V> & { cursor: null }>))
      out(await describe(override, page));
    return;
  }
  const reply = await ask({}).catch((error: unknown) => {
    // What was filled in may have changed by the time of the retry.
    const filledIn = isHolderVerb(verb) && hasCode(error, 'UNCERTAIN');
    throw filledIn ? error.with({ item: String(body.item), attempt: String(body.attempt) }) : error;
  });
  await override.after?.(reply, invocation);
  if (flags.json) return outJson(reply);
  out(await describe(override, reply));
  const { cursor, more = true } = reply as { cursor?: string | null; more?: boolean };
  if (cursor && more) say(`There is more: --cursor ${cursor}`);
}

/** Sends the verb, and once more if an id that the board does not know is short for one that it does. */
async function perform<V extends Verb>(verb: V, override: Override<V>, given: Invocation): Promise<void> {
  const once = async (): Promise<void> => {
    const invocation = { ...given, body: { ...given.body } };
    await lengthenAttempt(invocation);
    await override.prepare?.(invocation);
    if (!(await override.instead?.(invocation))) await send(verb, override, invocation);
  };
  await once().catch(async (error: unknown) => {
    if (!hasCode(error, 'NO_SUCH_ITEM') || !(await lengthenIds(verb, given))) throw error;
    await once();
  });
}

async function withLazyClient(
  flags: GlobalFlags,
  action: (client: Invocation['client']) => Promise<void>,
): Promise<void> {
  let opening: Promise<Client> | undefined;
  try {
    await action(() => (opening ??= openClient(flags)));
  } finally {
    await opening?.then(
      (open) => open.disconnect(),
      () => {},
    );
  }
}

async function invoke<V extends Verb>(
  verb: V,
  override: Override<V>,
  names: readonly string[],
  fields: FieldOutline[],
  command: Command,
): Promise<void> {
  const flags = flagsOf<Record<string, unknown>>(command);
  const words = override.runsCommand ? splitCommand(command.args) : { args: command.args, command: [] };
  if (flags.watch === true && words.args.length <= 1) {
    const { withBoards } = await import('../served.js');
    const board = words.args[0] ?? (await withBoards(flags, (client) => impliedBoard(client, verb)));
    return (await import('../watch/screen.js')).watchStatus(board, flags);
  }
  if (verb === 'audit' && words.args.length === 0) words.args = [NO_BOARD];
  const fromFlags = bodyFromFlags(flags, fields);
  const act = async (client: Invocation['client']): Promise<void> => {
    const [board, values] = await splitBoard({ verb, names, words: words.args, flags, client });
    const fromArguments = Object.fromEntries(
      values.flatMap((word, at) => (word === undefined ? [] : [[names[at], word]])),
    );
    const twice = Object.keys(fromArguments).find(
      (name) => name in fromFlags && fromFlags[name] !== fromArguments[name],
    );
    if (twice) throw usage(`${twice} is given as an argument, and differently as ${flagName(twice)}`, twice);
    const body = { ...fromArguments, ...fromFlags };
    await perform(verb, override, { board, body, flags, command: words.command, client });
  };
  if (!worksAfterRun(verb)) return withLazyClient(flags, act);
  const { serverOf, withBoards } = await import('../served.js');
  const server = await serverOf(flags);
  // A command that waits would keep the data folder from the `serve` that it waits for.
  if (server === 'nobody' && fromFlags.wait !== undefined) {
    say('Nothing is running on this data folder, so there is nothing to wait for.');
    fromFlags.wait = undefined;
  }
  return server === 'service'
    ? withLazyClient(flags, act)
    : withBoards(flags, (client) => act(async () => client));
}

export async function registerVerb<V extends Verb>(program: Command, verb: V): Promise<void> {
  const { about, onBoard, args, examples, fields: declared } = outlineOf(verb);
  const override = await overrideOf(verb);
  const names = override.args ?? args;
  const fields = declared.filter(({ name }) => !override.omit?.includes(name));
  const help = about.replaceAll('`', '');
  const command = program
    .command(verb, { hidden: isLanderVerb(verb) })
    .helpGroup(groupOf(verb))
    .summary(help.replace(/\.( .*)?$/, ''))
    .description(help);
  const shown = [...(onBoard ? ['board'] : []), ...names].map((name) =>
    verb === 'open' ? `<${name}>` : `[${name}]`,
  );
  command
    .usage([...shown, '[options]', ...(override.runsCommand ? ['[-- command…]'] : [])].join(' '))
    .allowExcessArguments();
  addFieldFlags(command, fields);
  override.addFlags?.(command);
  addExamples(command, examples).action(() => invoke(verb, override, names, fields, command));
}

/** Call it last: a verb that has a command of its own by then keeps that. */
export async function registerVerbs(program: Command): Promise<void> {
  const taken = new Set(program.commands.map((command) => command.name()));
  for (const verb of verbNames())
    if (!taken.has(verb) && !isKnowledgeVerb(verb)) await registerVerb(program, verb);
  program.addHelpText(
    'after',
    `\nFor writing a lander of your own: ${verbNames().filter(isLanderVerb).join(', ')}.`,
  );
}
