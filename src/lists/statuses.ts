// What the words for an entry's state mean.
import { LIMITS } from '../protocol/limits.js';
import { oneLine, quote, shellWord } from '../protocol/text.js';
import type { Entry, Hold, Reading, ReadOptions } from './entry.js';
import type { Place } from './problems.js';
import { isPlaceholder, plainName, withoutMarkup, words } from './words.js';

export type Meaning = 'todo' | 'started' | 'done' | Hold['kind'];

const MEANINGS: [Meaning, Set<string>][] = [
  [
    'done',
    words(`done closed complete completed finished resolved fixed merged shipped released implemented passed passing
      cancelled canceled withdrawn dropped deleted duplicate obsolete notplanned wontdo wontfix archive archived tombstone
      true yes y x checked wahr vrai verdadero ja oui`),
  ],
  [
    'todo',
    words(`open todo pending new backlog ready notstarted notdone unstarted reopened unresolved planned next nextup
      upnext queued selectedfordevelopment incomplete failing false no n 0 unchecked falsch faux falso nein non`),
  ],
  ['started', words('inprogress doing started active ongoing wip indevelopment')],
  [
    'deferred',
    words(`deferred onhold hold held paused postponed later someday icebox parked snoozed future draft triage
      outofscope notnow skipped abandoned`),
  ],
  ['blocked', words('blocked waiting gated stuck needsinfo')],
  [
    'alone',
    words(`review inreview codereview underreview needsreview readyforreview pendingreview awaitingreview
      qa inqa testing intesting`),
  ],
];

const SIGNS: [Meaning, RegExp][] = [
  ['done', /^[✓✔✅☑☒]/u],
  ['todo', /^[☐⬜🔲⏳]/u],
  ['started', /^[🔄🚧]/u],
  ['deferred', /^⏸/u],
  ['blocked', /^[⛔🚫]/u],
];

const GIVEN: Record<string, Meaning> = { todo: 'todo', done: 'done', held: 'blocked' };
/** Where a remark starts, as in "Done (see #4)" and "blocked: no key". */
const REMARK = /\s*[(:,;–—]|\s-\s|\s+(?:by|on|until)\s|\s+#?\d/;
const DATE = /\d[-/. ]+\w+[-/., ]+\d/;

export function requireKnownMeanings({ options, problems }: Reading): void {
  for (const [status, meaning] of Object.entries(options.statuses ?? {})) {
    if (Object.hasOwn(GIVEN, meaning)) continue;
    throw problems.error(
      undefined,
      `--status says that ${quote(status)} is ${quote(meaning)}; use todo, done or held`,
    );
  }
}

/** What `--status` says that it means. A box's mark, such as `[!]`, is compared as it is written. */
export function givenMeaning(status: string, { statuses = {} }: ReadOptions): Meaning | undefined {
  const key = (text: string): string => (text.startsWith('[') ? text : plainName(text) || text);
  const [, meaning] = Object.entries(statuses).find(([word]) => key(word) === key(status)) ?? [];
  return meaning === undefined ? undefined : GIVEN[meaning];
}

export function meaningOf(status: string, options: ReadOptions): Meaning | undefined {
  const ofWord = (text: string): Meaning | undefined => {
    const word = plainName(text);
    return givenMeaning(text, options) ?? MEANINGS.find(([, names]) => names.has(word))?.[0];
  };
  // A status is told by its first words.
  const text = withoutMarkup(status.slice(0, LIMITS.lineChars));
  if (/^\d+ ?%$/.test(text)) return Number.parseFloat(text) === 100 ? 'done' : 'todo';
  if (/^(?:\[\s?\])?$/.test(text) || isPlaceholder(text)) return givenMeaning(text, options) ?? 'todo';
  return (
    ofWord(text) ?? ofWord(text.split(REMARK, 1)[0] ?? '') ?? SIGNS.find(([, sign]) => sign.test(text))?.[0]
  );
}

export function doubtStatus(status: string, where: Place, { problems }: Reading): void {
  const flag = `--status ${shellWord(`${oneLine(status, 200)}=todo`)}`;
  problems.doubt(
    where,
    `the status ${quote(status)} has no known meaning; give it one with ${flag}, =done or =held`,
  );
}

/** Gives an entry the state that a status means. */
export function applyMeaning(entry: Entry, meaning: Meaning, why: string): void {
  if (meaning === 'done') entry.finished = true;
  else if (meaning !== 'todo' && meaning !== 'started') entry.hold ??= { kind: meaning, why };
}

/** The same from the status itself. */
export function applyStatus(entry: Entry, status: string, reading: Reading): Meaning | undefined {
  const meaning = meaningOf(status, reading.options);
  if (meaning) applyMeaning(entry, meaning, `its status is ${quote(withoutMarkup(status))}`);
  if (entry.finished) return meaning;
  if (!meaning) doubtStatus(status, entry, reading);
  if (meaning === 'started') entry.startedAs = status;
  return meaning;
}

/**
 * In a tracker, someone else is at such work. In a plan it is more often an attempt that broke off, or the mark
 * of the very agent that has the item.
 */
export function settleStarted(entries: readonly Entry[], isTracker: boolean, { problems }: Reading): void {
  for (const entry of entries) {
    const { startedAs: status, finished, hold } = entry;
    if (status === undefined || finished || hold) continue;
    if (isTracker) applyMeaning(entry, 'alone', `its status is ${quote(status)}`);
    else {
      const flag = `--status ${shellWord(`${oneLine(status, 80)}=held`)}`;
      const message = `${quote(status)} is read as work to do; if someone is at it, pass ${flag}`;
      problems.warn('entries that are under way', entry, message);
    }
  }
}

/** For a column such as `Done` or `Archived`, which may also hold the date it happened. */
export function isTicked(value: string, options: ReadOptions): boolean | undefined {
  // What some databases write for no date.
  if (value.startsWith('0000-00-00')) return false;
  if (value === '1' || DATE.test(value)) return true;
  if (/^[\d.,]+ ?%$/.test(value)) return Number.parseFloat(value) === 100;
  const meaning = meaningOf(value, options);
  return meaning === 'done' || meaning === 'todo' || meaning === 'started' ? meaning === 'done' : undefined;
}

/** Only these hold work back as a label or in a title, where "review" or "later" may be what the work is about. */
const HOLDING_TAGS = words('blocked onhold deferred gated postponed paused inreview icebox someday');

export function meaningOfTag(tag: string, options: ReadOptions): Meaning | undefined {
  const word = tag.replace(/^(?:status|state)\s*[:/]\s*/i, '');
  return HOLDING_TAGS.has(plainName(word)) ? meaningOf(word, options) : undefined;
}
