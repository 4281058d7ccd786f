import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { aptSources } from '../../src/broker/apt.js';
import { fetchServer, findServer } from '../../src/broker/binary.js';
import { releaseName, releaseSource } from '../../src/broker/release.js';
import { atLeast, EMBEDDED_VERSION } from '../../src/protocol/server-version.js';
import { fixtures } from './support.js';

const { folder, later } = fixtures();
const quiet = () => {};
const filesIn = (path: string) =>
  readdirSync(path, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
afterEach(() => vi.unstubAllEnvs());

/** Finding a server asks it only for its version. */
function program(version: string, place = folder()) {
  mkdirSync(place, { recursive: true });
  writeFileSync(join(place, 'nats-server'), `#!/bin/sh\necho 'nats-server: v${version}'\n`, { mode: 0o755 });
  return place;
}

async function releaseSite({ version = EMBEDDED_VERSION, tampered = false, silent = false } = {}) {
  const [staging, cache] = [folder(), folder()];
  vi.stubEnv('XDG_CACHE_HOME', cache);
  program(version, join(staging, releaseName()));
  const archive = execFileSync('tar', ['-czf', '-', releaseName()], { cwd: staging });
  const sum = createHash('sha256').update(archive).digest('hex');
  const files = {
    [`/v${EMBEDDED_VERSION}/SHA256SUMS`]: `${'0'.repeat(64)}  other.zip\n${sum}  ${releaseName()}.tar.gz\n`,
    [`/v${EMBEDDED_VERSION}/${releaseName()}.tar.gz`]: tampered
      ? Buffer.concat([archive, Buffer.of(0)])
      : archive,
  };
  const requests: string[] = [];
  const server = createServer(({ url = '' }, response) => {
    requests.push(url);
    if (!silent) response.writeHead(files[url] ? 200 : 404, { connection: 'close' }).end(files[url]);
  });
  await new Promise<void>((ready) => server.listen(0, '127.0.0.1', ready));
  later(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests, cache };
}

test('NATS_SERVER_BIN comes before an installed server, and a wrong one is an error', async () => {
  vi.stubEnv('PATH', program('2.16.0'));
  vi.stubEnv('NATS_SERVER_BIN', '');
  expect((await findServer(quiet)).version).toBe('2.16.0');
  vi.stubEnv('NATS_SERVER_BIN', join(program('2.10.23'), 'nats-server'));
  expect((await findServer(quiet)).version).toBe('2.10.23');
  vi.stubEnv('NATS_SERVER_BIN', join(program('2.10.22'), 'nats-server'));
  await expect(findServer(quiet)).rejects.toThrow('2.10.22 is refused');
  vi.stubEnv('NATS_SERVER_BIN', join(folder(), 'missing'));
  await expect(findServer(quiet)).rejects.toThrow(/NATS_SERVER_BIN names .* no such file/);
  vi.stubEnv('NATS_SERVER_BIN', process.execPath);
  await expect(findServer(quiet)).rejects.toThrow('does not report a nats-server version');
});

test('an older server on the PATH or in the cache is passed over', async () => {
  vi.stubEnv('NATS_SERVER_BIN', '');
  vi.stubEnv('PATH', `${program('2.10.27')}:${program('2.16.0')}:${process.env.PATH}`);
  expect((await findServer(quiet)).version).toBe('2.16.0');
  const { url, cache } = await releaseSite();
  const source = releaseSource(url);
  program('2.10.27', join(cache, 'workboard', `${source.name}-${process.arch}`));
  expect((await fetchServer([source], quiet)).version).toBe(EMBEDDED_VERSION);
});

test('several callers fetch a release once, and a damaged copy is fetched again', async () => {
  const { url, requests } = await releaseSite();
  const said: string[] = [];
  const fetch = () => fetchServer([releaseSource(url)], (line) => said.push(line));
  const found = await Promise.all([fetch(), fetch(), fetch()]);
  expect(found.map(({ version }) => version)).toEqual(Array(3).fill(EMBEDDED_VERSION));
  expect(requests).toHaveLength(2);
  expect(said[0]).toContain("Getting nats-server from the makers' release");
  writeFileSync(found[0]!.path, '');
  expect(await fetch()).toEqual(found[0]);
  expect(requests).toHaveLength(4);
});

test.for([
  [{ tampered: true }, '', 'not the published'],
  [{ version: '2.10.27' }, '', '2.15.1 or later is needed'],
  [{}, '/moved', 'answered 404'],
] as const)('a bad release leaves nothing in the cache: %j %s', async ([fault, path, reason]) => {
  const { url, cache } = await releaseSite(fault);
  await expect(fetchServer([releaseSource(url + path)], quiet)).rejects.toThrow(reason);
  expect(filesIn(cache)).toEqual([]);
});

test('a fetch that is called off ends at once, as does the wait for it, and leaves nothing', async () => {
  const { url, requests, cache } = await releaseSite({ silent: true });
  const controller = new AbortController();
  const both = Promise.allSettled(
    [1, 2].map(() => fetchServer([releaseSource(url)], quiet, controller.signal)),
  );
  await expect.poll(() => requests).toHaveLength(1);
  controller.abort('called off');
  expect(await both).toEqual(Array(2).fill({ status: 'rejected', reason: 'called off' }));
  expect(filesIn(cache)).toEqual([]);
});

test.for([
  ['ID=debian\nVERSION_CODENAME=bookworm', ['debian-sid']],
  ['ID=debian\nVERSION_CODENAME=forky', ['debian-forky', 'debian-sid']],
  ['ID=ubuntu\nID_LIKE=debian\nVERSION_CODENAME=noble', []],
  ['ID="fedora"', []],
] as const)('chooses suites for %j', ([osRelease, names]) => {
  expect(aptSources(osRelease).map(({ name }) => name)).toEqual(names);
});

test('versions compare by number', () => {
  const versions = ['2.9.30', '2.10.9', '2.10.23', '2.11.0'];
  expect(versions.map((version) => atLeast(version, '2.10.23'))).toEqual([false, false, true, true]);
});
