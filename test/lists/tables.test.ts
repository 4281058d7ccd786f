import iconv from 'iconv-lite';
import { describe, expect, it } from 'vitest';
import { readWorkList } from '../../src/lists/read.js';
import { fixture, ids, items, jsonLines, read, titles } from './lists.js';

it('reads a table, prerequisites first', () => {
  expect(read(fixture('table.csv'))).toEqual({
    format: 'csv',
    items: [
      {
        line: 3,
        item: {
          id: 'a2',
          title: 'Write the café’s API',
          detail: 'Two routes:\nlist, and "show"',
          data: { owner: 'core' },
        },
      },
      { line: 6, item: { id: 'a4', title: 'Write the docs', data: { owner: 'docs' } } },
      {
        line: 5,
        item: {
          id: 'a3',
          title: 'Ship it',
          detail: 'Costs 5 €',
          after: ['a2', 'a4'],
          data: { owner: 'ops' },
        },
      },
    ],
    finished: ['a1'],
    warnings: [],
  });
});

it("reads the protocol's own fields, and keeps a link that may be on the board", () => {
  expect(read(fixture('items.json')).items).toEqual([
    {
      line: 3,
      item: {
        id: 'a2',
        title: 'Write the café’s API',
        detail: 'Two routes',
        after: ['elsewhere'],
        needs: ['gpu'],
        component: 'api',
        data: { size: 3 },
      },
    },
    { line: 12, item: { id: 'a3', title: 'Ship it', after: ['a2'], data: { owner: 'ops' } } },
  ]);
});

describe.each([
  'plain.txt',
  'checklist.md',
  'table.csv',
  'items.json',
  'github.json',
  'beads.jsonl',
  'jira.csv',
])('%s', (name) => {
  it.each([
    ['utf-8', true, '\r\n'],
    ['utf-16le', true, '\r\n'],
    ['utf-16be', true, '\n'],
    ['utf-16le', false, '\n'],
    ['windows-1252', false, '\r'],
  ])('is the same in %s (mark: %s, ending: %j)', (encoding, addBOM, ending) => {
    const bytes = iconv.encode(fixture(name).replaceAll('\n', ending), encoding, { addBOM });
    expect(readWorkList(new Uint8Array(bytes), addBOM ? {} : { encoding }).items).toEqual(
      read(fixture(name)).items,
    );
  });
});

it.each([
  ['semicolons', 'id;title\na;One, two\nb;5" disk'],
  ['tabs', 'id\tdetail\ttitle\na\t\tOne, two\nb\t\t5" disk'],
  ['a caption and empty rows', 'Tasks,\nFor May\n\n ID ,TITLE\n,\na,"One, two"\n\nb,"5"" disk"\n,,'],
  ['a caption that is a column name', 'Task\nid,title\na,"One, two"\nb,5" disk'],
  ["Excel's sep line", 'sep=;\nid;title\na;One, two\nb;5" disk'],
  ['spaces after commas', 'id, title\na, "One, two"\nb, 5" disk'],
  ['a repeated header and short rows', 'id,title,x\na,"One, two"\nid,title,x\nb,5" disk'],
  ['a Markdown table', '| id | title |\n|---|:--|\n| a | One, two |\n| b | 5" disk |'],
  ['a code fence', '```json\n[{"id":"a","title":"One, two"},{"id":"b","title":"5\\" disk"}]\n```\n'],
  [
    'comments and trailing commas',
    '// plan\n{"items":[{"id":"a","title":"One, two",},{"ID":"b","Title":"5\\" disk"},]}',
  ],
  ['what jq prints', '{\n "id":"a",\n "title":"One, two"\n}\n{\n "id":"b",\n "title":"5\\" disk"\n}'],
  ['an array a line', '[{"id":"a","title":"One, two"}]\n[{"id":"b","title":"5\\" disk"}]'],
])('reads %s', (_, text) => {
  expect(items(text)).toEqual([
    { id: 'a', title: 'One, two' },
    { id: 'b', title: '5" disk' },
  ]);
});

it('maps columns, and turns a field off', () => {
  const map = { id: 'nr', title: 'Aufgabe', done: 'Fertig', needs: '' };
  expect(items('Nr;Aufgabe;Fertig;needs;title\n1;a;WAHR;;\n2;b;;a desk;Dr', { map })).toEqual([
    { id: '2', title: 'b', data: { needs: 'a desk', title: 'Dr' } },
  ]);
});

describe('bytes', () => {
  const cyrillic = iconv.encode('id,title\na,Mend\nb,Починить вход', 'windows-1251');

  it('that are not valid are refused at their line, and never guessed at', () => {
    expect(() => readWorkList(cyrillic)).toThrow(/line 3: this is not valid UTF-8; .*--encoding/);
    expect(() => readWorkList(iconv.encode('a', 'utf-16le'))).toThrow('--encoding');
    expect(() => readWorkList(cyrillic, { encoding: 'utf-8' })).toThrow('not valid UTF-8');
    expect(() => readWorkList(cyrillic, { encoding: 'klingon' })).toThrow('no encoding "klingon"');
  });

  it('are read in the encoding that is named, unless a byte-order mark says another', () => {
    const titleIn = (bytes) => readWorkList(bytes, { encoding: 'windows-1251' }).items.at(-1)!.item.title;
    expect(titleIn(cyrillic)).toBe('Починить вход');
    expect(titleIn(Buffer.from('\ufeffПочинить вход'))).toBe('Починить вход');
  });
});

describe('a spreadsheet', () => {
  const clean = 'id,title,after,points\n10001,Move the bills,,3\n10002,Name the columns,10001,5';

  it.each([
    ['no-break spaces', clean.replaceAll(' ', '\u00a0')],
    ['grouped ids', clean.replace(/10(00\d)/g, '"10,$1"')],
    ['ids grouped by narrow spaces', clean.replace(/10(00\d)/g, '10\u202f$1')],
    ['a row of units', clean.replace('\n', '\n,,,(days)\n')],
    ['a row of totals', `${clean}\nTotal,,,8`],
    ['a subtotal in words', `${clean}\n,Subtotal of phase 1,,8`],
    ['links as decimals', clean.replace(',10001,', ',10001.0,')],
    ['totals under the title', `${clean}\n,Grand total:,,8`],
  ])('gives the same with %s', (_, text) => {
    expect(items(text)).toEqual(items(clean));
  });

  it('names the row that it leaves out, and keeps an entry that is called Total', () => {
    expect(read(`${clean}\nTotal,,,8`).warnings).toEqual([
      'the list, line 4: left out as a row of totals: "Total, 8"',
    ]);
    expect(titles(`${clean}\n10003,Total,,1`)).toContain('Total');
    expect(titles(`${clean}\n,Count the users,,1`)).toContain('Count the users');
    expect(titles('id,title,detail\na,A,\n,Report,Sum up the findings')).toEqual(['A', 'Report']);
  });

  it('splits a list of ids that only looks like one number', () => {
    expect(items('id,title,after\n100,a,\n200,b,\n300,c,"100,200"')[2]!.after).toEqual(['100', '200']);
    expect(items(`${clean}\n7,c,"10,001, 10,002",1`)[2]!.after).toEqual(['10001', '10002']);
  });
});

it('moves a long or broken title whole into the detail', () => {
  const long = '😀'.repeat(501);
  expect(items(jsonLines({ title: 'a\nb', detail: 'c' }, { title: long }, { title: long.slice(2) }))).toEqual(
    [
      { id: expect.any(String), title: 'a', detail: 'a\nb\n\nc' },
      { id: expect.any(String), title: `${'😀'.repeat(120)}…`, detail: long },
      { id: expect.any(String), title: long.slice(2) },
    ],
  );
});

it('takes values as they are written', () => {
  expect(ids('[{"id":12345678901234567891,"title":"a"}]')).toEqual(['12345678901234567891']);
  expect(titles('["a", "b"]')).toEqual(['a', 'b']);
  expect(items('{"title":"a","data":[1,2]}')[0]!.data).toEqual([1, 2]);
  for (const text of [
    '{"id":"__proto__","title":"a","__proto__":"x"}',
    'id,title,__proto__\n__proto__,a,x',
  ]) {
    expect(JSON.stringify(items(text))).toBe('[{"id":"__proto__","title":"a","data":{"__proto__":"x"}}]');
  }
});

it('orders a long chain that is written backwards', () => {
  const rows = Array.from({ length: 20_000 }, (_, n) => `a${n},t,a${n + 1}`);
  expect(ids(`id,title,after\n${rows.join('\n')}`)).toEqual(rows.map((_, n) => `a${19_999 - n}`));
});

it.each([
  ['id,title\na,"x\ny"\nb,', 'f, line 4: this entry has no title'],
  ['id,title\na,x\na,y', 'f, line 3: the id "a" is also on line 2'],
  ['id,title\na b,x', 'f, line 2: id "a b" must be printable'],
  ['id,title\na,x, y', 'f, line 2: 3 cells under a header of 2'],
  ['id,title\na,x\nb,"y\nc,z', 'f, line 3: a quote is opened and not closed'],
  ['id,title\na,"x\nb,"y"\nc,z', 'f, line 2: a quote is opened and not closed'],
  ['id,title,after\nx,X,\na,A,b\nb,B,a', 'f, line 3: after would make a cycle: a → b → a'],
  ['title,done\na,maybe', 'f, line 2: cannot tell if "maybe" under "done" means done'],
  ['name,task\na,b', 'f, line 1: any of "task", "name" may be the title'],
  ['title,Title\na,b', 'f, line 2: title is both "a" and "b"'],
  ['id,what,status\na,b,Todo\nc,d,Todo', 'f, line 1: this looks like a table, but none of "id", "what"'],
  ['{"title":"a"\n{"title":"b"}', 'f, line 1: not valid JSON'],
  ['[\n{"title":"a"},\n{"title":"b" "id":1}]', 'f, line 3: not valid JSON: comma expected'],
  ['[\n{"title":"a"},\n7]', 'f, line 3: expected an object or a title'],
  ['{"title":"a","title":"b"}', 'f, line 1: "title" stands twice'],
  ['{"title":{"en":"a"}}', 'f, line 1: "title" must hold text'],
  ['Here is the list:\n[\n{"title":"a"}\n]', 'f, line 2: JSON starts here'],
  [`{"title":"a","data":${'['.repeat(9000)}`, 'f, line 1: the JSON is nested too deeply'],
  [`title,detail\na,${'x'.repeat(40_000)}`, 'is larger than 32 KiB'],
  ['PK\u0003\u0004\0\0', 'f: this is not a text file'],
])('refuses bad list %#', (text, message) => {
  expect(() => read(text, { name: 'f' })).toThrow(
    expect.objectContaining({ code: 'INVALID_REQUEST', message: expect.stringContaining(message) }),
  );
});

it('refuses options that do not fit the file', () => {
  expect(() => read('a,b\n1,2', { map: { title: 'c' } })).toThrow(
    'no column "c" for title; there are "a", "b"',
  );
  expect(() => read('a,b\n1,2', { map: { colour: 'a' } })).toThrow('--map has no field "colour"');
  expect(() => read('- [ ] a', { map: { title: 'a' } })).toThrow('--map is for tables, JSON and YAML');
  expect(() => read('a', { tag: 'next' })).toThrow('--tag is for Task Master');
});

it('lets the format be named', () => {
  expect(titles('a,b\nc,d', { format: 'text' })).toEqual(['a,b', 'c,d']);
});

it('does not take a date of zeros for done', () => {
  expect(ids('id,title,completed\na,A,0000-00-00 00:00:00\nb,B,2030-01-31')).toEqual(['a']);
});

it('tells the id 4.10 from 4.1 in JSON, and leaves other numbers as numbers', () => {
  const text =
    '[{"id":4.1,"title":"a"},{"id":4.10,"title":"b"},{"id":5.0,"title":"c","after":[4.10],"x":1.50}]';
  expect(items(text)).toMatchObject([
    { id: '4.1' },
    { id: '4.10' },
    { id: '5', after: ['4.10'], data: { x: 1.5 } },
  ]);
});
