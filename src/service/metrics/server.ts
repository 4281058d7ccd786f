// Prometheus metrics, and the health and readiness routes, over HTTP.

import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import pTimeout from 'p-timeout';
import { collectDefaultMetrics, Gauge, Registry } from 'prom-client';
import { invalid, messageOf } from '../../protocol/errors.js';
import { VERSION } from '../../version.js';
import type { Instance } from '../instance.js';
import type { Observer } from '../requests.js';
import { boardGauges, refreshStalls } from './boards.js';
import { countEntries } from './entries.js';
import { HealthCheck } from './health.js';
import { observeRequests } from './requests.js';

const DEFAULT_HOST = '127.0.0.1';
const MOST_CONNECTIONS = 100;
const REFRESH_MS = 1000;

export interface MetricsOptions {
  /** 0 takes a free one. */
  port: number;
  host?: string | undefined;
}

export interface Metrics {
  url: string;
  observe: Observer;
  /** The instance has read the open boards, and answers requests. */
  ready(): void;
  stop(): Promise<void>;
}

type Answer = [status: number, body: string, contentType?: string];

function describeProcess(registry: Registry, version: string): void {
  const help = 'The version of the service.';
  new Gauge({ name: 'workboard_info', help, labelNames: ['version'], registers: [registry] }).set(
    { version },
    1,
  );
  collectDefaultMetrics({ register: registry });
  // Gauges that are named like counters, which promtool refuses.
  for (const kind of ['handles', 'requests', 'resources'])
    registry.removeSingleMetric(`nodejs_active_${kind}_total`);
}

function scraper(registry: Registry, instance: Instance, health: HealthCheck): () => Promise<Answer> {
  const gauge = (name: string, help: string): Gauge => new Gauge({ name, help, registers: [registry] });
  const ready = gauge('workboard_ready', '1 if this instance can serve.');
  const behind = gauge(
    'workboard_view_lag_entries',
    'Entries in the history that this instance has yet to fold.',
  );
  const readBoards = boardGauges(registry, instance);
  return async () => {
    const { notReady, lag } = await health.check();
    ready.set(Number(notReady === undefined));
    behind.set(lag);
    if (notReady === undefined)
      await pTimeout(refreshStalls(instance), { milliseconds: REFRESH_MS, message: false });
    readBoards();
    return [200, await registry.metrics(), registry.contentType];
  };
}

async function answer(routes: Map<string, () => Promise<Answer>>, request: IncomingMessage): Promise<Answer> {
  const route = routes.get(request.url?.split('?')[0] ?? '');
  if (!route) return [404, `the routes are ${[...routes.keys()].join(', ')}\n`];
  if (request.method !== 'GET' && request.method !== 'HEAD') return [405, 'use GET\n'];
  return route().catch((error: unknown) => [500, `${messageOf(error)}\n`]);
}

function send(
  response: ServerResponse,
  [status, body, contentType = 'text/plain; charset=utf-8']: Answer,
): void {
  response.writeHead(status, { 'Content-Type': contentType, Allow: 'GET, HEAD' }).end(body);
}

export async function serveMetrics(
  instance: Instance,
  { port, host = DEFAULT_HOST }: MetricsOptions,
): Promise<Metrics> {
  const registry = new Registry();
  const health = new HealthCheck(instance);
  const readiness = async (): Promise<Answer> => {
    const { notReady } = await health.check();
    return notReady === undefined ? [200, 'ready\n'] : [503, `not ready: ${notReady}\n`];
  };
  const routes = new Map<string, () => Promise<Answer>>([
    ['/metrics', scraper(registry, instance, health)],
    ['/healthz', async () => [200, 'ok\n']],
    ['/readyz', readiness],
  ]);
  const server = createServer((request, response) => {
    void answer(routes, request).then((answered) => send(response, answered));
  });
  server.maxConnections = MOST_CONNECTIONS;
  try {
    await once(server.listen(port, host), 'listening');
  } catch (cause) {
    const message = `cannot serve metrics on ${host}:${port} (${messageOf(cause)}); choose another --metrics-port`;
    throw invalid('metrics-port', message, cause);
  }
  countEntries(registry, instance);
  describeProcess(registry, VERSION);
  return {
    url: `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    observe: observeRequests(registry),
    ready() {
      health.started = true;
    },
    async stop() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
