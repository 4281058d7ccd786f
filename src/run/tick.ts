// `run --tick`: ticks the entries whose items are delivered.
import { readFile } from 'node:fs/promises';
import type { Client } from '../client/client.js';
import { listItems } from '../client/pages.js';
import type { MatchedList } from '../lists/import/match.js';
import type { Plan } from '../lists/import/plan.js';
import { withTicks } from '../lists/tick.js';
import { replaceFile } from '../os/files.js';
import { invalid, messageOf } from '../protocol/errors.js';
import type { ListSource, ListVersion } from './list-source.js';
import type { Series } from './series.js';

export function requireBoxes({ name }: ListSource, { list, stamp }: ListVersion): void {
  const { entries } = list.outline;
  const hasBoxes = entries.some(({ boxLines, finished }) => boxLines && (finished || boxLines.length > 0));
  if (stamp !== undefined && (hasBoxes || entries.length === 0)) return;
  throw invalid('tick', `--tick needs a Markdown file with boxes, and ${name} is none; leave it out`);
}

export class Ticker {
  #last: { version: ListVersion; done: number } | undefined;

  constructor(
    private readonly client: Client,
    private readonly source: ListSource,
    private readonly series: Series,
  ) {}

  async tick(
    version: ListVersion,
    list: MatchedList,
    { left }: Plan,
    say: (text: string) => void,
  ): Promise<void> {
    const delivered = await this.#newlyDelivered(version);
    // What was done is not what such an entry says now.
    for (const id of [...left.map((one) => one.id), ...(list.doubts?.keys() ?? [])]) delivered.delete(id);
    const entries = list.outline.entries.filter(
      (entry) => !entry.finished && delivered.has(list.idOf(entry)),
    );
    const lines = new Set(entries.flatMap(({ boxLines = [] }) => boxLines));
    const { input } = version;
    if (lines.size === 0 || Array.isArray(input)) return;
    const { path, name, options } = this.source;
    try {
      // The lines are those of the version that was read. After an edit it is read again, and ticked then.
      if ((await readFile(path)).equals(input))
        await replaceFile(path, [withTicks(input, lines, options.encoding)]);
    } catch (error) {
      say(`warning: ${name} could not be ticked: ${messageOf(error)}`);
    }
  }

  /** Empty if neither the list nor the count of done items has changed since the last call. */
  async #newlyDelivered(version: ListVersion): Promise<Set<string>> {
    const { name, open, finished } = this.series;
    const status = open && (await this.client.status(name));
    const done = status?.counts.done ?? 0;
    if (this.#last?.version === version && this.#last.done === done) return new Set();
    const ids = new Set([...finished].flatMap(([id, { delivered }]) => (delivered ? id : [])));
    if (status) {
      for await (const { id, disposition, landing_status } of listItems(this.client, name, 'done')) {
        const counts = disposition === null || status.board.dispositions[disposition];
        if (counts && landing_status !== 'reverted' && landing_status !== 'reverting') ids.add(id);
      }
    }
    this.#last = { version, done };
    return ids;
  }
}
