// What a runner must learn of its board while commands run: the budget, a suspension of landing,
// and the attempts that are asked to stop.
import type { Client } from '../client/client.js';
import type { Status } from '../protocol/views.js';

/** Renewals would find a stop too, but may be ten seconds apart. */
const POLL_MS = 500;

export class BoardWatch {
  readonly #attempts = new Map<string, AbortController>();
  #timer: NodeJS.Timeout | undefined;
  #asking: AbortController | undefined;

  constructor(
    private readonly client: Client,
    public status: Status,
  ) {}

  /** The signal aborts when someone asks that attempt to stop. */
  follow(attempt: string): AbortSignal {
    const asked = new AbortController();
    this.#attempts.set(attempt, asked);
    this.#timer ??= setInterval(() => void this.#look(), POLL_MS).unref();
    return asked.signal;
  }

  forget(attempt: string): void {
    this.#attempts.delete(attempt);
  }

  close(): void {
    clearInterval(this.#timer);
    this.#asking?.abort();
  }

  async #look(): Promise<void> {
    if (this.#asking || this.#attempts.size === 0) return;
    this.#asking = new AbortController();
    // The runner itself says when the board does not answer.
    this.status = await this.client
      .status(this.status.board.name, {}, { signal: this.#asking.signal })
      .catch(() => this.status);
    this.#asking = undefined;
    for (const attempt of this.status.stopping) this.#attempts.get(attempt)?.abort();
  }
}
