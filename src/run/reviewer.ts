// The reviewer that a run has beside its workers, so that the verdicts need no second command.
import type { Client } from '../client/client.js';
import { invalid } from '../protocol/errors.js';
import type { Status } from '../protocol/views.js';
import type { CommandOptions } from '../runner/command.js';
import { type Control, type Setup, type WorkEvent, workOn } from './work.js';

export interface ReviewerOptions {
  /** Another actor than the workers, since nobody judges their own work. */
  client: Client;
  command: CommandOptions;
}

export class Reviewer {
  readonly #failure = new AbortController();
  readonly #ended = new AbortController();
  /** The items on which it could give no verdict. */
  readonly #leftToPerson = new Set<string>();
  readonly #running: Promise<unknown>;

  constructor(
    private readonly options: ReviewerOptions,
    private readonly board: string,
    setup: Setup,
    control: Control,
  ) {
    const { client, command } = options;
    const onEvent = (event: WorkEvent): void => {
      if (event.type === 'started') this.#leftToPerson.delete(event.item);
      if (event.type === 'ended' || event.type === 'notice') control.onEvent(event);
    };
    // The workers have named the uncommitted files already.
    const repository = setup.repository && { ...setup.repository, uncommitted: [] };
    const intake = {
      review: true,
      rework: true,
      onPassedOver: (item: string) => this.#leftToPerson.add(item),
    };
    // A review that is under way is paid for, so only an interruption cuts it short.
    const drain = AbortSignal.any([control.drain ?? [], this.#ended.signal].flat());
    this.#running = workOn(client, board, { ...setup, command, repository }, intake, {
      ...control,
      drain,
      onEvent,
    })
      .then(({ end }) => {
        if (end === 'tripped')
          throw invalid('reviewer', 'the reviewer failed item after item; mend it, and run again');
      })
      .catch((error: unknown) => this.#failure.abort(error));
  }

  /** Aborts if it cannot go on. No more work should then be paid for. */
  get failed(): AbortSignal {
    return this.#failure.signal;
  }

  willJudge(item: string): boolean {
    return !this.#leftToPerson.has(item);
  }

  hasWork({ counts, landing }: Status): boolean {
    return counts.review > (landing?.awaiting_pass ?? 0) + this.#leftToPerson.size;
  }

  /** Like `hasWork`, but it first forgets the items that a person has judged since. */
  async hasWorkNow(): Promise<boolean> {
    const { client } = this.options;
    for (const item of [...this.#leftToPerson]) {
      const { state, awaiting_pass } = (await client.show(this.board, { item })).item;
      if (state !== 'review' || awaiting_pass) this.#leftToPerson.delete(item);
    }
    return !this.failed.aborted && this.hasWork(await client.status(this.board));
  }

  /** Throws why it failed, if it did. */
  async close(): Promise<void> {
    this.#ended.abort();
    await this.#running;
    this.failed.throwIfAborted();
  }
}
