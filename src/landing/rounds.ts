// One round of a lander: read the tip, stack the candidates, and take the one step that follows.
import { createMask } from '../client/secrets.js';
import type { Snapshot } from '../git/changes.js';
import { WorkboardError } from '../protocol/errors.js';
import { LIMITS } from '../protocol/limits.js';
import { listSome } from '../protocol/text.js';
import { attemptName } from '../runner/log.js';
import { nextStep } from './decide.js';
import { type Landing, land, settle } from './intent.js';
import type { Queue, Suspended } from './options.js';
import { keyOf, type Layer, type Rejection, type Stack, type Stacker } from './stack.js';

const ITEMS_NAMED = 5;
/** How long a check that failed under a suspension is believed, before it is tried again. */
const RETRY_AFTER_MS = { broken: 60_000, red: 10 * 60_000 };

export interface RoundEnd {
  /** `acted` asks for the next round at once, and `checking` for one after the next result. */
  state: 'acted' | 'checking' | 'idle';
  obstacle?: Suspended | undefined;
}

const ACTED: RoundEnd = { state: 'acted' };
const afterMove = (obstacle: Suspended | undefined): RoundEnd =>
  obstacle ? { state: 'idle', obstacle } : ACTED;

export class Rounds {
  /** Whether the last round found the tip green. */
  isTargetGreen = false;
  /** The candidates with which the check cannot run. They are neither landed nor blamed. */
  readonly #setAside = new Map<string, { tip: string; why: string }>();
  #stuckSince: number | undefined;

  constructor(
    private readonly landing: Landing,
    private readonly stacker: Stacker,
  ) {}

  async next(queue: Queue): Promise<RoundEnd> {
    try {
      const end = await this.#stackAndStep(queue);
      if (end.obstacle?.cause === 'refused') await this.stacker.startOver();
      return end;
    } catch (error) {
      if (!(error instanceof WorkboardError)) await this.stacker.startOver();
      throw error;
    }
  }

  async #stackAndStep(queue: Queue): Promise<RoundEnd> {
    const { target, checks } = this.landing;
    if (queue.intent) return afterMove(await settle(this.landing, queue.intent));
    const tip = await target.tip(queue.landing.tip);
    const { verdict } = checks.stateOf(tip);
    const isTargetBad = verdict === 'red' || verdict === 'broken';
    this.isTargetGreen = verdict === 'green';

    const candidates = queue.candidates.filter((candidate) => !this.#setAside.has(keyOf(candidate)));
    const most = Math.min(checks.batch, LIMITS.candidates);
    const stack = await this.stacker.build(tip, { ...queue, candidates }, most, isTargetBad);
    for (const rejection of stack.rejections) await this.#sendBack(rejection);
    if (stack.rejections.length > 0) return ACTED;
    void checks.keepOnly([tip, ...stack.layers, ...stack.singles]);
    return this.#step(queue, tip, stack, isTargetBad);
  }

  async #step(queue: Queue, tip: Snapshot, stack: Stack, wasTargetBad: boolean): Promise<RoundEnd> {
    const { checks } = this.landing;
    const { layers } = stack;
    const [first] = layers;
    const step = nextStep([checks.stateOf(tip), ...layers.map((layer) => checks.stateOf(layer))], checks);
    if (step.type !== 'bad_target' && first) this.#stuckSince = undefined;
    if (step.type === 'land')
      return afterMove(await land(this.landing, queue, tip, layers.slice(0, step.length)));
    if (step.type === 'bad_target') return wasTargetBad ? this.#tryOnBadTarget(queue, tip, stack) : ACTED;
    if (step.type === 'check') {
      for (const length of step.lengths)
        this.#check(tip, layers.slice(0, length), step.isBatch && length === step.lengths.at(-1));
      return checks.isBusy ? { state: 'checking' } : this.#idle(queue, tip, stack);
    }
    if (first && step.type === 'blame') await this.#blame(first);
    else if (first) this.#putAside(tip, first);
    return ACTED;
  }

  #check(tip: Snapshot, layers: readonly Layer[], isBatch = false): void {
    const { commit, tree } = layers.at(-1) ?? tip;
    void this.landing.checks.start({
      commit,
      tree,
      items: layers.map(({ candidate }) => candidate.item),
      isBatch,
    });
  }

  async #blame(layer: Layer): Promise<void> {
    const { target, checks, options } = this.landing;
    const result = checks.resultOf(layer);
    const name = attemptName(layer.candidate.item, layer.candidate.attempt);
    // With a remote it is pushed, to all who can read the repository.
    const output = await createMask(options.env)(`${result?.tail}\n[workboard] ${result?.why}\n`);
    await target.origin.saveLog(options.board, name, output);
    await this.#sendBack({ candidate: layer.candidate, cause: 'check' }, this.#describe(layer));
  }

  #putAside(tip: Snapshot, layer: Layer): void {
    const why = `the check cannot run with the work of ${layer.candidate.item}: ${this.#describe(layer)}`;
    this.#setAside.set(keyOf(layer.candidate), { tip: tip.commit, why });
    this.landing.options.onEvent({ type: 'notice', text: `Set aside, because ${why}` });
  }

  async #sendBack({ candidate, ...rework }: Rejection, detail = ''): Promise<void> {
    const { client, options } = this.landing;
    const { item, attempt, revert, commit } = candidate;
    const { state } = (await client.rework(options.board, { item, attempt, revert, ...rework })).item;
    const files = listSome(rework.files ?? [], ITEMS_NAMED);
    const others = rework.with?.length ? ` with ${listSome(rework.with, ITEMS_NAMED)}` : '';
    const why = {
      conflict: `it conflicts${others} in ${files}`,
      check: `${options.branch} passes the check, and fails it with this change: ${detail}`,
      missing: `its commit ${commit}, or the one that it starts from, is not in the repository`,
      protected: `a person must pass its change to ${files}`,
    }[rework.cause];
    options.onEvent({ type: 'sent_back', item, cause: rework.cause, state, why });
  }

  /** Looks for work that makes the target green: all candidates together, and then each by itself, since one may be as bad as the target. */
  async #tryOnBadTarget(queue: Queue, tip: Snapshot, { layers, singles }: Stack): Promise<RoundEnd> {
    const { checks, options } = this.landing;
    const mend = singles.find((single) => checks.stateOf(single).verdict === 'green');
    if (mend) return afterMove(await land(this.landing, queue, tip, [mend]));
    for (const trial of [layers, ...singles.map((single) => [single])]) {
      if (checks.free > 0 && checks.stateOf(trial.at(-1) ?? tip).verdict === 'unknown')
        this.#check(tip, trial);
    }
    const cause = checks.stateOf(tip).verdict === 'red' ? 'red' : 'broken';
    const where = `${options.branch} at ${tip.commit.slice(0, 12)}`;
    const reason =
      cause === 'red'
        ? `${where} fails its check: ${this.#describe(tip)}; mend it there, or post an item that does`
        : `the check cannot run on ${where}: ${this.#describe(tip)}; mend the command, or install what it needs`;
    if (checks.isBusy) return { state: 'checking', obstacle: { cause, reason } };
    return this.#isTimeToRetry(cause) ? ACTED : { state: 'idle', obstacle: { cause, reason } };
  }

  /** With nothing else to do, those that were set aside get a try on each new tip. */
  #idle(queue: Queue, tip: Snapshot, { failures }: Stack): RoundEnd {
    const waiting = new Set(queue.candidates.map(keyOf));
    const stale = [...this.#setAside].filter(([key, aside]) => aside.tip !== tip.commit || !waiting.has(key));
    for (const [key] of stale) this.#setAside.delete(key);
    const causes = [...failures, ...[...this.#setAside.values()].map(({ why }) => why)];
    if (causes.length === 0) this.#stuckSince = undefined;
    if (stale.length > 0 || (causes.length > 0 && this.#isTimeToRetry('red'))) return ACTED;
    if (causes.length === 0) return { state: 'idle' };
    const reason = `${listSome(causes, ITEMS_NAMED)}; mend the cause, or reopen or withdraw the item`;
    return { state: 'idle', obstacle: { cause: 'broken', reason } };
  }

  #isTimeToRetry(cause: 'red' | 'broken'): boolean {
    this.#stuckSince ??= performance.now();
    if (performance.now() - this.#stuckSince < RETRY_AFTER_MS[cause]) return false;
    this.#stuckSince = undefined;
    this.#setAside.clear();
    this.landing.checks.forgetFailures();
    return true;
  }

  #describe(snapshot: Snapshot): string {
    const { why, log } = this.landing.checks.resultOf(snapshot) ?? {};
    return log ? `${why} (see ${log})` : `${why}`;
  }
}
