// The template of the prompt, which a repository can replace.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readInput } from '../../os/files.js';
import { invalid } from '../../protocol/errors.js';
import { PROMPT_FILE } from '../project-files.js';

const MAX_BYTES = 32 * 1024;
const FIELDS = [
  'task',
  'handover',
  'instructions',
  'id',
  'title',
  'detail',
  'shared',
  'board',
  'check',
  'result_file',
] as const;
/** A word in braces, or in doubled ones. `${word}` is a shell's, and is left alone. */
const PLACEHOLDER = /\{(\{[a-z_]+\})\}|(?<!\$)\{([a-z_]+)\}/g;

export const DEFAULT_TEMPLATE = '{task}\n\n{handover}\n\n{instructions}';

export type TemplateValues = Record<(typeof FIELDS)[number], string>;

/** The file that the user named, or the first `workboard.prompt.md` in these folders, or the default. */
export async function loadTemplate(named: string | undefined, folders: readonly string[]): Promise<string> {
  const path = named ?? folders.map((folder) => join(folder, PROMPT_FILE)).find((one) => existsSync(one));
  if (path === undefined) return DEFAULT_TEMPLATE;
  const bytes = await readInput(path);
  const refuse = (fault: string): Error => invalid('prompt', `the prompt's template ${path} ${fault}`);
  if (bytes.length > MAX_BYTES) throw refuse(`is larger than ${MAX_BYTES / 1024} KiB`);
  const template = new TextDecoder().decode(bytes).replaceAll('\r\n', '\n').trim();
  if (/[\0\ufffd]/.test(template)) throw refuse('is not UTF-8 text; save it as that');
  const used = [...template.matchAll(PLACEHOLDER)].flatMap(([, , name]) => name ?? []);
  const unknown = used.find((name) => !FIELDS.some((field) => field === name));
  if (unknown)
    throw refuse(
      `has {${unknown}}, which is none of {${FIELDS.join('}, {')}}; write {{${unknown}}} to keep it as text`,
    );
  if (!used.includes('task') && !used.includes('title'))
    throw refuse('has neither {task} nor {title}, so the command would not learn what to do');
  return template;
}

/** A paragraph whose placeholders are all empty is left out. Values are never searched for placeholders. */
export function fillTemplate(template: string, values: TemplateValues): string {
  const fill = (paragraph: string): string =>
    paragraph.replace(
      PLACEHOLDER,
      (_, literal: string | undefined, name: keyof TemplateValues) => literal ?? values[name],
    );
  return template.split('\n\n').map(fill).filter(Boolean).join('\n\n');
}
