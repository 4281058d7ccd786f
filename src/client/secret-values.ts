// The secrets that an environment holds, in each form in which a program is likely to print them.
import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { percentDecoded, readCredential } from './credentials.js';

/** A shorter value would match ordinary text too often. */
const LEAST_CHARS = 6;
const SECRET_NAME =
  /SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|WEBHOOK|TOKEN(?![A-Z])|(API|ACCESS|PRIVATE)KEY|_PWD$|(^|_)(KEYS?|PASS|PAT|AUTH|AUTHORIZATION|COOKIE|DSN|JWT|NKEY|CREDS)\d*(_|$)/;
/** These say where a secret is, or how it is used. */
const SETTING_NAME =
  /(?<!WEBHOOK)_UR[LI]$|_(FILE|PATH|DIR|SOCK|HOST|ENDPOINT|USER|USERNAME|NAME|TYPE|METHOD|MODE|PROVIDER|BACKEND|HELPER|STORE|LIMIT|TTL|MS)$|PUBLIC_KEY|^GIT_CONFIG_KEY_\d+$/;
const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/]+)@/g;
/** A token may stand where the user's name does. */
const URL_TOKEN = /:\/\/([^\s/:@]{16,})@/g;

/** Every text that would give away a secret of this environment. */
export function secretTexts(env: NodeJS.ProcessEnv): string[] {
  const values = Object.entries(env).flatMap(([name, value]) => (value ? secretsIn(name, value) : []));
  const forms = [...values, ...credentialSecret(env.NATS_CREDS)].filter(isLongEnough).flatMap(formsOf);
  return [...new Set(forms)].filter(isLongEnough);
}

const isLongEnough = (text: string): boolean => text.length >= LEAST_CHARS;

function secretsIn(name: string, value: string): string[] {
  const inUrls = [...value.matchAll(URL_PASSWORD), ...value.matchAll(URL_TOKEN)].flatMap(([, login = '']) => [
    login,
    percentDecoded(login),
  ]);
  const upper = name.toUpperCase();
  const isPath = (): boolean => isAbsolute(value) && existsSync(value);
  if (!SECRET_NAME.test(upper) || SETTING_NAME.test(upper) || isPath()) return inUrls;
  const lines = value.split(/[\r\n]+/).map((line) => line.trim());
  return [...inUrls, value.trim(), ...lines, value.trim().replace(/^(Bearer|Basic|token) /i, '')];
}

function credentialSecret(path: string | undefined): string[] {
  try {
    const credential = path ? readCredential(path) : undefined;
    return credential && 'file' in credential ? [credential.file.secret] : [];
  } catch {
    // Whoever connects with the file reports what is wrong with it.
    return [];
  }
}

function formsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  const base64 = [bytes.toString('base64'), ...[0, 1, 2].map((offset) => base64Within(bytes, offset))];
  return [
    value,
    // As in a reason, which is one line.
    value.replace(/\p{Cc}+/gu, ' '),
    JSON.stringify(value).slice(1, -1),
    encodeURIComponent(bytes.toString()),
    new URLSearchParams({ v: value }).toString().slice(2),
    ...base64,
    ...base64.map((text) => text.replaceAll('+', '-').replaceAll('/', '_')),
  ];
}

/** The base64 characters that depend on these bytes alone, when other bytes surround them, as in a Basic header. */
function base64Within(bytes: Buffer, offset: number): string {
  const whole = Buffer.concat([Buffer.alloc(offset), bytes]);
  return whole.toString('base64').slice(Math.ceil((offset * 4) / 3), Math.floor((whole.length * 4) / 3));
}
