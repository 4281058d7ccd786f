// Keeping secrets out of the history, which is permanent.
import { LIMITS } from '../protocol/limits.js';
import type { Request, Verb } from '../protocol/verbs/index.js';
import { secretTexts } from './secret-values.js';
import type { ConnectionSettings } from './settings.js';
import type { Span } from './token-shapes.js';

export type Mask = (text: string) => Promise<string>;

const MASK = '***';
/** The shortest part of a secret that is recognised where text was cut. */
const LEAST_PART_CHARS = 12;
/** Every token is a long word, or a part of a URL. Other text is spared the rules, which are slow to load and to run. */
const MAY_HOLD_TOKEN = /\S{16}|:\/\//;

/** The fields in which a program tells what happened, and so may quote its output. */
export const REPORT_FIELDS: readonly string[] = [
  'note',
  'reason',
  'question',
  'unchanged',
  'message',
  'command',
];
/** These give work or an answer to a worker, who needs it as it was written. */
const INSTRUCTIONS: readonly Verb[] = ['post', 'amend', 'answer'];

/** Puts `***` for the values of the secret-looking variables of `env`, and for well-known token shapes. */
export function createMask(env: NodeJS.ProcessEnv): Mask {
  let secrets: string[] | undefined;
  return async (text) => {
    secrets ??= secretTexts(env);
    const known = secrets.flatMap((secret) => [...occurrences(text, secret), ...cutParts(text, secret)]);
    if (!MAY_HOLD_TOKEN.test(text)) return replaceSpans(text, known);
    const { findTokens } = await import('./token-shapes.js');
    return replaceSpans(text, [...known, ...(await findTokens(text))]);
  };
}

/** Masks the secrets of this process's environment, and those of a client's own login. */
export function defaultMask({ creds, server, password, token }: ConnectionSettings): Mask {
  const login = { LOGIN_URL: server, LOGIN_PASSWORD: password, LOGIN_TOKEN: token };
  return createMask({ ...process.env, ...login, ...(creds && { NATS_CREDS: creds }) });
}

/** A write as the client sends it. */
export async function maskWrite<T>(verb: Verb, request: T, mask: Mask): Promise<T> {
  if (INSTRUCTIONS.includes(verb)) return request;
  // A fact goes on to other agents' prompts.
  if (verb.startsWith('kb-')) return maskFields(request, ['value', 'source'], mask);
  if (verb !== 'effect') return maskFields(request, REPORT_FIELDS, mask);
  // An effect's `ref` may be a program's output.
  return (await isRefusedBegin(request as Request<'effect'>)) ? request : maskFields(request, ['ref'], mask);
}

/** The service refuses a URL with a secret in it. Before the action has run, that is better than a broken pointer. */
async function isRefusedBegin({ status, ref }: Request<'effect'>): Promise<boolean> {
  if (status !== 'begin' || typeof ref !== 'string' || !ref.includes('://')) return false;
  return (await import('../protocol/url-secrets.js')).secretInUrl(ref) !== undefined;
}

/** A copy of a request with all text masked that is in, or under, a field of one of these names. */
export async function maskFields<T>(request: T, fields: readonly string[], mask: Mask): Promise<T> {
  const visit = async (value: unknown, isText: boolean, depth: number): Promise<unknown> => {
    // The service refuses what is longer or deeper.
    if (typeof value === 'string') return isText && value.length <= LIMITS.textBytes ? mask(value) : value;
    if (value === null || typeof value !== 'object' || depth > 2 * LIMITS.dataDepth) return value;
    // A Date or a URL is sent as its text.
    if ('toJSON' in value && typeof value.toJSON === 'function')
      return visit(value.toJSON(), isText, depth + 1);
    if (Array.isArray(value)) return Promise.all(value.map((member) => visit(member, isText, depth + 1)));
    const entries = Object.entries(value).map(async ([name, inner]) => [
      isText ? await visit(name, isText, depth) : name,
      await visit(inner, isText || fields.includes(name), depth + 1),
    ]);
    return Object.fromEntries(await Promise.all(entries));
  };
  return (await visit(request, false, 0)) as T;
}

function occurrences(text: string, part: string): Span[] {
  const spans: Span[] = [];
  for (let at = text.indexOf(part); at !== -1; at = text.indexOf(part, at + 1))
    spans.push([at, at + part.length]);
  return spans;
}

/** Output is often shortened before it gets here, which can leave a secret's start at its end, or the reverse. */
function cutParts(text: string, secret: string): Span[] {
  if (secret.length <= LEAST_PART_CHARS) return [];
  const starts = occurrences(text, secret.slice(0, LEAST_PART_CHARS)).map(([start, end]): Span => {
    while (end < text.length && text[end] === secret[end - start]) end++;
    return [start, end];
  });
  const ends = occurrences(text, secret.slice(-LEAST_PART_CHARS)).map(([start, end]): Span => {
    while (start > 0 && text[start - 1] === secret[secret.length - 1 - (end - start)]) start--;
    return [start, end];
  });
  const isCut = (at: number): boolean => (text[at] ?? '…') === '…';
  return [...starts.filter(([, end]) => isCut(end)), ...ends.filter(([start]) => isCut(start - 1))];
}

function replaceSpans(text: string, spans: Span[]): string {
  let masked = '';
  let done = 0;
  for (const [start, end] of spans.sort(([a], [b]) => a - b)) {
    if (start >= done) masked += text.slice(done, start) + MASK;
    done = Math.max(done, end);
  }
  return masked + text.slice(done);
}
