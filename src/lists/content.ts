// An entry's text as an item can hold it.
import { stripVTControlCharacters } from 'node:util';
import { type ItemDraft, itemDraft } from '../protocol/fields.js';
import { LIMITS } from '../protocol/limits.js';
import { clipBytes, oneLine, quote } from '../protocol/text.js';
import type { Entry, Reading } from './entry.js';
import { quoteAll } from './problems.js';
import { isObject } from './syntax/data.js';

const SHORT_TITLE_CHARS = 120;
const REASON_CHARS = 400;
const CUT_MARK = '\n\n[Cut short here. The rest is in the source of this item.]';
const KIB = 1024;

/** An item without its id and links. Until it is posted, `shared` has the texts themselves. */
export type Content = Omit<ItemDraft, 'id' | 'after' | 'part_of' | 'spawned_from'>;

/** Lists are piped from tools that colour their output, and JSON can hide such codes in escapes. */
export function withoutColour(text: string): string {
  return text.includes('\u001b') ? stripVTControlCharacters(text) : text;
}

export class Contents {
  /** The pieces of each shared text, so that it is measured and split once. */
  readonly #pieces = new Map<string, { text: string; bytes: number }[]>();
  readonly #ofParent = new Map<Entry, string>();

  constructor(private readonly reading: Reading) {}

  /** `ancestors` come nearest first. */
  of(entry: Entry, ancestors: readonly Entry[]): Content {
    const { component, needs, touches, brief, hold } = entry;
    if (entry.title === '')
      throw this.reading.problems.error(entry, 'this entry has no title; give it one, or remove it');
    const { title, detail } = fitTitle(
      withoutColour(entry.title).trim(),
      entry.detail && withoutColour(entry.detail),
    );
    const fields = Object.entries({
      title,
      detail: this.#fitDetail(detail, entry),
      data: this.#fitData(entry),
      component,
      needs: needs?.length ? needs : undefined,
      touches: touches?.length ? touches : undefined,
      brief,
      hold: hold && oneLine(hold.why, REASON_CHARS),
    });
    const content = Object.fromEntries(fields.filter(([, value]) => value !== undefined)) as Content;
    this.#check({ ...content, id: entry.id }, entry);
    const shared = this.#sharedTexts(entry, ancestors);
    return shared.length > 0 ? { ...content, shared } : content;
  }

  #cutOrRefuse(entry: Entry, what: string, limitBytes: number): void {
    const { options, problems } = this.reading;
    const tooLong = `${what} is larger than ${limitBytes / KIB} KiB`;
    if (options.cutDetails) problems.warn('texts cut short', entry, `${tooLong}, and is cut`);
    else problems.doubt(entry, `${tooLong}; shorten it, or have it cut with --cut-details`);
  }

  #fitDetail(detail: string | undefined, entry: Entry): string | undefined {
    if (detail === undefined || Buffer.byteLength(detail) <= LIMITS.textBytes) return detail;
    this.#cutOrRefuse(entry, `the detail of ${entry.id}`, LIMITS.textBytes);
    return clipBytes(detail, LIMITS.textBytes - CUT_MARK.length) + CUT_MARK;
  }

  /** The plan's own texts, and then what the entry's parents say, as far as there is room for that. */
  #sharedTexts(entry: Entry, ancestors: readonly Entry[]): string[] {
    const own = [
      ...(entry.shared ?? []),
      ...ancestors
        .filter(({ isGroup }) => isGroup)
        .reverse()
        .map((group) => this.#textOf(group)),
    ];
    const texts: string[] = [];
    let room = LIMITS.sharedBytes - CUT_MARK.length;
    for (const { text, bytes } of own.flatMap((whole) => this.#split(whole))) {
      const fits = bytes <= room && texts.length < LIMITS.sharedTexts - 1;
      texts.push(
        fits ? text : clipBytes(text, Math.min(room, LIMITS.textBytes - CUT_MARK.length)) + CUT_MARK,
      );
      room -= bytes;
      if (fits) continue;
      this.#cutOrRefuse(entry, 'the text that the entries share', LIMITS.sharedBytes);
      return texts;
    }
    const outer = texts.length;
    for (const parent of ancestors.filter(({ isGroup, detail }) => !isGroup && detail)) {
      const pieces = this.#split(this.#textOf(parent));
      room -= pieces.reduce((sum, { bytes }) => sum + bytes, 0);
      if (room < 0 || texts.length + pieces.length > LIMITS.sharedTexts) break;
      texts.splice(outer, 0, ...pieces.map(({ text }) => text));
    }
    return texts;
  }

  #textOf(parent: Entry): string {
    let text = this.#ofParent.get(parent);
    text ??= [`This task is one part of: ${parent.title}`, parent.detail].filter(Boolean).join('\n\n');
    this.#ofParent.set(parent, text);
    return text;
  }

  /** A long text is stored in pieces, each ending with a line where it can. */
  #split(whole: string): { text: string; bytes: number }[] {
    const pieces = this.#pieces.get(whole) ?? [];
    if (pieces.length > 0) return pieces;
    for (let rest = withoutColour(whole).toWellFormed().trim(); rest !== ''; ) {
      const most = clipBytes(rest, LIMITS.textBytes);
      const text =
        most.length < rest.length && most.includes('\n') ? most.slice(0, most.lastIndexOf('\n')) : most;
      if (text.trim() !== '') pieces.push({ text, bytes: Buffer.byteLength(text) });
      rest = rest.slice(text.length).replace(/^\n+/, '');
    }
    this.#pieces.set(whole, pieces);
    return pieces;
  }

  /** The largest fields are left out until the rest fit. */
  #fitData(entry: Entry): unknown {
    const { data } = entry;
    if (!isObject(data)) return data;
    let excess = jsonBytes(data) - LIMITS.textBytes;
    if (excess <= 0) return data;
    const sizes = Object.entries(data).map(([key, value]) => ({
      key,
      bytes: jsonBytes(key) + jsonBytes(value) + 2,
    }));
    const dropped = new Set<string>();
    for (const { key, bytes } of sizes.sort((a, b) => b.bytes - a.bytes)) {
      if (excess <= 0) break;
      dropped.add(key);
      excess -= bytes;
    }
    const what = `the data of ${entry.id}, with ${quoteAll([...dropped])},`;
    this.#cutOrRefuse(entry, what, LIMITS.textBytes);
    return Object.fromEntries(Object.entries(data).filter(([key]) => !dropped.has(key)));
  }

  #check(draft: object, entry: Entry): void {
    const [issue] = itemDraft.safeParse(draft).error?.issues ?? [];
    if (!issue) return;
    const value = issue.path.reduce<unknown>((inner, key) => Reflect.get(Object(inner), key), draft);
    const field = issue.path.filter((key) => typeof key === 'string').join('.');
    throw this.reading.problems.error(
      entry,
      `${field}${typeof value === 'string' ? ` ${quote(value)}` : ''} ${issue.message}`,
    );
  }
}

/** A title that is too long, or on several lines, moves whole into the detail. */
function fitTitle(title: string, detail: string | undefined): Pick<Entry, 'title' | 'detail'> {
  const [first = ''] = title.split(/[\n\r\v\f\u0085\u2028\u2029]/, 1);
  const long = first.length > LIMITS.lineChars && [...first].length > LIMITS.lineChars;
  if (first === title && !long) return { title, detail };
  return {
    title: long ? `${[...first].slice(0, SHORT_TITLE_CHARS).join('').trimEnd()}…` : first.trimEnd(),
    detail: detail === undefined ? title : `${title}\n\n${detail}`,
  };
}

function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}
