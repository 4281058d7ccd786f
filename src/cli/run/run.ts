// The `run` command: what it makes of its arguments.
import { resolve } from 'node:path';
import { isatty } from 'node:tty';
import type { Client } from '../../client/client.js';
import { readSavedLander } from '../../landing/saved.js';
import { invalid } from '../../protocol/errors.js';
import { checkName } from '../../protocol/subjects.js';
import { plural, quote } from '../../protocol/text.js';
import { validate } from '../../protocol/validate.js';
import { type Request, VERBS } from '../../protocol/verbs/index.js';
import { type ListOptions, runList } from '../../run/run-list.js';
import { withService } from '../../run/service.js';
import type { Pass } from '../../run/unblock.js';
import { logFolderOf, templateOf } from '../../run/work.js';
import type { GlobalFlags } from '../context.js';
import { bodyFromFlags } from '../flags.js';
import { say } from '../output.js';
import { serviceChoice } from '../served.js';
import { atSamePlace } from './again.js';
import { openDisplay } from './display.js';
import { catchDrain } from './drain.js';
import type { LandingFlags } from './landing-flags.js';
import { importOptionsOf, sourceOf } from './list-file.js';
import { printDryRun } from './plan-text.js';
import { reviewerCommand, withReviewer } from './reviewer.js';
import { type RunFlags, SETTINGS } from './runner-flags.js';
import { Screen } from './screen.js';
import { catchInterrupts, setupOf } from './setup.js';
import { printClosed, printUnfinished } from './summary.js';

export async function run(
  file: string,
  argv: string[],
  flags: RunFlags & LandingFlags & GlobalFlags & { wait?: boolean },
): Promise<void> {
  const { approve = [], reject = [] } = flags;
  const review = flags.reviewer === undefined ? flags.review : true;
  const source = await sourceOf(file, flags);
  const options: ListOptions = {
    source,
    importing: importOptionsOf(source, flags),
    board: flags.board === undefined ? undefined : checkName('board', flags.board),
    settings: validate(VERBS.open.request, bodyFromFlags({ ...flags, review }, SETTINGS)),
    answers: flags.answer?.map(parseAnswer),
    passes: [...approve.map((item) => ({ item, pass: true })), ...reject.map(parseRejection)],
    landing: { check: flags.landCheck, jobs: flags.landJobs },
    worktree: flags.worktree,
    retryFailed: flags.retryFailed,
    tick: flags.tick,
    dryRun: flags.dryRun,
    wait: flags.wait ?? (isatty(0) && isatty(2) ? true : undefined),
    version: await source.read(),
  };
  const screen = new Screen();
  const setup = { ...(await setupOf(argv, flags)), listPath: resolve(source.path) };
  const reviewCommand = await reviewerCommand(argv, flags);
  const { stop: signal, force } = catchInterrupts(screen);
  const drain = catchDrain(screen);
  const service = await serviceChoice(flags, { say: screen.say, signal });
  await withService(service, async (client, stop) => {
    const { onEvent, close } = openDisplay(client, screen);
    const outcome = await withReviewer(reviewCommand, client, flags, (reviewer) =>
      runList(client, { ...options, reviewer }, setup, { stop, force, drain, onEvent }),
    ).finally(close);
    const remote = flags.remote ?? readSavedLander(setup.dataDir, outcome.board)?.remote;
    const context = {
      ...flags,
      remote,
      args: process.argv.slice(2),
      logs: logFolderOf(setup, outcome.board),
    };
    if (outcome.end === 'planned') {
      const hasCheckout = setup.repository !== undefined || options.settings?.land !== undefined;
      printDryRun(
        outcome,
        { board: outcome.board, template: await templateOf(setup), hasCheckout, check: flags.check },
        flags,
      );
    } else if (outcome.end === 'closed') printClosed(outcome, context);
    else printUnfinished(outcome, context);
    if (outcome.end !== 'planned')
      await sayProposals(client, outcome.status?.board.knowledge ?? options.settings?.knowledge);
  });
}

/** The run's result stands even if the base cannot be read. */
async function sayProposals(client: Client, base: string | null | undefined): Promise<void> {
  const status = base ? await client['kb-status'](base).catch(() => undefined) : undefined;
  const count = status?.base.counts.proposed;
  if (!count) return;
  const list = atSamePlace(process.argv.slice(2), `workboard kb list ${base} --status proposed`);
  say(`To decide ${plural(count, 'proposed fact')}:\n  ${list}`);
}

function parseAnswer(pair: string): Request<'answer'> {
  const [, question, answer] = /^([^=\s]+)=(.*\S.*)$/s.exec(pair) ?? [];
  if (question && answer) return { question, answer };
  const rule = '--answer takes the id of a question or of its item, and the answer, as in q-3f9a1c2b7d4e=yes';
  throw invalid('answer', `${rule}; got ${quote(pair)}`);
}

function parseRejection(pair: string): Pass {
  const [, item, note] = /^([^=]+)=(.*\S.*)$/s.exec(pair) ?? [];
  if (item && note) return { item, pass: false, note };
  throw invalid(
    'reject',
    `--reject takes an item's id and a reason, as in ci=keep the lint; got ${quote(pair)}`,
  );
}
