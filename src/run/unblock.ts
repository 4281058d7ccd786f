// What a person decides between two runs: answers, passes for protected files, and retries.
import type { Client } from '../client/client.js';
import { reopenParked } from '../client/parked.js';
import { hashOf } from '../log/hash.js';
import { hasCode } from '../protocol/errors.js';
import { plural } from '../protocol/text.js';
import type { Reply, Request } from '../protocol/verbs/index.js';
import type { Item } from '../protocol/views.js';
import { Ids } from './ids.js';

export type Pass = Pick<Request<'verdict'>, 'item' | 'pass' | 'note'>;

export interface Decisions {
  answers?: Request<'answer'>[];
  /** On items whose change to protected files waits for a person. A refusal sends the item back with its note. */
  passes?: Pass[];
  retryFailed?: boolean;
}

/** A command from the shell's history must not judge a later attempt, which nobody has read. */
export function wasGiven({ actor }: Client, { attempts, verdicts }: Item, { pass, note }: Pass): boolean {
  const earlier = verdicts.filter(({ attempt, by }) => by === actor && attempt !== attempts.at(-1)?.id);
  return earlier.some((verdict) => verdict.pass === pass && (pass || verdict.note === note));
}

export async function unblock(
  client: Client,
  board: string,
  { answers = [], passes = [], retryFailed }: Decisions,
  say: (line: string) => void,
): Promise<void> {
  const ids = new Ids(client, board, say);
  for (const { question, answer } of answers)
    say(await answerOnce(client, board, await ids.questionOrItem(question), answer));
  for (const verdict of passes) {
    const item = await ids.show(verdict.item);
    const { id, state, awaiting_pass, attempts } = item;
    const attempt = attempts.at(-1)?.id;
    // This is no error, because the same command is run again after an interruption.
    if (!awaiting_pass || !attempt) {
      say(`warning: ${id} waits for no pass; its state is ${state}`);
      continue;
    }
    if (wasGiven(client, item, verdict)) {
      say(
        `That verdict on ${id} was for an earlier attempt, so it is left out; workboard verdict judges the new one`,
      );
      continue;
    }
    await client.verdict(board, { ...verdict, item: id, attempt, rework: !verdict.pass });
    say(`${verdict.pass ? 'Approved' : 'Rejected'} the change of ${id}`);
  }
  if (!retryFailed) return;
  const reopened = await reopenParked(client, board, 'run --retry-failed');
  say(`Retrying ${plural(reopened.length, 'parked item')}`);
}

/**
 * The same command line is run again and again, so the same words are always the same request. The `op` must not
 * tell of them, so the answers to one name are numbered, and the board refuses a number that other words have.
 */
async function sendAnswer(
  client: Client,
  board: string,
  question: string,
  answer: string,
): Promise<Reply<'answer'>> {
  for (let number = 0; ; number++) {
    const op = `run-answer-${hashOf([question, number]).slice(0, 32)}`;
    try {
      return await client.answer(board, { question, answer, op });
    } catch (error) {
      if (!hasCode(error, 'OP_REUSED')) throw error;
    }
  }
}

async function answerOnce(client: Client, board: string, question: string, answer: string): Promise<string> {
  const reply = await sendAnswer(client, board, question, answer);
  if (!reply.replayed) return `Answered ${question}: ${plural(reply.reopened_count, 'item')} reopened`;
  return `An earlier run gave this answer to ${reply.question.id}, so it is left out; workboard answer gives it anew`;
}
