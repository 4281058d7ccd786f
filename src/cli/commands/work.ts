import type { Command } from 'commander';
import { flagsOf } from '../context.js';
import { addExamples, addFieldFlags } from '../flags.js';
import { addRunnerFlags, CAPS, subjectAndCommand, type WorkFlags } from '../run/runner-flags.js';

export function register(program: Command): void {
  const command = program
    .command('work')
    .description('Claim items, and run a command for each')
    .usage('[board] [options] (--agent <name> | -- <command...>)')
    .argument('[words...]')
    .option('--until-empty', 'end once nothing more can be claimed, instead of waiting')
    .option('--review', 'run the command over the items in review, and give its verdicts')
    .option('--rework', 'with --review, send an item that fails back to a worker');
  addFieldFlags(command, CAPS);
  addExamples(addRunnerFlags(command), [
    'work ops -j 4 --agent claude --max-attempt-usd 5',
    'work ops -j 4 --worktree --check "npm test" -- my-agent {prompt}',
    'work ops --review --as ci --worktree -- npm test',
  ]);
  command.action(async (words: string[]) => {
    const [board, argv] = await subjectAndCommand(command, words, 'work BOARD');
    const { work } = await import('../run/work.js');
    await work(board, argv, flagsOf<WorkFlags>(command));
  });
}
