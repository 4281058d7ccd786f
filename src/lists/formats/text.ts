// A title on each line.
import type { Entry, Reading } from '../entry.js';
import { remarkOnHeading } from '../markdown/marks.js';
import type { Format } from './format.js';

const COMMENT = /^#+(?:\s+|$)/;
const BULLET = /^(?:[-*+•]|\d+[.)])\s/;

function readLines(lines: readonly string[]): Entry[] {
  return lines.flatMap((content, index) => {
    if (content === '' || COMMENT.test(content)) return [];
    const box = /^\[([ xX])\]\s+/.exec(content);
    const title = content.slice(box?.[0].length ?? 0);
    return { line: index + 1, title, finished: box !== null && box[1] !== ' ' };
  });
}

/** Any file that is nothing else is read as text, so here is the last chance to see that it is no list. */
function doubtPage(
  lines: readonly string[],
  entries: readonly Entry[],
  { options, problems }: Reading,
): void {
  const doubt = (line: number, what: string): void =>
    problems.doubt(
      line,
      `${what}; give the tasks boxes, as in "- [ ] title", or take each line with --format text`,
    );
  const bullet = entries.find(({ title }) => BULLET.test(title));
  if (bullet) doubt(bullet.line, 'only some of the lines are bullets, so the others may be no tasks');

  const isPage = /\.(?:md|markdown)$/i.test(options.name ?? '') && lines.some((line) => COMMENT.test(line));
  const sentence = isPage && entries.find(({ title }) => /[.:]$/.test(title));
  if (sentence) doubt(sentence.line, 'this reads as a text, whose lines may be no tasks');

  const open = new Set(entries.filter(({ finished }) => !finished).map(({ line }) => line));
  let saysNotToDo = false;
  for (const [index, line] of lines.entries()) {
    const comment = COMMENT.test(line) ? line.replace(COMMENT, '').replace(/:$/, '') : undefined;
    if (comment !== undefined) saysNotToDo = remarkOnHeading(comment, options)?.words === comment;
    else if (saysNotToDo && open.has(index + 1))
      doubt(index + 1, 'the comment above this line says that it is finished or held back');
  }
}

export const text: Format<'text'> = {
  syntaxes: ['text'],
  recognises: () => true,
  read(whole, reading) {
    const lines = whole.split('\n').map((line) => line.trim());
    const entries = readLines(lines);
    if (!reading.options.format) doubtPage(lines, entries, reading);
    return { entries };
  },
};
