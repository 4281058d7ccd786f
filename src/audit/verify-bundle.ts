// `verify FILE`: checks a bundle with no server and no repository.
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Difference } from '../journal/facts.js';
import { goneFromHistory, type LeftOut, leftOut } from '../journal/left-out.js';
import { compareOutside, type OutsideRecord, outsideLeftOut } from '../journal/outside.js';
import { type EvidenceCheck, notFollowed, type Pointer, pointersInForce } from '../journal/pointers.js';
import { type Rebuilt, rebuildFiles } from '../journal/rebuild.js';
import type { Verification } from '../journal/verify.js';
import { DamagedJournal } from '../log/format.js';
import { sha256 } from '../log/hash.js';
import { explained } from '../os/files.js';
import { hasCode, invalid, messageOf } from '../protocol/errors.js';
import { jsonOf } from '../protocol/text.js';
import {
  makePartsFolder,
  PART,
  pack,
  requireWithinLimits,
  startsAsBundle,
  sumsOf,
  sumsText,
  unpack,
} from './archive.js';
import { checkParts, type PartFindings, type Unpacked } from './bundle-parts.js';
import { BUNDLE_VERSION, MANIFEST } from './contents.js';
import { followPointers, type RepositoryChoice } from './evidence.js';
import { inTemporaryFolder, sha256OfChunks, sha256OfFile } from './files.js';
import { type WorkResult, workResults } from './results.js';

const MAX_MANIFEST_BYTES = 4096;

export interface BundleVerification {
  file: string;
  /** Of the whole file. */
  sha256: string;
  /** No problem was found. */
  clean: boolean;
  /** Nothing was left out. */
  complete: boolean;
  left_out: LeftOut[];
  /** These four are null if the journal could not be read. */
  board: string | null;
  seq: number | null;
  digest: string | null;
  state_hash: string | null;
  checked: (PartFindings['checked'] & { outside: number | null }) | null;
  problems: string[];
  differences: Difference[];
  merge_conflicts: Verification['merge_conflicts'];
  evidence: EvidenceCheck | null;
  /** Empty if there is a problem. */
  results: WorkResult[];
}

interface Against {
  outside?: OutsideRecord | undefined;
  /** Where to follow the board's pointers from, if they are to be followed. */
  evidence?: RepositoryChoice | undefined;
}

/** A fault of the bundle that leaves nothing more to check. */
class BrokenBundle extends Error {}

async function readRelease(folder: string): Promise<string> {
  const path = join(folder, PART.manifest);
  const isSmall = (await stat(path)).size <= MAX_MANIFEST_BYTES;
  const manifest = MANIFEST.safeParse(isSmall && jsonOf(await readFile(path, 'utf8'))).data;
  if (!manifest) throw new BrokenBundle(`${PART.manifest} cannot be read`);
  if (manifest.bundle > BUNDLE_VERSION)
    throw new BrokenBundle(`it is from a newer version (${manifest.bundle}); upgrade Workboard`);
  return manifest.release;
}

async function readJournal(folder: string): Promise<Rebuilt> {
  try {
    return await rebuildFiles([join(folder, PART.journal)]);
  } catch (error) {
    if (!(error instanceof DamagedJournal)) throw error;
    throw new BrokenBundle(error.message.replaceAll(`${folder}/`, ''));
  }
}

/** Adds what is wrong with the archive itself to `problems`. */
async function openArchive(
  file: string,
  fileSha256: string,
  folder: string,
  problems: string[],
): Promise<Unpacked> {
  const names = await unpack(file, folder).catch(async (error: unknown) => {
    // A full temporary folder is no fault of the bundle's.
    if (hasCode(error, 'LIMIT_EXCEEDED') || (error instanceof Error && 'syscall' in error))
      throw explained(error, `cannot unpack ${file}`);
    if (await startsAsBundle(file)) throw new BrokenBundle(`it is not a whole bundle: ${messageOf(error)}`);
    throw new BrokenBundle(
      'it is not a tar file; decompress a bundle first, and check a journal with rebuild',
    );
  });
  const missing = [PART.sums, PART.manifest, PART.journal].find((name) => !names.has(name));
  if (missing) throw new BrokenBundle(`it is not a whole bundle: it has no ${missing}`);
  const sums = await sumsOf(folder, names);
  if ((await sha256OfFile(join(folder, PART.sums))) !== sha256(sumsText(sums)))
    problems.push(`${PART.sums} does not match the files`);
  const [release, rebuilt] = [await readRelease(folder), await readJournal(folder)];
  if ((await sha256OfChunks(pack(folder, names, rebuilt.board.hlc.ms))) !== fileSha256)
    problems.push(
      'the archive is not as export packs it: a header, the padding or the order differs, or bytes were added',
    );
  return { folder, sums, release, rebuilt };
}

type Findings = Omit<BundleVerification, 'file' | 'sha256' | 'clean' | 'complete'>;

async function checkContents(unpacked: Unpacked, { outside, evidence }: Against): Promise<Findings> {
  const { board, stateHash, erased, redacted } = unpacked.rebuilt;
  const parts = await checkParts(unpacked);
  const held = new Set(unpacked.sums.values());
  const followed = evidence && (await followPointers(board, evidence, held));
  const isHeld = ({ text }: Pointer): boolean => held.has(text.split('#sha256=')[1] ?? '');
  return {
    left_out: [
      ...parts.left,
      ...(redacted ? [leftOut('erased_text', 'all names and text, since the journal is redacted')] : []),
      ...goneFromHistory(board, erased),
      ...(outside ? outsideLeftOut(board, outside) : []),
      ...(followed?.left ??
        notFollowed(pointersInForce(board).filter((pointer) => !isHeld(pointer)).length, 0)),
    ],
    board: board.name,
    seq: board.seq,
    digest: board.digest,
    state_hash: stateHash,
    checked: { ...parts.checked, outside: outside?.size ?? null },
    problems: parts.problems,
    merge_conflicts: [...board.mergeConflicts.values()],
    differences: outside ? compareOutside(board, outside) : [],
    evidence: followed ? { pointers: followed.found, logs: 0, problems: followed.problems } : null,
    results: workResults(board, new Set(unpacked.sums.keys())),
  };
}

function nothingChecked({ message }: BrokenBundle): Findings {
  return {
    left_out: [leftOut('bundle', 'all else, since the bundle cannot be read')],
    ...{ board: null, seq: null, digest: null, state_hash: null, checked: null, evidence: null },
    ...{ problems: message.split('\n'), differences: [], merge_conflicts: [], results: [] },
  };
}

async function hashWithinLimits(file: string): Promise<string> {
  try {
    const found = await stat(file);
    if (!found.isFile()) throw invalid('file', `cannot read ${file}: a bundle must be a regular file`);
    requireWithinLimits(file, found.size);
    return await sha256OfFile(file);
  } catch (error) {
    throw explained(error, `cannot read ${file}`);
  }
}

export async function verifyBundle(file: string, against: Against = {}): Promise<BundleVerification> {
  const fileSha256 = await hashWithinLimits(file);
  const ofArchive: string[] = [];
  const found = await inTemporaryFolder(async (parent) =>
    checkContents(await openArchive(file, fileSha256, await makePartsFolder(parent), ofArchive), against),
  ).catch((error: unknown) =>
    error instanceof BrokenBundle ? nothingChecked(error) : Promise.reject(error),
  );
  const problems = [...ofArchive, ...found.problems];
  return {
    file,
    sha256: fileSha256,
    clean: problems.length + found.differences.length + (found.evidence?.problems.length ?? 0) === 0,
    complete: found.left_out.length === 0,
    ...found,
    problems,
    results: problems.length === 0 ? found.results : [],
  };
}
