// Reading a note and a cost out of what a command printed.
import { stripVTControlCharacters } from 'node:util';
import { LIMITS } from '../../protocol/limits.js';
import { clipBytes, printable } from '../../protocol/text.js';
import { at } from './fields.js';
import type { Cost } from './usage.js';

const LINE_BYTES = 256 * 1024;
const RESULT_BYTES = 4 * 1024 * 1024;

/** The end of a stream, so that memory stays bounded however much a command prints. */
export class Tail {
  readonly #chunks: Buffer[] = [];
  readonly #keepBytes: number;
  #bytes = 0;

  constructor({ noteFrom, costFrom, tokensFrom }: ResultFields = {}) {
    this.#keepBytes = noteFrom || costFrom || tokensFrom ? RESULT_BYTES : LINE_BYTES;
  }

  add(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#bytes += chunk.length;
    if (this.#bytes < 2 * this.#keepBytes) return;
    const kept = Buffer.from(Buffer.concat(this.#chunks.splice(0)).subarray(-this.#keepBytes));
    this.#chunks.push(kept);
    this.#bytes = kept.length;
  }

  text(): string {
    return Buffer.concat(this.#chunks).toString();
  }
}

/** Paths such as `usage.output_tokens` into a JSON result. */
export interface ResultFields {
  noteFrom?: string;
  costFrom?: string;
  tokensFrom?: string;
}

export interface Output {
  note?: string;
  cost?: Cost;
  /** Fields that were asked for and were not there. */
  warnings: string[];
}

export function readOutput(stdout: string, stderr: string, fields: ResultFields): Output {
  const { noteFrom, costFrom, tokensFrom } = fields;
  const results = noteFrom || costFrom || tokensFrom ? jsonValues(stdout) : [];
  const warnings: string[] = [];
  const read = <T>(flag: string, path: string | undefined, take: (value: unknown) => T): T | undefined => {
    if (path === undefined) return undefined;
    const value = take(results.map((result) => at(result, path)).findLast((found) => found != null));
    if (value === undefined) warnings.push(`${flag}: the command printed no JSON with a usable "${path}"`);
    return value;
  };
  const named = read('--note-from', noteFrom, (value) =>
    typeof value === 'string' ? value : (JSON.stringify(value) as string | undefined),
  );
  const usd = read('--cost-from', costFrom, (value) => amount(value, LIMITS.usd));
  const tokens = read('--tokens-from', tokensFrom, (value) => amount(value, LIMITS.tokens));
  const note = named ?? lastLine(stdout) ?? lastLine(stderr);
  const cost = { usd, tokens: tokens && Math.round(tokens) };
  return { note: note && asNote(note), cost: (usd ?? tokens) === undefined ? undefined : cost, warnings };
}

/** Whether the last thing printed is this answer, as `workboard block` gives it in place of blocking. */
export function endsOnAnswer(stdout: string, answer: string): boolean {
  const [printed, given] = [stdout.trimEnd(), printable(answer).trimEnd()];
  const before = printed.slice(0, printed.length - given.length).split('\n');
  return printed.endsWith(given) && /answered before/.test(before.at(-2) ?? '');
}

function lastLine(text: string): string | undefined {
  const lines = text.split(/[\r\n]/);
  return lines.findLast((line) => stripVTControlCharacters(line).trim() !== '');
}

/** Never cuts through a word, because part of a secret could no longer be found and masked. */
export function clipAtWord(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const start = text.slice(0, maxChars);
  return `${start.slice(0, Math.max(0, start.search(/[\s"',;][^\s"',;]*$/)))}…`;
}

export function asNote(text: string): string {
  const plain = printable(stripVTControlCharacters(text)).replace(/\p{Cs}/gu, '\ufffd');
  return clipBytes(plain.trim(), LIMITS.textBytes);
}

function amount(value: unknown, most: number): number | undefined {
  const number = typeof value === 'string' && /^\$?\d*\.?\d+$/.test(value) ? +value.replace('$', '') : value;
  return typeof number === 'number' && number >= 0 && number <= most ? number : undefined;
}

/** Agents print one value, one a line, or an array of events, and often other lines around them. */
export function jsonValues(text: string): unknown[] {
  const whole = parse(text);
  if (whole.length > 0) return whole;
  const lines = stripVTControlCharacters(text).split(/\r?\n/);
  const values: unknown[][] = [];
  let start = -1;
  for (const [index, line] of lines.entries()) {
    if (/^[{[]/.test(line)) {
      const single = /[}\]]\s*$/.test(line) ? parse(line) : [];
      values.push(single);
      start = single.length > 0 ? -1 : index;
    } else if (start >= 0 && /^[}\]]\s*$/.test(line)) {
      values.push(parse(lines.slice(start, index + 1).join('\n')));
      start = -1;
    }
  }
  return values.flat();
}

function parse(text: string): unknown[] {
  try {
    return [JSON.parse(text)].flat();
  } catch {
    return [];
  }
}
