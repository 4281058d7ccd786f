import type { Command } from 'commander';
import { outlineOf } from '../../protocol/outline.js';
import { flagsOf } from '../context.js';
import { addExamples, addFieldFlags, bodyFromFlags, collect } from '../flags.js';
import type { PlainVerb } from '../kb/verbs.js';
import { ENCODING_HELP } from '../run/list-flags.js';
import { addExportFlags, addRestoreFlags, FILES } from './journal.js';

/** The verbs whose commands are derived from the verb table alone. */
const PLAIN: readonly PlainVerb[] = [
  'kb-propose',
  'kb-confirm',
  'kb-reject',
  'kb-supersede',
  'kb-list',
  'kb-search',
  'kb-show',
  'kb-lint',
  'kb-alias',
  'kb-people',
  'kb-forget',
  'kb-status',
  'kb-open',
  'kb-bases',
  'kb-accept-loss',
];
/** `kb verify` sets `check`, and `from` comes from a runner's environment. */
const NO_FLAG = ['check', 'from'];

function addVerb(kb: Command, verb: PlainVerb): void {
  const { about, onBoard, args, examples, fields } = outlineOf(verb);
  const help = about.replaceAll('`', '');
  const command = kb
    .command(verb.slice('kb-'.length))
    .summary(help.replace(/\.( .*)?$/, ''))
    .description(help);
  if (onBoard) command.argument('<base>');
  for (const field of args.flatMap((arg) => fields.filter(({ name }) => name === arg))) {
    const name = field.type === 'list' ? 'id...' : field.name;
    command.argument(field.required ? `<${name}>` : `[${name}]`, field.about.replaceAll('`', ''));
  }
  const flagged = fields.filter(({ name }) => !args.includes(name) && !NO_FLAG.includes(name));
  addFieldFlags(command, flagged);
  addExamples(command, examples).action(async () => {
    const [base = '', ...values] = command.processedArgs as [string, ...unknown[]];
    const flags = flagsOf(command);
    const body = {
      ...Object.fromEntries(args.map((name, at) => [name, values[at]])),
      ...bodyFromFlags(flags, flagged),
    };
    return (await import('../kb/verbs.js')).runVerb(verb, base, body, flags);
  });
}

export function register(program: Command): void {
  const kb = program
    .command('kb')
    .description('Keep what attempts learn and people answer, for later boards');
  for (const verb of PLAIN) addVerb(kb, verb);
  const add = (name: string, about: string, example: string): Command =>
    addExamples(kb.command(name).description(about), [`kb ${name} ${example}`]);
  const journal = (): Promise<typeof import('../kb/journal.js')> => import('../kb/journal.js');

  add('uses', 'List the items of which an attempt was given a fact', 'team f-3k9x2m7q4w1b')
    .argument('<base>')
    .argument('<id>')
    .action(async (base: string, id: string, _flags, command: Command) =>
      (await import('../kb/uses.js')).runUses(base, id, flagsOf(command)),
    );

  add('import', "Propose the facts of an MCP memory file, or Beads' memories", 'team memory.jsonl')
    .argument('<base>')
    .argument('<file>', 'or - for standard input')
    .option('--encoding <name>', ENCODING_HELP)
    .option(
      '--person-type <type>',
      'a type of entity that is a person; may be repeated (default: the usual ones)',
      collect,
    )
    .option('--split', 'make several facts of a text that is too long for one')
    .action(async (base: string, file: string, _flags, command: Command) =>
      (await import('../kb/import.js')).runImport(base, file, flagsOf(command)),
    );

  addExportFlags(add('export', "Write a base's history as a journal", 'team --out team.jsonl'))
    .argument('<base>')
    .option('--erase <id>', "leave out this fact's text; may be repeated", collect)
    .option('--people', 'for a private backup: with the facts about people, and the secret for their keys')
    .action(async (base: string, _flags, command: Command) =>
      (await journal()).runExport(base, flagsOf(command)),
    );

  add(
    'rebuild',
    'Rebuild a base from its journals, with no server',
    'left.jsonl right.jsonl --out merged.jsonl',
  )
    .argument('<file...>', FILES)
    .option('-o, --out <file>', 'write the result as one journal')
    .action(async (files: string[], _flags, command: Command) =>
      (await journal()).runRebuild(files, flagsOf(command)),
    );

  addRestoreFlags(
    add(
      'restore',
      'Load a journal into a namespace that lacks its base, or has lost entries of it',
      'team.jsonl',
    ),
  ).action(async (files: string[], _flags, command: Command) =>
    (await journal()).runRestore(files, flagsOf(command)),
  );

  add('verify', 'Check a base, or all, against its own history', 'team')
    .argument('[base]')
    .action(async (base: string | undefined, _flags, command: Command) =>
      (await journal()).runVerify(base, flagsOf(command)),
    );
}
