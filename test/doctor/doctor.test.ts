import { join } from 'node:path';
import { jetstreamManager } from '@nats-io/jetstream';
import { describe, expect, test } from 'vitest';
import { findServer } from '../../src/broker/binary.js';
import { atLeast, EMBEDDED_VERSION } from '../../src/protocol/server-version.js';
import { Cluster } from '../faults/rig/cluster.js';
import { useCli } from '../support/cli.js';
import { useRig } from '../support/rig.js';

const cli = useCli();
const rig = useRig();
const { path: binary, version } = await findServer(() => {});
const versionMark = atLeast(version, EMBEDDED_VERSION) ? 'passed' : 'reduced';
const UNSEEN = 'not checked';

async function doctor(...args: string[]) {
  const { status, stdout } = await cli.run(['--json', 'doctor', ...args]);
  const { checks, unreached } = JSON.parse(stdout);
  const by = (field: string) => Object.fromEntries(checks.map((found: any) => [found.check, found[field]]));
  return { status, unreached, marks: by('mark'), details: by('detail') };
}

describe.concurrent('doctor', () => {
  test("the embedded server, as its owner and with a worker's credential", async () => {
    const data = ['--data', cli.folder()];
    await cli.serve([...data, '--port', '0']);
    const creds = join(cli.folder(), 'w1.json');
    await cli.run(['user', 'add', 'w1', '--role', 'worker', '--all-boards', '--out', creds, ...data]);
    const [owner, worker, strict] = await Promise.all([
      doctor(...data),
      doctor('--creds', creds),
      cli.run(['doctor', '--strict', ...data]),
    ]);
    const either = { service: 'passed', version: versionMark };
    expect(owner).toMatchObject({
      status: 0,
      marks: { ...either, durability: 'passed', buckets: 'passed', replicas: 'reduced' },
    });
    expect(worker.marks).toMatchObject({ ...either, durability: UNSEEN, buckets: UNSEEN, replicas: UNSEEN });
    expect(worker.details.buckets).toContain('may not look');
    expect(strict).toMatchObject({ status: 1, stdout: expect.stringMatching(/^replicas +reduced +\S/m) });
  });

  test("someone else's server, with a lease bucket that was tampered with", async () => {
    await rig.board({ lease: '5s' });
    await (await jetstreamManager(rig.connection)).streams.update('KV_workboard_leases', {
      max_age: 2e9,
    });
    const { status, marks, details } = await doctor('--server', rig.url);
    expect(status).toBe(1);
    expect(marks).toMatchObject({
      buckets: 'failed',
      durability: UNSEEN,
    });
    expect(details.buckets).toBe('workboard_leases: max_age is 2000000000, and must be 2592000000000000');
  });

  test('a bucket for people that could not erase their texts', async () => {
    await (await jetstreamManager(rig.connection)).streams.add({
      name: 'KV_crew_people',
      subjects: ['$KV.crew_people.>'],
      deny_delete: true,
    });
    const { details } = await doctor('--server', rig.url, '--namespace', 'crew');
    expect(details.buckets).toContain('crew_people: deny_delete is true, and must be false');
  });

  test('a namespace that nobody serves, which it leaves unmade', async () => {
    const { status, marks } = await doctor('--server', rig.url, '--namespace', 'idle');
    expect({ status, ...marks }).toMatchObject({
      status: 1,
      service: 'failed',
      buckets: 'failed',
      replicas: UNSEEN,
    });
    const streams = await (await jetstreamManager(rig.connection)).streams.names().next();
    expect(streams.filter((name) => name.includes('idle'))).toEqual([]);
  });

  test('a monitor that is no URL', async () => {
    const { status, stderr } = await cli.run(['doctor', '--server', rig.url, '--monitor', 'file:///x']);
    expect([status, stderr]).toEqual([2, expect.stringContaining('--monitor must be a URL')]);
  });

  test('the cluster of deploy/nats, seen whole and in part', async ({ onTestFinished }) => {
    const cluster = new Cluster();
    onTestFinished(() => cluster.stop());
    await cluster.start(binary, cli.folder(), 3);
    const serving = await cli.serve(['--server', cluster.urls(), '--replicas', '3', '--data', cli.folder()]);
    expect(await cluster.whole()).toBe(true);
    const monitors = ['--monitor', cluster.servers.map(({ monitor }) => monitor).join()];
    const [whole, part] = await Promise.all([
      doctor('--server', cluster.urls(), ...monitors),
      doctor('--server', cluster.urls([cluster.servers[0].port]), ...monitors),
    ]);
    serving.kill('SIGKILL');
    await serving.ended;
    const seen = { service: 'passed', buckets: 'passed', replicas: 'passed' };
    expect(whole).toMatchObject({
      status: 0,
      unreached: [],
      marks: { ...seen, version: versionMark, durability: 'passed' },
    });
    const isWeak = versionMark === 'reduced';
    expect(part.marks).toEqual({
      ...seen,
      version: isWeak ? 'reduced' : UNSEEN,
      durability: UNSEEN,
      clock: UNSEEN,
    });
    expect(part.details.version).toContain(isWeak ? 'out of support' : 'not nats-2, nats-3');
    expect(part.unreached).toEqual(Array(2).fill(expect.stringContaining('--server does not name')));
  });
});
