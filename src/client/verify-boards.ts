// Verifies one board or all, and then moves the anchor and notes the time of those with no problem.

import { AnchorFile } from '../journal/anchor.js';
import { type LeftOut, leftOut } from '../journal/left-out.js';
import { noteVerified } from '../journal/verified-times.js';
import { type Against, type Verification, verifyBoard } from '../journal/verify.js';
import { type BaseVerification, verifyBase } from '../journal/verify-base.js';
import type { Head } from '../log/envelope.js';
import { WorkboardError } from '../protocol/errors.js';
import { LIMITS } from '../protocol/limits.js';
import type { Client } from './client.js';
import { pages } from './pages.js';

interface VerifyOptions extends Omit<Against, 'anchor'> {
  /** Left out, every board. */
  board?: string;
  /** The path of the file that keeps each board's verified position. */
  anchor?: string;
  /** Moves the anchor even to a history that went back. */
  acceptLoss?: boolean;
  metricsFile?: string;
  onResult(result: Verification): void;
}

/** A history that is sound, but lacks entries that the anchor has seen. */
type Loss = { accepted: false } | { accepted: true; oldAnchor: string };

/** With the boards that only the anchor still knows. */
async function allBoards(client: Client, anchored: Iterable<string>): Promise<string[]> {
  const names = new Set(anchored);
  for await (const { boards } of pages((cursor) => client.boards({ cursor, limit: LIMITS.page })))
    for (const { name } of boards) names.add(name);
  return [...names].sort();
}

function headsOf(results: readonly Verification[]): Map<string, Head> {
  return new Map(results.map(({ board, seq, digest }) => [board, { seq, digest }]));
}

/** What others say of a board does not make its own history less sound. */
function isSound({ problems, differences }: Verification): boolean {
  return problems.length === 0 && differences.every(({ source }) => source === 'outside');
}

async function moveAnchor(
  file: AnchorFile,
  results: readonly Verification[],
  acceptLoss = false,
): Promise<Loss | undefined> {
  const sound = results.filter(isSound);
  const lost = sound.filter(({ loss }) => loss !== null);
  const whole = sound.filter(({ loss }) => loss === null);
  const oldAnchor = lost.length > 0 && acceptLoss ? await file.acceptLoss(headsOf(lost)) : undefined;
  if (whole.length > 0) await file.advance(headsOf(whole));
  if (lost.length === 0) return undefined;
  return oldAnchor === undefined ? { accepted: false } : { accepted: true, oldAnchor };
}

export async function verifyBoards(
  client: Client,
  { board, outside, readTarget, followEvidence, anchor, acceptLoss, metricsFile, onResult }: VerifyOptions,
): Promise<{ results: Verification[]; loss: Loss | undefined }> {
  const file = anchor === undefined ? undefined : new AnchorFile(anchor, client.namespace);
  const anchors = (await file?.read()) ?? new Map<string, Head>();
  const results: Verification[] = [];
  for (const name of board === undefined ? await allBoards(client, anchors.keys()) : [board]) {
    const result = await verifyBoard(client, name, {
      anchor: anchors.get(name),
      outside,
      readTarget,
      followEvidence,
    });
    results.push(result);
    onResult(result);
  }
  const loss = file && (await moveAnchor(file, results, acceptLoss));
  const clean = results.filter((result) => result.clean).map((result) => result.board);
  if (metricsFile !== undefined && clean.length > 0)
    await noteVerified(metricsFile, client.namespace, clean, Date.now());
  return { results, loss };
}

/** Verifies the knowledge bases that are named, or else all. A service or a credential may not offer them. */
export async function verifyBases(
  client: Client,
  named?: readonly string[],
): Promise<{ bases: BaseVerification[]; left: LeftOut[] }> {
  const [bases, left]: [BaseVerification[], LeftOut[]] = [[], []];
  const leaveOut = (what: string) => (error: unknown) => {
    if (!(error instanceof WorkboardError)) throw error;
    left.push(leftOut('knowledge', `${what}: ${error.message}`));
    return [];
  };
  const listAll = async (): Promise<string[]> => {
    const names: string[] = [];
    for await (const page of pages((cursor) => client['kb-bases']({ cursor }))) names.push(...page.bases);
    return names;
  };
  for (const name of named ?? (await listAll().catch(leaveOut('the knowledge bases'))))
    await verifyBase(client, name).then((base) => bases.push(base), leaveOut(`the knowledge base ${name}`));
  return { bases, left };
}
