import type { Command } from 'commander';
import { flagsOf } from '../context.js';
import { addExamples, collect, parseNumber } from '../flags.js';
import { ENCODING_HELP } from '../run/list-flags.js';

export const FILES = 'journal files, or - for standard input';

const LOGS_HELP = 'look for logs in this folder too; may be repeated';

export function addExportFlags(command: Command): Command {
  return command
    .option('-o, --out <file>', 'write to this file, whole or not at all')
    .option('--erase-entry <seq>', "leave out this entry's free text; may be repeated", collect)
    .option('--redact', 'leave out all free text, and turn names into keyed hashes')
    .option(
      '--key-file <file>',
      'the key for --redact, so that names match across exports (default: random)',
    );
}

export function addRestoreFlags(command: Command): Command {
  return command
    .argument('<file...>', FILES)
    .option(
      '--replicas <n>',
      'for a namespace that has no buckets yet (default: 3 on a cluster)',
      parseNumber,
    );
}

export function register(program: Command): void {
  const add = (name: string, about: string, ...examples: string[]): Command =>
    addExamples(program.command(name).helpGroup('The journal:').description(about), examples);

  addExportFlags(
    add(
      'export',
      "Write a board's history as a journal, or as a bundle with its proof",
      'export ops > ops.jsonl',
      'export port --bundle port.tar',
      'export ops --erase a1 --out clean.jsonl',
    ),
  )
    .argument('[board]')
    .option('--erase <item>', "leave out this item's free text; may be repeated", collect)
    .option(
      '--bundle <file>',
      "write one archive: the journal, the record, the page, the checks' logs and the landed commits",
    )
    .option('--repository <dir>', 'for --bundle: where the commits landed (default: the repository here)')
    .option('--remote <name>', 'for --bundle: fetch the landed commits from this remote')
    .option('--logs <folder>', `for --bundle: ${LOGS_HELP}`, collect)
    .action(async (board: string | undefined, _flags, command: Command) =>
      (await import('../journal/export.js')).runExport(board, flagsOf(command)),
    );

  add(
    'rebuild',
    'Rebuild a board from its journals, with no server',
    'rebuild ops.jsonl',
    'rebuild left.jsonl right.jsonl --out merged.jsonl',
  )
    .argument('<file...>', FILES)
    .option('--items', 'list every item, even if there are many')
    .option('-o, --out <file>', 'write the result as one journal')
    .action(async (files: string[], _flags, command: Command) =>
      (await import('../journal/rebuild.js')).runRebuild(files, flagsOf(command)),
    );

  addRestoreFlags(
    add(
      'restore',
      'Load a journal into a namespace that lacks its board, or has lost entries of it',
      'restore ops.jsonl --namespace recovered',
    ),
  ).action(async (files: string[], _flags, command: Command) =>
    (await import('../journal/restore.js')).runRestore(files, flagsOf(command)),
  );

  add(
    'verify',
    'Check a board, or all, against its own history; or check a bundle',
    'verify port --evidence',
    'verify port.tar',
    'verify ops --against harness.csv',
    'verify port --remote origin',
    'verify --anchor /var/backups/workboard.anchor',
  )
    .argument('[board]', "a board's name, or the path of a bundle")
    .option('--evidence', 'also follow commits, files, logs and their hashes, but no URL')
    .option('--logs <folder>', `for --evidence: ${LOGS_HELP}`, collect)
    .option(
      '--against <file>',
      'also compare an outside record: item, state, disposition and cost, as JSON or CSV',
    )
    .option('--encoding <name>', `for --against: ${ENCODING_HELP}`)
    .option('--repository <dir>', 'where a board that lands has its target (default: the repository here)')
    .option('--remote <name>', "read the target from this remote, and not from the repository's own branch")
    .option('--anchor <file>', 'keep the verified position in this file, and report a history that went back')
    .option('--accept-loss', 'move the anchor to a history that went back')
    .option(
      '--metrics-file <file>',
      'leave the time of a run that found no problem in this file, for Prometheus',
    )
    .action(async (board: string | undefined, _flags, command: Command) =>
      (await import('../journal/verify.js')).runVerify(board, flagsOf(command)),
    );

  add('replay', 'Read a board that was run as plain messages in a chat', 'replay chat.txt --json')
    .argument('<file>', 'a transcript, or - for standard input')
    .option('--encoding <name>', ENCODING_HELP)
    .option('--date <date>', 'the day on which a transcript without dates starts, such as 2030-01-31')
    .option('--strict', 'exit 1 if there is a conflict, an unreadable line or a difference')
    .action(async (file: string, _flags, command: Command) =>
      (await import('../journal/replay.js')).runReplay(file, flagsOf(command)),
    );
}
