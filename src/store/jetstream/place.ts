// Requests cross a leaf node's link, and JetStream's do not. So two instances could share a namespace's requests and
// store them in different places. They ask each other where their history is.
import { setTimeout as sleep } from 'node:timers/promises';
import { JetStreamApiCodes } from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';
import { linkOf } from '../../link/link.js';
import { invalid } from '../../protocol/errors.js';
import { placeSubject } from '../../protocol/subjects.js';
import { jsonOf } from '../../protocol/text.js';
import { JetStream } from './connection.js';
import { codeOf } from './create.js';
import { PLANS, streamOf } from './provision.js';

const ASK_MS = 1000;

interface Place {
  /** When the history was made, which tells it from any other. Absent if there is none. */
  created?: string | undefined;
  domain?: string | undefined;
}

async function placeOf(jetStream: JetStream, namespace: string): Promise<Place> {
  const created = await jetStream.ask('look for the history', ({ streams }) =>
    streams.info(streamOf(PLANS.history(namespace).name)).then(
      (info) => info.created,
      (error: unknown) => {
        if (codeOf(error) === JetStreamApiCodes.StreamNotFound) return undefined;
        throw error;
      },
    ),
  );
  return { created, domain: jetStream.domain };
}

/** Gives the place of an instance whose history is not the one that was made at `created`. */
async function askInstances(
  connection: NatsConnection,
  namespace: string,
  created = '',
): Promise<Place | undefined> {
  const reply = await connection
    .request(placeSubject(namespace), created, { timeout: ASK_MS })
    .catch(() => undefined);
  const place = reply && jsonOf<Place>(reply.string());
  return typeof place?.created === 'string' ? place : undefined;
}

function splitMessage(namespace: string, { domain }: Place): string {
  const way = domain
    ? `pass --js-domain ${domain}`
    : "connect to that instance's server, or give its JetStream a domain and pass --js-domain";
  return `another instance keeps the namespace ${namespace} in another JetStream, and serving both would split its boards. To share its boards, ${way}. To keep them apart, use another --namespace`;
}

/** The JetStream that was named, or else the one that the running instances use, or else the server's own. */
export async function findJetStream(connection: NatsConnection, namespace: string): Promise<JetStream> {
  const own = await JetStream.over(connection);
  if (linkOf(connection)?.domain) return own;
  const domain = (await askInstances(connection, namespace))?.domain;
  if (!domain || domain === own.domain) return own;
  // Boards that are stored here must not go out of sight unasked. A leaf node may have no JetStream at all.
  const here = await placeOf(own, namespace).catch((): Place => ({}));
  return here.created ? own : JetStream.over(connection, domain);
}

/** Gives both places if they differ twice running. Once is no proof, since the history may be made anew meanwhile. */
async function findSplit(jetStream: JetStream, namespace: string, known?: Place) {
  let found: { own: Place; other: Place } | undefined;
  for (let round = 0; round < 2; round++) {
    const other = await askInstances(jetStream.connection, namespace, known?.created);
    if (!other) return undefined;
    found = { own: await placeOf(jetStream, namespace), other };
    if (found.own.created === other.created) return undefined;
  }
  return found;
}

/** Refuses to use a JetStream in which the namespace would be, or might be, a second one of its name. */
export async function requireOnePlace(jetStream: JetStream, namespace: string): Promise<void> {
  const split = await findSplit(jetStream, namespace);
  if (split) throw invalid('jsDomain', splitMessage(namespace, split.other));
  const { domain, link } = jetStream;
  if (!domain || link?.domain || (await placeOf(jetStream, namespace)).created) return;
  throw invalid(
    'jsDomain',
    `the namespace ${namespace} is not in this server's JetStream domain, ${domain}, and may be in another. Name that with --js-domain, or pass --js-domain ${domain} to create it here`,
  );
}

/** Answers other instances. If a link that was down shows one with an older history, `split` gives the reason to stop. */
export async function watchForSplit(jetStream: JetStream, namespace: string) {
  const { connection } = jetStream;
  let known = await placeOf(jetStream, namespace);
  const subscription = connection.subscribe(placeSubject(namespace), {
    callback: (error, message) => {
      // A reply subject bypasses permissions.
      if (error || !message.reply?.startsWith('_INBOX') || message.string() === known.created) return;
      const answer = (place: Place): void => {
        known = place;
        message.respond(JSON.stringify(place));
      };
      placeOf(jetStream, namespace)
        .then(answer)
        .catch(() => {});
    },
  });
  const watch = async (report: (reason: string) => void): Promise<void> => {
    while (!subscription.isClosed()) {
      const pause = sleep(ASK_MS, undefined, { ref: false });
      const { own, other } = (await findSplit(jetStream, namespace, known).catch(() => undefined)) ?? {};
      if (own?.created && other?.created && Date.parse(other.created) <= Date.parse(own.created))
        return report(splitMessage(namespace, other));
      await pause;
    }
  };
  return {
    split: new Promise<string>((report) => void watch(report)),
    stop: () => subscription.unsubscribe(),
  };
}
