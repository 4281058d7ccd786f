import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { inProcess } from '../cli/in-process.js';
import { useScenes } from '../runner/scene.js';
import { grant } from '../support/rig.js';
import { items, jsonLines, read } from './lists.js';

const scene = useScenes();
const BOTH = ['src/a.ts', 'docs/My Guide.md'];

describe('touches in a list', () => {
  test.for([
    ['csv', 'id,title,Touches\na,A,"src/a.ts, docs/My Guide.md"'],
    ['csv', 'id,title,touches\na,A,src/a.ts;docs/My Guide.md;'],
    ['csv', 'id,title,touches\r\na,A,"src/a.ts\r\ndocs/My Guide.md"\r\n'],
    ['csv', 'id,title,touches,touches\na,A,src/a.ts,docs/My Guide.md'],
    ['tsv', 'id\ttitle\ttouches\na\tA\tsrc/a.ts,docs/My Guide.md'],
    ['json', JSON.stringify([{ id: 'a', title: 'A', touches: BOTH }])],
    ['jsonl', jsonLines({ id: 'a', title: 'A', touches: BOTH.join(', ') })],
  ])('is read from %s: %j', ([format, text]) => {
    expect(read(text!)).toMatchObject({ format, warnings: [] });
    expect(items(text!)).toEqual([{ id: 'a', title: 'A', touches: BOTH }]);
  });

  test('marks a list as your own, though it looks like an export', () => {
    const rows = [{ number: 7 }, { id: 'a', issue_type: 'bug' }];
    for (const row of rows)
      expect(items(jsonLines({ ...row, title: 'A', touches: BOTH }))).toMatchObject([{ touches: BOTH }]);
  });

  test('can be mapped from any column, or turned off', () => {
    const jira = 'Issue key,Summary,Files\nP-1,A,src/';
    expect(items(jira, { map: { touches: 'Files' } })).toEqual([
      { id: 'P-1', title: 'A', touches: ['src/'] },
    ]);
    expect(items('id,title,touches\na,A,3', { map: { touches: '' } })).toEqual([
      { id: 'a', title: 'A', data: { touches: '3' } },
    ]);
  });

  test('may be empty', () => {
    const text = 'id,title,touches\na,A,db:staging\nb,B,\nc,C,n/a';
    expect(items(text).map(({ touches }) => touches)).toEqual([['db:staging'], undefined, undefined]);
  });

  test.for([
    ['docs/My Guide.md', 'one path or several'],
    ['src/*.ts', 'not a pattern'],
    ['/etc/hosts', "from the repository's root"],
    ['../other', "from the repository's root"],
    ['src\\a.ts', "from the repository's root"],
    ['"src/{a,b}.ts"', 'plain paths'],
    [`"['a', 'b']"`, 'plain paths'],
  ])('refuses %s by its line', ([cell, why]) => {
    expect(() => read(`id,title,touches\na,A,src\nb,B,${cell}`)).toThrow(
      new RegExp(`line 3: touches .*${why}`),
    );
  });

  test('is amended only where the list has changed it', async () => {
    const { client, board, dir, rig, write, item } = await scene([], { land: 'main' });
    const post = async (cell: string, flag = '') => {
      write('list.csv', `id,title,touches\na,A,${cell}\n`);
      const line = `post ${board} --file ${join(dir, 'list.csv')} --server ${rig.url} --as boss ${flag}`;
      return (await inProcess(line.trim())).out;
    };
    expect(await post('src/;lib', '--dry-run')).toContain('post     a · A · touches: src/, lib');
    await post('src/;lib');
    const { held } = await grant(client, board);
    await client.complete(board, { ...held, artifacts: [`git:work@${'a'.repeat(40)}`] });
    expect(await post('src')).toContain('1 changed but left');
    await client.rework(board, { ...held, cause: 'conflict', files: ['NEWS'], touches: ['NEWS'] });
    expect(await post('./lib;src;src/')).toContain('0 posted, 1 unchanged');

    expect(await post('docs', '--dry-run')).toContain('amend    a · touches');
    expect((await item('a')).touches).toEqual(['lib', 'src', 'NEWS']);
    await post('docs');
    expect((await item('a')).touches).toEqual(['docs', 'NEWS']);
    await post('');
    expect((await item('a')).touches).toEqual(['NEWS']);
  });
});
