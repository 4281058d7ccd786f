// Following one pointer to a file or into a repository. Nothing is fetched.
import { stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { isAbsolute, posix, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { URL_WITH_HOST } from '../client/brief.js';
import { type GitObject, sha256OfBlob } from '../git/objects.js';
import type { Pointer } from '../journal/pointers.js';
import { type Evidence, parsePointer } from '../protocol/evidence.js';
import { isAbsent, sha256OfFile } from './files.js';

/** Where a pointer may lead, in the order in which the places are tried. */
export interface Route {
  files: string[];
  /** Names of git objects. */
  objects: string[];
  sha256: string | undefined;
}

export interface Surroundings {
  cwd: string;
  /** `top` is the checkout's top folder, or the repository if it is bare. `prefix` leads from there to `cwd`. */
  repository: { top: string; prefix: string; isShallow: boolean } | undefined;
}

/** `why` goes after the pointer in a sentence. */
export type Unfollowed = { status: 'url' | 'not_followed'; why: string };
export type Outcome = { status: 'found' } | { status: 'dangles' | 'changed'; why: string } | Unfollowed;

/** Git gives up on all its input at a path that leads out of the repository. */
function inCommit(commit: string, paths: readonly string[]): string[] {
  const inside = paths.map((path) => posix.normalize(path)).filter((path) => !/^(\/|\.\.(\/|$))/.test(path));
  return inside.map((path) => `${commit}:${path.replace(/^\.(\/|$)|\/$/, '')}`);
}

function fileRoute(
  path: string,
  sha256: string | undefined,
  commit: string | undefined,
  around: Surroundings,
): Route {
  const { cwd, repository } = around;
  if (isAbsolute(path) || !repository) return { files: [resolve(cwd, path)], objects: [], sha256 };
  const objects = commit ? inCommit(commit, [repository.prefix + path, path]) : [];
  return { files: [resolve(cwd, path), resolve(repository.top, path)], objects, sha256 };
}

/** A brief's path is whatever its poster's file was called, and need not pass as evidence. */
function briefTarget(ref: string): Evidence {
  if (ref.startsWith('file:')) return { kind: 'path', path: fileURLToPath(ref) };
  return URL_WITH_HOST.test(ref) ? { kind: 'url', url: ref } : { kind: 'path', path: ref };
}

/** Throws at a brief whose `file:` URL names no local file. */
export function routeOf(
  { role, text, sha256: pinned, commit }: Pointer,
  around: Surroundings,
): Route | Unfollowed {
  const parsed = parsePointer(text);
  const target = role === 'brief' && parsed?.kind !== 'git' ? briefTarget(text) : parsed;
  if (!target) return { status: 'not_followed', why: 'is not a URL, a commit or a path' };
  if (target.kind === 'url') return { status: 'url', why: 'is a URL, and was not followed' };
  const sha256 = (pinned ?? target.sha256)?.toLowerCase();
  if (target.kind === 'path')
    return fileRoute(target.path.replace(/^~(?=\/)/, homedir), sha256, commit, around);
  if (!around.repository)
    return { status: 'not_followed', why: 'needs a repository; run verify in one, or give --repository DIR' };
  const objects =
    target.path === undefined ? [`${target.commit}^{commit}`] : inCommit(target.commit, [target.path]);
  return { files: [], objects, sha256 };
}

function compared(actual: string, wanted: string): Outcome {
  return actual === wanted
    ? { status: 'found' }
    : { status: 'changed', why: `has changed: its SHA-256 is ${actual}, not ${wanted}` };
}

/** `known` has those of the route's objects that the repository has. Throws if what is there cannot be read. */
export async function follow(
  { files, objects, sha256 }: Route,
  known: ReadonlyMap<string, GitObject>,
  { repository }: Surroundings,
): Promise<Outcome> {
  for (const path of files) {
    const found = await stat(path).catch((error) => (isAbsent(error) ? undefined : Promise.reject(error)));
    if (!found) continue;
    if (found.isFile()) return sha256 ? compared(await sha256OfFile(path), sha256) : { status: 'found' };
    return found.isDirectory() && !sha256
      ? { status: 'found' }
      : { status: 'dangles', why: `dangles: ${path} is not a regular file` };
  }
  const object = objects.map((name) => known.get(name)).find(Boolean);
  if (!object && repository?.isShallow && files.length === 0)
    return { status: 'not_followed', why: 'is not in this shallow clone; run git fetch --unshallow' };
  if (!object || !repository)
    return {
      status: 'dangles',
      why: files[0] ? `dangles: there is no ${files[0]}` : `dangles: ${repository?.top} does not have it`,
    };
  if (!sha256) return { status: 'found' };
  if (object.type === 'blob') return compared(await sha256OfBlob(repository.top, object), sha256);
  return { status: 'not_followed', why: `has a SHA-256, but names a ${object.type} and not a file` };
}
