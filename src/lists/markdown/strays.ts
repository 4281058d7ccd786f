// Lines of a checklist that look like work, and that no entry would stand for.
import { quote } from '../../protocol/text.js';
import type { Reading } from '../entry.js';
import type { Problems } from '../problems.js';
import { type Bullet, hasBoxes, type Page } from '../syntax/markdown.js';
import { labelOf } from '../titles.js';
import type { Dialect } from './boxes.js';
import { isCriterion } from './criteria.js';
import { fieldsIn } from './fields.js';

const NOTE = /^\W*(?:note|nb|checkpoint)\W*:/i;

export function refuseStrayBoxes({ prose, bullets }: Page, problems: Problems): void {
  const starts = new Set(bullets.filter(({ box }) => box !== undefined).map(({ start }) => start));
  for (const [index, line] of prose.entries()) {
    if (starts.has(index) || !/\]\s*\S/.test(line) || !hasBoxes(line)) continue;
    throw problems.error(
      index + 1,
      'this box is not in a list; give it an empty line above and the indent of its neighbours',
    );
  }
  for (const { box, text, start, end } of bullets) {
    const below = box === '[ ]' && text === '' && prose.slice(start + 1, end).find(Boolean);
    if (below && !hasBoxes(below))
      throw problems.error(start + 1, "this box has text but no title; put the title on the box's line");
  }
}

/** A bullet that touches a box, and holds none, has likely lost its own. Where tasks are numbered, its number tells. */
export function doubtBareBullets({ prose, bullets }: Page, { label }: Dialect, { problems }: Reading): void {
  const outer = bullets.filter(({ parent }) => !parent);
  const touch = (above: Bullet | undefined, below: Bullet | undefined): boolean =>
    above !== undefined && above.end === below?.start && prose[above.end - 1] !== '';
  for (const [index, bullet] of outer.entries()) {
    const { box, text, start, end } = bullet;
    if (box !== undefined || text === '' || (label && !label.test(labelOf(text) ?? ''))) continue;
    const [above, below] = [outer[index - 1], outer[index + 1]];
    if (!((above?.box && touch(above, bullet)) || (below?.box && touch(bullet, below)))) continue;
    const isText = NOTE.test(text) || fieldsIn([text]).length > 0 || isCriterion(bullet, false);
    if (isText || prose.slice(start, end).some(hasBoxes)) continue;
    problems.doubt(
      start + 1,
      `${quote(text)} has no box, unlike its neighbour; write [ ] if it is work, ` +
        'or indent it under its task, or keep it as text with --format markdown',
    );
  }
}
