// Rows of a spreadsheet that are no entries: units under the header, totals, and notes below it.
import { quote } from '../../protocol/text.js';
import type { Problems } from '../problems.js';
import type { Row } from '../syntax/data.js';
import { isPlaceholder, plainName, withoutMarkup, words } from '../words.js';
import type { Layout } from './columns.js';

const TOTALS = /^(?:(?:grand |sub[ -]?)?totals?|sum|summe|gesamt|count|average)\b/i;
const UNITS =
  words(`h hr hrs hour hours d day days week weeks min mins minutes s pt pts point points sp storypoints
  usd eur gbp text string number integer int date yyyymmdd id ids yesno bool boolean unit units`);

function textsIn({ cells }: Row, columns: Iterable<string> = cells.keys()): string[] {
  return [...columns]
    .flatMap((column) => cells.get(column) ?? [])
    .map(String)
    .filter((text) => !isPlaceholder(text));
}

/** An entry may be called "Total" too, but it has both an id and a title, or more words in its title. */
function isTotals(row: Row, layout: Layout): boolean {
  const [[id], [title]] = [textsIn(row, layout.get('id') ?? []), textsIn(row, layout.get('title') ?? [])] as [
    string[],
    string[],
  ];
  const isNumber = (text: string): boolean => /^[\d\s.,]+$/.test(text);
  const isLabel = (text: string): boolean => TOTALS.test(withoutMarkup(text));
  if (id !== undefined && title !== undefined) return isLabel(id) && isNumber(title);
  if (title === undefined || isNumber(title)) return textsIn(row).some(isLabel);
  if (isLabel(title) && plainName(withoutMarkup(title).replace(TOTALS, '')) === '') return true;
  // "Subtotal of phase 1", where "Count the users" is work.
  const hasIds = Boolean(layout.get('id')?.length);
  return (
    hasIds &&
    isLabel(title) &&
    /^\W*(?:\w+[ -]?)?totals?\b/i.test(title) &&
    textsIn(row).some((text) => /^\W*\d/.test(text))
  );
}

function isUnits(row: Row): boolean {
  return textsIn(row).every(
    (text) => /^\(.{1,20}\)$|^\[.{2,20}\]$|^[%\p{Sc}]$/u.test(text) || UNITS.has(plainName(text)),
  );
}

/** A last row with a title alone, under rows that mostly have ids, is often a note such as "As of May". */
function refuseFootnote(rows: readonly Row[], layout: Layout, problems: Problems): void {
  const last = rows.at(-1);
  const [title] = last ? textsIn(last, layout.get('title') ?? []) : [];
  if (!last || title === undefined || textsIn(last).length > 1) return;
  const withIds = rows.filter((row) => textsIn(row, layout.get('id') ?? []).length > 0);
  if (withIds.length * 2 >= rows.length && !withIds.includes(last))
    throw problems.error(last, `${quote(title)} has no id, and may be a note; give it an id, or remove it`);
}

export function withoutSummaryRows(rows: readonly Row[], layout: Layout, problems: Problems): Row[] {
  const kept = rows.filter((row, index) => {
    const kind = isTotals(row, layout) ? 'totals' : index === 0 && isUnits(row) ? 'units' : undefined;
    if (kind)
      problems.warn(
        `rows of ${kind}`,
        row,
        `left out as a row of ${kind}: ${quote(textsIn(row).join(', '))}`,
      );
    return !kind;
  });
  refuseFootnote(kept, layout, problems);
  return kept;
}
