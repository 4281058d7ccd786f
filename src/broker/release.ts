import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { EMBEDDED_VERSION } from '../protocol/server-version.js';
import { BINARY_NAME, type Source } from './cache.js';

const RELEASES = 'https://github.com/nats-io/nats-server/releases/download';
const ARCHITECTURES: Record<string, string> = { x64: 'amd64', ia32: '386', arm: 'arm7', ppc64: 'ppc64le' };

/** The name of the makers' archive for a machine, and of the folder inside it. */
export function releaseName(platform: string = process.platform, arch: string = process.arch): string {
  return `nats-server-v${EMBEDDED_VERSION}-${platform === 'win32' ? 'windows' : platform}-${ARCHITECTURES[arch] ?? arch}`;
}

/** The makers' release. Nothing of it is unpacked or run until it matches its published checksum. */
export function releaseSource(baseUrl: string = RELEASES): Source {
  return {
    name: `release-${EMBEDDED_VERSION}`,
    description: `the makers' release ${EMBEDDED_VERSION}`,
    async fetch(folder, signal) {
      const archive = `${releaseName()}.${process.platform === 'win32' ? 'zip' : 'tar.gz'}`;
      const sums = (await download(`${baseUrl}/v${EMBEDDED_VERSION}/SHA256SUMS`, signal)).toString();
      const published = sums
        .split('\n')
        .map((line) => line.trim().split(/\s+\*?/))
        .find(([, name]) => name === archive)?.[0];
      if (!published) throw new Error(`no checksum is published for ${archive}`);
      const bytes = await download(`${baseUrl}/v${EMBEDDED_VERSION}/${archive}`, signal);
      const actual = createHash('sha256').update(bytes).digest('hex');
      if (actual !== published) {
        throw new Error(`${archive} has the checksum ${actual}, not the published ${published}`);
      }
      writeFileSync(join(folder, archive), bytes);
      await promisify(execFile)('tar', ['-xf', archive, `${releaseName()}/${BINARY_NAME}`], { cwd: folder });
      return join(folder, releaseName(), BINARY_NAME);
    },
  };
}

async function download(url: string, stop?: AbortSignal): Promise<Buffer> {
  const signal = AbortSignal.any([AbortSignal.timeout(240_000), ...(stop ? [stop] : [])]);
  const response = await fetch(url, { signal }).catch((cause: Error) => {
    throw new Error(`cannot reach ${url}: ${(cause.cause as Error | undefined)?.message ?? cause.message}`, {
      cause,
    });
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}
