// A branch that was checked must not take unchecked work because a flag was left out.
import { readSavedLander, type SavedLander } from '../landing/saved.js';
import { oneLine } from '../protocol/text.js';

type Commands = Pick<SavedLander, 'check' | 'setup' | 'teardown'>;

/** Without a check, the commands are filled in from the first of these boards whose lander had one. */
export function withLastCheck<Given extends Commands>(
  given: Given,
  dataDir: string,
  boards: readonly string[],
  say: (text: string) => void,
): Given {
  if (given.check !== undefined) return given;
  const last = boards.map((board) => readSavedLander(dataDir, board)).find((one) => one?.check !== undefined);
  if (last?.check === undefined) {
    say('There is no --check, so work lands unchecked.');
    return given;
  }
  say(`There is no --check, so the lander runs its last one: ${oneLine(last.check)}`);
  const { setup = last.setup, teardown = last.teardown } = given;
  return { ...given, check: last.check, setup, teardown };
}
