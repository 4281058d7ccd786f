// A plan with no boxes. Its bullets may be its tasks, or only notes in a text.
import { quote } from '../../protocol/text.js';
import type { Reading } from '../entry.js';
import { type Bullet, type Page, pathOf } from '../syntax/markdown.js';
import { isCriterion, isUnder } from './criteria.js';
import { remarkOnHeading } from './marks.js';
import { isPhase } from './sequences.js';

const TASKS =
  /^(?:(?:open |remaining |next |implementation )?(?:tasks|steps|work|items)|to[ -]?dos?(?: list)?|task list|backlog|action items)$/i;
export const NOTES =
  /^(?:notes?|(?:house )?rules|context|goals?|constraints|overview|background|conventions|guidelines|instructions|references|links|legend|non-goals|risks|assumptions|summary)$/i;
/** In the page's title or the file's name, it says that the whole page is a list of work. */
const LIST_NAME = /\b(?:to[ -]?dos?|tasks|task list|backlog)\b/i;
/** In a heading or a lead-in, it says that the bullets below may describe the work and not be it. */
const DESCRIBES =
  /\b(?:rules|principles|decisions|guidelines|conventions|architecture|assumptions|constraints|requirements|criteria|files|changes)\b/i;

/** The lines that are neither headings nor in a list. Code counts. */
export function proseLines({ lines, sections, bullets }: Page): number[] {
  const isListed = new Uint8Array(lines.length);
  for (const { start, end, parent } of bullets) if (!parent) isListed.fill(1, start, end);
  for (const { start, level } of sections) if (level > 0 && level <= 6) isListed[start] = 1;
  return lines.flatMap((line, index) => (!isListed[index] && /[\p{L}\p{N}]/u.test(line) ? index : []));
}

export function chooseBullets(page: Page, reading: Reading): Bullet[] {
  const outer = page.bullets.filter(
    (bullet) =>
      !bullet.parent && bullet.text !== '' && !isUnder(NOTES, bullet) && !isCriterion(bullet, false),
  );
  const unsure = reading.options.format ? undefined : firstUnsure(page, outer, reading);
  if (unsure) {
    const { heading } = unsure.section;
    reading.problems.doubt(
      unsure.start + 1,
      `this reads as a text, whose bullets${heading && ` under ${quote(heading)}`} may be no tasks; ` +
        'give the tasks boxes, as in "- [ ] title", or take the outer bullets with --format markdown, ' +
        'or each numbered heading with --format superpowers',
    );
  }
  return outer;
}

/** A bullet is surely a task if a heading says so, or if the page is one list and nothing else. */
function firstUnsure(page: Page, outer: readonly Bullet[], { options }: Reading): Bullet | undefined {
  const [first, last] = [outer[0], outer.at(-1)];
  if (!first || !last) return undefined;
  const unnamed = outer.filter((bullet) => !isUnder(TASKS, bullet));
  const prose = proseLines(page).filter((line) => line > first.start && line < last.start);
  const leadIn = page.lines.slice(0, first.start).findLast((line) => line.trim() !== '') ?? '';
  if (prose.length * 4 > outer.length || (/:\W*$/.test(leadIn) && DESCRIBES.test(leadIn))) return unnamed[0];

  const title = page.sections.find(({ level }) => level === 1)?.heading ?? '';
  const isCalledList = LIST_NAME.test(title) || LIST_NAME.test(options.name?.replace(/^.*\//, '') ?? '');
  const path = pathOf(first.section);
  const isOneList = first.section === last.section && page.sections.length === path.length + 1;
  return unnamed.find(({ section: { heading } }) => {
    if (isPhase(heading) || LIST_NAME.test(heading) || remarkOnHeading(heading, options)) return false;
    return DESCRIBES.test(heading) || !(isOneList || isCalledList);
  });
}
