// The ways in which `status --watch` shows a board.

import { styleText } from 'node:util';
import { look, type Snapshot, watchBoard } from '../../client/watch.js';
import { oneLine } from '../../protocol/text.js';
import { moment } from '../../reports/format.js';
import { type GlobalFlags, interruption } from '../context.js';
import { type Follower, followBoards } from '../follow.js';
import { out, outJson, say } from '../output.js';
import { fit } from '../table.js';
import { frame, type Line } from './frame.js';

interface Display {
  show(snapshot: Snapshot): void;
  /** Says that what was last shown may be out of date. */
  warn(message: string): void;
  end(): void;
}

const PIPE = { columns: 160, rows: 60 };
// The alternate screen, without a cursor, and without wrapping, in case a width was misjudged.
const ENTER = '\u001b[?1049h\u001b[?25l\u001b[?7l';
const LEAVE = '\u001b[?7h\u001b[?25h\u001b[?1049l';
const HOME = '\u001b[H';
const CLEAR_LINE = '\u001b[2K';
const CLEAR_BELOW = '\u001b[J';

const plainText = (lines: readonly Line[]): string => lines.map(({ text }) => text).join('\n');

/** Redraws the terminal in place, and leaves the last screen in its scrollback. */
function terminalDisplay(): Display {
  const { stdout } = process;
  let shown: Snapshot | undefined;
  let warning: string | undefined;
  const lines = (): Line[] => {
    const columns = stdout.columns || 80;
    const top: Line[] = warning === undefined ? [] : [{ text: fit(oneLine(warning), columns), tone: 'red' }];
    return shown
      ? [...top, ...frame(shown, { columns, rows: Math.max(1, (stdout.rows || 24) - 1 - top.length) })]
      : [];
  };
  const draw = (): void => {
    const painted = lines().map(({ text, tone }) =>
      tone && stdout.hasColors() ? styleText(tone, text) : text,
    );
    stdout.write(`${HOME}${painted.map((line) => `${CLEAR_LINE}${line}\n`).join('')}${CLEAR_BELOW}`);
  };
  return {
    show(snapshot) {
      if (!shown) stdout.on('resize', draw).write(ENTER);
      [shown, warning] = [snapshot, undefined];
      draw();
    },
    warn(message) {
      warning = message;
      if (shown) draw();
    },
    end() {
      if (!shown) return;
      stdout.off('resize', draw).write(LEAVE);
      out(plainText(lines()));
    },
  };
}

/** Prints at each change, for a pipe or a log. The passing of time is no change. */
function streamDisplay(json: boolean): Display {
  let last: string | undefined;
  let warned = false;
  return {
    show(snapshot) {
      const { status, attention } = snapshot;
      const mark = JSON.stringify([
        status.board.seq,
        attention.map(({ kind, id, what }) => [kind, id, what]),
      ]);
      if (warned) say('The service answers again.');
      warned = false;
      if (mark === last) return;
      last = mark;
      if (json) outJson({ ...status, attention });
      else out(`${plainText(frame(snapshot, PIPE))}\n`);
    },
    warn(message) {
      if (!warned) say(message);
      warned = true;
    },
    end() {},
  };
}

export async function watchStatus(board: string, flags: GlobalFlags): Promise<void> {
  const inPlace = process.stdout.isTTY && process.env.TERM !== 'dumb' && !flags.json;
  const display = inPlace ? terminalDisplay() : streamDisplay(flags.json === true);
  const signal = interruption();
  const overdue = (answeredAt: number): void =>
    display.warn(`No answer from the service since ${moment(answeredAt)} UTC; still trying.`);
  const follower: Follower = {
    async catchUp(client) {
      const snapshot = await look(client, board, signal);
      display.show(snapshot);
      return snapshot.status.board.state === 'closed';
    },
    follow: (client, until) => watchBoard(client, board, { show: display.show, overdue }, until),
    onWaiting: display.warn,
  };
  try {
    await followBoards(flags, follower, signal);
  } catch (error) {
    // Ctrl-C is how a watch is meant to end.
    if (!signal.aborted) throw error;
  } finally {
    display.end();
  }
}
