// What a bundle holds. All of it follows from its journal, so the writer and the verifier share this.
import { join } from 'node:path';
import { z } from 'zod';
import type { BoardState } from '../board/state.js';
import { allRows } from '../client/reports.js';
import { isObjectId } from '../git/objects.js';
import { landingLogs, type RecordedLog, resultLog, reviewLog } from '../journal/pointers.js';
import type { Rebuilt } from '../journal/rebuild.js';
import { fromFiles } from '../journal/report-source.js';
import { canonical } from '../log/hash.js';
import { renderPage } from '../reports/html/page.js';
import { PART } from './archive.js';

export const BUNDLE_VERSION = 1;

/** The rest of the manifest is compared with the journal. */
export const MANIFEST = z.object({ bundle: z.int(), release: z.string().regex(/^[\w.+-]{1,64}$/) });

export function manifestText({ name: board, seq, digest }: BoardState, release: string): string {
  return `${canonical({ bundle: BUNDLE_VERSION, release, board, seq, digest })}\n`;
}

/** The DONE record with its addenda, by the names of the parts. An open board has none. */
export function recordParts({ record, addenda }: BoardState): [name: string, text: string][] {
  if (!record) return [];
  return [
    [PART.record, `${canonical({ record, addenda })}\n`],
    [PART.recordText, [record, ...addenda].map(({ text }) => `${text}\n`).join('')],
  ];
}

/** The page that `report --from` draws of the folder's journal. */
export async function pageText(folder: string, name: string): Promise<string> {
  const source = await fromFiles([join(folder, PART.journal)], name, () => {});
  const { rows: attention } = await allRows(source.ask, { name: 'attention' });
  return renderPage({ name, ...(await source.history()), attention });
}

/** Logs and commits may repeat any text or name, and cannot be edited without losing their hashes. */
export function whyWithheld({ redacted, erased }: Rebuilt): string | undefined {
  if (redacted) return 'they would give away what was redacted';
  return erased > 0 ? 'they may repeat the text that was erased' : undefined;
}

/** An attempt's log has all that its agent printed, so it goes in only where it has the item's only check. */
export function checkLogs(board: BoardState): RecordedLog[] {
  const checkedByRunner = board.items.all.filter(
    ({ landing, result }) => !landing?.check && result?.trace?.check,
  );
  return [
    ...landingLogs(board),
    ...checkedByRunner.flatMap(resultLog),
    ...board.items.all.flatMap(reviewLog),
  ];
}

/** Where the last landing left the target. Nothing if none has landed. */
export function landedTip({
  settings: { land: branch },
  landing: { tip: commit },
}: BoardState): { branch: string; commit: string } | undefined {
  return branch !== undefined && commit !== null ? { branch, commit } : undefined;
}

/** Git gets the id as an argument, and a journal may be anybody's. */
export function requireObjectId(commit: string): void {
  if (!isObjectId(commit)) throw new Error('the journal names a commit by something that is not its hash');
}
