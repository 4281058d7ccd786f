import type { Command } from 'commander';
import type { Client } from '../../client/client.js';
import type { TailLine, TailListener } from '../../client/tail-options.js';
import { TailPosition } from '../../client/tail-position.js';
import { flagsOf, type GlobalFlags, interruption } from '../context.js';
import { addExamples, wholeNumber } from '../flags.js';
import { followBoards } from '../follow.js';
import { moment } from '../moment.js';
import { EXIT, flushed, out, outJson, say, usage } from '../output.js';
import { type RedactionFlags, redactionKey } from '../redaction-key.js';
import { withBoards } from '../served.js';
import { describeLine } from '../tail/text.js';

interface Flags extends GlobalFlags, RedactionFlags {
  follow?: boolean;
  after?: number;
  since?: number;
  cursorFile?: string;
}

async function redactorFor(flags: Flags): Promise<(line: TailLine) => TailLine> {
  const key = await redactionKey(flags);
  if (!key) return (line) => line;
  const { redactLine } = await import('../tail/redact.js');
  return (line) => redactLine(line, key);
}

function printer({ json }: Flags, redact: (line: TailLine) => TailLine): TailListener {
  const said = new Set<string>();
  const sayOnce = (message: string): void => {
    if (!said.has(message)) say(message);
    said.add(message);
  };
  let waitingFor: string | undefined;
  return {
    onLines(lines) {
      waitingFor = undefined;
      if (json) for (const line of lines) outJson(redact(line));
      else out(lines.map((line) => describeLine(redact(line))).join('\n'));
      return flushed();
    },
    onStopped(reason) {
      sayOnce(reason);
      process.exitCode = EXIT.unavailable;
    },
    onBoardByBoard: () =>
      sayOnce(
        'This credential is not an auditor of every board, so it reads its boards one by one, without credentials and refusals.',
      ),
    onLeftOut(board, error) {
      sayOnce(`Board ${board} is left out: ${error.message}`);
      if (error.code === 'UNAVAILABLE') process.exitCode = EXIT.unavailable;
    },
    onWaiting(reason) {
      if (waitingFor !== reason) say(`Waiting: ${reason}`);
      waitingFor = reason;
    },
  };
}

async function run(board: string | undefined, flags: Flags): Promise<void> {
  if (board === undefined && flags.after !== undefined)
    throw usage('--after needs a board, since each board counts its own entries', 'after');
  const { tail } = await import('../../client/tail.js');
  const listener = printer(flags, await redactorFor(flags));
  const signal = interruption();
  const options = { ...flags, board, signal, position: new TailPosition(flags.cursorFile) };
  const catchUp = (client: Client) => tail(client, { ...options, follow: false }, listener).then(() => false);
  const follow = (client: Client, until: AbortSignal) =>
    tail(client, { ...options, signal: until }, listener);
  await (flags.follow ? followBoards(flags, { catchUp, follow }, signal) : withBoards(flags, catchUp));
}

export function register(program: Command): void {
  const command = program
    .command('tail')
    .helpGroup('Reading:')
    .description("Print the audit stream of all boards, or one board's history")
    .argument('[board]')
    .option('-f, --follow', 'keep printing new entries')
    .option('--since <when>', 'only from this time on, or from a duration such as 2h ago', moment('ago'))
    .option('--after <seq>', 'start after this entry of the board', wholeNumber(0, Number.MAX_SAFE_INTEGER))
    .option('--cursor-file <file>', 'keep the position in this file, and resume from it')
    .option('--redact', 'leave out all free text, and give keyed hashes for names')
    .option('--key-file <file>', 'the key for --redact (default: a random one)');
  addExamples(command, [
    'tail ops',
    'tail --since 2h',
    'tail --follow --json --cursor-file audit.cursor',
  ]).action((board?: string) => run(board, flagsOf<Flags>(command)));
}
