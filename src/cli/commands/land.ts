import type { Command } from 'commander';
import { flagsOf } from '../context.js';
import { addExamples, wholeNumber } from '../flags.js';
import { addLanderFlags, type LandFlags } from '../land/flags.js';
import { addConfigFlags } from '../run/runner-flags.js';

const MAX_JOBS = 64;

const ABOUT = `
It stacks the work that waits on the board's branch, checks the stack in a new checkout, and moves the
branch only to a commit that passed. Work that conflicts or fails goes back to an agent. Status 126 or 127
means a broken check, which blames nobody. With no --check, it uses that of the board's last lander on this
data folder. If there was none, work lands and is recorded as unchecked.`;

export function register(program: Command): void {
  const command = program
    .command('land')
    .description('Land the completed work of a board on its branch')
    .argument('[board]')
    .option('-j, --jobs <n>', 'how many checks to run at once', wholeNumber(1, MAX_JOBS), 1)
    .option('--until-empty', 'end once nothing can land and no item is claimed, instead of waiting')
    .addHelpText('after', ABOUT);
  addExamples(addConfigFlags(addLanderFlags(command)), [
    'land port --check "npm test" --setup "npm ci" -j 4',
    'land port --check "make test" --remote origin --until-empty',
  ]);
  command.action(async (board?: string) => {
    await (await import('../run/config-flags.js')).applyConfig(command);
    const { land } = await import('../land/land.js');
    await land(board, flagsOf<LandFlags>(command));
  });
}
