// Jira's export as CSV.
import { quote } from '../../protocol/text.js';
import { applyMeaning, givenMeaning, meaningOf } from '../statuses.js';
import { hasColumns, matching, type Vocabulary } from '../tables/columns.js';
import { entriesOf } from '../tables/entries.js';
import { ungrouped } from '../words.js';
import type { Format } from './format.js';

const JIRA: Vocabulary = {
  id: ['issue key', 'work item key', 'key'],
  title: ['summary'],
  detail: ['description', 'custom field (acceptance criteria)', 'comment'],
  // Statuses are each team's own words, while the three categories are fixed.
  status: ['status category', 'status'],
  priority: ['priority'],
  after: ['inward issue link (blocks)'],
  blocks: ['outward issue link (blocks)'],
  part_of: ['parent key', 'parent', 'parent id'],
  ignore: ['custom field (epic link)', 'parent', 'parent id', 'epic link summary'],
};

export const jira: Format<'delimited'> = {
  syntaxes: ['delimited'],
  isExport: true,
  takes: ['map'],
  recognises: ({ table }) =>
    ['issue key', 'work item key'].some((key) => hasColumns(table.columns, 'summary', key)),
  read({ table }, reading) {
    const { options } = reading;
    const named = (name: string): string => matching(table.columns, name)[0] ?? '';
    const hasStatus = hasColumns(table.columns, 'status category') || 'status' in (options.map ?? {});
    const vocabulary = hasStatus ? JIRA : { ...JIRA, done: ['resolved'] };
    const [number, epic, ownStatus] = [named('issue id'), named('custom field (epic link)'), named('status')];
    const read = entriesOf(table, vocabulary, reading);
    const keys = new Map(
      read.map(({ row, entry }) => [ungrouped(String(row.cells.get(number) ?? '')), entry.id]),
    );
    for (const { row, entry } of read) {
      const parent = entry.partOf ?? row.cells.get(epic);
      // Older exports name a parent by its internal number.
      if (typeof parent === 'string') entry.partOf = keys.get(ungrouped(parent)) ?? parent;
      // "On hold" and "In review" are in the category "In Progress".
      const status = String(row.cells.get(ownStatus) ?? '');
      const meaning = meaningOf(status, options);
      if (givenMeaning(status, options)) entry.startedAs = undefined;
      else if (entry.startedAs && status) entry.startedAs = status;
      if (meaning && (meaning !== 'done' || givenMeaning(status, options)))
        applyMeaning(entry, meaning, `its status is ${quote(status)}`);
    }
    return { entries: read.map(({ entry }) => entry) };
  },
};
