import { dataText, labelOf } from '../../protocol/data-text.js';
import { jsonOf, quote } from '../../protocol/text.js';
import type { Entry, Link, Reading } from '../entry.js';
import type { Problems } from '../problems.js';
import { applyStatus, isTicked } from '../statuses.js';
import { isObject, type Row } from '../syntax/data.js';
import { isPlaceholder, priorityRank, ungrouped } from '../words.js';
import type { Field, Layout } from './columns.js';

export function toEntry(row: Row, layout: Layout, reading: Reading): Entry {
  const cells = new Cells(row, layout, reading.problems);
  const id = cells.text('id');
  const entry: Entry = {
    line: row.line,
    ...(row.file && { file: row.file }),
    id: id === undefined || isPlaceholder(id) ? undefined : ungrouped(id),
    title: cells.text('title') ?? '',
    detail: cells.detail(),
    finished: false,
    priority: cells.priority(),
    after: cells.links('after'),
    blocks: cells.links('blocks'),
    partOf: cells.reference('part_of'),
    spawnedFrom: cells.reference('spawned_from'),
    component: cells.reference('component'),
    needs: cells.list('needs'),
    touches: cells.paths('touches'),
    brief: cells.object('brief'),
  };
  cells.giveState(entry, reading);
  entry.data = cells.rest();
  return entry;
}

/** Reads fields out of a row. What no field has understood is left for `rest`, so that nothing is lost. */
class Cells {
  readonly #row: Row;
  readonly #layout: Layout;
  readonly #problems: Problems;
  readonly #used = new Set<string>();

  constructor(row: Row, layout: Layout, problems: Problems) {
    this.#row = row;
    this.#layout = layout;
    this.#problems = problems;
  }

  text(field: Field): string | undefined {
    const [first, ...others] = this.#take(field);
    const rival = others.find((other) => other !== first);
    if (first !== undefined && rival !== undefined) {
      throw this.#error(`${field} is both ${quote(first)} and ${quote(rival)}; keep one`);
    }
    return first;
  }

  reference(field: Field): string | undefined {
    const text = this.text(field);
    return text === undefined || isPlaceholder(text) ? undefined : text;
  }

  /** An array's elements are whole, so an id there may hold a comma. A cell of text is split once all names are known. */
  links(field: Field): Link[] {
    return this.#columns(field).flatMap((column): Link[] => {
      this.#used.add(column);
      const cell = this.#row.cells.get(column);
      const named = [cell].flat().map((value) => (isObject(value) ? (value.id ?? value) : value));
      const texts = this.#texts(column, named).filter((text) => !isPlaceholder(text));
      return Array.isArray(cell) ? texts : texts.map((text) => ({ cell: text }));
    });
  }

  list(field: Field, split = (text: string): string[] => text.split(/[\s,;]+/)): string[] {
    return this.#columns(field).flatMap((column) => {
      this.#used.add(column);
      const texts = this.#texts(column);
      if (Array.isArray(this.#row.cells.get(column))) return texts;
      return texts.flatMap(split).filter((part) => part && !isPlaceholder(part));
    });
  }

  /** A path may hold a space, so a space separates nothing. */
  paths(field: Field): string[] {
    return this.list(field, (text) => {
      if (/\{[^}]*,|^\[\s*["']|["`]/.test(text))
        throw this.#error(`${field} ${quote(text)} must be plain paths with commas between them`);
      if (/[,;\n]/.test(text)) return text.split(/[,;\n]/).map((part) => part.trim());
      if (!/\s/.test(text)) return [text];
      throw this.#error(
        `${field} ${quote(text)} may be one path or several; put commas between them, or a semicolon after the one`,
      );
    });
  }

  /** The first column is the text itself. The others follow under their names. */
  detail(): string | undefined {
    const parts = this.#columns('detail').flatMap((column, index) => {
      this.#used.add(column);
      const cell = this.#row.cells.get(column);
      const isText = index === 0 && !(Array.isArray(cell) && /steps|comment|acceptance/i.test(column));
      const isLines = isText && Array.isArray(cell) && cell.every((value) => typeof value === 'string');
      const text = (isLines ? cell.join('\n') : dataText(cell)).trim();
      if (text === '') return [];
      return isText || this.#isOnly(column) ? text : `## ${labelOf(column)}\n\n${text}`;
    });
    return parts.join('\n\n') || undefined;
  }

  giveState(entry: Entry, reading: Reading): void {
    for (const column of this.#columns('done')) {
      this.#used.add(column);
      for (const text of this.#texts(column)) {
        const ticked = isTicked(text, reading.options);
        if (ticked === undefined)
          throw this.#error(
            `cannot tell if ${quote(text)} under ${quote(column)} means done; write yes or no, or say it with --status`,
          );
        entry.finished ||= ticked;
      }
    }
    const status = this.#peek('status');
    const meaning = status === undefined ? undefined : applyStatus(entry, status, reading);
    if (meaning === 'todo' || meaning === 'done') this.#take('status');
  }

  priority(): number | undefined {
    const rank = priorityRank(this.#peek('priority') ?? '');
    if (rank !== undefined) this.#take('priority');
    return rank;
  }

  /** An object, or in a table its JSON. Anything else under that name is ordinary data. */
  object(field: Field): Record<string, unknown> | undefined {
    for (const column of this.#columns(field)) {
      const value = parseIfObject(this.#row.cells.get(column));
      if (!isObject(value)) continue;
      this.#used.add(column);
      return value;
    }
    return undefined;
  }

  rest(): unknown {
    const own = this.object('data');
    const others = [...this.#row.cells].filter(
      ([column, value]) => !this.#used.has(column) && !isBlank(value),
    );
    if (others.length === 0) return own;
    // Alone, `data` may be any JSON.
    const [[only, value] = ['']] = others;
    if (!own && others.length === 1 && this.#columns('data').includes(only)) return value;
    const clash = own && others.find(([column]) => Object.hasOwn(own, column));
    if (clash) throw this.#error(`${quote(clash[0])} stands both in data and beside it; keep one`);
    return { ...Object.fromEntries(others), ...own };
  }

  #columns(field: Field): string[] {
    return this.#layout.get(field) ?? [];
  }

  /** Rows of one file may spell a field differently, which makes none of them a further section. */
  #isOnly(column: string): boolean {
    const others = this.#columns('detail').filter((other) => other !== column);
    return (
      /^(details?|description|body)$/i.test(column) && others.every((other) => !this.#row.cells.has(other))
    );
  }

  #peek(field: Field): string | undefined {
    const columns = this.#columns(field).filter((column) => !isObject(this.#row.cells.get(column)));
    return columns.flatMap((column) => this.#texts(column))[0];
  }

  #take(field: Field): string[] {
    return this.#columns(field).flatMap((column) => {
      this.#used.add(column);
      return this.#texts(column);
    });
  }

  #texts(column: string, cell = this.#row.cells.get(column)): string[] {
    const texts: string[] = [];
    for (const value of Array.isArray(cell) ? cell : [cell]) {
      if (value === undefined || value === null) continue;
      if (typeof value === 'object') {
        throw this.#error(`${quote(column)} must hold text, not ${quote(JSON.stringify(value))}`);
      }
      const text = String(value).trim();
      if (text !== '') texts.push(text);
    }
    return texts;
  }

  #error(message: string): Error {
    return this.#problems.error(this.#row, message);
  }
}

function isBlank(value: unknown): boolean {
  return value === null || value === '' || (Array.isArray(value) && value.length === 0);
}

function parseIfObject(value: unknown): unknown {
  return typeof value === 'string' && value.startsWith('{') ? jsonOf(value) : value;
}
