import { quote } from '../protocol/text.js';
import { type Content, Contents } from './content.js';
import type { Entry, Reading, ReadOptions } from './entry.js';
import { readSource } from './formats/index.js';
import { identify } from './ids.js';
import { type ItemAtLine, itemsOf, NO_BOARD, type Outline } from './items.js';
import { ancestorsOf, resolveLinks } from './links.js';
import { Problems } from './problems.js';
import { requireKnownMeanings, settleStarted } from './statuses.js';
import type { ListInput } from './syntax/detect.js';

export const MAX_LIST_BYTES = 256 * 1024 * 1024;

export interface WorkList {
  format: string;
  /** A tool wrote it, and it may lack some entries. */
  isExport: boolean;
  /** A tracker gave its ids, and never gives one twice. */
  hasToolIds: boolean;
  outline: Outline;
  /** In posting order. */
  items: ItemAtLine[];
  /** The ids of the entries that were skipped as finished. */
  finished: string[];
  warnings: string[];
}

/** Reads a whole list or none of it: a bad entry or an ambiguity is an `INVALID_REQUEST` that names its line. */
export function readWorkList(input: ListInput, options: ReadOptions = {}): WorkList {
  const problems = new Problems(options.name ?? 'the list');
  const reading: Reading = { options, problems };
  const size = Array.isArray(input) ? input.reduce((sum, { bytes }) => sum + bytes.length, 0) : input.length;
  if (size > MAX_LIST_BYTES) {
    throw problems.error(undefined, `it is larger than ${MAX_LIST_BYTES / 1024 / 1024} MiB; split it`);
  }
  requireKnownMeanings(reading);
  const { format, isExport, hasToolIds, entries: read, sequences = [] } = readSource(input, reading);
  if (read.length === 0 && !options.allowEmpty)
    problems.doubt(undefined, 'it has no entries; if that is right, pass --allow-empty');
  problems.throwDoubts();

  settleStarted(read, hasToolIds, reading);
  if (isExport) requireIds(read, problems);
  const byId = identify(read, problems);
  const graph = resolveLinks(byId, sequences, isExport, reading);
  const [contents, made] = [new Contents(reading), new Map<Entry, Content>()];
  const contentOf = (entry: Entry): Content => {
    const content = made.get(entry) ?? contents.of(entry, ancestorsOf(graph, entry));
    made.set(entry, content);
    return content;
  };
  const entries = [...byId.values()];
  const outline = { entries, graph, sequences, order: options.order, contentOf };
  const items = itemsOf(outline, NO_BOARD, problems);
  problems.throwDoubts();
  const finished = entries.filter((entry) => entry.finished && !entry.isGroup).map(({ id }) => id);
  return { format, isExport, hasToolIds, outline, items, finished, warnings: problems.warnings() };
}

/** Among an export's rows, one without an id is no work, but a note that someone has added. */
function requireIds(entries: readonly Entry[], problems: Problems): void {
  const stray = entries.find(({ id, title }) => id === undefined && title !== '');
  if (stray && entries.some(({ id }) => id !== undefined))
    throw problems.error(
      stray,
      `${quote(stray.title)} has no id, unlike other entries; give it one, or remove it`,
    );
}
