// A plan with a heading for each task, as Superpowers writes it. The boxes under a heading are its steps.
import type { Reading } from '../entry.js';
import { boxesOf, boxTasks } from '../markdown/boxes.js';
import { NOTES } from '../markdown/bullets.js';
import { isCriterion, isUnder, warnOfCriteria } from '../markdown/criteria.js';
import { entryFromLine } from '../markdown/fields.js';
import { bareHeading, requireNoneHidden, type TaskHeading, taskHeadingsOf } from '../markdown/headings.js';
import { applyBox, applyTitle, isTickedBox } from '../markdown/marks.js';
import { applySections } from '../markdown/sections.js';
import { allInTurn, linkByNumber, type Marked } from '../markdown/sequences.js';
import { applySummaryTables, doubtUnreadTicks, taskFinder } from '../markdown/summaries.js';
import { attachText, headingsOf, sectionData } from '../markdown/text.js';
import { type Bullet, boxOf, type Page } from '../syntax/markdown.js';
import { withoutMarkup } from '../words.js';
import type { Format } from './format.js';

const BEFOREHAND = /^(?:prerequisites|preconditions|dependencies|done so far|already done)$/i;

function taskOf({ start, end, text, section }: TaskHeading, reading: Reading): Marked {
  const { label, isParallel, ...entry } = entryFromLine(bareHeading(text), start + 1);
  entry.scope = headingsOf(section);
  entry.data = sectionData(entry.scope);
  const [, noun, number = label] =
    /^(task|story|step|phase|stage) +([\d.]*\d)?/i.exec(withoutMarkup(entry.title)) ?? [];
  if (entry.id === undefined && number !== undefined)
    Object.assign(entry, {
      id: noun ? `${noun.toLowerCase()}-${label ?? number}` : number,
      isNumbered: true,
    });
  const { box } = boxOf(text);
  if (box !== undefined) applyBox(entry, box, reading);
  entry.saysOpen = box !== undefined;
  entry.boxLines = box === undefined ? [] : [start];
  // Its title has lost a sign that stood before it.
  const marked = { ...entry, title: boxOf(text).text };
  applyTitle(marked, reading);
  return { entry: { ...marked, title: entry.title }, start, end, section, label, isParallel };
}

/** A task with nothing else to say so is finished if all its steps have boxes, and all are ticked. */
function applySteps({ entry, start, end }: Marked, boxes: readonly Bullet[], { prose }: Page): void {
  const steps = boxes.filter((bullet) => !isUnder(BEFOREHAND, bullet));
  const open = steps.filter(({ box }) => !isTickedBox(box));
  const hasBareStep = prose.slice(start + 1, end).some((line) => /^(?:#+ |\*\*)?Step \d/.test(line));
  if (!entry.saysOpen && steps.length > 0 && open.length === 0 && !hasBareStep) entry.finished = true;
  entry.saysOpen ||= open.length > 0;
  entry.boxLines?.push(...open.map((step) => step.start));
}

/** A box above the first task may be work to do first, or the same work summed up in other words. */
function doubtEarlyBox(bullet: Bullet, { options, problems }: Reading): void {
  if (options.format || isTickedBox(bullet.box) || isUnder(BEFOREHAND, bullet) || isUnder(NOTES, bullet))
    return;
  const advice = 'give it a task heading if it is work, or keep it as text with --format superpowers';
  problems.doubt(bullet.start + 1, `this box stands above the first task, and belongs to none; ${advice}`);
}

export const superpowers: Format<'markdown'> = {
  syntaxes: ['markdown'],
  recognises: (page, { options }) =>
    Object.keys(options.map ?? {}).length === 0 && taskHeadingsOf(page).length > 0,
  read(page, reading) {
    const tasks = taskHeadingsOf(page, reading.options.format !== undefined).map((heading) =>
      taskOf(heading, reading),
    );
    const owners = new Int32Array(page.lines.length).fill(-1);
    for (const [index, { start, end }] of tasks.entries()) owners.fill(index, start, end);
    requireNoneHidden(page, new Set(tasks.map(({ label }) => label)), reading.problems);
    const find = taskFinder(tasks);
    applySummaryTables(page, find, (line) => owners[line] === -1, reading);

    const [steps, criteria, work] = [tasks.map((): Bullet[] => []), [] as Bullet[], [] as Bullet[]];
    for (const bullet of boxesOf(page)) {
      const own = steps[owners[bullet.start] as number];
      const summed = own ? undefined : find(bullet.text);
      if (summed) {
        applyBox(summed, bullet.box as string, reading);
        summed.boxLines?.push(bullet.start);
      } else if (own) own.push(bullet);
      else if (isCriterion(bullet, true)) criteria.push(bullet);
      else if (bullet.start < (tasks[0]?.start ?? 0)) doubtEarlyBox(bullet, reading);
      else work.push(bullet);
    }
    warnOfCriteria(criteria, reading.problems);
    const others = boxTasks(page, work, {}, reading);
    for (const other of others.tasks) {
      const next = owners.subarray(other.start, other.end).findIndex((owner) => owner !== -1);
      if (next !== -1) other.end = other.start + next;
    }

    const all = [...tasks, ...others.tasks].sort((a, b) => a.start - b.start);
    linkByNumber(tasks);
    attachText(page, all, others.taken, reading);
    for (const [index, task] of tasks.entries()) applySteps(task, steps[index] ?? [], page);
    const stated = applySections(page, all, reading);
    if (!reading.options.format) doubtUnreadTicks(page, tasks, reading);
    return { entries: all.map(({ entry }) => entry), sequences: [...allInTurn(all), ...stated] };
  },
};
