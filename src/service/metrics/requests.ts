// Counters of the requests that this instance answered.
import { Counter, Histogram, type Registry } from 'prom-client';
import { SHARES } from '../../protocol/errors.js';
import type { Observer } from '../requests.js';

const LATENCY_BUCKETS_S = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60];

export function observeRequests(registry: Registry): Observer {
  const shared = { labelNames: ['verb', 'code'], registers: [registry] };
  const requests = new Counter({ name: 'workboard_requests_total', help: 'Requests answered.', ...shared });
  const latency = new Histogram({
    name: 'workboard_request_duration_seconds',
    help: 'From a request to its reply, with any wait that it asked for.',
    buckets: LATENCY_BUCKETS_S,
    ...shared,
  });
  const refusals = new Counter({
    name: 'workboard_share_refusals_total',
    help: "Requests refused because they were past their actor's share.",
    labelNames: ['share'],
    registers: [registry],
  });
  // A series that begins at 1 shows no increase.
  for (const share of SHARES) refusals.inc({ share }, 0);
  return (verb, error, seconds) => {
    const code = error?.code ?? 'OK';
    if (error?.details.share) refusals.inc({ share: error.details.share });
    requests.inc({ verb, code });
    latency.observe({ verb, code }, seconds);
  };
}
