// What every format's reader gives, before ids, links and limits are worked out.
import type { Place, Problems } from './problems.js';

export interface ReadOptions {
  /** The file's name, for messages. Its extension only settles what the content leaves open. */
  name?: string;
  format?: string;
  encoding?: string;
  /** From a field, such as `title`, to the columns that hold it. */
  map?: Record<string, string | readonly string[]>;
  /** From a status or a box's mark to what it means: `todo`, `done` or `held`. */
  statuses?: Record<string, string>;
  /** Which tag of a Task Master file to read. */
  tag?: string;
  /** The key under which a JSON or YAML object has its list. */
  listKey?: string;
  /** `file` does the entries one after another, and `any` keeps only the links that the list states. */
  order?: 'file' | 'any';
  allowEmpty?: boolean;
  allow30?: boolean;
  cutDetails?: boolean;
  ignoreMissing?: boolean;
  /** The paths of the documents that lie beside the plan, such as its design. */
  beside?: readonly string[];
  /** For dates until which work is deferred. */
  now?: number;
}

export interface Reading {
  options: ReadOptions;
  problems: Problems;
}

/**
 * Why an entry must not run yet. The parts of a `deferred` or `blocked` entry are held back with it, and an order
 * that is only implied passes over a `deferred` one.
 */
export interface Hold {
  kind: 'deferred' | 'blocked' | 'alone';
  why: string;
}

/** One row, box or issue as its source states it. */
export interface Entry extends Place {
  line: number;
  id?: string;
  /** The id is the entry's number in its plan, which an edit may give to another entry. */
  isNumbered?: boolean;
  /** The list gives it no id, so it has one from its title. */
  isDerived?: boolean;
  /** Other names by which links may call it. */
  aliases?: string[];
  title: string;
  finished: boolean;
  /** Its own box or status says that it is unfinished, whatever its heading says. */
  saysOpen?: boolean;
  hold?: Hold;
  /** Its status, if that says that someone has begun it. */
  startedAs?: string;
  /** It only gathers its parts, and is no work itself. */
  isGroup?: boolean;
  /** The headings and outer boxes that tell it from another entry with the same title. */
  scope?: string[];
  detail?: string;
  /** Text that it has in common with other entries, the most general first. */
  shared?: readonly string[];
  data?: unknown;
  /** Lower is posted earlier. */
  priority?: number;
  after?: Link[];
  /** Its own prerequisites, once they are understood, take the place of the order that the plan implies. */
  statesOrder?: boolean;
  /** The reverse of `after`: entries that wait for this one. */
  blocks?: Link[];
  partOf?: Entry | string;
  spawnedFrom?: string;
  component?: string;
  needs?: string[];
  touches?: string[];
  brief?: unknown;
  /** In Markdown, the lines whose boxes are ticked once it is done. */
  boxLines?: number[];
}

/** Words that may name prerequisites. `ifUnknown` says what they are if they name no entry. */
export interface Mention {
  words: string;
  ifUnknown: 'text' | 'missing' | 'hold';
}

/** An entry, the id or title of one, a cell that names several, or words that may. */
export type Link = Entry | string | { cell: string } | Mention;

/** Steps that follow one another. The entries of one step may run side by side. */
export type Sequence = readonly (readonly Entry[])[];

export interface Source {
  entries: Entry[];
  /** The order that the plan implies. An inner sequence comes before the one that holds it. */
  sequences?: Sequence[];
}
