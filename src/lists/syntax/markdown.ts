// A Markdown file's headings, bullets and tables, each with its lines. Lines count from 0 here.
import markdownIt, { type Token } from 'markdown-it';
import { LIMITS } from '../../protocol/limits.js';
import type { Problems } from '../problems.js';
import type { Row, Table } from './data.js';
import { FRONT_MATTER, isNumberedBullet, outline } from './outline.js';

const MAX_NESTING = 100;
/** A line that is all bold serves as a heading below every real one. */
export const BOLD_LEVEL = 7;
/** So does a short line that ends with a colon, right above a box. It stays in the text, and is in no id. */
export const LEAD_IN_LEVEL = 8;
const MARK = String.raw`[ \t]?(?:[xX✓✔✅☑~/>?!*-]\ufe0f?[ \t]?)?`;
/** Kiro puts a star after the box of an optional task. */
const BOX = new RegExp(String.raw`^\[(${MARK})\](?![([])(\\?\*(?=\s))?\s*`);
const BULLET = String.raw`(?:[-*+•◦▪‣●○]|\d+[.)])`;
const BOX_LINE = new RegExp(
  String.raw`^[ \t>]*(?:${BULLET}[ \t]*\[${MARK}\](?![([])|(?:${BULLET}[ \t]*)?[☐☑☒])`,
  'm',
);
const BULLET_LINE = new RegExp(String.raw`^ {0,3}${BULLET}[ \t]+\S`, 'm');
const HEADING_LINE = /^#{1,6}[ \t]/m;
const BOLD_LINE = /^\*\*([^*\n]+)\*\*:?$/;

// Titles keep their inline Markdown, so only blocks are parsed. HTML stays off, as it is by default,
// because `<details>` would swallow the boxes right under it.
const parser = markdownIt({ maxNesting: MAX_NESTING }).disable(['inline', 'code', 'reference']);

export interface Section {
  heading: string;
  /** 0 for the whole file. */
  level: number;
  start: number;
  parent: Section | undefined;
}

export interface Bullet {
  start: number;
  end: number;
  text: string;
  /** Such as `[ ]`, `[x]` or `[ ]*`. */
  box: string | undefined;
  isNumbered: boolean;
  parent: Bullet | undefined;
  section: Section;
}

export interface PageTable extends Table {
  start: number;
  end: number;
  section: Section;
}

export interface Page {
  lines: string[];
  /** The same lines, empty where they are code, comments or front matter. */
  prose: string[];
  frontMatter: string | undefined;
  /** The first is the whole file. */
  sections: Section[];
  bullets: Bullet[];
  tables: PageTable[];
  fences: { start: number; content: string }[];
}

export function hasBoxes(text: string): boolean {
  return BOX_LINE.test(text);
}

/** Without boxes: bullets under a heading, or nothing but bullets and what is indented under them. */
export function isBulletList(text: string): boolean {
  if (!BULLET_LINE.test(text)) return false;
  return (
    HEADING_LINE.test(text) || text.split('\n').every((line) => !/^\S/.test(line) || BULLET_LINE.test(line))
  );
}

/** From the outermost, without the whole file. */
export function pathOf(section: Section): Section[] {
  return section.parent ? [...pathOf(section.parent), section] : [];
}

export function outerBullets(bullet: Bullet): Bullet[] {
  return bullet.parent ? [...outerBullets(bullet.parent), bullet.parent] : [];
}

export function boxOf(text: string): { box: string | undefined; text: string } {
  const [whole = '', mark, star] = BOX.exec(text) ?? [];
  return {
    box: mark === undefined ? undefined : `[${mark.trim()[0] ?? ' '}]${star ? '*' : ''}`,
    text: text.slice(whole.length),
  };
}

export function parseMarkdown(text: string, problems: Problems): Page {
  const [lines, prose] = [text.split('\n'), outline(text)];
  const tokens = parser.parse(prose.join('\n'), {});
  let section: Section = { heading: '', level: 0, start: -1, parent: undefined };
  const page: Page = {
    lines,
    prose,
    frontMatter: FRONT_MATTER.exec(text)?.[1],
    sections: [section],
    bullets: [],
    tables: [],
    fences: [],
  };
  let bullet: Bullet | undefined;
  const begin = (heading: Omit<Section, 'parent'>): void => {
    while (section.parent && section.level >= heading.level) section = section.parent;
    section = { ...heading, parent: section };
    page.sections.push(section);
  };

  for (const [index, token] of tokens.entries()) {
    const [start, end] = token.map ?? [0, 0];
    if (token.level >= MAX_NESTING - 2) throw problems.error(start + 1, 'the list is nested too deeply');
    if (token.type === 'inline' && isTitleTooLong(token, tokens[index - 1], tokens[index - 2]))
      throw problems.error(start + 1, `this line has more than ${LIMITS.textBytes} characters; break it up`);
    if (token.type === 'list_item_close') bullet = bullet?.parent;
    else if (/_list_open$/.test(token.type) && !bullet) {
      if (section.level === LEAD_IN_LEVEL) section = section.parent as Section;
    } else if (token.type === 'list_item_open') {
      const leadIn = bullet ? undefined : leadInOf(prose, start);
      if (leadIn && leadIn.start > section.start) begin(leadIn);
      const first = tokens[index + 2];
      const content =
        first?.type === 'inline' && first.map?.[0] === start ? first.content.split('\n', 1)[0] : '';
      const isNumbered = isNumberedBullet(lines[start] ?? '');
      bullet = { start, end, ...boxOf(content?.trim() ?? ''), isNumbered, parent: bullet, section };
      page.bullets.push(bullet);
    } else if (token.type === 'fence') {
      requireClosed(token, prose[end - 1] ?? '', problems);
      page.fences.push({ start, content: token.content });
      prose.fill('', start, end);
    } else if (token.type === 'table_open')
      page.tables.push({ ...tableAt(tokens, index), start, end, section });
    else if (!bullet) {
      const heading = headingOf(token, tokens[index + 1]);
      if (heading) begin({ ...heading, start });
    }
  }
  return page;
}

/** A heading or a bullet's first line is searched for remarks and links, at a cost that outgrows its length. */
function isTitleTooLong({ content }: Token, block: Token | undefined, outer: Token | undefined): boolean {
  if (block?.type !== 'heading_open' && outer?.type !== 'list_item_open') return false;
  return (content.split('\n', 1)[0] ?? '').length > LIMITS.textBytes;
}

function headingOf(token: Token, inline: Token | undefined): Pick<Section, 'heading' | 'level'> | undefined {
  const content = inline?.content ?? '';
  if (token.type === 'heading_open') return { heading: content, level: Number(token.tag.slice(1)) };
  const bold = token.type === 'paragraph_open' ? BOLD_LINE.exec(content)?.[1] : undefined;
  return bold === undefined ? undefined : { heading: bold, level: BOLD_LEVEL };
}

function leadInOf(prose: readonly string[], bulletStart: number): Omit<Section, 'parent'> | undefined {
  const start = prose[bulletStart - 1] === '' ? bulletStart - 2 : bulletStart - 1;
  const heading = /^(?!- )(\S.{0,50}):\s*$|^(Phase \d.{0,60})$/
    .exec(prose[start] ?? '')
    ?.slice(1)
    .find(Boolean);
  return heading && hasBoxes(prose[bulletStart] ?? '') ? { heading, level: LEAD_IN_LEVEL, start } : undefined;
}

function tableAt(tokens: readonly Token[], first: number): Table {
  const records: { line: number; cells: string[] }[] = [];
  for (let index = first; tokens[index] && tokens[index]?.type !== 'table_close'; index++) {
    const { type, map, content } = tokens[index] as Token;
    if (type === 'tr_open') records.push({ line: (map?.[0] ?? 0) + 1, cells: [] });
    else if (type === 'inline') records.at(-1)?.cells.push(content.replace(/<br\s*\/?>/gi, '\n').trim());
  }
  const [head, ...body] = records;
  const columns = (head?.cells ?? []).map(
    (name, index) => name.replace(/\*\*|`/g, '') || `column ${index + 1}`,
  );
  const rows = body.map(
    ({ line, cells }): Row => ({
      line,
      cells: new Map(cells.flatMap((cell, index) => (cell === '' ? [] : [[columns[index] as string, cell]]))),
    }),
  );
  return { line: head?.line, columns, rows: rows.filter(({ cells }) => cells.size > 0) };
}

/** A fence that is left open would hide every box below it. */
function requireClosed({ markup, content, map }: Token, lastLine: string, problems: Problems): void {
  if (lastLine.includes(markup) || !(hasBoxes(content) || /^#+ +Task +\d/m.test(content))) return;
  throw problems.error(
    (map?.[0] ?? 0) + 1,
    `this code fence has boxes or tasks in it and no end; close it with ${markup}`,
  );
}
