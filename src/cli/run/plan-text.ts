// Telling what an import does, or would do.
import { writesIn } from '../../lists/import/apply.js';
import type { Change } from '../../lists/import/changes.js';
import type { Plan } from '../../lists/import/plan.js';
import { type Waves, wavesOf } from '../../lists/import/waves.js';
import { LINK_FIELDS, type Linked, targetsOf } from '../../protocol/order.js';
import { listSome, oneLine, plural } from '../../protocol/text.js';
import type { Planned } from '../../run/import.js';
import { type PreviewSetting, previewPrompt } from '../../run/preview.js';
import { out, outJson, outResult } from '../output.js';
import { tableLines } from '../table.js';
import type { ListFlags } from './list-flags.js';
import { bar, type Screen } from './screen.js';

const LEFT_NAMED = 10;
/** Off a terminal, a large import says how far it is after each of this many writes. */
const WRITES_A_LINE = 10_000;

/** Returns a function that shows how far an import has come. */
export function importProgress(screen: Screen): (written: number, total: number) => void {
  let linesSaid = 0;
  return (written, total) => {
    const line = `${bar(written, total)} ${written}/${total} written`;
    if (screen.isLive) screen.show([line]);
    else if (Math.floor(written / WRITES_A_LINE) > linesSaid) screen.say(line);
    linesSaid = Math.floor(written / WRITES_A_LINE);
  };
}

export function summaryOf(plan: Plan): string {
  const counts: [number, string][] = [
    [plan.change.length, 'amended'],
    [plan.withdraw.length, 'withdrawn'],
    [plan.unchanged, 'unchanged'],
    [plan.left.length, 'changed but left'],
    [plan.finished, 'skipped as finished'],
  ];
  const held = plan.post.filter(({ hold }) => hold !== undefined).length;
  const others = counts.filter(([count]) => count > 0).map(([count, what]) => `${count} ${what}`);
  return [`${plan.post.length} posted${held > 0 ? ` (${held} held back)` : ''}`, ...others].join(', ');
}

export function printImport(board: string, plan: Plan, flags: { json?: boolean }): void {
  outResult(flags, { board, dry_run: false, ...replyOf(plan) }, `${board}: ${summaryOf(plan)}`);
}

export function printDryRun(
  { list, plan, known }: Planned,
  setting: PreviewSetting,
  flags: ListFlags & { json?: boolean },
): void {
  const { board } = setting;
  const prompt = flags.show === undefined ? undefined : previewPrompt(list.items, flags.show, setting);
  // An item whose entry is gone stays on the board, unless it is pruned.
  const holds = new Map(plan.change.map(({ id, amend }) => [id, amend?.hold]));
  const dealtWith = new Set([...list.items.map(({ item }) => item.id), ...plan.withdraw.map(({ id }) => id)]);
  const gone = [...list.own]
    .filter((id) => !dealtWith.has(id))
    .map((id) => ({
      item: { title: id, ...known.get(id)?.now, id, hold: holds.get(id) ?? known.get(id)?.now.hold },
    }));
  const order = wavesOf([...list.items, ...gone], known);
  if (flags.json) {
    const waves = order.waves.map((wave) => wave.map(({ id }) => id));
    const held = order.held.map(({ id, why }) => ({ id, why }));
    outJson({ ok: true, board, dry_run: true, format: list.format, ...replyOf(plan), waves, held, prompt });
    return;
  }
  // After an edit of the wording alone, the order is no news, and would bury the few lines that are.
  const isReworded =
    plan.change.length > 0 &&
    plan.change.filter(({ add, remove, amend }) => !add && !remove && amend?.hold === undefined).length ===
      writesIn(plan);
  const lines = [...(isReworded ? [] : orderLines(list.format, order)), ...stepsOf(plan)];
  out(prompt ?? [...lines, `Dry run on ${board}: ${summaryOf(plan)}`].join('\n'));
}

function orderLines(format: string, { waves, held }: Waves): string[] {
  const named = ({ id, title }: { id: string; title: string }): string =>
    `  ${oneLine(id)} · ${oneLine(title, 100)}`;
  return [
    `Read as ${format}, in ${plural(waves.length, 'wave')}.`,
    ...waves.flatMap((wave, index) => [`Wave ${index + 1}:`, ...wave.map(named)]),
    ...(held.length > 0 ? ['Held back:', ...held.map((one) => `${named(one)} · ${one.why}`)] : []),
    '',
  ];
}

function replyOf({ post, change, ...rest }: Plan): object {
  const { withdraw: withdrawn, ...others } = rest;
  const amended = change.map((one) => ({ id: one.id, changes: changedParts(one) }));
  return { posted: post.map(({ id }) => id), amended, withdrawn, ...others };
}

/** The warnings, and the changes that could not be made. */
export function cautionsOf({ warnings, left }: Plan): string[] {
  const named = left.slice(0, LEFT_NAMED).map(({ id, why }) => `${id} has changed in the list, but ${why}`);
  const more = left.length > LEFT_NAMED ? [`${left.length} changed items are left as they are in all`] : [];
  return [...warnings, ...named, ...more].map((text) => `warning: ${text}`);
}

/** A line for each write of a plan. */
function stepsOf({ post, change, withdraw, left }: Plan): string[] {
  const rows = [
    ...post.map((item) => ['post', item.id, item.title, ...linksText('', item), ...touchesText(item)]),
    ...change.map((one) => ['amend', one.id, ...changedParts(one)]),
    ...withdraw.map(({ id, why }) => ['withdraw', id, why]),
    ...left.map(({ id, why }) => ['leave', id, why]),
  ].map(([verb = '', ...parts]) => [verb, parts.join(' · ')]);
  return tableLines(rows, [{ least: 7 }]);
}

function touchesText({ touches }: { touches?: string[] }): string[] {
  return touches ? [`touches: ${listSome(touches, 10)}`] : [];
}

function changedParts({ amend = {}, add = {}, remove = {} }: Change): string[] {
  return [...Object.keys(amend), ...linksText('add ', add), ...linksText('remove ', remove)];
}

function linksText(verb: string, links: Linked): string[] {
  const kinds = LINK_FIELDS.filter((field) => targetsOf(links, field).length > 0);
  return kinds.map((field) => `${verb}${field}: ${listSome(targetsOf(links, field), 10)}`);
}
