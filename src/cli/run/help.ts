// The order of `run --help`. It has some sixty flags, and most people need the first few.
import { type Command, Help, type Option } from 'commander';

const GROUPS: Record<string, string> = {
  'Most runs need only these:': 'agent jobs land check setup budget-usd dry-run',
  'When a run has stopped for you:': 'answer approve reject retry-failed wait no-wait',
  'Landing and checkouts:':
    'union protect land-check land-jobs max-reworks remote worktree teardown allow-unchanged',
  'Cost:': 'max-attempt-usd max-item-usd price reviewer-price cost-from tokens-from',
  'The agent:':
    'prompt reviewer knowledge timeout max-silence max-attempts max-failures kill-after note-from can disposition logs',
  'The list:': 'tick show in-order any-order prune list new renamed',
  'Reading the file:':
    'format encoding map status tag list-key ignore-missing cut-details allow-empty allow-30',
  'The board:':
    'board review lease max-runtime max-claims max-follow-up-depth max-follow-ups stall-after paused done-when grace room dispositions port',
};

const ORDER = Object.values(GROUPS).flatMap((names) => names.split(' '));

function placeOf(option: Option): number {
  return ORDER.includes(option.name()) ? ORDER.indexOf(option.name()) : ORDER.length;
}

/** Call it once the command has all its flags. */
export function arrangeHelp(command: Command): Command {
  for (const option of command.options) {
    const group = Object.entries(GROUPS).find(([, names]) => names.split(' ').includes(option.name()));
    if (group) option.helpGroup(group[0]);
  }
  return command.configureHelp({
    ...command.configureHelp(),
    visibleOptions: (shown) => new Help().visibleOptions(shown).sort((a, b) => placeOf(a) - placeOf(b)),
    groupItems: (_declared, visible, groupOf) => new Help().groupItems(visible, visible, groupOf),
  });
}
