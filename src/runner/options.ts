import type { Client } from '../client/client.js';
import type { StopSignals } from '../os/run-process.js';
import type { Watchdog } from '../os/watchdog.js';
import type { Request } from '../protocol/verbs/index.js';
import type { Item, Status } from '../protocol/views.js';
import type { Gateway } from './access/gateway.js';
import type { AttemptRecords } from './attempt-records.js';
import type { BoardWatch } from './board-watch.js';
import type { Checkouts } from './checkouts.js';
import type { CommandOptions } from './command.js';
import type { Throttle } from './throttle.js';

export type RunnerEvent =
  | { type: 'started'; item: string; attempt: string; title: string; log: string }
  | { type: 'ended'; item: string; attempt: string; outcome: string; why?: string; tookMs: number }
  | { type: 'notice'; text: string };

/** What an attempt or a review works with. It passes each of its steps only the parts that the step needs. */
export interface AttemptContext {
  /** The runner's. It starts the name of each of its seats, so no other runner may have it. */
  id: string;
  client: Client;
  board: string;
  boardWatch: BoardWatch;
  command: CommandOptions;
  /** The template of the prompt. */
  template: string;
  gateway: Gateway;
  /** Hides the secrets in a text. */
  mask(text: string): Promise<string>;
  records: AttemptRecords;
  /** Reports what runners that have died left in `records`. */
  recover(): Promise<void>;
  sessionFolder: string;
  checkouts: Checkouts;
  logFolder: string;
  watchdog: Watchdog;
  throttle: Throttle;
  /** Stopping the runner stops its commands and gives their items back. */
  signals: StopSignals;
  onEvent(event: RunnerEvent): void;
}

/** Which items a runner takes, and for how long. */
export interface Intake {
  /** Judge the items in review, instead of claiming open ones. */
  review?: boolean;
  /** A failed review sends the item back to a worker, instead of blocking it. */
  rework?: boolean;
  can?: string[];
  /** Caps that each claim asks for, besides the board's. */
  caps?: Pick<Request<'claim'>, 'max_attempt_usd' | 'max_item_usd'>;
  untilEmpty?: boolean;
  /** With `untilEmpty`, also wait for verdicts that no open item depends on. */
  awaitVerdicts?: boolean | ((status: Status) => boolean);
  /** With `review`, told of an item on which this runner can give no verdict. */
  onPassedOver?(item: string): void;
  /** Asked before each claim. With false there is none, as if no item were left. */
  mayClaim?(): Promise<boolean>;
  /** Adds to the hand-over of a claimed item. */
  enrich?(item: Item): Promise<Item>;
}

/** Where a runner's work comes from: claims or reviews. */
export interface Source {
  /** The next piece of work for a seat, if there is any within the wait. */
  next(seat: string, wait: boolean, signal: AbortSignal): Promise<(() => Promise<void>) | undefined>;
  /** Whether no more work can come without a person. Asked when `next` had nothing and no command runs. */
  isExhausted(status: Status): boolean;
}
