import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Authenticator, ConnectionOptions } from '@nats-io/transport-node';
import { nats } from '../link/nats.js';
import { invalid } from '../protocol/errors.js';
import { hasFields } from '../protocol/shape.js';

/** The file that `workboard user add` writes: JSON, so that an adapter in any language can read it. */
export interface CredentialFile {
  workboard_credential: 1;
  server: string;
  /** The NATS user, and the actor. The service's and the owner's start with `_`, which no actor can. */
  name: string;
  /** The NATS password. */
  secret: string;
  namespace: string;
  inbox_prefix: string;
  /** The certificate to trust, as PEM. */
  ca?: string | undefined;
  /** The name on the server's certificate, where that is not the host in `server`. */
  tls_name?: string | undefined;
}

export type Credential = { file: CredentialFile } | { authenticator: Authenticator; expires: boolean };

function parseCredentialFile(text: string): CredentialFile {
  const file: unknown = JSON.parse(text);
  const login = { server: 'string', name: 'string', secret: 'string' } as const;
  const place = { namespace: 'string', inbox_prefix: 'string', ca: 'string?', tls_name: 'string?' } as const;
  if (
    hasFields<CredentialFile>(file, { workboard_credential: 'number', ...login, ...place }) &&
    file.workboard_credential === 1 &&
    !Object.values(file).includes('')
  )
    return file;
  throw new Error('a field is missing or empty');
}

/** Reads a Workboard credential file, a NATS .creds file or an nkey seed. No message quotes the content. */
export function readCredential(path: string): Credential {
  const text = readSetting(path, 'creds').replaceAll('\r\n', '\n').trim();
  try {
    if (text.startsWith('{')) return { file: parseCredentialFile(text) };
    const seed = /^SU[A-Z2-7]{56}$/m.exec(text)?.[0] ?? '';
    const expires = text.includes('NATS USER JWT');
    const authenticator = expires
      ? nats.credsAuthenticator(Buffer.from(`${text}\n`))
      : nats.nkeyAuthenticator(Buffer.from(seed));
    // A damaged seed would otherwise show only as a failure to connect.
    authenticator('');
    return { authenticator, expires };
  } catch {
    throw invalid(
      'creds',
      `${path} is not a whole Workboard credential file, NATS .creds file or nkey seed; copy it again`,
    );
  }
}

/** Logs in with what the file holds at each reconnection, so that it can be renewed in place. */
export function renewable(path: string, first: Credential): ConnectionOptions {
  const absolute = resolve(path);
  let credential = first;
  const authenticator: Authenticator = (nonce) => {
    try {
      credential = readCredential(absolute);
    } catch {
      // The file is gone or half written, and its last content may still be good.
    }
    return 'file' in credential
      ? { user: credential.file.name, pass: credential.file.secret }
      : credential.authenticator(nonce);
  };
  // By default the NATS client gives up at the second refusal, and a JWT may be renewed only after it has expired.
  return { authenticator, ignoreAuthErrorAbort: 'expires' in first && first.expires };
}

/** Reads the file that a setting names. */
export function readSetting(path: string, field: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    // A secret pasted where its path belongs must not be echoed.
    const shown = /^\s*(\{|-----|SU[A-Z2-7]{56})/.test(path) ? '(give its path, not its content)' : path;
    const message = `cannot read the ${field} file ${shown}: ${(error as NodeJS.ErrnoException).code}`;
    throw invalid(field, message);
  }
}

/** A name or a password from a URL. One that is not validly encoded is taken as it is. */
export function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
