// `serve --anchor`: refuses a history that went back, and keeps the anchor file current.

import type { Logger } from 'pino';
import type { Entry } from '../board/events.js';
import { AnchorFile } from '../journal/anchor.js';
import type { Head } from '../log/envelope.js';
import { lossAgainst } from '../log/verify.js';
import { messageOf, WorkboardError } from '../protocol/errors.js';
import { readAtStart } from '../store/retry.js';
import type { History } from '../store/store.js';
import type { Instance } from './instance.js';
import { LiveBoard } from './live-board.js';
import { LogReading } from './log-reading.js';

const WRITE_EVERY_MS = 200;

/** What is lost, by board. */
export type Losses = Map<string, string>;

async function inspect(
  history: History,
  board: string,
  anchor: Head | undefined,
): Promise<{ head: Head; loss?: string | undefined }> {
  const reading = await new LogReading<Entry, LiveBoard>(() => new LiveBoard(board), [anchor?.seq]).from(
    history,
  );
  const { seq, digest, opened } = reading.log.state;
  return {
    // To `verify`, which shares the file, a board that has lost its opening does not exist.
    head: opened ? { seq, digest } : { seq: 0, digest: '' },
    loss: anchor && lossAgainst('board', anchor, seq, reading.digests.get(anchor.seq)),
  };
}

async function holdAgainstStore(
  { store, view }: Instance,
  file: AnchorFile,
  accepts: boolean,
  log: Logger,
): Promise<Losses> {
  const { history } = store;
  const anchors = await file.read();
  const names = new Set([...anchors.keys(), ...(await readAtStart(store, () => history.logNames()))]);
  const heads = new Map<string, Head>();
  const losses: Losses = new Map();
  for (const board of names) {
    if (view.boards.nameOf(board) === undefined) continue;
    const { head, loss } = await readAtStart(store, () => inspect(history, board, anchors.get(board)));
    heads.set(board, head);
    if (loss) losses.set(board, loss);
  }
  if (losses.size === 0) await file.advance(heads);
  else if (accepts) log.warn({ kept: await file.acceptLoss(heads) }, 'moved the anchor file back');
  if (losses.size === 0 || accepts) return losses;
  const lines = [...losses].map(([board, loss]) => `board ${board}: ${loss}`);
  const advice =
    'Put back a newer backup, or check what the lost writes did in the outside world and start once with --accept-loss';
  throw new WorkboardError(
    'NOT_READY',
    [`not serving, since the store is behind the anchor ${file.path}:`, ...lines, advice].join('\n'),
  );
}

/** To be called before the view starts. Throws if the history falls short of the anchor. */
export async function keepFileAnchor(
  instance: Instance,
  options: { path: string; namespace: string; acceptLoss: boolean | undefined },
  log: Logger,
): Promise<{ losses: Losses; stop(): Promise<void> }> {
  const file = new AnchorFile(options.path, options.namespace);
  const losses = await holdAgainstStore(instance, file, options.acceptLoss ?? false, log);

  const moved = new Map<string, LiveBoard>();
  let writing: Promise<void> | undefined;
  let failing = false;
  const write = async (): Promise<void> => {
    const boards = [...moved.values()];
    moved.clear();
    if (boards.length === 0) return;
    try {
      await file.advance(new Map(boards.map(({ name, state: { seq, digest } }) => [name, { seq, digest }])));
      if (failing) log.info('the anchor is current again');
      failing = false;
    } catch (error) {
      if (!failing) log.error({ reason: messageOf(error) }, 'the anchor is falling behind');
      failing = true;
      for (const board of boards) if (!moved.has(board.name)) note(board);
    }
  };
  const note = (board: LiveBoard): void =>
    void (board.served && board.state.opened && moved.set(board.name, board));
  const onRevision = (name: string): void => {
    const board = instance.view.boards.logs.get(name);
    if (board) note(board);
  };
  instance.view.boards.on('log', note).on('revision', onRevision);
  const timer = setInterval(() => {
    writing ??= write().finally(() => {
      writing = undefined;
    });
  }, WRITE_EVERY_MS).unref();

  return {
    losses,
    async stop() {
      clearInterval(timer);
      instance.view.boards.off('log', note).off('revision', onRevision);
      await writing;
      await write();
    },
  };
}
