// The commands about whole boards.
import type { Command } from 'commander';
import { drainAndClose } from '../../client/drain.js';
import { outlineOf } from '../../protocol/outline.js';
import { dotted, listSome, oneLine, plural } from '../../protocol/text.js';
import type { Reply } from '../../protocol/verbs/index.js';
import type { EntryView } from '../../protocol/views.js';
import { interruption } from '../context.js';
import {
  describeBoard,
  describeEntry,
  describeQuestion,
  describeRecord,
  describeStatus,
  listRows,
} from '../describe.js';
import { collect, collectGlobs } from '../flags.js';
import { outResult, say } from '../output.js';
import type { Invocation, Overrides } from './invocation.js';

const table = async (rows: string[][]): Promise<string> => (await import('../table.js')).table(rows);

const GLOB_LISTS = ['union', 'protect'] as const;

function addGlobFlags(command: Command): void {
  const { fields } = outlineOf('configure');
  for (const name of GLOB_LISTS) {
    const about = fields.find((field) => field.name === name)?.about;
    command.option(`--${name} <globs>`, `${about} It adds to the list, and "none" empties that.`, collect);
  }
}

/** The verb replaces a list. The flags add to it, so that protecting one more file leaves the others protected. */
async function addToGlobLists({ board, body, flags, client }: Invocation): Promise<void> {
  for (const name of GLOB_LISTS) {
    const values = flags[name] as string[] | undefined;
    if (!values) continue;
    const { board: before } = await (await client()).status(board);
    body[name] = [...new Set(values.reduce((globs, value) => collectGlobs(value, globs), before[name]))];
  }
}

function describeAcceptance({ lost, board }: Reply<'accept-loss'>): string {
  if (lost === null) return 'Nothing is missing, so nothing was changed.';
  const accepted = `Accepted: ${oneLine(lost, 2000)}`;
  if (!board) return `${accepted}\nThe board's opening is lost. If it is opened again, it starts paused.`;
  if (board.state === 'closed') return `${accepted}\nIts DONE record now counts what is left.`;
  return `${accepted}\nThe board is paused. Check what the lost entries did outside, and then run: workboard configure ${board.name} --no-paused`;
}

/** Some types of entry have no line in the room. */
function describeInHistory(entry: EntryView): string {
  return `${entry.seq} ${entry.at} ${entry.actor}\n${(describeEntry(entry) || entry.type).replace(/^/gm, '  ')}`;
}

export const BOARD_OVERRIDES: Overrides = {
  ping: {
    describe: (pong) =>
      `workboard ${pong.version} · nats-server ${pong.server_version} · ${plural(pong.replicas, 'replica')} · sync ${pong.durability}`,
  },
  boards: { describe: ({ boards }) => table(boards.map(({ name, state }) => [name, state])) },
  open: { describe: ({ board }) => describeBoard(board) },
  configure: {
    omit: GLOB_LISTS,
    addFlags: addGlobFlags,
    prepare: addToGlobLists,
    describe: ({ board }) => describeBoard(board),
  },
  'accept-loss': { describe: describeAcceptance },
  list: { describe: ({ items }) => table(listRows(items)) },
  questions: { describe: ({ questions }) => questions.map(describeQuestion).join('\n') },
  record: { describe: describeRecord },

  history: {
    describe: ({ entries }) => entries.map(describeInHistory).join('\n'),
  },

  answer: {
    describe: ({ question, reopened, reopened_count, fact, not_shared }) =>
      dotted(
        `${question.id} answered`,
        `reopened: ${listSome(reopened, 20, reopened_count) || 'none'}`,
        fact && `kept for other boards as ${fact}`,
        not_shared && `not kept for other boards: ${not_shared}`,
      ),
  },

  status: {
    addFlags: (command) =>
      command.option('--watch', 'keep showing the board, with what needs a person on top'),
    describe: describeStatus,
  },

  close: {
    addFlags: (command) => command.option('--drain', 'pause the board, and let live claims end first'),
    async instead({ board, body, flags, client }) {
      if (!flags.drain) return false;
      const onWaiting = (live: number): void =>
        say(`The board is paused. Waiting for ${plural(live, 'live claim')} to end.`);
      const reply = await drainAndClose(await client(), board, body, { signal: interruption(), onWaiting });
      outResult(flags, reply, reply.record.text);
      return true;
    },
    describe: ({ record }) => record.text,
  },
};
