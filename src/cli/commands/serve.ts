import { once } from 'node:events';
import { type Command, Option } from 'commander';
import { WorkboardError } from '../../protocol/errors.js';
import type { ServingOptions } from '../../run/serving.js';
import { dataDirOf, flagsOf, type GlobalFlags, interruption, settingsOf } from '../context.js';
import { addExamples, portOption, wholeNumber } from '../flags.js';
import { outResult, usage } from '../output.js';

interface Flags extends GlobalFlags {
  replicas?: number;
  port?: number;
  host?: string;
  auth: boolean;
  listenCert?: string;
  listenKey?: string;
  insecure?: boolean;
  sync?: 'always' | 'relaxed';
  anchor?: string;
  acceptLoss?: boolean;
  metricsPort?: number;
  metricsHost?: string;
  logLevel: string;
}

function servingOptions(flags: Flags): Omit<ServingOptions, 'log'> {
  const { port, host, auth, insecure, sync, listenCert: cert, listenKey: key, anchor, metricsPort } = flags;
  const isExternal = flags.server !== undefined || flags.creds !== undefined;
  if ((cert === undefined) !== (key === undefined)) throw usage('--listen-cert and --listen-key go together');
  if (flags.metricsHost !== undefined && metricsPort === undefined)
    throw usage('--metrics-host goes with --metrics-port');
  if (isExternal && (!auth || [port, host, cert, insecure, sync].some((value) => value !== undefined))) {
    throw usage(
      '--port, --host, --no-auth, --listen-cert, --insecure and --sync set up the embedded server; leave them out with --server or NATS_URL',
    );
  }
  const { namespace: _local, ...external } = isExternal ? settingsOf(flags) : { namespace: undefined };
  const tls = cert && key ? { cert, key, ca: flags.tlsCa } : undefined;
  return {
    dataDir: dataDirOf(flags),
    namespace: flags.namespace,
    external: isExternal ? external : undefined,
    embedded: { port, host, auth, insecure, sync, tls },
    replicas: flags.replicas,
    anchorFile: anchor,
    acceptLoss: flags.acceptLoss,
    metrics: metricsPort === undefined ? undefined : { port: metricsPort, host: flags.metricsHost },
  };
}

async function serve(flags: Flags): Promise<void> {
  const options = servingOptions(flags);
  const signal = interruption();
  const interrupted = once(signal, 'abort').then(() => undefined);
  const { startServing } = await import('../../run/serving.js');
  // By default the heap may grow to four times what is live, and open boards are large and long-lived.
  (await import('node:v8')).setFlagsFromString('--heap-growing-percent=40');
  const log = (await import('../log.js')).createLog(flags.logLevel);
  const { url, namespace, failed, stop } = await startServing({ ...options, log, signal });
  const ready = `Workboard is ready at ${url}. Try "workboard open ops". Ctrl-C stops it.`;
  outResult(flags, { url, namespace, data: options.dataDir }, ready);
  const failure = await Promise.race([failed, interrupted]);
  log.info('stopping');
  await stop();
  if (failure !== undefined) throw new WorkboardError('UNAVAILABLE', failure);
}

export function register(program: Command): void {
  const command = program
    .command('serve')
    .description('Run the service, with an embedded NATS server unless --server names one')
    .option('--replicas <n>', 'copies of the data, on a cluster (default: as it is, or 3)', wholeNumber(1, 5))
    .addOption(portOption())
    .option(
      '--host <address>',
      'where the embedded server listens (default: 127.0.0.1); beyond loopback it needs TLS',
    )
    .option('--listen-cert <file>', "the embedded server's TLS certificate")
    .option('--listen-key <file>', "that certificate's key")
    .option('--insecure', 'allow a --host beyond loopback without TLS, or with --no-auth')
    .option('--no-auth', 'let anyone who can reach the embedded server connect without credentials')
    .addOption(
      new Option('--sync <mode>', 'sync each write to disk (default), or every two minutes').choices([
        'always',
        'relaxed',
      ]),
    )
    .option(
      '--anchor <file>',
      "also keep the history's position in this file, and refuse to serve one that went back",
    )
    .option('--accept-loss', 'accept the loss on every board that has one, and pause those')
    .option('--metrics-port <n>', 'serve Prometheus metrics, health and readiness', wholeNumber(0, 65535))
    .option('--metrics-host <address>', 'where the metrics are served (default: 127.0.0.1)')
    .addOption(
      new Option('--log-level <level>', 'what to log')
        .choices(['debug', 'info', 'warn', 'error', 'silent'])
        .default('info'),
    );
  addExamples(command, ['serve', 'serve --server nats://n1:4222,nats://n2:4222,nats://n3:4222']);
  command.action(() => serve(flagsOf<Flags>(command)));
}
