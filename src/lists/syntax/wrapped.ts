// Finding the list inside a JSON or YAML object.
import { quote, shellWord } from '../../protocol/text.js';
import type { Reading } from '../entry.js';
import { quoteAll } from '../problems.js';
import { meaningOf } from '../statuses.js';
import { GENERIC, OTHER_TITLES } from '../tables/columns.js';
import { plainName, words } from '../words.js';
import { type DataFile, isObject, type Located } from './data.js';

export const TASK_KEYS =
  words(`items tasks issues todos todo userstories stories features cards tickets workitems
  backlog nodes`);
export const GROUP_KEYS = words('epics phases milestones waves stages sprints groups sections');
/** An entry's own lists, which do not make it a wrapper. */
const FIELD_KEYS =
  words(`labels tags assignees comments dependencies dependents subtasks children parts steps files
  attachments links after needs touches acceptancecriteria`);
const TITLES = new Set([...(GENERIC.title ?? []), ...OTHER_TITLES].map(plainName));
const MAX_WRAPPERS = 5;

export interface FoundList {
  /** The key that it stands under, if it is wrapped. */
  key: string | undefined;
  elements: Located[];
  /** What else the file says. */
  beside: Record<string, unknown>;
}

interface Candidate {
  path: string[];
  value: unknown[] | Record<string, unknown>;
}

function hasTitle(value: unknown, { options }: Reading): boolean {
  const mapped = [options.map?.title ?? []].flat();
  const isText = (key: string): boolean => typeof (value as Record<string, unknown>)[key] !== 'object';
  return (
    isObject(value) &&
    Object.keys(value).some((key) => (TITLES.has(plainName(key)) || mapped.includes(key)) && isText(key))
  );
}

/** An array, or an object that has the entries under their ids. */
export function elementsOf(file: DataFile, list: unknown[] | Record<string, unknown>): Located[] {
  if (Array.isArray(list)) return file.elements(list);
  return Object.entries(list).map(([id, value]) => ({
    line: file.objectLines.get(value) ?? file.objectLines.get(list) ?? 1,
    value: isObject(value) ? { id, ...value } : { id, title: value },
  }));
}

export function isListOfEntries(value: unknown, reading: Reading): value is Candidate['value'] {
  if (typeof value !== 'object' || value === null) return false;
  const members = Object.values(value);
  const isGroup = (member: unknown): boolean =>
    isObject(member) && Object.keys(member).some((key) => TASK_KEYS.has(plainName(key)));
  if (Array.isArray(value)) return members.some((member) => hasTitle(member, reading) || isGroup(member));
  return members.length > 0 && members.every((member) => hasTitle(member, reading));
}

function candidatesIn(object: Record<string, unknown>, path: string[], reading: Reading): Candidate[] {
  return Object.entries(object).flatMap(([key, value]): Candidate[] => {
    const name = plainName(key);
    const isNamed = TASK_KEYS.has(name) || GROUP_KEYS.has(name);
    if (FIELD_KEYS.has(name) && hasTitle(object, reading) && name !== 'steps') return [];
    if (Array.isArray(value))
      return isNamed || isListOfEntries(value, reading) ? [{ path: [...path, key], value }] : [];
    if (!isObject(value) || path.length === MAX_WRAPPERS || (key === 'data' && hasTitle(object, reading)))
      return [];
    if (isNamed && isListOfEntries(value, reading)) return [{ path: [...path, key], value }];
    return candidatesIn(value, [...path, key], reading);
  });
}

function without(object: Record<string, unknown>, [key, ...rest]: string[]): Record<string, unknown> {
  const { [key as string]: inner, ...others } = object;
  return rest.length > 0 && isObject(inner) ? { ...others, [key as string]: without(inner, rest) } : others;
}

function chosenByFlag(root: Record<string, unknown>, key: string, { problems }: Reading): Candidate {
  const path = Object.hasOwn(root, key) ? [key] : key.split('.');
  const value = path.reduce<unknown>(
    (at, step) => (isObject(at) && Object.hasOwn(at, step) ? at[step] : undefined),
    root,
  );
  if (Array.isArray(value) || isObject(value)) return { path, value };
  throw problems.error(
    undefined,
    `--list-key names ${quote(key)}, which is no list; there are ${quoteAll(Object.keys(root))}`,
  );
}

/** Nothing where the object is itself the one entry. */
function choose(root: Record<string, unknown>, reading: Reading): Candidate | undefined {
  const { listKey } = reading.options;
  if (listKey !== undefined) return listKey === '.' ? undefined : chosenByFlag(root, listKey, reading);
  const all = candidatesIn(root, [], reading);
  const isEntry =
    hasTitle(root, reading) && Object.keys(root).some((key) => GENERIC.title?.includes(key.toLowerCase()));
  const named = (keys: Set<string>): Candidate[] =>
    all.filter(({ path }) => keys.has(plainName(path.at(-1) as string)));
  const filled = (some: Candidate[]): Candidate[] =>
    some.filter(({ value }) => Object.keys(value).length > 0);
  const arrays = Object.entries(root).flatMap(([key, value]): Candidate[] =>
    Array.isArray(value) ? [{ path: [key], value }] : [],
  );
  const ranks = [
    filled(named(TASK_KEYS)),
    filled(named(GROUP_KEYS)),
    filled(all),
    all,
    isEntry ? [] : arrays,
  ];
  const rank = ranks.findIndex((some) => some.length > 0);
  const [first, ...others] = ranks[rank] ?? [];
  if (!first || (others.length === 0 && !(isEntry && rank === 2))) return first;
  const keys = [first, ...others].map(({ path }) => path.join('.'));
  const itself = isEntry ? ', or pass --list-key . if the object is one entry' : '';
  throw reading.problems.error(
    1,
    `${others.length > 0 ? 'any of ' : ''}${quoteAll(keys)} may be the list; choose with --list-key ${shellWord(keys[0] as string)}${itself}`,
  );
}

/** A list for each state, as in {"todo": […], "done": […]}. */
function byStatus(file: DataFile, root: Record<string, unknown>, reading: Reading): FoundList | undefined {
  const lists = Object.entries(root).filter(
    ([key, value]) => Array.isArray(value) && meaningOf(key, reading.options),
  );
  // A list of ids, such as "completed", stands beside the entries and holds none.
  if (Object.keys(root).some((key) => key !== 'todo' && key !== 'backlog' && TASK_KEYS.has(plainName(key))))
    return undefined;
  if (lists.length < 2 || reading.options.listKey !== undefined || hasTitle(root, reading)) return undefined;
  const elements = lists.flatMap(([status, list]) =>
    file.elements(list as unknown[]).map(({ line, value }) => ({
      line,
      value: isObject(value) ? { status, ...value } : { title: value, status },
    })),
  );
  return {
    key: undefined,
    elements,
    beside: lists.reduce((rest, [key]) => without(rest, [key]), root),
  };
}

const found = new WeakMap<DataFile, FoundList>();

/** Several formats ask in turn, so the answer is kept. */
export function findList(file: DataFile, reading: Reading): FoundList {
  const list = found.get(file) ?? searchList(file, reading);
  found.set(file, list);
  return list;
}

function searchList(file: DataFile, reading: Reading): FoundList {
  const { root } = file;
  if (isObject(root)) {
    const sorted = byStatus(file, root, reading);
    if (sorted) return sorted;
    const chosen = choose(root, reading);
    if (chosen)
      return {
        key: chosen.path.at(-1),
        elements: elementsOf(file, chosen.value),
        beside: without(root, chosen.path),
      };
    if (reading.options.listKey === undefined && isListOfEntries(root, reading))
      return { key: undefined, elements: elementsOf(file, root), beside: {} };
  }
  const elements = file.documents.flatMap((top) =>
    Array.isArray(top.value) ? file.elements(top.value) : [top],
  );
  return { key: undefined, elements, beside: {} };
}
