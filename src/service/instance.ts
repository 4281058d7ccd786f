// One instance of the service on a store, with no network of its own.
import type { Logger } from 'pino';
import { announcementOf } from '../board/lines.js';
import { RecordProjector } from '../projector/done-record.js';
import type { Reply } from '../protocol/verbs/index.js';
import type { Store } from '../store/store.js';
import { AccessLog } from './audit/access-log.js';
import { AuditStream } from './audit/stream.js';
import { Bases } from './bases/bases.js';
import { Deadlines } from './deadlines.js';
import { Leases } from './leases.js';
import type { Peers } from './peers.js';
import { ClaimPartition } from './reservations.js';
import { Uptime } from './uptime.js';
import { View } from './view.js';
import { WaitingClaims } from './waiting-claims.js';
import { WaitingReads } from './waiting-reads.js';
import { Writer } from './writer.js';

/** What the handlers of one running instance work with. */
export interface Instance {
  id: string;
  durability: Reply<'ping'>['durability'];
  store: Store;
  leases: Leases;
  uptime: Uptime;
  view: View;
  writer: Writer;
  bases: Bases;
  projector: RecordProjector;
  deadlines: Deadlines;
  waitingClaims: WaitingClaims;
  waitingReads: WaitingReads;
  audit: AuditStream;
  access: AccessLog;
  peers: Pick<Peers, 'place' | 'replace'>;
  stopping: boolean;
}

export interface InstanceOptions extends Pick<Instance, 'id' | 'durability' | 'peers'> {
  store: Store;
  log: Logger;
  /** Says lines in a board's room. */
  announce(board: string, text: string): void;
}

/** Wires the instance together. It serves once its view and its uptime have started. */
export function createInstance({ id, durability, peers, store, log, announce }: InstanceOptions): Instance {
  const view = new View(store);
  const leases = new Leases(store, id);
  const writer = new Writer(store, view, new ClaimPartition(() => peers.place), id);
  const waitingClaims = new WaitingClaims(view, writer);
  const projector = new RecordProjector(
    store.records,
    (board, record) => {
      const what = 'number' in record ? 'an addendum' : 'the DONE record';
      log.info({ board, seq: record.seq, digest: record.digest }, `wrote ${what}`);
      announce(board, record.text);
    },
    (board, digest) => view.boards.logs.get(board)?.settled.records.has(digest) === true,
  );
  const uptime = new Uptime(store, view, log);
  const deadlines = new Deadlines(store.clock, leases, uptime, writer, projector, log);

  writer.onRelease = (board) => waitingClaims.dispatch(board);
  view.boards.on('entry', (board, folded) => {
    const { entry, stored } = folded;
    if (stored && entry.replica === id) {
      announce(board.name, announcementOf(board.state, entry, stored.seq).join('\n'));
      if (entry.type === 'lapsed' || entry.type === 'stalled')
        log.info(
          { board: board.name, seq: stored.seq, attempt: entry.body.attempt },
          `a claim ${entry.type}`,
        );
    }
    if (stored?.type === 'claimed') waitingClaims.wakeWorker(board.name, stored.body.worker);
    deadlines.onEntry(board, folded);
    waitingClaims.dispatch(board.name);
  });
  view.boards.on('log', (board) => {
    if (board.fault !== undefined) log.warn({ board: board.name }, board.fault);
    if (board.replicaFault !== undefined)
      log.warn(
        { board: board.name, reason: board.replicaFault },
        'one replica lacks entries that another has',
      );
    deadlines.onBoard(board);
    waitingClaims.dispatch(board.name);
  });
  view.bases.on('log', ({ name, fault }) => {
    if (fault !== undefined) log.warn({ base: name }, fault);
  });
  view.on('trouble', (reason) =>
    reason === undefined
      ? log.info('following the history again')
      : log.warn({ reason }, 'cannot follow the history'),
  );
  const waitingReads = new WaitingReads(view);
  return {
    id,
    durability,
    peers,
    store,
    leases,
    uptime,
    view,
    writer,
    bases: new Bases(id, store, view, log),
    projector,
    deadlines,
    waitingClaims,
    waitingReads,
    audit: new AuditStream(store, view, waitingReads),
    access: new AccessLog(id, store, view),
    stopping: false,
  };
}
