// Finding the logs whose hashes are on a board.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { RecordedLog } from '../journal/pointers.js';
import { checkLogStem, stemOfCheckLog } from '../landing/check-log.js';
import { messageOf } from '../protocol/errors.js';
import { logFolders, logName } from '../run/logs.js';
import { isAbsent, sha256OfFile } from './files.js';

export interface LogPlaces {
  dataDir: string;
  /** Folders to look in, beside those that the data folder knows. */
  logs?: readonly string[] | undefined;
}

export type FoundLog = { log: RecordedLog } & (
  | { status: 'found'; path: string }
  | { status: 'missing' | 'changed' | 'unreadable'; why: string }
);

export function describeLog(log: RecordedLog): string {
  if (log.of === 'check') return `the log of the check of tree ${log.tree}`;
  return `the log of ${log.of === 'review' ? 'the review of ' : ''}attempt ${log.attempt.id}`;
}

function nameOf(log: RecordedLog): string {
  if (log.of === 'check') return checkLogStem(log.tree);
  return log.of === 'review' ? log.name : logName(log.item, log.attempt.id);
}

/** The paths of the folders' files, by name. All the checks of one tree go by one name. */
async function listLogs(folders: readonly string[]): Promise<Map<string, string[]>> {
  const paths = new Map<string, string[]>();
  for (const folder of new Set(folders)) {
    for (const name of await readdir(folder).catch((error) =>
      isAbsent(error) ? [] : Promise.reject(error),
    )) {
      const key = stemOfCheckLog(name) ?? name;
      paths.set(key, [...(paths.get(key) ?? []), join(folder, name)]);
    }
  }
  return paths;
}

async function findAmong(log: RecordedLog, paths: readonly string[]): Promise<FoundLog> {
  let failure: string | undefined;
  for (const path of paths) {
    try {
      if ((await sha256OfFile(path)) === log.sha256) return { log, status: 'found', path };
    } catch (error) {
      failure = `cannot be read at ${path}: ${messageOf(error)}`;
    }
  }
  if (failure) return { log, status: 'unreadable', why: failure };
  return paths.length > 0
    ? { log, status: 'changed', why: `has changed: ${paths[0]} does not have the SHA-256 ${log.sha256}` }
    : { log, status: 'missing', why: 'is in no log folder here; if it is elsewhere, give --logs DIR' };
}

export async function findLogs(
  board: string,
  wanted: readonly RecordedLog[],
  { dataDir, logs = [] }: LogPlaces,
): Promise<FoundLog[]> {
  let paths: Map<string, string[]>;
  try {
    paths = await listLogs([...logs, ...logFolders(dataDir, board)]);
  } catch (error) {
    return wanted.map((log) => ({ log, status: 'unreadable', why: `cannot be read: ${messageOf(error)}` }));
  }
  const found: FoundLog[] = [];
  for (const log of wanted) found.push(await findAmong(log, paths.get(nameOf(log)) ?? []));
  return found;
}
