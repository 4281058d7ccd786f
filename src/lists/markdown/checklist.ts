// What the formats that are made of boxes have in common.
import type { Entry, Mention, Reading, Sequence, Source } from '../entry.js';
import type { Page } from '../syntax/markdown.js';
import { titleKey } from '../titles.js';
import { withoutMarkup } from '../words.js';
import { type BoxTask, boxesOf, boxTasks, chooseBoxes, type Dialect } from './boxes.js';
import { chooseBullets } from './bullets.js';
import { isUnder } from './criteria.js';
import { applySections } from './sections.js';
import { isPhase, linkByNumber } from './sequences.js';
import { doubtBareBullets, refuseStrayBoxes } from './strays.js';
import { hasState, taskTablesOf } from './tables.js';
import { attachText } from './text.js';

const STATEMENT = /^(.+?)(?: \([^()]*\))? (blocks|depends on) ([^;(]+)/;

export function readChecklist(
  page: Page,
  dialect: Dialect,
  orderOf: (tasks: BoxTask[]) => Sequence[],
  reading: Reading,
): Source {
  refuseStrayBoxes(page, reading.problems);
  if (!reading.options.format) doubtBareBullets(page, dialect, reading);
  const bullets =
    boxesOf(page).length > 0 ? chooseBoxes(page, dialect, reading) : chooseBullets(page, reading);
  const { tasks, taken } = boxTasks(page, bullets, dialect, reading);
  if (dialect.label) linkByNumber(tasks);
  attachText(page, tasks, taken, reading);
  readStatements(page, tasks);
  if (!dialect.label && !reading.options.format) doubtOtherTasks(page, tasks, reading);
  return {
    entries: tasks.map(({ entry }) => entry),
    sequences: [...orderOf(tasks), ...applySections(page, tasks, reading)],
  };
}

/** "T008 blocks T009" and "Deploy depends on Build", in a section on dependencies. */
function readStatements({ bullets }: Page, tasks: readonly BoxTask[]): void {
  const statements = bullets.filter((bullet) => bullet.box === undefined && isUnder(/depend|order/i, bullet));
  if (statements.length === 0) return;
  const byName = new Map<string | undefined, Entry>(
    tasks.flatMap(({ label, entry }) => [
      [titleKey(entry.title), entry],
      [label, entry],
    ]),
  );
  for (const { text } of statements) {
    const [, subject = '', verb, words = ''] = STATEMENT.exec(withoutMarkup(text)) ?? [];
    const entry = byName.get(subject) ?? byName.get(titleKey(subject));
    const mention: Mention = { words, ifUnknown: 'text' };
    if (entry && verb === 'blocks') entry.blocks = [...(entry.blocks ?? []), mention];
    else if (verb) entry?.after?.push(mention);
  }
}

/** A few boxes may stand in a page whose real plan is a table, or its phases. */
function doubtOtherTasks(page: Page, tasks: readonly BoxTask[], reading: Reading): void {
  const doubt = (line: number | undefined, what: string, format: string): void =>
    reading.problems.doubt(
      line,
      `both ${what} and the boxes may be the tasks; choose with --format ${format} or --format markdown`,
    );
  const table = taskTablesOf(page, reading).find(hasState);
  if (table) doubt(table.line, 'this table', 'table');
  const phases = page.sections.filter(({ heading, level }) => level <= 6 && isPhase(heading));
  const isInPhase = ({ section }: BoxTask): boolean => {
    for (let at: typeof section | undefined = section; at; at = at.parent)
      if (isPhase(at.heading)) return true;
    return false;
  };
  if (phases.length > 1 && tasks.length > 0 && !tasks.some(isInPhase))
    doubt((phases[0]?.start ?? 0) + 1, 'these phases', 'superpowers');
}
