const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]+/gu;

/** Cuts text to a length, never through a surrogate pair. */
export function clip(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  return `${text.slice(0, maxChars - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** Cuts text to a size in UTF-8, never through a character. */
export function clipBytes(text: string, maxBytes: number): string {
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(maxBytes)).read);
}

/** Users' text as part of one line: it can neither start a line nor steer a terminal. */
export function oneLine(text: string, maxChars = Number.POSITIVE_INFINITY): string {
  return clip(text.replace(UNPRINTABLE, ' ').trim(), maxChars);
}

/** The parts that are there, on one line. */
export function dotted(...parts: (string | false | null | undefined)[]): string {
  return parts.flatMap((part) => (part ? oneLine(part) : [])).join(' · ');
}

/** Users' text for a terminal, keeping its line breaks and tabs. */
export function printable(text: string): string {
  return text.replace(/\r\n?/g, '\n').replace(UNPRINTABLE, (run) => run.replace(/[^\n\t]/g, '\ufffd'));
}

/** Text that arrived from outside, fit to be named in a message. */
export function quote(text: string): string {
  return JSON.stringify(oneLine(text, 80));
}

/** A list for a message. A long one is cut, with the count of the rest. */
export function listSome(names: readonly string[], most: number, count = names.length): string {
  const shown = names.slice(0, most);
  return shown.join(', ') + (count > shown.length ? ` and ${count - shown.length} more` : '');
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** The value that JSON text holds, unchecked. Nothing if it is not JSON. */
export function jsonOf<T>(text: string): T | null | undefined {
  try {
    return JSON.parse(text) as T | null;
  } catch {
    return undefined;
  }
}

/** A word of a command line, fit to paste into a shell. A placeholder such as `{id}` needs no quotes. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$|^\{\w+\}$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
