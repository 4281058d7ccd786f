// The `kb` commands that send one verb.
import type { Client } from '../../client/client.js';
import { pages } from '../../client/pages.js';
import { rivalsIn } from '../../protocol/facts.js';
import { LIMITS } from '../../protocol/limits.js';
import { oneLine, plural } from '../../protocol/text.js';
import { validate } from '../../protocol/validate.js';
import { type KnowledgeVerb, type Reply, type Request, VERBS } from '../../protocol/verbs/index.js';
import { type GlobalFlags, isUnderRunner } from '../context.js';
import { EXIT, out, outJson, say } from '../output.js';
import { atSamePlace } from '../run/again.js';
import { withBoards } from '../served.js';
import { briefly, countsLine, notListed, withSources } from './text.js';
import { makingBase, withAnyService } from './writing.js';

export type PlainVerb = Exclude<KnowledgeVerb, 'kb-import' | 'kb-entries' | 'kb-texts'>;
type Body = Record<string, unknown>;
type Paged = { cursor: string | null } & Body;

function decided({ facts, count, conflicts }: Reply<'kb-confirm'>): string[] {
  const more = count > facts.length ? [`and ${count - facts.length} more`] : [];
  const none = count + conflicts.length === 0 ? ['No fact came from there.'] : [];
  return [
    ...facts.map(briefly),
    ...more,
    ...none,
    ...conflicts.map(({ what }) => `conflict: ${oneLine(what)}`),
  ];
}

const LINES: { [V in PlainVerb]: (reply: Reply<V>) => string[] } = {
  'kb-open': ({ base }) => [`${base.name}: ${countsLine(base)}`],
  'kb-status': ({ base }) => [
    `${base.name}: ${countsLine(base)}`,
    `boards: ${base.boards.join(', ') || 'none'}`,
    ...notListed(base),
  ],
  'kb-propose': ({ fact }) => [briefly(fact)],
  'kb-supersede': ({ fact }) => [briefly(fact)],
  'kb-confirm': decided,
  'kb-reject': decided,
  'kb-alias': () => ['They are one subject now.'],
  'kb-forget': ({ forgotten }) => [
    `Erased ${plural(forgotten, 'fact')}. New ones about that person are refused.`,
  ],
  'kb-accept-loss': ({ lost }) => [
    lost === null
      ? 'Nothing is missing, so nothing was changed.'
      : `Accepted: ${oneLine(lost, 2000)}\nA lost entry may have rejected a fact or forgotten a person, so do those again.`,
  ],
  'kb-list': ({ facts }) => facts.map(briefly),
  'kb-search': ({ facts }) => facts.map(briefly),
  'kb-people': ({ facts }) => facts.map(withSources),
  'kb-show': ({ facts, aliases }) => [
    ...aliases.map((alias) => `also named ${oneLine(alias)}`),
    ...facts.map(withSources),
  ],
  'kb-lint': ({ findings }) =>
    findings.map(({ kind, what }) => `${kind.replace('_', '-')}: ${oneLine(what)}`),
  'kb-bases': ({ bases }) => bases,
};

/** The attempt that a runner has started this command for. */
function ownAttempt(): Request<'kb-propose'>['from'] {
  const { WORKBOARD_BOARD: board, WORKBOARD_ITEM: item, WORKBOARD_ATTEMPT: attempt } = process.env;
  return board && item && attempt ? { board, item, attempt } : undefined;
}

/** All pages as one reply. */
async function whole(ask: (more: Body) => Promise<object>, cursor: unknown): Promise<object> {
  const all: Body = {};
  for await (const page of pages(
    (next) => ask({ limit: LIMITS.page, cursor: next ?? cursor }) as Promise<Paged>,
  ))
    for (const [name, value] of Object.entries(page))
      all[name] =
        Array.isArray(value) && name !== 'aliases' ? ((all[name] ?? []) as unknown[]).concat(value) : value;
  return all;
}

/** The command that decides what was listed, and what the list leaves out. */
async function afterList(client: Client, base: string, { facts }: Reply<'kb-list'>): Promise<string[]> {
  const waiting = facts.filter(({ status }) => status === 'proposed').slice(0, LIMITS.defaultPage);
  const contested = rivalsIn(waiting);
  const ids = waiting.filter((fact) => !contested.has(fact)).map(({ id }) => id);
  const confirm = atSamePlace(process.argv.slice(2), `workboard kb confirm ${base} ${ids.join(' ')}`);
  return [
    ...(ids.length > 0
      ? [`To confirm ${ids.length} of them (kb reject takes ids too):`, `  ${confirm}`]
      : []),
    ...notListed((await client['kb-status'](base)).base),
  ];
}

async function send(
  client: Client,
  verb: PlainVerb,
  base: string,
  body: Body,
  { json }: GlobalFlags,
): Promise<void> {
  const ask = (more?: Body): Promise<object> =>
    client.request(verb, base, { ...body, ...more } as Request<PlainVerb>);
  const isPaged = 'cursor' in VERBS[verb].request.shape && verb !== 'kb-search';
  const readsAll = isPaged && body.limit === undefined && (!json || verb === 'kb-lint');
  const reply = await (readsAll
    ? whole(ask, body.cursor)
    : verb === 'kb-propose'
      ? makingBase(client, base, ask)
      : ask());
  const { conflicts, cursor } = reply as Partial<Reply<'kb-confirm'> & Paged>;
  if (conflicts?.length) process.exitCode = EXIT.refused;
  if (verb === 'kb-forget' && (await client.ping()).replicas > 1)
    say(
      "On a cluster the texts also stay in each server's Raft log, until the server compacts that, usually within minutes.",
    );
  if (json) return outJson({ ...reply, ok: !conflicts?.length });
  const lines = LINES[verb](reply as never);
  out(lines.join('\n'));
  if (lines.length === 0) say('Nothing found.');
  if (cursor) say(`There is more: --cursor ${cursor}`);
  if (verb === 'kb-list' && !isUnderRunner())
    (await afterList(client, base, reply as Reply<'kb-list'>)).forEach(say);
}

export function runVerb(verb: PlainVerb, base: string, body: Body, flags: GlobalFlags): Promise<void> {
  const { subject, ...rest } = body;
  if (verb === 'kb-show' && /^\s*person\//i.test(String(subject)))
    return runVerb('kb-people', base, { ...rest, person: subject }, flags);
  // Before anything is made for it.
  validate(VERBS[verb].request, body);
  if (verb === 'kb-propose')
    return withAnyService(flags, (client) =>
      send(client, verb, base, { ...body, from: ownAttempt() }, flags),
    );
  return (verb === 'kb-open' ? withAnyService : withBoards)(flags, (client) =>
    send(client, verb, base, body, flags),
  );
}
