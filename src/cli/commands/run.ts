import type { Command } from 'commander';
import { CONFIG_FILE } from '../../runner/project-files.js';
import { flagsOf } from '../context.js';
import { addExamples, addFieldFlags, collect, portOption } from '../flags.js';
import { usage } from '../output.js';
import { arrangeHelp } from '../run/help.js';
import { addLandingFlags } from '../run/landing-flags.js';
import { addListFlags } from '../run/list-flags.js';
import { addRunnerFlags, price, type RunFlags, SETTINGS, subjectAndCommand } from '../run/runner-flags.js';

const ABOUT = `Have agents work through a plan, and land their work on a branch that passes your check:

  workboard run plan.md -j 8 --agent claude --land main --check 'npm test'

Run the same command again to carry on. To leave the flags out, keep them in ${CONFIG_FILE}:

  { "jobs": 8, "agent": "claude", "land": "main", "check": "npm test" }`;

export function register(program: Command): void {
  const command = program
    .command('run')
    .summary('Have agents work through a plan, and land their work on a branch')
    .description(ABOUT)
    .usage('<file> [options] [-- command...]')
    .argument('[words...]')
    .option('--retry-failed', 'give the parked items a fresh allowance of attempts')
    .option(
      '--answer <id=text>',
      'answer this question, or the question of this item; may be repeated',
      collect,
    )
    .option('--wait', 'wait for answers, verdicts, passes and stopped items (default: on a terminal)')
    .option('--no-wait', 'end as soon as only a person can move the board on')
    .option('--reviewer <agent|command>', 'have this agent or shell command judge each finished attempt')
    .option('--reviewer-price <dollars>', 'like --price, for a reviewer that is another agent', price)
    .option('--tick', 'tick the entries of a Markdown plan as they are done')
    .option('--board <name>', "the board's name (default: the file's)")
    .addOption(portOption());
  addListFlags(addLandingFlags(addRunnerFlags(command)));
  addFieldFlags(command, SETTINGS);
  addExamples(arrangeHelp(command), [
    'run tasks.md --agent codex --price input=2,output=10 --max-attempt-usd 5 -- --model MODEL',
    'run tasks.md -j 4 --worktree -- my-agent {prompt}',
    'run issues.json --budget-usd 50 --cost-from total_cost_usd -- my-agent --json {prompt}',
  ]);
  command.action(async (words: string[]) => {
    const [file, argv] = await subjectAndCommand(command, words, 'run FILE');
    if (file === undefined) throw usage('run needs a work list, as in: workboard run tasks.md -- COMMAND…');
    const { run } = await import('../run/run.js');
    await run(file, argv, flagsOf<RunFlags>(command));
  });
}
