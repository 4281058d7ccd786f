// What the files of a change mean: which are protected, which are held, and which to reserve.
import { globMatcher } from '../board/globs.js';
import { PathSet } from '../board/paths.js';
import type { FileChange } from '../git/changes.js';
import { LIMITS } from '../protocol/limits.js';
import { isProjectFile } from '../runner/project-files.js';
import type { Queue } from './options.js';

const TEST_FOLDER = /(^|\/)(tests?|__tests?__|spec|e2e|androidTest|integrationTest|[^/]+\.Tests?)\//i;
const TEST_NAMES = [
  /[._-](tests?|spec|unittest|cy|e2e)\.\w+$/,
  /^(tests?|conftest)\.\w+$/,
  /^test[_-][^.]+\.\w+$/,
  /[a-z\d](Tests?|Spec|Suite|IT)\.(java|kt|scala|groovy|cs|fs|vb|php|swift|m|mm|cpp|hs)$/,
  /^Test[A-Z]\w*\.(java|kt)$/,
  /(_SUITE\.erl|\.t|\.bats|\.feature)$/,
];
const DOCUMENT = /\.(md|rst|txt|adoc)$/i;

function hasTestName(path: string): boolean {
  const name = path.slice(path.lastIndexOf('/') + 1);
  return !DOCUMENT.test(name) && TEST_NAMES.some((pattern) => pattern.test(name));
}

export function isTestFile(path: string): boolean {
  return TEST_FOLDER.test(path) || hasTestName(path);
}

function removesTest({ before, after }: FileChange): boolean {
  if (before === undefined || !isTestFile(before)) return false;
  // `a.test.js` is not run as `a.test.js.off`, even in the same folder.
  return after === undefined || !(hasTestName(before) ? hasTestName(after) : isTestFile(after));
}

/** Both names of a renamed file count. */
export function pathsOf(changes: readonly FileChange[]): string[] {
  return [...new Set(changes.flatMap(({ before, after }) => [before ?? [], after ?? []].flat()))];
}

/** The files whose change needs a person's pass. */
export function protectedFiles(changes: readonly FileChange[], globs: readonly string[]): string[] {
  const removed = changes.filter(removesTest).flatMap(({ before }) => before ?? []);
  const isProtected = globMatcher(globs);
  // The project's own files have the check and the prompt of the next run.
  const changed = pathsOf(changes).filter((path) => isProtected(path) || isProjectFile(path));
  return [...new Set([...changed, ...removed])];
}

/** The files that someone else holds. A holder is never kept back, so for one there are none. */
export function filesHeldByOthers(
  item: string,
  files: readonly string[],
  reserved: Queue['reserved'],
): string[] {
  if (reserved.some((holder) => holder.item === item)) return [];
  const held = new PathSet(reserved.flatMap(({ paths }) => paths));
  return files.filter((file) => held.overlaps(file));
}

/** As many of the files as a request can name. */
export function someFiles(files: readonly string[]): string[] {
  return files.filter((file) => file.length <= LIMITS.pathChars).slice(0, LIMITS.paths);
}

/** The files, or if a request cannot name them all, the deepest folders that cover them. */
export function coveringPaths(files: readonly string[]): string[] {
  const split = files.map((file) => file.split('/'));
  for (let depth = split.reduce((most, { length }) => Math.max(most, length), 1); depth > 0; depth--) {
    const paths = [...new Set(split.map((parts) => parts.slice(0, depth).join('/')))];
    if (someFiles(paths).length === paths.length) return paths;
  }
  return ['.'];
}
