// The entries of a plan whose tasks are boxes, or bullets where it has no box.
import type { Entry, Reading } from '../entry.js';
import { type Bullet, outerBullets, type Page } from '../syntax/markdown.js';
import { labelOf } from '../titles.js';
import { isCriterion, warnOfCriteria } from './criteria.js';
import { entryFromLine } from './fields.js';
import { applyBox, applyFromAbove, applyTitle, type Marks, remarkOnHeading } from './marks.js';
import type { Marked } from './sequences.js';
import { headingsOf, type Range, sectionData } from './text.js';

export interface BoxTask extends Marked {
  bullet: Bullet;
}

export interface Dialect {
  /** The form of the numbers that its tasks have, if they have any. They are then their ids. */
  label?: RegExp;
  marks?: Marks;
}

export function boxesOf(page: Page): Bullet[] {
  return page.bullets.filter(({ box, text }) => box !== undefined && text !== '');
}

/** Whether most of the outer boxes start with a label of this form. */
export function isLabelled(page: Page, label: RegExp): boolean {
  const outer = boxesOf(page).filter((bullet) => !bullet.parent?.box);
  const has = (bullet: Bullet): boolean => label.test(labelOf(bullet.text) ?? '');
  const count = outer.filter(has).length;
  return count > 0 && count >= outer.filter((bullet) => !has(bullet) && !isCriterion(bullet, true)).length;
}

/** The boxes that are work. */
export function chooseBoxes(page: Page, { label }: Dialect, { options, problems }: Reading): Bullet[] {
  const boxes = boxesOf(page);
  const hasLabel = (bullet: Bullet): boolean => label?.test(labelOf(bullet.text) ?? '') ?? false;
  const isStep = (bullet: Bullet): boolean => outerBullets(bullet).some(hasLabel);
  const work = new Set(
    boxes.filter(
      (bullet) => hasLabel(bullet) || !(isStep(bullet) || isCriterion(bullet, label !== undefined)),
    ),
  );
  if (work.size === 0 && !options.format) {
    const advice = 'give the tasks boxes under another heading, or take these with --format markdown';
    problems.doubt((boxes[0]?.start ?? 0) + 1, `the only boxes are criteria, and no tasks; ${advice}`);
  }
  if (work.size === 0 || options.format === 'markdown') return boxes;
  warnOfCriteria(
    boxes.filter((bullet) => !work.has(bullet) && !outerBullets(bullet).some((outer) => work.has(outer))),
    problems,
  );
  return [...work];
}

/** `taken` are the plain bullets that only group tasks. */
export function boxTasks(
  page: Page,
  bullets: readonly Bullet[],
  dialect: Dialect,
  reading: Reading,
): { tasks: BoxTask[]; taken: Range[] } {
  const entries = new Map<Bullet, Entry>();
  const groups = new Set<Bullet>();
  const tasks = bullets.map((bullet): BoxTask => {
    const { start, end, text, box, section } = bullet;
    const { label, isParallel, ...entry } = entryFromLine(text, start + 1);
    const outer = outerBullets(bullet);
    entry.scope = [...headingsOf(section), ...outer.map((one) => one.text)].filter(Boolean);
    entry.data = sectionData(entry.scope);
    entry.partOf = outer.map((one) => entries.get(one)).findLast(Boolean);
    // Its prerequisites add to the order in which the boxes stand.
    entry.statesOrder = false;
    if (entry.id === undefined && dialect.label?.test(label ?? ''))
      Object.assign(entry, { id: label, isNumbered: true });
    if (box !== undefined) {
      Object.assign(entry, { saysOpen: true, boxLines: [start] });
      applyBox(entry, box, reading, dialect.marks);
    }
    applyTitle(entry, reading);
    for (const group of outer.filter((one) => !entries.has(one))) {
      const remark = remarkOnHeading(group.text, reading.options);
      if (remark) applyFromAbove(entry, remark.meaning, group.text);
      groups.add(group);
    }
    entries.set(bullet, entry);
    return { entry, start, end, section, label, isParallel, bullet };
  });
  takeLooseText(
    page,
    tasks.filter(({ bullet }) => !bullet.parent),
  );
  return { tasks, taken: [...groups].map(({ start }) => [start, start + 1]) };
}

/**
 * Text below a box is its detail even without an indent. But text that follows a tight list is about them all.
 */
function takeLooseText({ lines, sections, bullets }: Page, outer: readonly BoxTask[]): void {
  const isBlank = (line: number): boolean => lines[line]?.trim() === '';
  const groupStarts = bullets
    .filter(({ parent, box }) => parent && !parent.parent && box && !parent.box)
    .map(({ parent }) => parent?.start ?? 0);
  const stops = [
    ...sections.map(({ start }) => start),
    ...outer.map(({ start }) => start),
    ...groupStarts,
    lines.length,
  ].sort((a, b) => a - b);
  let at = 0;
  for (const [index, task] of outer.entries()) {
    while ((stops[at] as number) <= task.start) at++;
    const below = lines.slice(task.end, stops[at]);
    const rule = below.findIndex((line) => /^(?:[-*_] *){3,}$/.test(line));
    const loose = below.slice(0, rule === -1 ? undefined : rule).filter((line) => line.trim() !== '');
    const isCode = /^(?:```|~~~)/.test(loose[0] ?? '');
    const followsTightList =
      outer[index - 1]?.bullet.end === task.start && !isBlank(task.start - 1) && isBlank(task.end - 1);
    if (isCode || !followsTightList) task.end += rule === -1 ? below.length : rule;
    // The parser takes a lead-in right below a box for the rest of its line.
    task.end = Math.min(task.end, stops[at] as number);
  }
}
