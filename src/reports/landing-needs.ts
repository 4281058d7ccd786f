// What landing needs from a person. Each says what to run, since a board that lands is often left to itself.
import { quickGlobMatcher } from '../board/globs.js';
import type { Item } from '../board/model.js';
import type { BoardState } from '../board/state.js';
import { command } from './command.js';
import { landingReason } from './landing.js';
import type { Need } from './report.js';

/** Two conflicts in one file may be chance. */
const CONFLICTS_TO_TELL = 3;

export function suspendedLanding({ name, landing: { suspended, queue }, record }: BoardState): Need[] {
  if (!suspended || (record && queue.size === 0)) return [];
  const { cause, at, reason } = suspended;
  // The cause lies in the repository, so all that a command can do is show what waits.
  const look = command('report', name, ['landing']);
  return [
    { kind: 'suspended', id: cause, item: null, items: queue.size, since: at, what: reason, command: look },
  ];
}

export function conflictingFiles({ name, landing, settings, record }: BoardState): Need[] {
  const often = [...landing.conflicts].filter(([, { count }]) => count >= CONFLICTS_TO_TELL);
  if (record || often.length === 0) return [];
  const isUnion = quickGlobMatcher(settings.union ?? []);
  return often
    .filter(([file]) => !isUnion(file))
    .map(([file, { count, at }]) => {
      const fix = command('configure', name, [], ['--union', file.replace(/[\\*?,()[\]{}]/g, '\\$&')]);
      const what = `${file} has conflicted ${count} times; if both sides' lines can stay, as in a changelog, run: ${fix}`;
      return { kind: 'conflict', id: file, item: null, items: null, since: at, what, command: fix };
    });
}

/** A change that awaits a pass, one that has failed since it landed, or a revert that could not land. */
export function landingNeedOf(item: Item, { name, landing, record }: BoardState): Need | undefined {
  const { id, result } = item;
  if (result && landing.awaitingPass.has(item)) {
    const pass = command('verdict', name, [id], ['--attempt', result.id, '--pass']);
    const advice = record ? '' : `; read ${command('diff', name, [id])} first`;
    return {
      kind: 'pass',
      id: result.id,
      item,
      since: item.stateSince,
      what: landingReason(item) + advice,
      command: record ? null : pass,
    };
  }
  const revert = item.landing?.revert;
  if (item.landing && !revert && item.failedWhenDone) {
    const { by, at } = item.failedWhenDone;
    const what = `${by} has failed it, and its change is still on the target`;
    return { kind: 'revert', id, item, since: at, what, command: command('revert', name, [id]) };
  }
  if (revert?.status !== 'failed') return undefined;
  const what = `${landingReason(item)}; its change is still on the target`;
  const again = command('revert', name, [id], revert.reopen ? ['--reopen'] : []);
  return { kind: 'revert', id, item, since: revert.at, what, command: again };
}
