// Evidence is a pointer that someone else can follow: a URL, something in git, or a path.
import { fileURLToPath } from 'node:url';

export type Evidence = { sha256?: string } & (
  | { kind: 'url'; url: string }
  /** `commit` is a hash, or a ref if no hash was given. */
  | { kind: 'git'; commit: string; ref?: string; path?: string }
  | { kind: 'path'; path: string }
);

export const EVIDENCE_RULE =
  'a URL, git:COMMIT, git:BRANCH@COMMIT, git:COMMIT:PATH or a path, which may end in #sha256=HASH';

const HASH = /[#@]sha256[=:](.*)$/i;
const GIT = /^git:(?:(?<ref>[^\s:]+)@(?<hash>[0-9a-f]{4,64})|(?<name>\w[^\s:~^?*[\\]*))(?::(?<path>.+))?$/;
// One letter is a Windows drive.
const URI = /^(?:[A-Za-z][\w+.-]+:\/\/|[a-z][a-z0-9+-]+:)\S+$/;
const ROOTED = /^(?:\.{0,2}|~|[A-Za-z]:)[/\\]/;
const FILE_IN_FOLDER = /^\S+\/[^,;!?]*\.\w{1,8}$/;
/** A section, a test's name, or lines. */
const PLACE_IN_FILE = /(?<=\.\w{1,8})(?:#[\w-]+|::\S+)$|(?::\d+(?:-\d+)?){1,2}$/;
const FOLDER_OR_EXTENSION = /[/\\]|\.[\p{L}\p{N}]/u;
const TWO_WORDS = /^\p{L}+:\p{L}+$/u;
/** Each could name a file, but is far more likely to be a claim that there is nothing to look at. */
const STOCK_ANSWER =
  /^(?:ok(?:ay)?|done|yes|no|true|false|lgtm|pass(?:ed|es)?|fail(?:ed|s)?|fine|good|green|works|none|null|undefined|n\/?a|tbd|todo|verified|checked|tested|trust[-_]?me)[.!]*$/i;

function parsePath(text: string): Evidence | undefined {
  const path = text.replace(PLACE_IN_FILE, '');
  if (ROOTED.test(path)) return { kind: 'path', path };
  if (/^[{["'<`]/.test(path) || STOCK_ANSWER.test(path) || !/[\p{L}\p{N}]/u.test(path)) return undefined;
  // A sentence has spaces too.
  return !/\s/.test(path) || FILE_IN_FOLDER.test(path) ? { kind: 'path', path } : undefined;
}

function parseFileUrl(url: string): Evidence {
  try {
    return { kind: 'path', path: fileURLToPath(url) };
  } catch {
    return { kind: 'url', url };
  }
}

function parseTarget(text: string): Evidence | undefined {
  if (/^git:(?!\/\/)/.test(text)) {
    const { ref, hash, name, path } = GIT.exec(text)?.groups ?? {};
    const commit = hash ?? name;
    return commit ? { kind: 'git', commit, ...(ref && { ref }), ...(path && { path }) } : undefined;
  }
  if (TWO_WORDS.test(text)) return undefined;
  if (text.startsWith('file:/')) return parseFileUrl(text);
  return URI.test(text) ? { kind: 'url', url: text } : parsePath(text);
}

/** Takes a bare word for a path, since an artifact may be `Makefile`, and an effect's `ref` an id such as `PROJ-7`. */
export function parsePointer(text: string): Evidence | undefined {
  const [suffix = '', sha256] = HASH.exec(text) ?? [];
  const pointer = parseTarget(text.slice(0, text.length - suffix.length));
  if (sha256 === undefined) return pointer;
  return pointer && /^[0-9a-f]{64}$/i.test(sha256) ? { ...pointer, sha256: sha256.toLowerCase() } : undefined;
}

/**
 * Nothing for text that is no pointer, which a board of rules version 1 may hold. Evidence makes an item count as
 * verified, so a bare word such as `looks-good` is not taken for a file's name.
 */
export function parseEvidence(text: string): Evidence | undefined {
  const pointer = parsePointer(text);
  const isBareWord = pointer?.kind === 'path' && pointer.path === text && !FOLDER_OR_EXTENSION.test(text);
  return isBareWord ? undefined : pointer;
}
