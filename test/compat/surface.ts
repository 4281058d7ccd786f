// All that a program can be written against, as facts, read as a user would. The SQL views are in sql-facts.ts.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Client as McpClient } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import type { Command } from 'commander';
import { buildProgram } from '../../src/cli/program.js';
import * as exported from '../../src/index.js';
import { MAIN, ROOT } from '../support/cli.js';
import { REPORTS, read, SCHEMAS } from './releases.js';
import { replyFacts, requestFacts } from './schema-facts.js';
import { newRepository, whileServing, workboard } from './serving.js';
import { migrationFacts } from './sql-facts.js';

function packageFacts() {
  const { bin, exports, types } = JSON.parse(read('package.json'));
  const names = read(types).match(/\w+(?=\s*(,|\} from))/g)!;
  // Variables are declared nowhere, so this sees only that the built code still names each.
  const variables = readdirSync(join(ROOT, 'dist'), { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.js'))
    .flatMap((path) => read('dist', path).match(/\b(NATS|WORKBOARD|XDG)_[A-Z_]*[A-Z]\b/g) ?? []);
  return [
    ...Object.keys(bin).map((name) => `package bin ${name}`),
    ...Object.keys(exports).map((path) => `package path ${path}`),
    ...names.map((name) => `export ${name in exported ? 'value' : 'type'} ${name}`),
    ...variables.map((name) => `variable ${name}`),
  ];
}

function protocolFacts() {
  const verbs = [...read('docs/reference.md').matchAll(/^### (\w+)\n\n.*\n\nRoles: (.*)\.$/gm)];
  return [
    ...Object.keys(SCHEMAS).flatMap((name) =>
      (name.endsWith('.request') ? requestFacts : replyFacts)(`protocol ${name}`, SCHEMAS[name]),
    ),
    ...verbs.flatMap(([, verb, roles]) => roles!.split(', ').map((role) => `role ${role} sends ${verb}`)),
  ];
}

function commandFacts(command: Command, parent = 'command'): string[] {
  const path = `${parent} ${command.name()}`;
  // A negation is hidden only because the help of its flag names it.
  const shown = command.options.filter(({ hidden, negate }) => negate || !hidden);
  const flags = shown.flatMap(({ long, short, required, optional, argChoices, envVar, mandatory }) => [
    ...[long, short].filter(Boolean).map((flag) => `${path} ${flag}${required || optional ? ' VALUE' : ''}`),
    argChoices && `${path} ${long} VALUE with enum ${JSON.stringify(argChoices)}`,
    envVar && `${path} ${long} from ${envVar}`,
    mandatory && `${path} requires ${long}`,
  ]);
  const args = command.registeredArguments.flatMap(({ variadic, required, argChoices }, index) => [
    `${path} argument ${index + 1}`,
    argChoices && `${path} argument ${index + 1} with enum ${JSON.stringify(argChoices)}`,
    variadic && `${path} argument ${index + 1} repeats`,
    required && `${path} requires argument ${index + 1}`,
  ]);
  const own = [path, ...flags, ...args].filter((fact) => typeof fact === 'string');
  return [...own, ...command.commands.flatMap((below) => commandFacts(below, path))];
}

async function toolFacts(data: string) {
  const host = new McpClient({ name: 'compat', version: '1' });
  const args = [MAIN, '--data', data, 'mcp'];
  await host.connect(new StdioClientTransport({ command: process.execPath, args }));
  const { tools } = await host.listTools().finally(() => host.close());
  return tools.flatMap(({ name, inputSchema }) => requestFacts(`tool ${name}`, inputSchema as object));
}

async function runnerFacts(data: string, boss: exported.Client) {
  const repository = await newRepository(join(data, 'repository'));
  const placeholders = ['{id}', '{title}', '{attempt}', '{prompt}'];
  const script = `echo ${placeholders.join(' ')} $(env | grep -o '^WORKBOARD_[A-Z]*=') | tr '\\n' ' ' | tee seen`;
  await workboard(data, ['work', 'ops', '--until-empty', '--worktree', '--', 'sh', '-c', script], repository);
  const words = (await boss.show('ops', { item: 'a1' })).item.result!.note!.split(' ');
  return [
    ...placeholders.filter((name) => !words.includes(name)).map((name) => `placeholder ${name}`),
    ...words.filter((word) => word.endsWith('=')).map((word) => `runner variable ${word.slice(0, -1)}`),
  ];
}

async function exitFact(data: string, line: string) {
  const { exitCode } = await workboard(data, line.split(' ')).catch((error) => error);
  return `exit of ${line} is ${exitCode}`;
}

async function reportFacts(boss: exported.Client) {
  const facts: string[] = [];
  for (const report of [...REPORTS, 'cost by item', 'dispositions by component']) {
    const [name, by] = report.split(' by ');
    const { columns } = await boss.report('ops', { name, by } as exported.Request<'report'>);
    // With its place, since a reader of CSV may count columns.
    facts.push(...columns.map((column, index) => `report ${report} column ${index + 1} is ${column}`));
  }
  return facts;
}

async function metricFacts(data: string, url: string) {
  const verified = join(data, 'verify.prom');
  await workboard(data, ['verify', '--metrics-file', verified]);
  const text = (await (await fetch(`${url}/metrics`)).text()) + read(verified);
  const types = [...text.matchAll(/^# TYPE (workboard_\w+) (\w+)/gm)];
  const labels = [...text.matchAll(/(?<=^(workboard_\w+)\{(?:.*,)?)\w+(?==")/gm)];
  return [
    ...types.map(([, name, type]) => `metric ${name} is a ${type}`),
    ...labels.map(([label, name]) => `metric ${name} has the label ${label}`),
  ];
}

/** `data` is an empty folder to serve from. */
export async function presentSurface(data: string) {
  const served = await whileServing(data, async (boss, metrics) => {
    await boss.open('ops', { budget_usd: 1 });
    await boss.post('ops', { items: [{ id: 'a1', title: 'Mend' }] });
    const ran = await runnerFacts(data, boss);
    const lines = ['status ops', 'show ops a2', 'claim ops --typo', 'claim ops', 'ping --namespace idle'];
    const exits = await Promise.all(lines.map((line) => exitFact(data, line)));
    return [ran, exits, await reportFacts(boss), await toolFacts(data), await metricFacts(data, metrics)];
  });
  const declared = [packageFacts(), protocolFacts(), commandFacts(await buildProgram()), migrationFacts()];
  return [...new Set([...declared, ...served].flat())].sort();
}
