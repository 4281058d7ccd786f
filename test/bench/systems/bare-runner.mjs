// The least that a runner in Node can do: for each command, a synced claim, a process with a log, and a synced report.
// Plain JavaScript, so that no compiler is timed with it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import { Kvm } from '@nats-io/kv';
import { connect } from '@nats-io/transport-node';

const [servers, count, jobs] = process.argv.slice(2);
const connection = await connect({ servers, noAsyncTraces: true });
const kv = await new Kvm(connection).create(`bare${process.pid}`);
let taken = 0;

async function slot() {
  while (taken < Number(count)) {
    const key = `i${taken++}`;
    const claimed = await kv.create(key, 'claimed');
    const child = spawn('true', { detached: true });
    child.stdin.on('error', () => {}).end('{}');
    child.stdout.pipe(createWriteStream(`${key}.log`));
    await once(child, 'close');
    await kv.update(key, 'done', claimed);
  }
}

await Promise.all(Array.from({ length: Number(jobs) }, slot));
await connection.close();
