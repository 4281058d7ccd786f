// Backlog.md's folder: tasks/, with completed/, drafts/, archive/ and config.yml beside it.
import type { Reading } from '../entry.js';
import { Problems } from '../problems.js';
import { isObject } from '../syntax/data.js';
import { decode } from '../syntax/decode.js';
import type { FolderFile } from '../syntax/detect.js';
import { parseYaml } from '../syntax/yaml.js';
import { readMarkdownTask, stemOf } from './folder.js';
import type { Format } from './format.js';

const CONFIG = /^config\.ya?ml$/;

/** The first of a project's own statuses is that of a new task, and the last that of a finished one. */
function statusesOf(files: readonly FolderFile[], { options, problems }: Reading): Record<string, string> {
  const config = files.find(({ path }) => CONFIG.test(path));
  const inConfig = problems.within(config?.path ?? '');
  const root = config && parseYaml(decode(config.bytes, options.encoding, inConfig), inConfig).root;
  const statuses = isObject(root) && Array.isArray(root.statuses) ? root.statuses.map(String) : [];
  if (statuses.length < 2) return {};
  const first =
    isObject(root) && typeof root.default_status === 'string' ? root.default_status : (statuses[0] as string);
  return { [first]: 'todo', [statuses.at(-1) as string]: 'done' };
}

export const backlog: Format<'folder'> = {
  syntaxes: ['folder'],
  isExport: true,
  reusesIds: true,
  recognises: (files) =>
    files.some(({ path }) => /^(?:tasks|completed)\/[^/]+ - [^/]+\.md$/.test(path)) &&
    !files.some(({ path }) => /^[^/]*\d[^/]*\.md$/.test(path)),
  read(files, { options, problems }) {
    const own = statusesOf(files, { options, problems });
    // The first word that matches counts, so those of --status come first, and keep their meanings.
    const reading = {
      options: { ...options, statuses: { ...options.statuses, ...own, ...options.statuses } },
      problems,
    };
    const read = (folder: string, collector = problems): ReturnType<typeof readMarkdownTask>[] =>
      files
        .filter(
          ({ path }) => path.startsWith(`${folder}/`) && /\d/.test(stemOf(path)) && path.endsWith('.md'),
        )
        .map((file) => readMarkdownTask(file, { ...reading, problems: collector }));
    const tasks = read('tasks');
    // What a past task says of its status no longer matters.
    const discarded = new Problems('');
    // An archived task's id is free to be used again.
    const ids = new Set(tasks.map(({ id }) => id?.toLowerCase()));
    const past = [...read('completed', discarded), ...read('archive/tasks', discarded)].filter(
      ({ id }) => !ids.has(id?.toLowerCase()),
    );
    for (const entry of past) entry.finished = true;
    const ordinalOf = ({ data }: { data?: unknown }): number =>
      isObject(data) && typeof data.ordinal === 'number' ? data.ordinal : Number.MAX_VALUE;
    return { entries: [...tasks.sort((a, b) => ordinalOf(a) - ordinalOf(b)), ...past] };
  },
};
