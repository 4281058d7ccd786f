// A verb's fields as command-line flags.
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { FieldOutline } from '../protocol/outline.js';

export function flagName(field: string): string {
  return `--${field.replaceAll('_', '-')}`;
}

/** The key under which Commander gives the value of a field or a flag. */
export function keyOf(name: string): string {
  return name.replace(/[_-](\w)/g, (_, letter: string) => letter.toUpperCase());
}

export function parseNumber(text: string): number {
  if (/^-?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?$/i.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a number, such as 12 or 0.5.');
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(/^\d+(,\d+)+$/.test(text) ? `[${text}]` : text);
  } catch {
    throw new InvalidArgumentError('It must be JSON.');
  }
}

/** For a flag that may be repeated. */
export function collect(text: string, before: string[] = []): string[] {
  return [...before, text];
}

/** For a flag that may be repeated or list its values with commas. `\,` is a comma within a value. */
export function collectCommas(text: string, before: string[] = []): string[] {
  return [
    ...before,
    ...text
      .split(/(?<!\\),/)
      .map((value) => value.replaceAll('\\,', ',').trim())
      .filter(Boolean),
  ];
}

/** Like `collectCommas`, but a comma within braces or brackets belongs to its glob, and escapes are kept. */
export function collectGlobs(text: string, before: string[] = []): string[] {
  if (text === 'none') return [];
  const globs = [''];
  let depth = 0;
  for (const [token] of text.matchAll(/\\.|./gs)) {
    if ('{[('.includes(token)) depth++;
    if ('}])'.includes(token) && depth > 0) depth--;
    globs.push(...(token === ',' && depth === 0 ? [''] : [globs.pop() + (token === '\\,' ? ',' : token)]));
  }
  return [...before, ...globs.map((glob) => glob.trim()).filter(Boolean)];
}

// Commander turns a parser's null into an empty string.
const CLEARED = Symbol('none');

const PARSERS: Record<FieldOutline['type'], (text: string, before: never) => unknown> = {
  text: String,
  duration: String,
  number: parseNumber,
  list: collectCommas,
  globs: collectGlobs,
  json: parseJson,
  boolean: Boolean,
};

const VALUE_NAMES: Record<string, string> = { land: 'branch', knowledge: 'base' };

export function addFieldFlags(command: Command, fields: readonly FieldOutline[]): void {
  for (const { name, type, nullable, about } of fields) {
    const flag = flagName(name);
    const help = about.replaceAll('`', '') + (type === 'globs' ? ' May be repeated; "none" is no glob.' : '');
    if (type === 'boolean') {
      command
        .option(flag, `${help} (or --no-${flag.slice(2)})`)
        .addOption(new Option(`--no-${flag.slice(2)}`).hideHelp());
    } else {
      const parse = (text: string, before: unknown): unknown =>
        nullable && text === 'none' ? CLEARED : PARSERS[type](text, before as never);
      command.option(
        `${flag} <${VALUE_NAMES[name] ?? type}>`,
        nullable && name !== 'cursor' ? `${help} "none" clears it.` : help,
        parse,
      );
    }
  }
}

/** The fields that were given as flags. */
export function bodyFromFlags(flags: object, fields: readonly FieldOutline[]): Record<string, unknown> {
  const body: Record<string, unknown> = {};
  for (const { name } of fields) {
    const value = (flags as Record<string, unknown>)[keyOf(name)];
    if (value !== undefined) body[name] = value === CLEARED ? null : value;
  }
  return body;
}

export function addExamples(command: Command, examples: readonly string[]): Command {
  return command.addHelpText(
    'after',
    `\nExamples:\n${examples.map((example) => `  workboard ${example}`).join('\n')}`,
  );
}

/** The words after `--`, which are a command to run, apart from the arguments before it. */
export function splitCommand(words: readonly string[]): { args: string[]; command: string[] } {
  const dashes = process.argv.indexOf('--');
  const at = dashes < 0 ? words.length : words.length - (process.argv.length - dashes - 1);
  return { args: words.slice(0, at), command: words.slice(at) };
}

/** The flag of both commands that start the embedded server. */
export function portOption(): Option {
  const about = "the embedded server's port (default: its last, 4222, or a free one)";
  return new Option('--port <n>', about).argParser(wholeNumber(0, 65535));
}
