// A work list from start to end: import it, work on it, land it, and close its board or say why that stays open.
import type { Client } from '../client/client.js';
import type { Lander } from '../landing/lander.js';
import { applyPlan, writesIn } from '../lists/import/apply.js';
import type { Plan, PlanOptions } from '../lists/import/plan.js';
import type { Reply } from '../protocol/verbs/index.js';
import type { Board, DoneRecord, Status } from '../protocol/views.js';
import { storable } from '../runner/command.js';
import { Awaited, type AwaitedEvent } from './awaited.js';
import { requireGreenTarget, waitingToLand, workAndLand } from './beside-lander.js';
import { changesTo, closeIfEmpty, finishedIn, openOrConfigure, type Settings, totalIn } from './board.js';
import { boardToFollow, settingsFollowing, withGlobsOf, withRemoteOf } from './carried-settings.js';
import { type ImportOptions, mayChangeOn, type Planned } from './import.js';
import { seriesOfList } from './list-board.js';
import { type FromLander, type LandingOptions, prepareLanding } from './list-lander.js';
import type { ListSource, ListVersion } from './list-source.js';
import { ListWatch, type WatchEvent } from './list-watch.js';
import { OwnTicks } from './own-ticks.js';
import { recoverDeadRunners } from './recovery.js';
import { registerRunner, unregisterRunner } from './registry.js';
import { Reviewer, type ReviewerOptions } from './reviewer.js';
import { findSeries, planSeries, type Series, withPastBoards } from './series.js';
import { explainStuck, type Stuck } from './stuck.js';
import { requireBoxes, Ticker } from './tick.js';
import { type Decisions, unblock } from './unblock.js';
import { type Control, logFolderOf, type Setup, type WorkEvent, type Worked, workOn } from './work.js';

export interface ListOptions extends Decisions {
  source: ListSource;
  /** The list as it was at the start. */
  version: ListVersion;
  importing: ImportOptions;
  /** The name of the list's first board, if it is not to come from the file's. */
  board?: string;
  settings?: Settings;
  landing?: LandingOptions;
  /** Asked for by name, checkouts without landing are meant even if the list's last board landed. */
  worktree?: boolean;
  reviewer?: ReviewerOptions;
  tick?: boolean;
  dryRun?: boolean;
  /** Whether to wait for a person's decisions. Left out, it waits for verdicts alone. */
  wait?: boolean;
}

export type RunEvent =
  | WorkEvent
  | FromLander
  | AwaitedEvent
  | WatchEvent
  | { type: 'waiting' }
  | { type: 'planned' | 'imported'; board: string; plan: Plan }
  | { type: 'importing'; written: number; total: number };

export type Closed = {
  end: 'closed';
  board: string;
  record: DoneRecord | null;
  /** What has changed since the close. */
  since?: Pick<Reply<'record'>, 'addenda' | 'latest'>;
  status?: Status;
  /** The items whose revert waits to land. */
  reverts?: string[];
};
export type Unfinished = {
  end: 'stuck' | 'stopped' | 'tripped' | 'drained' | 'unpriced';
  board: string;
  status: Status;
  stuck?: Stuck;
};
export type RunEnd = ({ end: 'planned'; board: string } & Planned) | Closed | Unfinished;

/** One run on one board of the list. */
interface Run {
  client: Client;
  series: Series;
  options: ListOptions;
  setup: Setup;
  control: Control<RunEvent>;
  lander?: Lander;
  reviewer?: Reviewer;
}

export async function runList(
  client: Client,
  options: ListOptions,
  setup: Setup,
  control: Control<RunEvent>,
): Promise<RunEnd> {
  const { source, version, tick = false } = options;
  if (tick) requireBoxes(source, version);
  const series = await (options.board === undefined
    ? seriesOfList(client, source, version.list)
    : findSeries(client, options.board));
  const { name: board, open, previous } = series;
  const given = withGlobsOf(open, options.settings ?? {});
  if (open) changesTo(open, given);
  const ownTicks = new OwnTicks(setup.dataDir, board);
  const importing: PlanOptions = {
    ownTicks: ownTicks.ids,
    ...options.importing,
    prune: options.importing.prune ?? 'finished',
    mayChange: mayChangeOn(client, open),
  };
  const planned = planSeries(version.list, series, importing);
  const { list, plan } = planned;
  if (!options.dryRun) ownTicks.update(list, (id) => series.known.get(id)?.state === 'claimed');
  for (const id of ownTicks.unfinishedOn(series.known))
    say(
      control,
      `warning: ${id} was ticked during its own attempt, which did not finish it; if it is done, run: workboard withdraw ${board} ${id}`,
    );
  control.onEvent({ type: 'planned', board, plan });
  if (options.dryRun) return { board, end: 'planned', ...planned };
  if (!open && plan.post.length === 0) {
    if (tick)
      await new Ticker(client, source, series).tick(version, list, plan, (text) => say(control, text));
    say(control, `Nothing to do: ${source.name} has no ${previous ? 'new' : 'unfinished'} entry.`);
    if (!previous) return { board, end: 'closed', record: null };
    return closedWith(client, previous.name, (await client.record(previous.name, {})).record);
  }

  const last = boardToFollow(series, given, options.worktree);
  const settings = last ? settingsFollowing(last, given) : given;
  const ready = withRemoteOf(given.land === undefined ? (open ?? last) : undefined, setup);
  if (last) say(control, `Board ${board} lands on ${last.land} as ${last.name} did, and has its settings.`);
  const landing = await prepareLanding(series, settings, options.landing ?? {}, ready, control);
  const run: Run = { client, series, options: { ...options, settings }, control, ...landing };
  try {
    if (run.lander) await (open ? releaseDead(run) : run.lander.checkTarget(control));
    const opened = { ...series, open: await openAndImport(run, plan) };
    if (open && run.lander) await requireGreenTarget(client, board, run.lander, control);
    // `--new` was said of the entries that the list had then.
    const watched = {
      client,
      source,
      series: opened,
      options: { ...importing, newEntries: [], isRunning: true },
      tick,
      ownTicks,
      onEvent: control.onEvent,
    };
    return await workToEnd(run, new ListWatch(watched, version, list, plan));
  } finally {
    await run.lander?.close();
  }
}

function say({ onEvent }: Control<RunEvent>, text: string): void {
  onEvent({ type: 'notice', text });
}

async function closedWith(client: Client, board: string, record: DoneRecord | null): Promise<Closed> {
  const status = await client.status(board);
  const { candidates = [] } = status.landing?.reverts_waiting ? await client.candidates(board) : {};
  const { addenda, latest } = await client.record(board, {});
  return {
    board,
    end: 'closed',
    record,
    since: { addenda, latest },
    status,
    reverts: candidates.map(({ item }) => item),
  };
}

/** The runner would do this only after the target's check, and by then the claims may have lapsed. */
function releaseDead({ client, series, setup, control }: Run): Promise<void> {
  return recoverDeadRunners({
    client,
    board: series.name,
    dataDir: setup.dataDir,
    say: (text) => say(control, text),
  });
}

async function openAndImport({ client, series, options, setup, control }: Run, plan: Plan): Promise<Board> {
  const { name: board, open } = series;
  const { onEvent, stop: signal } = control;
  // A closed board cannot be paused, and the items that it lost would be done again here.
  const { loss_accepted_at: lostAt = '', closed_at: closedAt } = series.previous ?? {};
  const followsLoss = !open && lostAt > (closedAt ?? '');
  const wanted = { ...options.settings, ...(followsLoss && { paused: true }) };
  const now = await openOrConfigure(client, board, open, wanted);
  if (followsLoss || (now.paused && now.loss_accepted_at))
    say(
      control,
      `The board is paused after a loss. Check what the lost entries did, and then run: workboard configure ${board} --no-paused`,
    );
  const onProgress = (written: number): void =>
    onEvent({ type: 'importing', written, total: writesIn(plan) });
  onProgress(0);
  onEvent({
    type: 'imported',
    board,
    plan: await applyPlan(client, board, plan, { keys: options.source.keys, onProgress, signal }),
  });
  await unblock(client, board, options, (line) => say(control, line));
  say(control, `Logs: ${logFolderOf(setup, board)}`);
  const { review, done_when } = (await client.status(board)).board;
  if (review && !options.reviewer)
    say(
      control,
      `Items wait for a verdict. Add --reviewer, or start: workboard work ${board} --review --as reviewer -- COMMAND`,
    );
  if (done_when !== 'called' && done_when !== 'empty') say(control, `The board closes at ${done_when}.`);
  return now;
}

async function workToEnd(run: Run, watch: ListWatch): Promise<Closed | Unfinished> {
  const { client, series, options, setup, control } = run;
  const reviewer = options.reviewer && new Reviewer(options.reviewer, series.name, setup, control);
  const drain = AbortSignal.any([control.drain ?? [], reviewer?.failed ?? []].flat());
  const awaited = options.wait ? new Awaited(client, series.name, control.onEvent, reviewer) : undefined;
  const ended = new AbortController();
  const beside = [awaited?.keepTelling(ended.signal), watch.keepInStep(ended.signal)];
  return workInRounds({ ...run, reviewer, control: { ...control, drain } }, watch, awaited).finally(() => {
    ended.abort();
    return Promise.all([...beside, reviewer?.close()]);
  });
}

/** A round ends when neither the runner nor the lander has more to do. */
async function workInRounds(run: Run, watch: ListWatch, awaited?: Awaited): Promise<Closed | Unfinished> {
  const { client, series, options, setup, control, lander, reviewer } = run;
  const board = series.name;
  const enrich = series.previous && withPastBoards(client, () => watch.list, series);
  const intake = {
    untilEmpty: true,
    awaitVerdicts: reviewer ? (status: Status) => reviewer.hasWork(status) : options.wait === undefined,
    enrich,
    mayClaim: () => watch.mayClaim(),
  };
  const onEvent = (event: RunEvent): void => {
    if (event.type === 'started' || event.type === 'ended') watch.noteAttempt(event.item, event.type);
    control.onEvent(event);
  };
  const work = (stop: AbortSignal): Promise<Worked> =>
    workOn(client, board, setup, intake, { ...control, stop, onEvent });
  // Someone may post a follow-up just before the close, and then there is more work.
  for (;;) {
    const worked = await (lander ? workAndLand(client, board, lander, work, control) : work(control.stop));
    const { end } = worked;
    if ((await watch.catchUp()) && end === 'exhausted') continue;
    if (end === 'exhausted' && (await reviewer?.hasWorkNow())) continue;
    const status = await client.status(board);
    if (status.board.state === 'open') {
      if (end === 'exhausted' && (await watch.awaitMend(options.wait ? control.stop : undefined))) continue;
      if (end === 'stopped' || end === 'tripped') return { board, end, status };
      if (finishedIn(status) < totalIn(status) || waitingToLand(status) > 0) {
        if (end === 'drained' || end === 'unpriced') return { board, end, status };
        if (worked.end === 'exhausted' && hasNewWork(worked.status, status)) continue;
        if (end === 'exhausted' && awaited && (await waitForPerson(run, awaited, status))) continue;
        return { board, end: 'stuck', status, stuck: await explainStuck(client, status) };
      }
    }
    const record = await closeIfEmpty(client, status, options.settings ?? {});
    if (record) return closedWith(client, board, record);
  }
}

/** A person may have decided something just after the runner's last look. */
function hasNewWork(before: Status, now: Status): boolean {
  return now.ready > before.ready || waitingToLand(now) > waitingToLand(before);
}

/** Says whether the board has changed. It does not wait if no decision is due, or once the run is to end. */
async function waitForPerson({ control, setup }: Run, awaited: Awaited, status: Status): Promise<boolean> {
  const signal = AbortSignal.any([control.stop, ...(control.drain ? [control.drain] : [])]);
  const isDue = await awaited.tell(status, signal).catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
  if (!isDue) return false;
  // It stays registered as a runner, so that `drain` finds it.
  const [{ name, seq }, id] = [status.board, `waiting-${process.pid}`];
  const outputs = { ...storable(setup.command), logFolder: logFolderOf(setup, name) };
  registerRunner(setup.dataDir, name, id, undefined, outputs);
  control.onEvent({ type: 'waiting' });
  await awaited.change(seq, signal).finally(() => unregisterRunner(setup.dataDir, name, id));
  return !signal.aborted;
}
