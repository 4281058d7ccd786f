// Judges the facts. A check passes only if all that it rests on was seen.
import { EMBEDDED_VERSION, refusalOf } from '../protocol/server-version.js';
import { listSome } from '../protocol/text.js';
import { formatDuration } from '../protocol/units.js';
import { type Facts, isSeen, type Offset, type ServerFacts } from './facts.js';
import { weaknessesOf } from './versions.js';

type Mark = 'passed' | 'reduced' | 'failed' | 'not checked';
type Verdict = [Mark, string];

const CLOCK_TOLERANCE_MS = 1000;
const USE_MONITOR = "name every server with --server, and each one's monitoring port with --monitor";

/** A lone server's name is its id unless it was given one, which helps nobody. */
const nameOf = ({ name, clustered }: ServerFacts): string => (clustered ? name : 'the server');

/** Who else holds the boards, beside these servers. Nothing if they are known to be all. */
function othersThan(seen: ServerFacts[], { servers, store }: Facts): string | undefined {
  if (!servers.some(({ clustered }) => clustered)) return seen.length > 0 ? undefined : 'the server';
  const holders = new Set(isSeen(store) ? store.buckets.flatMap((bucket) => bucket.holders) : []);
  if (holders.size === 0) return 'the rest of the cluster';
  return (
    [...holders]
      .filter((holder) => !seen.some(({ name }) => name === holder))
      .sort()
      .join(', ') || undefined
  );
}

function version(facts: Facts): Verdict {
  const { servers } = facts;
  for (const server of servers) {
    const refusal = refusalOf(server.version);
    if (refusal) return ['failed', `on ${nameOf(server)}, ${refusal}`];
  }
  const weak = servers.flatMap((server) => {
    const weaknesses = weaknessesOf(server.version).join(', and ');
    return weaknesses ? `${nameOf(server)} runs ${server.version}, which ${weaknesses}` : [];
  });
  if (weak.length > 0) return ['reduced', `${weak.join('; ')}; upgrade to ${EMBEDDED_VERSION} or later`];
  const seen = `nats-server ${[...new Set(servers.map((server) => server.version))].join(', ')}`;
  const others = othersThan(servers, facts);
  return others
    ? ['not checked', `saw ${seen}, but not ${others}; name every server with --server`]
    : ['passed', seen];
}

function service({ service }: Facts): Verdict {
  if (!isSeen(service)) return ['failed', service.unseen];
  if (service.stopped.length > 0)
    return ['failed', `boards have stopped: ${listSome(service.stopped, 5)}; "workboard verify" says why`];
  return ['passed', `Workboard ${service.version} answers, from instance ${service.instance}`];
}

function buckets({ store }: Facts): Verdict {
  if (!isSeen(store)) return ['not checked', store.unseen];
  const faults = [
    ...store.missing.map((name) => `${name} is missing: "workboard serve" creates it`),
    ...store.buckets.flatMap(({ name, faults }) => faults.map((fault) => `${name}: ${fault}`)),
  ];
  if (faults.length > 0) return ['failed', faults.join('; ')];
  return ['passed', `as they must be: ${store.buckets.map(({ name }) => name).join(', ')}`];
}

function replicas({ store }: Facts): Verdict {
  if (!isSeen(store)) return ['not checked', store.unseen];
  const leaderless = store.buckets.find((bucket) => bucket.leaderless);
  if (leaderless)
    return [
      'failed',
      `${leaderless.name} has no leader, and takes no writes; start the servers that are down`,
    ];
  const few = store.buckets.find((bucket) => bucket.replicas < 3);
  if (few)
    return [
      'reduced',
      `${few.name} has ${few.replicas} of the 3 replicas that it takes to go on without a server; back it up, or use a cluster`,
    ];
  const behind = store.buckets.find((bucket) => bucket.lagging.length > 0);
  if (behind) return ['reduced', `${behind.name} is down or behind on ${behind.lagging.join(', ')}`];
  if (store.missing.length > 0) return ['not checked', 'a bucket is missing'];
  return [
    'passed',
    `at least ${Math.min(...store.buckets.map((bucket) => bucket.replicas))} of each bucket, all current`,
  ];
}

function durability(facts: Facts): Verdict {
  const { servers, service, write } = facts;
  const failure = (isSeen(service) && service.unwritable) || (isSeen(write) && write.failure);
  if (failure) return ['failed', `nothing can be stored: ${failure}`];
  // The service knows this only of a server that it started itself.
  const reported =
    isSeen(service) && service.durability !== 'unknown' ? service.durability === 'always' : undefined;
  const syncs = (server: ServerFacts): boolean | undefined =>
    server.syncs ?? (server.clustered ? undefined : reported);
  const relaxed = servers.find((server) => syncs(server) === false);
  const advice = reported === false ? 'start serve without --sync relaxed' : 'set "sync_interval: always"';
  if (relaxed)
    return [
      'reduced',
      `${nameOf(relaxed)} acknowledges a write before it is on disk, so a power cut can lose the latest ones; ${advice}`,
    ];
  const others = othersThan(servers.filter(syncs), facts);
  if (others) return ['not checked', `cannot see whether each write is synced on ${others}; ${USE_MONITOR}`];
  if (!isSeen(write)) return ['not checked', write.unseen];
  return ['passed', 'a test write was stored, and each write is synced to disk before it is acknowledged'];
}

function clock(facts: Facts): Verdict {
  const { servers, service, store } = facts;
  // Without a monitoring port only one clock shows, and on a cluster it is not known whose.
  const shared = (isSeen(store) ? store.clock : undefined) ?? (isSeen(service) ? service.clock : undefined);
  const read = servers.filter((server) => server.clock ?? (!server.clustered && shared));
  const offsets = read.map((server): [string, Offset | undefined] => [
    nameOf(server),
    server.clock ?? shared,
  ]);
  if (offsets.length === 0) offsets.push(['the server', shared]);
  for (const [name, offset] of offsets) {
    if (!offset) continue;
    if (Math.abs(offset.ms) - offset.errorMs > CLOCK_TOLERANCE_MS) {
      const gap = `${formatDuration(Math.abs(offset.ms))} ${offset.ms > 0 ? 'ahead of' : 'behind'}`;
      return [
        'reduced',
        `${name} is ${gap} this machine; leases go by the servers' clocks, so keep all in step with NTP`,
      ];
    }
    if (Math.abs(offset.ms) + offset.errorMs > CLOCK_TOLERANCE_MS)
      return ['not checked', `${name} answered too slowly for its clock to be compared; try again`];
  }
  const others = othersThan(read, facts);
  if (others) return ['not checked', `cannot see the clock of ${others}; ${USE_MONITOR}`];
  return ['passed', `within ${formatDuration(CLOCK_TOLERANCE_MS)} of this machine's`];
}

const CHECKS = { service, version, buckets, replicas, durability, clock };

export function diagnose(facts: Facts): { check: string; mark: Mark; detail: string }[] {
  return Object.entries(CHECKS).map(([check, judge]) => {
    const [mark, detail] = judge(facts);
    return { check, mark, detail };
  });
}
