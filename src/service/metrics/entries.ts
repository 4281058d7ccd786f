// Counters of what this instance wrote, so that a sum over instances counts each entry once.
import { Counter, Histogram, type Registry } from 'prom-client';
import { toUsd } from '../../protocol/units.js';
import type { Instance } from '../instance.js';

const LAG_BUCKETS_S = [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10];

export function countEntries(registry: Registry, { view, store, id }: Instance): void {
  const registers = [registry];
  const counter = (name: string, help: string, labelNames: string[] = []): Counter =>
    new Counter({ name: `workboard_${name}_total`, help, labelNames, registers });
  const claims = counter('claims', 'Claims granted.');
  const completions = counter('completions', 'Attempts completed by their holder.');
  const lapses = counter('lapses', 'Claims whose lease lapsed.');
  const stalls = counter('stalls', 'Stalls recorded, by kind.', ['kind']);
  const voids = counter('void_entries', 'Entries that lost a race between instances, and changed nothing.');
  const spend = counter('spend_usd', 'Cost reported, in dollars.');
  const tokens = counter('spend_tokens', 'Cost reported, in tokens.');
  const lag = new Histogram({
    name: 'workboard_view_lag_seconds',
    help: "From an entry's time until this instance folded it, whoever wrote it.",
    buckets: LAG_BUCKETS_S,
    registers,
  });
  // A series that begins at 1 shows no increase.
  for (const kind of ['silent', 'idle']) stalls.inc({ kind }, 0);

  view.boards.on('entry', (_board, { entry, conflict }) => {
    lag.observe(Math.max(0, store.clock.now() - entry.hlc.ms) / 1000);
    if (entry.replica !== id) return;
    if (conflict) return voids.inc();
    if (entry.type === 'claimed') claims.inc();
    if (entry.type === 'completed') completions.inc();
    if (entry.type === 'lapsed') lapses.inc();
    if (entry.type === 'stalled') stalls.inc({ kind: entry.body.kind });
    if ('cost' in entry.body) {
      spend.inc(toUsd(entry.body.cost?.micro_usd ?? 0));
      tokens.inc(entry.body.cost?.tokens ?? 0);
    }
  });
}
