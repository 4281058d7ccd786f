import { Command } from 'commander';
import { isKnowledgeVerb, isVerb } from '../protocol/outline.js';
import { VERSION } from '../version.js';
import { addGlobalFlags } from './context.js';
import { say } from './output.js';

const EPILOGUE = `
To have agents work through a plan:
  workboard run plan.md -j 8 --agent claude --land main --check 'npm test'

To use a board by hand:
  workboard serve
  workboard open ops --lease 15m
  workboard post ops "check the links"
  workboard claim ops --as w1
  workboard complete ops --as w1 --note "3 mended"
  workboard close ops

The board can be left out where there is only one, and an id can be shortened while it stays unique.

Exit status: 0 done; 1 refused, or finished with items not done; 2 wrong usage or input;
3 nothing to claim; 4 unavailable or uncertain.`;

/** The commands that are more than a verb, in the order of the help. */
const COMMANDS: [names: string[], load: () => Promise<{ register(program: Command): void }>][] = [
  [['run'], () => import('./commands/run.js')],
  [['serve'], () => import('./commands/serve.js')],
  [['work'], () => import('./commands/work.js')],
  [['drain'], () => import('./commands/drain.js')],
  [['land'], () => import('./commands/land.js')],
  [['diff'], () => import('./commands/diff.js')],
  [['revert'], () => import('./commands/revert.js')],
  [['kb'], () => import('./commands/kb.js')],
  [['mcp'], () => import('./commands/mcp.js')],
  [['user'], () => import('./commands/user.js')],
  [['doctor'], () => import('./commands/doctor.js')],
  [['project'], () => import('./commands/project.js')],
  [['export', 'rebuild', 'restore', 'verify', 'replay'], () => import('./commands/journal.js')],
  [['report'], () => import('./commands/report.js')],
  [['tail'], () => import('./commands/tail.js')],
  [['logs'], () => import('./commands/logs.js')],
];

/** If `first` names a command, the program has only that one, which is much quicker to load. */
export async function buildProgram(first = ''): Promise<Command> {
  const program = new Command('workboard')
    .description('A work board for fleets of agents. Items go on a board, and whoever claims one does it.')
    .version(VERSION)
    .exitOverride()
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
    .configureOutput({ outputError: (text) => say(text.trimEnd()) })
    .addHelpText('after', EPILOGUE);
  addGlobalFlags(program);
  const named = COMMANDS.find(([names]) => names.includes(first));
  const verb = !named && isVerb(first) && !isKnowledgeVerb(first) ? first : undefined;
  const wanted = named ? [named] : verb ? [] : COMMANDS;
  for (const { register } of await Promise.all(wanted.map(([, load]) => load()))) register(program);
  if (named) return program;
  const { registerVerb, registerVerbs } = await import('./verbs/register.js');
  await (verb ? registerVerb(program, verb) : registerVerbs(program));
  return program;
}
