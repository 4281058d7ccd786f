// Every way of reading a board, at two sizes. Meanwhile, short leases are held on another board.
import { join } from 'node:path';
import { Child, CLI, scratch } from '../processes.js';
import { secondsOf } from '../project.js';
import { figure, type Row } from '../report.js';
import { startNats, startService } from '../servers.js';
import { profileFlags, sizes } from '../settings.js';
import { drive } from '../stack.js';
import { type Bystander, LEASE_MS } from '../systems/bystander.js';
import { PAGED, type Reader } from '../systems/reader.js';
import { timedMs } from '../systems/system.js';

/** A holder renews after a third of its lease, and stops its work at nine tenths. */
const LATE_MS = Math.round(LEASE_MS * (0.9 - 1 / 3));

const LEAST_READING_MS = 1500;

export async function scale(): Promise<Row[]> {
  const [small, large] = sizes.scale as [number, number];
  const nats = await startNats('relaxed');
  let service = await startService(nats, 'scale');
  const { system: reader } = await drive<Reader>('reader', nats, 'scale');
  for (const items of [small, large]) await reader.build(`b${items}`, items);
  const holders = await drive<Bystander>('bystander', nats, 'scale');
  const bystander = holders.system;
  await bystander.startHolding('quiet');

  const folder = scratch();
  const command = (...args: string[]): Promise<number> =>
    secondsOf(
      new Child(args[0]!, process.execPath, [...profileFlags(args[0]!), CLI, ...args, '--server', nats.url], {
        cwd: folder,
      }),
    );
  const reads: Record<string, (board: string) => Promise<unknown>> = {
    ...Object.fromEntries(
      Object.keys(PAGED).map((name) => [name, (board: string) => reader.read(board, name)]),
    ),
    export: (board) => command('export', board, '--out', join(folder, 'journal')),
    verify: (board) => command('verify', board),
  };
  const rows: Row[] = [];
  const waits = new Map<string, number>();
  let lost = 0;
  const timed = async (name: string, work: () => Promise<unknown>, holder = bystander): Promise<number> => {
    const before = await holder.take();
    const ms = await timedMs(work);
    const after = await holder.take();
    waits.set(name, Math.max(waits.get(name) ?? 0, after.worstMs));
    lost += after.lost - before.lost;
    return ms;
  };
  const perItem = (name: string, ofSmall: number, ofLarge: number): Row => ({
    measure: `${name}, for each of ${figure(large)} items against ${figure(small)}`,
    unit: 'µs',
    value: [(ofLarge * 1000) / large],
    against: [(ofSmall * 1000) / small],
    target: ['≤', 1.3],
  });
  for (const [name, read] of Object.entries(reads)) {
    const took = async (items: number): Promise<number> => {
      // The mean, since a median leaves out the collection of garbage only where a read is too short to meet one.
      let [reads, ms] = [0, 0];
      for (; reads === 0 || ms < LEAST_READING_MS; reads++) ms += await timed(name, () => read(`b${items}`));
      return ms / reads;
    };
    await read(`b${small}`);
    rows.push(perItem(`\`${name}\``, await took(small), await took(large)));
  }

  await reader.verbs(`b${small}`);
  const [few, many] = [await reader.verbs(`b${small}`), await reader.verbs(`b${large}`)];
  const [worst] = Object.keys(many).sort((a, b) => many[b]! / few[b]! - many[a]! / few[a]!) as [string];
  rows.push(
    perItem(`the worst of ${Object.keys(many).length} other verbs, \`${worst}\``, few[worst]!, many[worst]!),
  );
  await timed('a post of 1,000', () => reader.post(`b${large}`));
  const close = (items: number): Promise<number> => timed('close', () => reader.ask('close', `b${items}`));
  rows.push(perItem('`close`', await close(small), await close(large)));

  // A new instance has no closed board in memory.
  await holders.workers.stop();
  await service.stop();
  service = await startService(nats, 'scale-restarted');
  const { system: next } = await drive<Bystander>('bystander', nats, 'scale');
  await next.startHolding('quiet-again');
  const load = (items: number): Promise<number> =>
    timed('loading a closed board', () => reader.ask('status', `b${items}`), next);
  rows.push(perItem('loading a closed board', await load(small), await load(large)));

  for (const [name, ms] of waits)
    rows.push({
      measure: `the slowest of 64 holders' renewals during ${name}`,
      unit: 'ms',
      value: [ms],
      target: ['<', LATE_MS],
    });
  return [
    ...rows,
    { measure: 'claims lost in all of that', unit: 'claims', value: [lost], target: ['=', 0] },
  ];
}
