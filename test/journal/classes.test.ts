import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { ENTRY_SCHEMAS } from '../../src/board/events.js';
import { BASE_FIELDS, BOARD_FIELDS } from '../../src/journal/privacy.js';
import { BASE_SCHEMAS } from '../../src/knowledge/events.js';

/** The path of every field that a schema allows. A text's field counts as one, whatever is in it. */
function pathsOf(schema: any, prefix = ''): string[] {
  const own = Object.entries(schema.properties ?? {}).flatMap(([name, member]) => [
    prefix + name,
    ...(prefix === 'text.' ? [] : pathsOf(member, `${prefix}${name}.`)),
  ]);
  return [
    ...own,
    ...[schema.items ?? [], schema.anyOf ?? []].flat().flatMap((part) => pathsOf(part, prefix)),
  ];
}

describe.for([
  ['board', BOARD_FIELDS, ENTRY_SCHEMAS],
  ['base', BASE_FIELDS, BASE_SCHEMAS],
] as const)('the table of a %s’s fields', ([, table, schemas]) => {
  const paths = [...new Set([...schemas.values()].flatMap((schema) => pathsOf(z.toJSONSchema(schema))))];

  it('has a class for every field that an entry can have', () => {
    expect(paths.filter((path) => table.classOf(path) === undefined)).toEqual([]);
    expect(['mail', 'body.mail', 'text.mail', 'body.actor'].map((path) => table.classOf(path))).toEqual(
      Array(4).fill(undefined),
    );
  });

  it('has no other field', () => {
    const names = paths.map((path) => path.replace(/^hlc\./, '').replace(/^body\..*\./, 'body.'));
    expect(table.fields.sort()).toEqual([...new Set(names)].sort());
  });

  it('calls erasable just what erasing takes', () => {
    expect(paths.filter((path) => table.classOf(path) === 'erasable')).toEqual(
      paths.filter((path) => /^text(\.|$)/.test(path)),
    );
  });
});
