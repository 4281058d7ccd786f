// `export --bundle`: gathers the parts in a temporary folder, and packs them.
import { stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { BoardState } from '../board/state.js';
import { createMask, type Mask } from '../client/secrets.js';
import { createBundle } from '../git/bundle.js';
import { git } from '../git/git.js';
import { Origin } from '../git/origin.js';
import { type LeftOut, leftOut } from '../journal/left-out.js';
import { rebuildFiles } from '../journal/rebuild.js';
import { replaceFile } from '../os/files.js';
import { invalid, messageOf } from '../protocol/errors.js';
import { VERSION } from '../version.js';
import {
  logPart,
  MAX_BUNDLE_BYTES,
  makePartsFolder,
  PART,
  pack,
  requireWithinLimits,
  sumsOf,
  sumsText,
} from './archive.js';
import {
  checkLogs,
  landedTip,
  manifestText,
  pageText,
  recordParts,
  requireObjectId,
  whyWithheld,
} from './contents.js';
import type { RepositoryChoice } from './evidence.js';
import { bytesOf, inTemporaryFolder } from './files.js';
import { describeLog, findLogs, type LogPlaces } from './logs.js';

const LONGEST_SECRET_CHARS = 8192;

export interface WrittenBundle {
  parts: string[];
  left_out: LeftOut[];
}

/** The parts so far. */
interface Draft {
  folder: string;
  names: Set<string>;
  left: LeftOut[];
}

async function add(
  { folder, names }: Draft,
  name: string,
  content: string | AsyncIterable<Buffer>,
): Promise<void> {
  await writeFile(join(folder, name), content);
  names.add(name);
}

/** A bundle is for other people, and a log cannot be masked without losing its hash. */
async function hasSecret(path: string, mask: Mask): Promise<boolean> {
  let text = '';
  for await (const chunk of bytesOf(path)) {
    text = text.slice(-LONGEST_SECRET_CHARS) + chunk.toString();
    if ((await mask(text)) !== text) return true;
  }
  return false;
}

async function addLogs(draft: Draft, board: BoardState, places: LogPlaces): Promise<void> {
  const mask = createMask(process.env);
  for (const found of await findLogs(board.name, checkLogs(board), places)) {
    const { log } = found;
    const leaveOut = (why: string): number =>
      draft.left.push(leftOut('log', `${describeLog(log)} ${why}`, log.item));
    if (found.status !== 'found') leaveOut(found.why);
    else if (await hasSecret(found.path, mask))
      leaveOut(`seems to hold a secret, and stays at ${found.path}`);
    else await add(draft, logPart(log.sha256), bytesOf(found.path));
  }
}

async function addCommits(
  draft: Draft,
  board: BoardState,
  { cwd, repository, remote }: RepositoryChoice,
): Promise<void> {
  const tip = landedTip(board);
  if (!tip) return;
  const [root, file] = [repository ?? cwd, join(draft.folder, PART.commits)];
  try {
    requireObjectId(tip.commit);
    await git(root, 'rev-parse', '--git-dir').catch(() => {
      throw new Error(`there is no git repository to read in ${root}; give --repository DIR`);
    });
    await new Origin(root, remote).obtain(tip.commit, tip.branch);
    await createBundle(root, tip, file, join(draft.folder, '../repository'));
    if ((await stat(file)).size > MAX_BUNDLE_BYTES / 2)
      throw new Error('their history takes more than 2 GiB');
    draft.names.add(PART.commits);
  } catch (error) {
    if ((repository ?? remote) !== undefined)
      throw invalid('repository', `cannot bundle the landed commits: ${messageOf(error)}`, error);
    draft.left.push(leftOut('target', `the landed commits: ${messageOf(error)}`));
  }
}

/** `writeJournal` writes the board's journal to a path. The record and the page are made from that alone. */
export function writeBundle<T>(
  file: string,
  writeJournal: (path: string) => Promise<T>,
  places: RepositoryChoice & LogPlaces,
): Promise<WrittenBundle & { journal: T }> {
  return inTemporaryFolder(async (parent) => {
    const folder = await makePartsFolder(parent);
    const draft: Draft = { folder, names: new Set([PART.journal]), left: [] };
    const { names, left } = draft;
    const journal = await writeJournal(join(folder, PART.journal));
    const rebuilt = await rebuildFiles([join(folder, PART.journal)]);
    const { board } = rebuilt;
    await add(draft, PART.manifest, manifestText(board, VERSION));
    await add(draft, PART.page, await pageText(folder, board.name));
    for (const [name, text] of recordParts(board)) await add(draft, name, text);
    const withheld = whyWithheld(rebuilt);
    if (withheld === undefined) {
      await addLogs(draft, board, places);
      await addCommits(draft, board, places);
    } else if (landedTip(board) || checkLogs(board).length > 0)
      left.push(leftOut('bundle', `the logs and the landed commits, since ${withheld}`));
    await add(draft, PART.sums, sumsText(await sumsOf(folder, names)));
    await replaceFile(file, withinLimits(file, pack(folder, names, board.hlc.ms), names.size));
    return { journal, parts: [...names].sort(), left_out: left };
  });
}

async function* withinLimits(
  file: string,
  chunks: AsyncIterable<Uint8Array>,
  parts: number,
): AsyncGenerator<Uint8Array> {
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    requireWithinLimits(file, bytes, parts);
    yield chunk;
  }
}
