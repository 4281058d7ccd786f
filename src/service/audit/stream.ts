// The audit stream. It is read from the history itself, whose revisions put all boards in one order.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { noSuchBoard } from '../../board/guards.js';
import { logOfKey, type Revision } from '../../log/stored.js';
import { historyChanged, unavailable, type WorkboardError } from '../../protocol/errors.js';
import { LIMITS } from '../../protocol/limits.js';
import { NO_BOARD } from '../../protocol/subjects.js';
import { durationMs } from '../../protocol/units.js';
import { ACCESS_LOG, type AuditLine } from '../../protocol/verbs/audit.js';
import type { Reply, Request } from '../../protocol/verbs/index.js';
import { DEPOSED_LEADER_MS, type Store } from '../../store/store.js';
import { Page } from '../fit.js';
import type { LiveBoard } from '../live-board.js';
import type { Turn } from '../turns.js';
import type { View } from '../view.js';
import type { WaitingReads } from '../waiting-reads.js';
import { Chain, cursorOf, type Mark, revisionOf, START } from './chain.js';
import { lineOf, type Selection } from './lines.js';

/** After this long a request is answered with what there is, well before a client would send it again. */
const WORK_MS = 500;
/** How long lines are made without a break. */
const BUSY_MS = 5;
/** How far an entry's own time may be ahead of the time at which a server stored it. */
const CLOCK_SLACK_MS = 60_000;
/** Room for the reply's other fields. */
const SPARE_BYTES = 16 * 1024;
const STOPPED_NAMED = 8;
const AHEAD_KEPT = 1000;

type Read = Pick<Reply<'audit'>, 'entries' | 'stopped'> & { mark: Mark };

/** One line that is too large for any reply must not hold up the stream. */
function fitted(line: AuditLine, maxBytes: number): AuditLine {
  if (Buffer.byteLength(JSON.stringify(line)) <= maxBytes) return line;
  return { ...line, body: {}, lines: line.lines.slice(0, 1), truncated: true };
}

export class AuditStream {
  private chain: Chain;
  /** Since when each cursor has been past the end of the history. */
  private readonly ahead = new Map<number, number>();

  constructor(
    private readonly store: Store,
    private readonly view: View,
    private readonly waitingReads: WaitingReads,
  ) {
    this.chain = new Chain(store.history);
    view.on('resumed', () => {
      this.chain.stop();
      this.chain = new Chain(store.history);
    });
  }

  async read(place: string, request: Request<'audit'>, turn?: Turn): Promise<Reply<'audit'>> {
    const { view } = this;
    const { since, wait = '0s', limit = LIMITS.page } = request;
    const board = place === NO_BOARD ? undefined : place;
    const selection = { board, since: since === undefined ? 0 : Date.parse(since) };
    const waitEnds = performance.now() + durationMs(wait);
    let cursor = request.cursor ?? cursorOf(START);
    for (;;) {
      const revision = revisionOf(cursor);
      await view.sync();
      if (board !== undefined && !view.boards.listings.has(board) && revision === 0) throw noSuchBoard(board);
      const { chain } = this;
      const end = view.progress.position;
      if (revision > end) throw this.pastTheEnd(revision, end);
      const from = await chain.markAt(revision, WORK_MS);
      if (!from) return { entries: [], cursor, more: true, stopped: [] };
      if (cursorOf(from) !== cursor)
        throw historyChanged(
          `up to revision ${revision} is not what it was when the cursor was given: it was rewritten, lost entries, or went back and has grown again, or the cursor is another store's`,
        );
      const skipTo = chain.before(selection.since - CLOCK_SLACK_MS);
      const { mark, ...read } = await this.page(
        chain,
        skipTo.revision > revision ? skipTo : from,
        end,
        selection,
        limit,
      );
      if (chain !== this.chain) throw unavailable('the connection to the store changed during the reading');
      chain.remember(mark);
      cursor = cursorOf(mark);
      const waitMs = waitEnds - performance.now();
      if (read.entries.length > 0 || mark.revision < end || waitMs <= 0)
        return { ...read, cursor, more: mark.revision < end };
      if (view.progress.position === end)
        await this.waitingReads.nextRevision((log) => this.isOnStream(log, board), waitMs, turn);
      turn?.requireCredential();
    }
  }

  stop(): void {
    this.chain.stop();
  }

  /** Knowledge bases are left out, since a credential for every board may lack them. A lost revision has no log. */
  private isOnStream(log: string, board: string | undefined): boolean {
    if (log === '' || log === ACCESS_LOG) return true;
    return board === undefined ? this.view.boards.nameOf(log) !== undefined : log === board;
  }

  private async page(
    chain: Chain,
    from: Mark,
    end: number,
    selection: Selection,
    limit: number,
  ): Promise<Read> {
    const maxBytes = this.store.describe().maxPayload - SPARE_BYTES;
    const found: [Revision, Mark][] = [];
    let chars = 0;
    const walked = await chain.walk(from, end, (revision, mark) => {
      const isTooEarly = mark.latest < selection.since - CLOCK_SLACK_MS;
      if (isTooEarly || !this.isOnStream(logOfKey(revision.key), selection.board)) return true;
      chars += revision.value.length;
      return found.push([revision, mark]) < limit && chars < maxBytes;
    });

    const stopped = new Map<string, string>();
    const boardOf = async (name: string): Promise<LiveBoard> => {
      const board = await this.view.boards.inAnyPhase(name);
      if (board.fault !== undefined) stopped.set(name, board.fault);
      return board;
    };
    const page = new Page<AuditLine>(maxBytes, limit);
    const endAt = (mark: Mark): Read => ({
      entries: page.rows,
      stopped: [...stopped].map(([board, reason]) => ({ board, reason })),
      mark,
    });
    const begun = performance.now();
    let [done, busySince] = [from, begun];
    for (const [revision, mark] of found) {
      const line = await lineOf(revision, mark.latest, selection, boardOf);
      if (line && !page.add(fitted({ ...line, cursor: cursorOf(mark) }, maxBytes))) return endAt(done);
      done = mark;
      if (performance.now() - begun > WORK_MS || stopped.size === STOPPED_NAMED) return endAt(done);
      if (performance.now() - busySince > BUSY_MS) busySince = await nextTurn().then(() => performance.now());
    }
    return endAt(walked);
  }

  /** On a cluster the end may have come from a leader that is deposed, so it counts only once it has lasted. */
  private pastTheEnd(revision: number, end: number): WorkboardError {
    if (this.ahead.size === AHEAD_KEPT) this.ahead.clear();
    const since = this.ahead.get(revision) ?? performance.now();
    this.ahead.set(revision, since);
    return this.store.describe().replicas > 1 && performance.now() - since < DEPOSED_LEADER_MS
      ? unavailable(`the history ends at revision ${end}, before the cursor, or its leader is changing`)
      : historyChanged(`went back: it ends at revision ${end}, and the cursor is at ${revision}`);
  }
}
