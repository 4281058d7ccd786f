// A folder with a file for each task, in Markdown, JSON, YAML or text.
import { quote } from '../../protocol/text.js';
import type { Entry, Reading } from '../entry.js';
import { applyMeaning, meaningOf } from '../statuses.js';
import { isObject, type Row, tableOf } from '../syntax/data.js';
import { decode } from '../syntax/decode.js';
import type { FolderFile } from '../syntax/detect.js';
import { parseJson } from '../syntax/json.js';
import { parseMarkdown } from '../syntax/markdown.js';
import { parseYaml } from '../syntax/yaml.js';
import { entriesOf, stepsByNumber, vocabularyOf } from '../tables/entries.js';
import type { Format } from './format.js';
import { readTaskFile } from './task-file.js';

const SHARED_FILE = /(?:^|\/)(?:0+[-_])?(?:readme|index|overview|context|agents|claude)\.md$/i;
const TEMPLATE = /(?:^|\/)_?(?:task[-_])?template\.\w+$/i;
/** Text in a form that is not read. Unlike a picture, it may well be a task. */
const UNREAD_TEXT = /\.(?:mdx|rst|adoc|asciidoc|org|text|toml|jsonl)$/i;
const NUMBER_IN_NAME = /^(?:(?:task|step|phase|t)[-_]?)?(\d{1,4}(?:\.\d+)*)(?![\d]|-\d\d-)/i;

export function stemOf(path: string): string {
  return path.replace(/^.*\//, '').replace(/\.[^.]+$/, '');
}

function within({ path }: FolderFile, { options, problems }: Reading): Reading & { file: string } {
  const file = `${options.name?.replace(/\/$/, '') ?? '.'}/${path}`;
  return { options, problems: problems.within(file), file };
}

export function readMarkdownTask(source: FolderFile, whole: Reading): Entry {
  const { file, ...reading } = within(source, whole);
  const page = parseMarkdown(
    decode(source.bytes, reading.options.encoding, reading.problems),
    reading.problems,
  );
  return Object.assign(readTaskFile(page, stemOf(source.path), reading), { file });
}

/** They are read as one table, since a column is known to hold links by the other rows' ids. */
function readObjects(sources: readonly FolderFile[], whole: Reading): Entry[] {
  const rows = sources.map((source): Row => {
    const { file, options, problems } = within(source, whole);
    const { root } = (/\.json$/i.test(source.path) ? parseJson : parseYaml)(
      decode(source.bytes, options.encoding, problems),
      problems,
    );
    if (!isObject(root) || Array.isArray(root.tasks))
      throw problems.error(
        1,
        'a file of the folder must hold one task; to read a list, name the file itself',
      );
    return { line: 1, file, cells: new Map(Object.entries(root)) };
  });
  const table = tableOf(rows);
  return entriesOf(table, vocabularyOf(table), whole).map(({ entry }) => entry);
}

/** By a folder such as done/ or 4-done/, or by a name such as 02-build.DONE.md or 001-complete-p1-fix.md. */
function applyPlace(entry: Entry, path: string, { options }: Reading): void {
  const inName = /[._-](DONE|COMPLETED?|BLOCKED|DEFERRED)(?:[._-]|$)|^\d+-([a-z]+)-p\d-/
    .exec(stemOf(path))
    ?.slice(1)
    .find(Boolean);
  for (const word of [...path.split('/').slice(0, -1), ...(inName ? [inName] : [])]) {
    const meaning = meaningOf(word.replace(/^\d+[-_. ]*(?=\p{L})/u, ''), options);
    if (meaning) applyMeaning(entry, meaning, `its path says ${quote(word)}`);
  }
}

export const folder: Format<'folder'> = {
  syntaxes: ['folder'],
  takes: ['map'],
  recognises: () => true,
  read(files, reading) {
    const { options } = reading;
    const texts = new Map(
      files
        .filter(({ path }) => SHARED_FILE.test(path))
        .map((file) => [file.path, decode(file.bytes, options.encoding, within(file, reading).problems)]),
    );
    const isTask = ({ path }: FolderFile): boolean =>
      !texts.has(path) && /\.(?:md|markdown|txt|json|ya?ml)$/i.test(path) && !TEMPLATE.test(path);
    for (const file of files.filter((one) => !isTask(one) && !texts.has(one.path))) {
      const { problems } = within(file, reading);
      if (UNREAD_TEXT.test(file.path) && !TEMPLATE.test(file.path)) {
        const advice = 'end its name in .md, .txt, .json or .yaml, or move it out of the folder';
        throw problems.error(undefined, `this may be a task, in a form that is not read; ${advice}`);
      }
      problems.warn('files that are left out', undefined, 'left out, as it is no task');
    }
    const tasks = files.filter(isTask);
    const objects = tasks.filter(({ path }) => /\.(?:json|ya?ml)$/i.test(path));
    const fromObjects = new Map(readObjects(objects, reading).map((entry, index) => [objects[index], entry]));
    const numbered: [Entry, number][] = [];
    const entries = tasks.map((source) => {
      const entry = fromObjects.get(source) ?? readMarkdownTask(source, reading);
      const stem = stemOf(source.path);
      const [label, number] = NUMBER_IN_NAME.exec(stem) ?? [];
      if (entry.id === undefined) Object.assign(entry, { id: stem.replace(/\s+/g, '-'), isNumbered: true });
      entry.aliases = [stem, source.path, ...(label ? [label] : [])];
      entry.shared = [...texts].flatMap(([path, text]) =>
        source.path.startsWith(path.replace(/[^/]+$/, '')) ? text : [],
      );
      applyPlace(entry, source.path, reading);
      // A bare number is an id. With words after it, it says where the task comes.
      if (label && label !== stem && !fromObjects.has(source))
        numbered.push([entry, Number.parseFloat(number ?? '')]);
      return entry;
    });
    return { entries, sequences: [stepsByNumber(numbered)] };
  },
};
