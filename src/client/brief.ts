import { createHash } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { hasCode, invalid, messageOf, WorkboardError } from '../protocol/errors.js';
import type { Grant, Item } from '../protocol/views.js';
import type { Client } from './client.js';

export const URL_WITH_HOST = /^[a-z][a-z0-9+.-]+:\/\//i;

/** Pins a local file as a brief. */
export async function pinBrief(path: string): Promise<{ ref: string; sha256: string }> {
  try {
    const file = path.startsWith('file:') ? fileURLToPath(path) : path;
    if (URL_WITH_HOST.test(file)) throw new Error('it is not a local file; fetch it, and name your copy');
    // The path may be a poster's, and reading a device or a pipe need never end.
    if (!(await stat(file)).isFile()) throw new Error('it is not a regular file');
    const bytes = await readFile(file);
    return { ref: path, sha256: createHash('sha256').update(bytes).digest('hex') };
  } catch (cause) {
    throw invalid('brief', `the brief ${path} cannot be read (${messageOf(cause)})`, cause);
  }
}

/** Rejects with `NOT_READY` if the file is not the text that the item pinned. By default the file is the brief's `ref`. */
export async function checkBrief(
  { id, brief }: Pick<Item, 'id' | 'brief'>,
  path = brief?.ref,
): Promise<void> {
  if (!brief || path === undefined) return;
  const { sha256 } = await pinBrief(path);
  if (sha256 === brief.sha256.toLowerCase()) return;
  throw new WorkboardError(
    'NOT_READY',
    `the brief ${path} has changed since ${id} pinned it (sha256 ${sha256}, not ${brief.sha256}); get the pinned text, or amend the item`,
    { item: id, why: 'brief' },
  );
}

/** `unread`: there is no such file here, so the worker has yet to get the brief, and must check it then. */
export async function briefStatus(item: Pick<Item, 'id' | 'brief'>): Promise<'fine' | 'changed' | 'unread'> {
  return checkBrief(item).then(
    () => 'fine',
    (error: unknown) => (hasCode(error, 'NOT_READY') ? 'changed' : 'unread'),
  );
}

export function unreadBriefNotice({ brief }: Pick<Item, 'brief'>): string {
  return `The brief ${brief?.ref} is no file here. Fetch it, and work from it only if its SHA-256 is ${brief?.sha256}.`;
}

/** It names no item, so one answer reopens all that pinned the same text. */
export function briefQuestion({ brief }: Pick<Item, 'brief'>, fault: 'has changed' | 'has gone'): string {
  return `The brief ${brief?.ref} ${fault} since it was pinned (sha256 ${brief?.sha256}). Put that text back, or pin the new one with amend --brief, and then answer.`;
}

/** With no report, a capped attempt would go on counting against the budget at its cap. */
export function costOfNoWork({ attempts }: Item): { usd: number } | undefined {
  return attempts.at(-1)?.cap_usd === undefined ? undefined : { usd: 0 };
}

/**
 * Blocks a claimed item on its changed brief, which uses up no attempt. If it were only given back, it would be
 * the next to be claimed, for ever.
 */
export async function blockOnBrief(client: Client, board: string, { item, attempt }: Grant): Promise<void> {
  const request = {
    item: item.id,
    attempt,
    question: briefQuestion(item, 'has changed'),
    cost: costOfNoWork(item),
  };
  // If the question was answered before, the first `block` only returns that answer, and the brief is still wrong.
  while (!(await client.block(board, request)).blocked);
}
