// Seeing a revert through: a living lander takes it off the target, or this process does.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '../client/client.js';
import { Lease } from '../landing/lease.js';
import type { Suspended } from '../landing/options.js';
import { readSavedLander } from '../landing/saved.js';
import { readKnown, shareTexts } from '../lists/import/apply.js';
import { newImportOp } from '../lists/import/origin.js';
import type { StopSignals } from '../os/run-process.js';
import { hasCode, invalid } from '../protocol/errors.js';
import { LIMITS } from '../protocol/limits.js';
import { clip } from '../protocol/text.js';
import type { Board, Item } from '../protocol/views.js';
import { settingsAfter } from './board.js';
import { type LandSetup, landOn } from './land.js';
import { findSeries } from './series.js';

const LOOK_EVERY_MS = 250;

/** Resolves once the revert has landed or failed, or with the reason that it cannot land now. */
export async function seeRevertThrough(
  client: Client,
  given: LandSetup,
  item: Item,
  signals: StopSignals,
): Promise<Suspended | null> {
  const setup = withSavedCommands(given);
  if (setup.check === undefined && item.landed?.check)
    return waitForLander(client, setup, item, signals.stop);
  return (await landOn(client, setup, { ...signals, revertOf: item.id })).suspended;
}

function withSavedCommands(given: LandSetup): LandSetup {
  const saved = readSavedLander(given.dataDir, given.board);
  if (!saved) return given;
  const { check = saved.check, setup = saved.setup, teardown = saved.teardown } = given;
  const { remote = saved.remote, timeoutMs = saved.timeoutMs } = given;
  const cwd = existsSync(saved.repository) ? join(saved.repository, saved.prefix ?? '') : given.cwd;
  return { ...given, check, setup, teardown, remote, timeoutMs, cwd };
}

/** With no check to run, this process may only watch. */
async function waitForLander(
  client: Client,
  setup: LandSetup,
  { id }: Item,
  stop: AbortSignal,
): Promise<null> {
  const { board, onEvent } = setup;
  const lease = new Lease(client, board);
  let said: string | undefined;
  while (!stop.aborted) {
    await lease.ask();
    if (lease.isHeld) await lease.release();
    const { candidates, landing } = await client.candidates(board);
    if (!candidates.some(({ item, revert }) => revert && item === id)) break;
    if (lease.isHeld) {
      const advice = 'run the same command again with --check COMMAND, or start a lander';
      throw invalid(
        'check',
        `the revert of ${id} waits: its work was checked, and no check is known here; ${advice}`,
      );
    }
    const text = landing.suspended?.reason ?? `Waiting for the lander (${lease.rival}).`;
    if (text !== said) onEvent({ type: 'notice', text });
    said = text;
    await sleep(LOOK_EVERY_MS);
  }
  return null;
}

/** A closed board is final, so the work goes on the next board of its list. Gives that board's name. */
export async function postAgain(client: Client, closed: Board, item: Item): Promise<string> {
  const ofList = await findSeries(client, closed.name.replace(/--\d+$/, ''));
  const { name, open, finished } = ofList.previous ? ofList : await findSeries(client, closed.name);
  const latest = finished.get(item.id);
  if (latest?.delivered && latest.board !== closed.name)
    throw invalid('reopen', `${item.id} was done again on board ${latest.board}; revert it there`);
  if (!open) await client.open(name, settingsAfter(closed));
  const known = (await readKnown(client, closed.name)).get(item.id);
  // Links do not cross boards.
  const { after: _after, part_of: _parent, spawned_from: _origin, ...content } = known?.now ?? {};
  const op = (): string => (known?.origin ? newImportOp(known.origin.keys) : randomUUID());
  const withTextIds = await shareTexts(client, name, [content], op);
  await client
    .post(name, { op: op(), items: [withTextIds({ ...content, id: item.id, title: item.title })] })
    .catch((error) => {
      if (!hasCode(error, 'ITEM_EXISTS')) throw error;
    });
  await giveReason(client, name, item);
  if (!open && closed.done_when === 'empty') await client.configure(name, { done_when: 'empty' });
  return name;
}

/** Only a steering verb gives an item a reason. */
async function giveReason(client: Client, board: string, { id, reason, revert }: Item): Promise<void> {
  const request = { item: id, reason: clip(reason ?? revert?.reason ?? 'it was reverted', LIMITS.lineChars) };
  const { item } = await client.show(board, { item: id });
  if (item.attempt_count > 0) return;
  try {
    if (item.state === 'open') await client.park(board, request);
    await client.reopen(board, request);
  } catch (error) {
    // A worker has claimed it already.
    if (!hasCode(error, 'ILLEGAL_TRANSITION', 'ITEM_TAKEN')) throw error;
  }
}
