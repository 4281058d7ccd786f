// How a Markdown plan says that work is finished or held back: in a box, or in a remark on a title or a heading.
import { quote } from '../../protocol/text.js';
import type { Entry, Reading, ReadOptions } from '../entry.js';
import { applyMeaning, doubtStatus, givenMeaning, type Meaning, meaningOf } from '../statuses.js';
import { plainName, withoutMarkup, words } from '../words.js';

/** What a tool means by the marks on which tools differ. */
export type Marks = Record<string, Meaning>;

/** `[/]` is half a tick in every tool. `[-]` and `[~]` mean cancelled in some, and started in others. */
const AGREED: Marks = { '[ ]': 'todo', '[/]': 'todo' };

export function isTickedBox(box: string | undefined): boolean {
  return /^\[[xX✓✔✅☑]\]/u.test(box ?? '');
}

export function applyBox(entry: Entry, box: string, reading: Reading, marks: Marks = {}): void {
  const plain = box.replace(/\]\*$/, ']');
  const given = givenMeaning(box, reading.options) ?? givenMeaning(plain, reading.options);
  const meaning = isTickedBox(box) ? 'done' : (given ?? marks[plain] ?? AGREED[plain]);
  if (meaning) applyMeaning(entry, meaning, `its box is ${box}`);
  else doubtStatus(plain, entry, reading);
}

export interface Remark {
  meaning: Meaning;
  words: string;
}

const HELD = 'blocked|deferred|on[ -]hold|gated|postponed|paused|waiting|in review|needs review|out of scope';
/** The word must end there or go on to its cause, so that "blocked users" is none. */
const HOLD_REMARK = new RegExp(
  String.raw`^(${HELD})(?:$|[,.!]|\s+(?:on|by|until|to|for|pending|behind|-)(?:\s|$))`,
  'i',
);
const NOT_NOW =
  /^(?:do not|don't) (?:run|start|implement|do)\b|^(?:won't (?:do|fix)|not planned|cancell?ed|abandoned|skipped)(?:$|[,.])/i;
const DONE_REMARK = /^(?:done|completed?|finished|shipped|merged)(?:$|[,.!]|\s+(?:\d|on\b|in\b))/i;
/** In capitals it needs nothing to set it apart. */
const SHOUTED =
  /(?:^|\s)(BLOCKED|DEFERRED|ON HOLD|POSTPONED|DONE|COMPLETED?)$|(?:^|\s)#(blocked|deferred|on-hold)\b/;
/** As a whole heading these hold back what stands under it. In a title they may be what the work is about. */
const HOLDING_HEADINGS = words(
  'later maybelater someday icebox parked parkinglot notnow nongoals archive archived',
);
const HEADING_NOUN = /\s+(?:tasks|items|work|ideas|features)$/i;

/** The parts of a line that brackets, bold type, a dash, a colon or a sign set apart. */
function asidesOf(line: string): string[] {
  return line
    .replace(/`[^`]*`/g, '')
    .replaceAll('’', "'")
    .replace(/\s+/g, ' ')
    .split(/\*\*|[()[\]:;|—–]|\s-\s|\p{Extended_Pictographic}\ufe0f?/u)
    .map((part) => part.replace(/^[\s>_*\d.]+|(?<![\s_*])[\s_*]+$/g, ''))
    .filter(Boolean);
}

function remarkIn(aside: string, options: ReadOptions): Remark | undefined {
  const held = HOLD_REMARK.exec(aside)?.[1];
  const meaning = held
    ? meaningOf(held, options)
    : NOT_NOW.test(aside)
      ? 'deferred'
      : DONE_REMARK.test(aside)
        ? 'done'
        : undefined;
  return meaning && { meaning: givenMeaning(aside, options) ?? meaning, words: aside };
}

/** "(deferred)", "BLOCKED: …", "— done" or "✅". A title's first words are a remark only if they are set apart. */
function remarkOnTitle(title: string, options: ReadOptions): Remark | undefined {
  const asides = asidesOf(title);
  const shouted = SHOUTED.exec(withoutMarkup(title))?.slice(1).find(Boolean);
  const remarks = [...(asides.length > 1 ? asides : []), ...(shouted ? [shouted] : [])].flatMap(
    (aside) => remarkIn(aside, options) ?? [],
  );
  const sign = /⏸/u.test(title)
    ? 'deferred'
    : /[✅✔✓☑]/u.test(title.replace(/`[^`]*`/g, ''))
      ? 'done'
      : undefined;
  return (
    remarks.find(({ meaning }) => meaning !== 'done') ??
    remarks[0] ??
    (sign && { meaning: sign, words: sign === 'done' ? '✅' : '⏸' })
  );
}

/** A sign before a heading is as often there for its looks. */
export function remarkOnHeading(heading: string, options: ReadOptions): Remark | undefined {
  for (const aside of asidesOf(heading).flatMap((part) => part.split(/\s*[/&]\s*/))) {
    const remark = remarkIn(aside.replace(HEADING_NOUN, ''), options);
    if (remark) return remark;
    if (HOLDING_HEADINGS.has(plainName(aside.replace(HEADING_NOUN, ''))) || /^future(?:$|\s)/i.test(aside))
      return { meaning: givenMeaning(aside, options) ?? 'deferred', words: aside };
  }
  return remarkOnTitle(heading.replace(/^[^\p{L}\p{N}]+/u, ''), options);
}

/** An entry that has a box of its own, or a status, is finished by that alone. */
export function applyTitle(entry: Entry, { options }: Reading): void {
  if (/^(?:\S+\s+){0,2}~~[^~]+~~(?:\s*$|\s+[-–—(])/.test(entry.title)) entry.finished = true;
  const remark = remarkOnTitle(entry.title, options);
  if (remark && !(remark.meaning === 'done' && entry.saysOpen))
    applyMeaning(entry, remark.meaning, `its title says ${quote(remark.words)}`);
}

/** Under "Done", an empty box says one thing and its heading another, so it is neither run nor skipped. */
export function applyFromAbove(entry: Entry, meaning: Meaning, place: string): void {
  const why = `it stands under ${quote(withoutMarkup(place))}`;
  if (entry.finished) return;
  if (meaning === 'done' && entry.saysOpen) applyMeaning(entry, 'deferred', `${why}, and is not ticked`);
  else applyMeaning(entry, meaning, why);
}
