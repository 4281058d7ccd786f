import { isIP } from 'node:net';
import { resolve } from 'node:path';
import { checkServerIdentity, type ConnectionOptions as NodeTlsOptions } from 'node:tls';
import type { ConnectionOptions, TlsOptions } from '@nats-io/transport-node';
import { invalid } from '../protocol/errors.js';
import {
  type CredentialFile,
  percentDecoded,
  readCredential,
  readSetting,
  renewable,
} from './credentials.js';
import { type ConnectionSettings, DEFAULT_SERVER } from './settings.js';

interface ResolvedSettings {
  options: ConnectionOptions;
  /** The URLs without their secrets, fit to print. */
  server: string;
  file?: CredentialFile;
}

/** Turns settings into the NATS client's options, reading the files that they name. */
export function resolveSettings(settings: ConnectionSettings): ResolvedSettings {
  const credential = settings.creds ? readCredential(settings.creds) : undefined;
  const file = credential && 'file' in credential ? credential.file : undefined;
  const urls = (settings.server || file?.server || DEFAULT_SERVER).split(',').map(parseServer);
  const servers = urls.map((url) => `${url.protocol}//${url.hostname}:${url.port || 4222}`);
  const options: ConnectionOptions = { servers, inboxPrefix: file?.inbox_prefix ?? settings.inboxPrefix };
  Object.assign(
    options,
    credential && settings.creds ? renewable(settings.creds, credential) : login(settings, urls),
  );
  if (settings.jsDomain && !/^[^\s.*>]+$/.test(settings.jsDomain))
    throw invalid('jsDomain', 'a JetStream domain is one word, without . * or >');
  const tls = tlsOptions(settings, urls, file);
  if (tls) options.tls = tls as ConnectionOptions['tls'];
  return { options, server: servers.join(','), file };
}

function parseServer(text: string): URL {
  const given = text.trim();
  const whole = given.includes('://') ? given : `nats://${given}`;
  const url = URL.canParse(whole) ? new URL(whole) : undefined;
  // An unescaped / ? or # in a password would make the part before it pass for the address.
  const plain = url?.hostname && url.pathname.length <= 1 && url.search === '' && url.hash === '';
  if (url && plain && ['nats:', 'tls:'].includes(url.protocol)) return url;
  throw invalid(
    'server',
    'the server must be a URL like nats://host:4222 or tls://host:4222, with any secret in it percent-encoded',
  );
}

function login({ token, user, password }: ConnectionSettings, urls: URL[]): ConnectionOptions {
  if (user) return { user, pass: password };
  if (token) return { token };
  const url = urls.find(({ username }) => username !== '');
  if (!url) return {};
  const pass = percentDecoded(url.password) || password;
  return pass ? { user: percentDecoded(url.username), pass } : { token: percentDecoded(url.username) };
}

function tlsOptions(
  settings: ConnectionSettings,
  urls: URL[],
  file?: CredentialFile,
): (NodeTlsOptions & TlsOptions) | undefined {
  const { tlsCa, tlsCert, tlsKey, tlsFirst } = settings;
  if (Boolean(tlsCert) !== Boolean(tlsKey))
    throw invalid(tlsCert ? 'tlsKey' : 'tlsCert', 'a client certificate and its key must be given together');
  const ca = tlsCa ? readSetting(tlsCa, 'tlsCa') : file?.ca;
  const isAskedFor =
    ca || tlsCert || tlsFirst || file?.tls_name || urls.some((url) => url.protocol === 'tls:');
  if (!isAskedFor) return undefined;
  if (tlsCert && tlsKey) {
    readSetting(tlsCert, 'tlsCert');
    readSetting(tlsKey, 'tlsKey');
  }
  const hosts = urls.map((url) => url.hostname.replace(/^\[|\]$/g, ''));
  // The NATS client checks a server that it dialled by IP address against the name "localhost".
  const addresses = hosts.filter((host) => isIP(host) !== 0);
  return {
    ...(ca && { ca }),
    // By their paths, so that each reconnection reads them again.
    ...(tlsCert && tlsKey && { certFile: resolve(tlsCert), keyFile: resolve(tlsKey) }),
    ...(tlsFirst && { handshakeFirst: true }),
    checkServerIdentity(host, certificate) {
      const names = host === 'localhost' ? [...addresses, ...hosts.filter((name) => name === host)] : [];
      if (names.length === 0) names.push(host);
      if (file?.tls_name) names.push(file.tls_name);
      const faults = names.map((name) => checkServerIdentity(name, certificate));
      return faults.includes(undefined) ? undefined : faults[0];
    },
  };
}
