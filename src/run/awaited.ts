// What a run that has a person beside it waits for.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '../client/client.js';
import { pages } from '../client/pages.js';
import { allRows } from '../client/reports.js';
import { WorkboardError } from '../protocol/errors.js';
import type { Status } from '../protocol/views.js';
import type { Row } from '../reports/index.js';
import type { Reviewer } from './reviewer.js';

const LOOK_EVERY_MS = 500;
const DECISIONS: readonly unknown[] = ['question', 'failed_review', 'review', 'pass'];

/** `needs` are rows of the attention report that have not been told before. */
export type AwaitedEvent = { type: 'awaited'; needs: Row[] };

const keyOf = ({ kind, id, since }: Row): string => JSON.stringify([kind, id, since]);

export class Awaited {
  readonly #told = new Set<string>();
  readonly #isStopped = new Map<string, boolean>();

  constructor(
    private readonly client: Client,
    private readonly board: string,
    private readonly onEvent: (event: AwaitedEvent) => void,
    private readonly reviewer?: Reviewer,
  ) {}

  /** Tells of the decisions that have newly come up, and says whether any is awaited. */
  async tell({ counts }: Status, signal: AbortSignal): Promise<boolean> {
    if (counts.blocked + counts.review + counts.parked === 0) return false;
    const { rows } = await allRows((query) => this.client.report(this.board, query, { signal }), {
      name: 'attention',
    });
    const awaited: Row[] = [];
    const isInHand = ({ kind, item }: Row): boolean =>
      kind === 'review' && !!this.reviewer?.willJudge(String(item));
    for (const row of rows.filter((one) => !isInHand(one)))
      if (DECISIONS.includes(row.kind) || (await this.#wasStopped(row, signal))) awaited.push(row);
    // While work goes on, a verdict may well come from a program.
    const needs = awaited.filter(
      (row) => !this.#told.has(keyOf(row)) && (row.kind !== 'review' || counts.claimed === 0),
    );
    for (const row of needs) this.#told.add(keyOf(row));
    if (needs.length > 0) this.onEvent({ type: 'awaited', needs });
    return awaited.length > 0;
  }

  /** Tells of each decision as it comes up, so that a person need not wait for the other items. */
  async keepTelling(signal: AbortSignal): Promise<void> {
    let seq: number | undefined;
    while (!signal.aborted) {
      try {
        await sleep(LOOK_EVERY_MS, undefined, { signal });
        const status = await this.client.status(this.board, {}, { signal });
        if (status.board.seq !== seq) await this.tell(status, signal);
        seq = status.board.seq;
      } catch {
        // The runner itself says when the board does not answer.
      }
    }
  }

  /** Resolves once the board has an entry after `seq`, or the signal aborts. It outlasts a restart of the service. */
  async change(seq: number, signal: AbortSignal): Promise<void> {
    const query = { after: seq, wait: '30s', limit: 1 };
    while (!signal.aborted) {
      try {
        if ((await this.client.history(this.board, query, { signal })).entries.length > 0) return;
      } catch (error) {
        if (signal.aborted) return;
        if (!(error instanceof WorkboardError && error.retryable) || this.client.isDisconnected) throw error;
        await sleep(LOOK_EVERY_MS);
      }
    }
  }

  /** Of the parked items, only one that a person stopped is sure to have that person's attention. */
  async #wasStopped(row: Row, signal: AbortSignal): Promise<boolean> {
    if (row.kind !== 'parked') return false;
    let stopped = this.#isStopped.get(keyOf(row));
    if (stopped !== undefined) return stopped;
    stopped = false;
    const ask = (cursor?: string) =>
      this.client.history(this.board, { item: String(row.id), cursor }, { signal });
    for await (const { entries } of pages(ask))
      for (const { type, conflict } of entries)
        if (!conflict && ['claimed', 'stopped', 'reopened'].includes(type)) stopped = type === 'stopped';
    this.#isStopped.set(keyOf(row), stopped);
    return stopped;
  }
}
