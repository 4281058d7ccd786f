import {
  boolCoreTag,
  constructFromEvents,
  defineScalarTag,
  EVENT_ID,
  type Event,
  FAILSAFE_SCHEMA,
  getScalarValue,
  mergeTag,
  NOT_RESOLVED,
  nullCoreTag,
  parseEvents,
  SCALAR_STYLE,
  YAMLException,
} from 'js-yaml';
import type { Problems } from '../problems.js';
import { DataFile, isObject, MAX_DEPTH } from './data.js';

/** A file of a few lines can stand for gigabytes through its aliases. */
const MAX_ALIASED_VALUES = 1_000_000;

/** Only a number that reads back as it was written, so that the ids 1.10 and 007 stay what they are. */
const numberTag = defineScalarTag('tag:yaml.org,2002:float', {
  implicit: true,
  resolve: (source) => (Number.isFinite(+source) && String(+source) === source ? +source : NOT_RESOLVED),
  identify: () => false,
});
const schema = FAILSAFE_SCHEMA.withTags(nullCoreTag, boolCoreTag, mergeTag, numberTag);

/** Without a name to go by: a key for the list, or a list whose entries have keys. */
export function looksLikeYaml(text: string): boolean {
  const lines = text.split('\n', 200).filter((line) => !/^\s*(?:#|$)|^---\s*$/.test(line));
  const isEntry = (line: string): boolean =>
    /^\s*(?:- +)?(?:id|title|name|task|summary|subject): +\S/.test(line);
  if (!lines.every((line) => /^(?:\s|- |[\w"'-]+:(?: |$))/.test(line))) return false;
  return (
    /^(?:tasks|items|todos|issues):\s*$/.test(lines[0] ?? '') || (lines.length > 1 && lines.some(isEntry))
  );
}

export function parseYaml(text: string, problems: Problems): DataFile {
  const file = new DataFile();
  try {
    const events = parseEvents(text, { maxDepth: MAX_DEPTH });
    const documents = constructFromEvents(events, {
      source: text,
      schema,
      maxTotalMergeKeys: MAX_ALIASED_VALUES,
    });
    requireBounded(documents, events.length + MAX_ALIASED_VALUES, problems);
    noteLines(file, text, events, documents, problems);
    for (const value of documents)
      if (value !== null) file.documents.push({ line: file.objectLines.get(value) ?? 1, value });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    throw problems.error(error.mark && error.mark.line + 1, `not valid YAML: ${error.reason}`);
  }
  const lines = text.split('\n', 500);
  const top = lines.slice(
    0,
    Math.max(
      0,
      lines.findIndex((line) => !/^(?:#|\s*$)/.test(line)),
    ),
  );
  file.preface = top
    .map((line) => line.replace(/^#+ ?/, ''))
    .join('\n')
    .trim();
  return file;
}

function requireBounded(documents: unknown[], most: number, problems: Problems): void {
  let count = 0;
  const visit = (value: unknown, depth: number): void => {
    count += typeof value === 'string' ? 1 + Math.floor(value.length / 1024) : 1;
    if (count > most || depth > MAX_DEPTH + 1)
      throw problems.error(undefined, 'its aliases stand for too much text; write them out');
    if (typeof value === 'object' && value !== null)
      for (const inner of Object.values(value)) visit(inner, depth + 1);
  };
  visit(documents, 0);
}

/** Walks the events beside the values that were made of them, since only the events know their places. */
function noteLines(
  file: DataFile,
  text: string,
  events: Event[],
  documents: unknown[],
  problems: Problems,
): void {
  let [line, lineEnd] = [1, text.indexOf('\n')];
  const lineAt = (offset: number): number => {
    for (; lineEnd !== -1 && lineEnd < offset; line++) lineEnd = text.indexOf('\n', lineEnd + 1);
    return line;
  };
  const open: { value: unknown; count: number; key?: string }[] = [];
  let document = 0;
  for (const event of events) {
    if (event.type === EVENT_ID.DOCUMENT) open.push({ value: [documents[document++]], count: 0 });
    else if (event.type === EVENT_ID.POP) open.pop();
    else {
      const parent = open.at(-1) as (typeof open)[number];
      const isScalar = event.type === EVENT_ID.SCALAR;
      const at = lineAt('start' in event ? event.start : isScalar ? event.valueStart : event.anchorStart);
      const position = parent.count++;
      let value: unknown;
      if (Array.isArray(parent.value)) {
        value = parent.value[position];
        file.elementLines.get(parent.value)?.push(at);
      } else if (position % 2 === 0) parent.key = isScalar ? getScalarValue(text, event) : '';
      else if (isObject(parent.value)) value = parent.value[parent.key ?? ''];
      if (
        isScalar &&
        event.style === SCALAR_STYLE.PLAIN &&
        /^ #\d/.test(text.slice(event.valueEnd, event.valueEnd + 3))
      ) {
        const message = 'YAML takes the rest of this line, from "#", for a comment; put the text in quotes';
        throw problems.error(at, `${message}, or a space after the "#" of a comment`);
      }
      if (!('start' in event)) continue;
      if (Array.isArray(value)) file.elementLines.set(value, []);
      else file.objectLines.set(value, at);
      open.push({ value, count: 0 });
    }
  }
}
