import { quote } from '../../protocol/text.js';
import type { Reading } from '../entry.js';
import { quoteAll } from '../problems.js';
import { plainName } from '../words.js';

const MAP_FIELDS = [
  'id',
  'title',
  'detail',
  'status',
  'done',
  'priority',
  'after',
  'blocks',
  'part_of',
  'spawned_from',
  'component',
  'needs',
  'touches',
  'brief',
  'data',
  'ignore',
] as const;

export type Field = (typeof MAP_FIELDS)[number];

/** The names under which a source writes each field, best first. */
export type Vocabulary = Partial<Record<Field, readonly string[]>>;

/** The columns that hold each field in one file. Any other column is data. */
export type Layout = Map<Field, string[]>;

/** These gather all their columns; any other field takes its best. */
const GATHERING: readonly Field[] = ['detail', 'after', 'blocks', 'done', 'ignore'];

export const GENERIC: Vocabulary = {
  id: ['id', 'item id', 'task id', 'issue id', 'key', 'story id', 'feature id', 'ticket id', 'epic id'],
  title: ['title', 'summary', 'task name', 'task', 'subject', 'todo', 'name', 'item'],
  detail: ['detail', 'description', 'details', 'body'],
  status: ['status', 'state'],
  done: ['done', 'completed', 'finished', 'complete', 'is done', 'is completed', 'passes', 'checked'],
  priority: ['priority'],
  after: [
    'after',
    'depends on',
    'dependencies',
    'blocked by',
    'prerequisites',
    'depends',
    'deps',
    'dependency',
    'prerequisite',
    'predecessors',
    'waits for',
  ],
  part_of: ['part of', 'parent', 'parent id', 'parent task', 'parent task id'],
  spawned_from: ['spawned from'],
  component: ['component'],
  needs: ['needs'],
  touches: ['touches'],
  brief: ['brief'],
  data: ['data'],
};

/** Names that head a column of ids or people as often as one of titles. */
export const LOOSE_TITLES = ['task', 'subject', 'todo', 'name', 'item'];

/** Where no column is named as a title, the first of these in which the rows differ is one. */
export const OTHER_TITLES = ['feature', 'story', 'user story', 'text', 'content', 'action', 'description'];

export function hasColumns(columns: readonly string[], ...names: string[]): boolean {
  return names.every((name) => matching(columns, name).length > 0);
}

export function layOut(
  header: { line: number | undefined; columns: readonly string[] },
  vocabulary: Vocabulary,
  { options: { map = {} }, problems }: Reading,
): Layout {
  const { line, columns } = header;
  const layout: Layout = new Map();
  for (const [name, given] of Object.entries(map)) {
    const field = MAP_FIELDS.find((known) => plainName(known) === plainName(name));
    if (!field) {
      throw problems.error(undefined, `--map has no field ${quote(name)}; use ${MAP_FIELDS.join(', ')}`);
    }
    const find = (column: string): string[] => {
      const found = column !== '' && columns.includes(column) ? [column] : matching(columns, column);
      // Mapped to nothing, a field is off, and its usual column is data.
      if (found.length > 0 || column === '') return found;
      throw problems.error(line, `no column ${quote(column)} for ${field}; there are ${quoteAll(columns)}`);
    };
    layout.set(field, [given].flat().flatMap(find));
  }

  const mapped = [...layout.values()].flat();
  const free = columns.filter((column) => !mapped.includes(column));
  for (const field of MAP_FIELDS) {
    if (layout.has(field)) continue;
    const present = (vocabulary[field] ?? []).filter((name) => hasColumns(free, name));
    const chosen = GATHERING.includes(field) ? present : present.slice(0, 1);
    const columnsOf = (names: string[]): string[] => names.flatMap((name) => matching(free, name));
    if (field === 'title' && present.length > 1 && present.every((name) => LOOSE_TITLES.includes(name))) {
      const candidates = quoteAll(columnsOf(present));
      throw problems.error(line, `any of ${candidates} may be the title; choose with --map title=COLUMN`);
    }
    if (chosen.length > 0) layout.set(field, columnsOf(chosen));
  }
  if (!layout.get('title')?.length) {
    throw problems.error(line, `no title among ${quoteAll(columns)}; name it with --map title=COLUMN`);
  }
  return layout;
}

export function matching(columns: readonly string[], name: string): string[] {
  const wanted = plainName(name);
  return wanted === '' ? [] : columns.filter((column) => plainName(column) === wanted);
}

/** The same options for one table among several, which need not have every column that is mapped. */
export function mappedFor(columns: readonly string[], { options, problems }: Reading): Reading {
  const fields = Object.entries(options.map ?? {}).flatMap(([field, given]) => {
    const present = [given]
      .flat()
      .filter((name) => name === '' || columns.includes(name) || hasColumns(columns, name));
    return present.length > 0 ? [[field, present]] : [];
  });
  return { options: { ...options, map: Object.fromEntries(fields) }, problems };
}
