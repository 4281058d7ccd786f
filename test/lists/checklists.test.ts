import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { fixture, ids, items, read, titles, waves } from './lists.js';

describe('Markdown', () => {
  it('takes a number for an order only where a title follows it', () => {
    expect(waves('- [ ] task 1\n- [ ] task 2', {}, 'title')).toBe('task 1 task 2');
    expect(waves('- [ ] Task 1: a\n- [ ] Task 2: b', {}, 'title')).toBe('Task 1: a | Task 2: b');
  });

  it.each(['- [ ] a', '## a'])('refuses a line past the limit that starts with %s', (start) => {
    expect(() => read(`- [ ] b\n\n${start}${' '.repeat(200_000)}b`)).toThrow(
      /line 3: this line has more than/,
    );
  });

  // The ids are spelled out because boards hold them: they must never change.
  it('reads boxes with their prose, headings and nesting', () => {
    const [notes, example] = ['Notes for whoever reads this.', '```md\n- [ ] An example, not work\n```'];
    expect(read(fixture('checklist.md'))).toEqual({
      format: 'markdown',
      items: [
        {
          line: 7,
          item: {
            id: 'write-tests-p5gavite',
            title: 'Write tests',
            detail: 'Cover the empty file.\n\n```sh\nnpm test\n```',
            data: { section: 'Release > Parser' },
            shared: [notes],
          },
        },
        {
          line: 15,
          item: {
            id: 'move-the-tokens-niz6if0v',
            title: 'Move the tokens',
            part_of: 'split-the-lexer-09r6sx4q',
            data: { section: 'Release > Parser > Split the lexer' },
            shared: [notes, `This task is one part of: Split the lexer\n\n${example}`],
          },
        },
        {
          line: 14,
          item: {
            id: 'split-the-lexer-09r6sx4q',
            title: 'Split the lexer',
            detail: example,
            shared: [notes],
            after: ['move-the-tokens-niz6if0v'],
            data: { section: 'Release > Parser' },
          },
        },
        {
          line: 24,
          item: {
            id: 'write-tests-jiuzk7aq',
            title: 'Write tests',
            detail: '2. [a link](https://example.com) is no box',
            shared: [notes],
            data: { section: 'Release > Café' },
          },
        },
      ],
      finished: ['fix-the-crash-xd21qg48', 'move-the-errors-qcra3o3v'],
      warnings: [],
    });
  });

  it.each([
    ['any marker', '+ [ ] a\n\n1) [ ] b'],
    ['boxes typed loosely', '-[ ] a\n- [] b\n- [ x] c'],
    ['no-break spaces', '-\u00a0[\u00a0]\u00a0a\n- [ ] b'],
    ['an indented list', '# T\n\n    - [ ] a\n    - [ ] b'],
    ['a child under a tab', '- [ ] b\n\t- [ ] a'],
    ['a child indented far', '- [ ] b\n        - [ ] a'],
    ['a box right under prose', 'Next:\n2. [ ] a\n3. [ ] b'],
    ['a quotation', '> - [ ] a\n> - [ ] b'],
    ['a comment', '- [ ] a\n<!--\n- [ ] c\n-->\n- [ ] b'],
    ['a fence of tildes', '- [ ] a\n~~~\n- [ ] c\n~~~\n- [ ] b'],
    ['details', '<details>\n- [ ] a\n- [ ] b\n</details>'],
    ['front matter', '---\ntitle: Plan\n---\n- [ ] a\n- [ ] b'],
    ['a table beside it', '| title | id |\n|---|---|\n| x | y |\n\n- [ ] a\n- [ ] b'],
    ['bullets alone', '# Todo\n\n- a\n  - a note\n- b'],
  ])('finds the items with %s', (_, text) => {
    expect(titles(text)).toEqual(['a', 'b']);
  });

  it.each(['[-]', '[~]', '[*]'])('neither runs nor skips %s until it is told what that means', (mark) => {
    const text = `- [/] a\n- ${mark} b\n- [✔️] c`;
    expect(() => read(text)).toThrow(`line 2: the status "${mark}" has no known meaning`);
    expect(['todo', 'done'].map((meaning) => titles(text, { statuses: { [mark]: meaning } }))).toEqual([
      ['a', 'b'],
      ['a'],
    ]);
  });

  it.each([
    ['- [ ] a\n- b', 'line 2: "b" has no box'],
    ['- [ ] a\n  More.\n- b', 'line 3: "b" has no box'],
    ['- [ ] T001 a\n- T002 b', 'line 2: "T002 b" has no box'],
    ['- [ ] a\n- [ ]\n  b', 'line 2: this box has text but no title'],
    [
      '# Log in\n- Add the form\n## Acceptance criteria\n- [ ] It works',
      'line 4: the only boxes are criteria',
    ],
    ['## Set-up\n- [ ] Install it\n## Task 1: a', 'line 2: this box stands above the first task'],
  ])('refuses what may be work, and would be no item: %j', (text, message) => {
    expect(() => read(text)).toThrow(message);
  });

  it.each([
    ['- [ ] a\n- b', 'markdown'],
    ['- [ ] a\n- Note: b\n\n- [ ]', undefined],
    ['- [ ] 1. a\n- b', undefined],
    ['## Set-up\n- [ ] b\n## Task 1: a', 'superpowers'],
    ['## Goals\n- [ ] b\n## Task 1: a', undefined],
  ])('keeps b as text in %j', (text, format) => {
    const [item, ...others] = items(text, { format });
    expect(others).toEqual([]);
    expect([item!.detail, item!.shared].join()).toMatch(/ b\b/);
  });

  it('gives the same items for a list that a tool printed in colour', () => {
    expect(items('\u001b[32mfix\u001b[m\u001b[K the links')).toEqual(items('fix the links'));
  });

  it('passes over notes and groups without a word', () => {
    expect(read('- a note\n\n- [ ] a\n- a group\n  - [ ] b\n\n- another note').warnings).toEqual([]);
  });

  it('refuses a fence that is left open over boxes', () => {
    expect(() => read('- [ ] a\n\n```sh\nmake\n\n- [ ] b')).toThrow('line 3: this code fence has boxes');
  });

  it('keeps an open box under a ticked one', () => {
    expect(items('- [x] a\n  - [ ] b')).toEqual([
      { id: expect.any(String), title: 'b', data: { section: 'a' } },
    ]);
  });

  it('finds nothing where every box is in a fence', () => {
    expect(() => read('```\n- [ ] a\n```')).toThrow('the list: it has no entries');
  });
});

describe('bullets without boxes', () => {
  it.each([
    ['- a\n- b', 'plan.md'],
    ['# Garden\n\nBe gentle.\n\n- a\n- b', 'plan.md'],
    ['# Todo\n## Beds\n- a\n## Shed\n- b', 'plan.md'],
    ['# Garden\n## Beds\n- a\n## Shed\n- b', 'docs/TODO.md'],
    ['# Garden\n## Notes\n- x\n## Tasks\n- a\n- b\n## Acceptance criteria\n- y\n## Done\n- z', 'plan.md'],
  ])('are the tasks of %j', (text, name) => {
    expect([titles(text, { name }), read(text, { name }).warnings]).toEqual([['a', 'b'], []]);
  });

  it.each([
    ['# Shed\n## Summary\n- x\n## Walls\n- a\n## Roof\n- b', 'line 5', 'Walls'],
    ['# Shed\n## Features\n- a\n- b\n## Licence\nFree.', 'line 3', 'Features'],
    ['# Design rules\n- a\n- b', 'line 2', 'Design rules'],
    ['# Todo\n## Tasks\n- a\n## Design principles\n- b', 'line 5', 'Design principles'],
    ['## Tasks\n- a\n\nSoon.\n## Bugs\n- b', 'line 6', 'Bugs'],
  ])('are refused in %j, until the format is named', (text, line, heading) => {
    expect(() => read(text)).toThrow(
      new RegExp(`${line}: .*under "${heading}" may be no tasks.*--format markdown`),
    );
    expect(titles(text, { format: 'markdown' })).toEqual(['a', 'b']);
  });
});

describe('plain text', () => {
  it.each([
    ['Here is the plan:\n- a\n- b', 'line 2: only some of the lines are bullets', 3],
    ['# Why\n\nIt is slow, and\nit is large.', 'line 4: this reads as a text', 2],
    ['a\n# Done\nb', 'line 3: the comment above this line', 2],
    ['# On hold:\na', 'line 2: the comment above this line', 1],
  ])('is refused for %j, until the format is named', (text, message, count) => {
    expect(() => read(text, { name: 'plan.md' })).toThrow(message);
    expect(titles(text, { format: 'text' })).toHaveLength(count);
  });

  it.each([
    ['Check the links', 'Rename id, title, and name', 'Fix a, b'],
    ['Rename id, title, and name', 'Fix a, b, and c'],
    ['[bug] It stops', '[1] is wrong'],
    ['{name} is not replaced', '#12 needs a test'],
    ['Ship it', 'task', '"Quote" it'],
  ])('stays text: %s', (...lines) => {
    expect(read(lines.join('\n')).format).toBe('text');
    expect(titles(lines.join('\n'))).toEqual(lines);
  });

  it('skips comments, empty lines and ticked lines', () => {
    expect(titles('# Todo\n\n[ ] a\n[x] c\n  b  \n')).toEqual(['a', 'b']);
  });
});

describe('derived ids', () => {
  it('stay the same after adding, removing, ticking, reordering and new details', () => {
    const title = fc.stringMatching(/^[a-zé典][a-z .,]{0,40}[a-z]$/).map((text) => text.replace(/ +/g, ' '));
    const boxes = fc.uniqueArray(fc.tuple(title, fc.boolean(), fc.nat()), {
      selector: ([text]) => text,
      minLength: 1,
    });
    const property = fc.property(boxes, (all) => {
      const alone = (text: string) => ids(`- [ ] ${text}`)[0];
      const shuffled = all.toSorted((a, b) => a[2] - b[2]);
      const list = read(
        shuffled.map(([text, done, n]) => `- [${done ? 'x' : ' '}] ${text}\n  n${n}`).join('\n'),
      );
      expect(list.items.map(({ item }) => item.id)).toEqual(
        shuffled.filter((box) => !box[1]).map(([text]) => alone(text)),
      );
      expect(list.finished).toEqual(shuffled.filter((box) => box[1]).map(([text]) => alone(text)));
    });
    fc.assert(property, { seed: 5, numRuns: 40 });
  });

  it('number identical lines, and keep the second when the first is ticked', () => {
    const [first, second] = ids('- [ ] a\n- [ ] a');
    expect(second).toBe(`${first}-2`);
    expect(ids('- [x] a\n- [ ] a')).toEqual([second]);
  });

  it('follow the rows that share a title, whatever their place', () => {
    const [, b, c] = ids('title,file\nLint,a\nLint,b\nLint,c');
    expect(b).not.toBe(c);
    expect(ids('title,file\nLint,c\nLint,b')).toEqual([c, b]);
  });
});
