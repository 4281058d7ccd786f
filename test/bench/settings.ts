// The flags, and the sizes that follow from them.
import { resolve } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { DURATION_RULE, durationMs, isDuration } from '../../src/protocol/units.js';

export const NAMES = [
  'drain',
  'release',
  'wake',
  'cli',
  'neighbours',
  'runner',
  'scale',
  'months',
  'size',
  'lists',
  'knowledge',
  'instances',
  'history',
  'idle',
  'landing',
  'fleet',
  'soak',
] as const;
export type Name = (typeof NAMES)[number];

function must<T>(holds: boolean, what: string, value: T): T {
  if (!holds) throw new InvalidArgumentError(`It must be ${what}.`);
  return value;
}

const flags = new Command('npm run bench --')
  .option('--only <names>', `some of ${NAMES.join(',')}`, (text) => {
    const names = text.split(',') as Name[];
    const known = names.every((name) => NAMES.includes(name));
    return must(known, `some of ${NAMES.join(',')}`, names);
  })
  .option('--rounds <n>', 'measured rounds (default: 3)', (text) =>
    must(/^[1-9]\d?$/.test(text), 'from 1 to 99', Number(text)),
  )
  .option('--quick', 'small sizes, to check the harness')
  .option('--soak <duration>', 'how long the soak lasts; 0s leaves it out (default: 10m)', (text) =>
    must(isDuration(text), DURATION_RULE, durationMs(text)),
  )
  .option('--profile <dir>', "write CPU profiles there, and print each process's CPU time")
  .parse()
  .opts<{ only?: Name[]; rounds?: number; quick?: boolean; soak?: number; profile?: string }>();

const quick = flags.quick === true;

export const settings = {
  quick,
  only: flags.only ?? NAMES,
  rounds: flags.rounds ?? (quick ? 1 : 3),
  soakMs: flags.soak ?? (quick ? 5000 : 600_000),
  profile: flags.profile && resolve(process.env.INIT_CWD ?? '.', flags.profile),
};

const FULL = {
  drainItems: { relaxed: 10_000, always: 4000 },
  drainMs: 2000,
  wakes: 100,
  commands: 5,
  neighbours: { plain: 1000, tagged: 10_000, posted: 300, links: 600 },
  emptyCommands: 500,
  scale: [5000, 50_000],
  months: { boards: [20, 200], items: 1000 },
  boards: [10_000, 100_000],
  ready: 2000,
  reads: 100,
  history: { boards: 100, items: 3333 },
  idlers: [1000, 10_000],
  idleMs: 2000,
  landing: { items: 200, itemSeconds: 10, onOneFile: 30 },
  fleet: { items: [1000, 10_000], itemSeconds: 10 },
  soakItems: 1000,
};

const QUICK: typeof FULL = {
  drainItems: { relaxed: 200, always: 200 },
  drainMs: 2000,
  wakes: 5,
  commands: 1,
  neighbours: { plain: 50, tagged: 200, posted: 10, links: 20 },
  emptyCommands: 20,
  scale: [50, 500],
  months: { boards: [2, 6], items: 20 },
  boards: [300, 1000],
  ready: 100,
  reads: 5,
  history: { boards: 4, items: 100 },
  idlers: [50, 200],
  idleMs: 300,
  landing: { items: 40, itemSeconds: 0.5, onOneFile: 6 },
  fleet: { items: [70], itemSeconds: 0.5 },
  soakItems: 50,
};

export const sizes = quick ? QUICK : FULL;

let profiles = 0;

export function profileFlags(label: string): string[] {
  if (!settings.profile) return [];
  // A folder for each process, since each of its threads writes a file. Thread 0 is the main one.
  return ['--cpu-prof', `--cpu-prof-dir=${settings.profile}/${++profiles}-${label}`];
}
