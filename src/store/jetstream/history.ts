// The bucket that keeps every revision: one write is both an item's state and the history.

import { setTimeout as sleep } from 'node:timers/promises';
import type { MsgRequest, StoredMsg } from '@nats-io/jetstream';
import pRetry from 'p-retry';
import { joinRanges, type Range } from '../../log/known.js';
import { logOfKey, type Revision } from '../../log/stored.js';
import { faultOf, unavailable, uncertain } from '../../protocol/errors.js';
import {
  type Bucket,
  DEPOSED_LEADER_MS,
  type Follower,
  type FollowerEvents,
  type History,
  REPLICA_TRIES,
  type TimedRevision,
} from '../store.js';
import type { KvBucket } from './bucket.js';
import { AT_END, countRevisions, type Feed, openFeed } from './feed.js';

const RETRY_MS = 100;
/** So few revisions are quicker to ask for one by one than through a consumer. */
const FEW = 16;

export class JetStreamHistory implements History {
  /** How many revisions were gone already when the end was last asked for. */
  private gone = 0;

  constructor(
    private readonly bucket: KvBucket,
    private readonly send: Bucket['put'],
  ) {}

  get(key: string): Promise<Revision | null> {
    return this.bucket.get(key);
  }

  async put(key: string, value: string, expected: number, orUpTo?: number): Promise<number | null> {
    const revision = await this.send(key, value, expected, orUpTo);
    if (revision === null && expected > 0 && this.bucket.config.num_replicas > 1)
      await this.replaceLeaderWithout(expected).catch((cause: unknown) => {
        // The refusal may be a deposed leader's, while the present one has stored the write.
        throw uncertain(faultOf(cause), cause);
      });
    return revision;
  }

  /** If the leader's copy is damaged, another replica's may be whole. */
  async at(revision: number): Promise<Revision | null> {
    let found = await this.find({ seq: revision });
    if (found || this.bucket.config.num_replicas === 1) return found;
    for (let tries = 0; !found && tries < REPLICA_TRIES; tries++) {
      const receive = (first: Revision): void => {
        if (first.revision === revision) found = first;
        feed.stop(AT_END);
      };
      const feed = openFeed(this.bucket, '>', revision - 1, receive, true);
      const reason = await feed.ended;
      if (reason !== AT_END) throw unavailable(`revision ${revision} could not be read (${reason})`);
    }
    return found;
  }

  async last(): Promise<Revision | null> {
    const { last_seq: revision, messages } = await this.bucket.state();
    this.gone = revision - messages;
    return revision === 0 ? null : ((await this.at(revision)) ?? { key: '', revision, value: '' });
  }

  async gaps(): Promise<Range[]> {
    const { jetStream, name, config } = this.bucket;
    const { state } = await jetStream.ask(`report on the bucket ${name}`, ({ streams }) =>
      streams.info(config.name, { deleted_details: true }),
    );
    if (state.messages >= state.last_seq) return [];
    const inside = (state.deleted ?? []).map((revision): Range => [revision, revision]);
    return joinRanges([[1, state.first_seq - 1], ...inside]);
  }

  /** With the time, because two stores that are restored from one journal start with the same value. */
  async origin(): Promise<string | null> {
    const first = await this.message({ seq: 1 });
    return first && `${first.timestamp} ${first.string()}`;
  }

  async lastRevision(): Promise<number> {
    return (await this.bucket.state()).last_seq;
  }

  /** Only a log's own keys have two tokens. A log that has lost those is found by its others. */
  async logNames(): Promise<string[]> {
    return [...new Set((await this.bucket.keys(this.gone > 0 ? '>' : '*.*')).map(logOfKey))];
  }

  async read(log: string, receive: (revision: Revision) => void): Promise<number> {
    const filter = `${log}.>`;
    const subject = this.bucket.subjectPrefix + filter;
    // Counted first, so that a write in between cannot pass for a loss.
    let unread = await countRevisions(this.bucket, filter);
    const last = (await this.find({ last_by_subj: subject }))?.revision ?? 0;
    let position = 0;
    let positionBefore = 0;
    const isRead = (): boolean => position >= last && unread <= 0;
    const take = (revision: Revision): void => {
      position = revision.revision;
      unread--;
      receive(revision);
    };
    const readOn = async (): Promise<void> => {
      positionBefore = position;
      const onRevision = (revision: Revision): void => {
        take(revision);
        if (isRead()) feed.stop(AT_END);
      };
      const feed = openFeed(this.bucket, filter, position, onRevision, true);
      const reason = await feed.ended;
      if (reason !== AT_END) throw unavailable(`the history of ${log} could not be read (${reason})`);
    };
    if (!isRead())
      await pRetry(readOn, {
        retries: 2,
        minTimeout: RETRY_MS,
        shouldConsumeRetry: () => position === positionBefore,
      });
    // A replica may be behind its leader.
    while (position < last) {
      const next = await this.find({ seq: position + 1, next_by_subj: subject } as MsgRequest);
      if (!next) return Math.max(1, unread);
      take(next);
    }
    return Math.max(0, unread);
  }

  async range(after: number, upTo: number, receive: (revision: TimedRevision) => boolean): Promise<void> {
    let position = after;
    const take = (next: TimedRevision): boolean => {
      position = receive(next) ? next.revision : upTo;
      return position < upTo;
    };
    while (position < upTo) {
      if (upTo - position > FEW) {
        const onRevision = (next: Revision, storedAt: number): void => {
          if (next.revision !== position + 1 || !take({ storedAt, ...next })) feed.stop(AT_END);
        };
        const feed = openFeed(this.bucket, '>', position, onRevision, true);
        const reason = await feed.ended;
        if (reason !== AT_END) throw unavailable(`the history could not be read (${reason})`);
      }
      // The feed ends at whatever its replica lacks, and the leader is asked for that.
      const few = Array.from({ length: Math.min(FEW, upTo - position) }, (_, index) => position + index + 1);
      (await Promise.all(few.map((revision) => this.timed(revision)))).every(take);
    }
  }

  /** After any fault it resumes from where it was, if it is still the same history. */
  follow(from: Revision | null, events: FollowerEvents): Follower {
    let last = from;
    let feed: Feed | undefined;
    let stopped = false;
    const recheck = (): void => feed?.stop('the history is in doubt');
    const receive = (revision: Revision): void => {
      if (revision.revision !== (last?.revision ?? 0) + 1) return void recheck();
      last = revision;
      events.revision(revision);
    };
    const run = async (): Promise<void> => {
      const graceMs = this.bucket.config.num_replicas > 1 ? DEPOSED_LEADER_MS : 0;
      let lostSince: number | undefined;
      while (!stopped) {
        const { loss, failure } = await this.discontinuity(last).then(
          (found) => ({ loss: found, failure: undefined }),
          (error: unknown) => ({ loss: undefined, failure: faultOf(error) }),
        );
        if (stopped) return;
        events.trouble(loss ?? failure);
        lostSince = loss === undefined ? undefined : (lostSince ?? performance.now());
        if (lostSince !== undefined && performance.now() - lostSince >= graceMs) return events.lost?.();
        if ((loss ?? failure) === undefined && this.bucket.jetStream.connected) {
          feed = openFeed(this.bucket, '>', last?.revision ?? 0, receive);
          await feed.ended;
        }
        await sleep(RETRY_MS, undefined, { ref: false });
      }
    };
    void run();
    const stop = (): void => {
      stopped = true;
      feed?.stop();
    };
    return { recheck, stop };
  }

  /** Why the history is no longer the one in which `seen` was read, if it is not. */
  private async discontinuity(seen: Revision | null): Promise<string | undefined> {
    const history = `the history in ${this.bucket.name}`;
    const { last_seq, messages } = await this.bucket.state();
    const position = seen?.revision ?? 0;
    if (last_seq < position) return `${history} went back in time, from revision ${position} to ${last_seq}`;
    if (last_seq - messages > this.gone)
      return `${history} has lost ${last_seq - messages} of its ${last_seq} revisions`;
    if (seen?.value && (await this.at(position))?.value !== seen.value)
      return `${history} went back in time or was rewritten: revision ${position} is not what it was`;
    if (last_seq > position && !(await this.at(position + 1)))
      return `${history} has lost revision ${position + 1}`;
    return undefined;
  }

  /** A leader that cannot read a key's latest revision refuses every write to that key. */
  private async replaceLeaderWithout(revision: number): Promise<void> {
    const { jetStream, name, config } = this.bucket;
    if ((await this.lastRevision()) < revision || (await this.find({ seq: revision }))) return;
    if (!(await this.at(revision))) return;
    // The library has no call for this.
    await jetStream.ask(`replace the leader of ${name}`, (manager) =>
      jetStream.connection.request(`${manager.getOptions().apiPrefix}.STREAM.LEADER.STEPDOWN.${config.name}`),
    );
    throw unavailable(`the leader of ${name} has lost revision ${revision}, and was asked to step down`);
  }

  /** Through the stream, since the KV library reads only by a whole key. */
  private message(query: MsgRequest): Promise<StoredMsg | null> {
    const { jetStream, name, config } = this.bucket;
    return jetStream.ask(`read the bucket ${name}`, ({ streams }) => streams.getMessage(config.name, query));
  }

  private async timed(revision: number): Promise<TimedRevision> {
    const found = await this.message({ seq: revision });
    if (found) return { ...this.revisionOf(found), storedAt: found.time.getTime() };
    // A leader may be a moment behind another replica, which must not pass for a loss.
    if ((await this.lastRevision()) < revision)
      throw unavailable(`the store has no revision ${revision} yet`);
    return { key: '', revision, value: '', storedAt: 0, ...(await this.at(revision)) };
  }

  private async find(query: MsgRequest): Promise<Revision | null> {
    const found = await this.message(query);
    return found && this.revisionOf(found);
  }

  private revisionOf(found: StoredMsg): Revision {
    const value = found.header.has('KV-Operation') ? '' : found.string();
    return { key: found.subject.slice(this.bucket.subjectPrefix.length), revision: found.seq, value };
  }
}
