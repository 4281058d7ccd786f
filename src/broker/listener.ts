import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, createServer, isIP, isIPv4, isIPv6 } from 'node:net';
import { hostname } from 'node:os';
import { readSetting } from '../client/credentials.js';
import { invalid, messageOf, WorkboardError } from '../protocol/errors.js';
import type { BrokerState } from './state.js';

export const USUAL_PORT = 4222;

/** The paths of PEM files. `ca` is what clients are told to trust; a self-signed certificate needs none. */
export interface TlsFiles {
  cert: string;
  key: string;
  ca?: string;
}

/** Refuses to listen beyond loopback without both TLS and credentials, unless told to. */
export function checkExposure(
  host: string,
  guards: { tls?: TlsFiles; auth: boolean; insecure?: boolean },
): void {
  const loopback = host === 'localhost' || host === '::1' || (isIPv4(host) && host.startsWith('127.'));
  if (loopback || guards.insecure || (guards.tls && guards.auth)) return;
  const lack = guards.auth
    ? 'TLS, so secrets would cross the network in the clear. Give --listen-cert and --listen-key'
    : 'credentials. Leave out --no-auth';
  throw invalid('host', `refusing to listen on ${host} without ${lack}, or accept the risk with --insecure`);
}

/** The first of these ports that is free, where 0 stands for any. */
export async function firstFreePort(host: string, ports: number[]): Promise<number> {
  for (const port of ports) {
    try {
      return await probe(host, port);
    } catch (cause) {
      if ((cause as NodeJS.ErrnoException).code === 'EADDRINUSE') continue;
      const message = `cannot listen on ${host}, port ${port}: ${messageOf(cause)}`;
      throw new WorkboardError('INVALID_REQUEST', message, {}, { cause });
    }
  }
  throw new WorkboardError(
    'UNAVAILABLE',
    `port ${ports[0]} on ${host} is in use; choose another with --port`,
  );
}

async function probe(host: string, port: number): Promise<number> {
  // Clients of an earlier run keep dialling, and one left connected would hold the close open.
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(port, host), 'listening');
  const bound = (server.address() as AddressInfo).port;
  await once(server.close(), 'close');
  return bound;
}

/** How clients on this machine, and on others, reach and recognise a server that listens here. */
export function addressesOf(
  host: string,
  port: number,
  tls?: TlsFiles,
): Pick<BrokerState, 'local' | 'advertised'> {
  const everywhere = host === '0.0.0.0' || host === '::';
  const url = (name: string): string =>
    `${tls ? 'tls' : 'nats'}://${isIPv6(name) ? `[${name}]` : name}:${port}`;
  const here = everywhere ? '127.0.0.1' : host;
  if (!tls)
    return { local: { server: url(here) }, advertised: { server: url(everywhere ? hostname() : host) } };

  const { certificate, ca } = readTrust(tls);
  const covers = (name: string): boolean =>
    Boolean(isIP(name) ? certificate.checkIP(name) : certificate.checkHost(name));
  const named = [...(certificate.subjectAltName ?? '').matchAll(/(?:DNS|IP Address):([^,\s]+)/g)].map(
    ([, name]) => name,
  );
  const certified = [hostname(), ...named, /^CN=(.+)$/m.exec(certificate.subject)?.[1]]
    .map((name) => name?.replace('*', 'workboard') ?? '')
    .filter((name) => name !== '' && covers(name));
  const outward = certified.find((name) => !/^(localhost$|127\.)/.test(name)) ?? hostname();
  const at = (name: string) => ({ server: url(name), ca, tls_name: covers(name) ? undefined : certified[0] });
  return { local: at(here), advertised: at(everywhere ? outward : host) };
}

function readTrust(tls: TlsFiles): { certificate: X509Certificate; ca?: string } {
  readSetting(tls.key, 'tlsKey');
  const certificate = parseCertificate(readSetting(tls.cert, 'tlsCert'), tls.cert);
  if (!tls.ca) {
    return {
      certificate,
      ca: certificate.verify(certificate.publicKey) ? certificate.toString() : undefined,
    };
  }
  // This goes into every credential file, so a key kept in the same file must stay behind.
  const blocks = readSetting(tls.ca, 'tlsCa').match(
    /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g,
  );
  const ca = `${blocks?.join('\n')}\n`;
  parseCertificate(ca, tls.ca);
  return { certificate, ca };
}

function parseCertificate(pem: string, path: string): X509Certificate {
  try {
    return new X509Certificate(pem);
  } catch (cause) {
    throw invalid('tls', `${path} holds no PEM certificate`, cause);
  }
}
