// A helper process that stops this process's commands if this one is killed, and suspends them if it is frozen.
import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { awakeNow } from './awake.js';
import { continueTree, type ProcessTree, stopTree, suspendTree } from './process-tree.js';

const RESTART_MS = 500;
const GRACE_MS = 1000;
/** The parent's time to signal a suspended tree. What that has not reached goes on afterwards. */
const RELEASE_MS = 2000;
/** For a command with a stop signal of its own, on which it writes its result. */
const ORDERLY_GRACE_MS = 3000;

interface Watched extends ProcessTree {
  /** When to suspend the tree, by the parent's `performance.now()`. It goes on once an update moves that ahead. */
  suspendAt?: number;
  /** It is suspended now, whatever `suspendAt` says. */
  isHeldBack?: boolean;
  /** The parent is stopping it, so it is not to be suspended any more. */
  isStopping?: boolean;
  /** What the helper's program gets once the parent has died and the tree is stopped. It travels as JSON. */
  cleanup?: unknown;
}

/** One line to the helper. Without `tree`, it forgets the mark. `now` is the parent's clock. */
interface Message {
  mark: string;
  tree?: Watched;
  now: number;
  /** A helper before this one may have suspended the tree. */
  isResent?: boolean;
}

/** The watch over one process tree. */
export interface Watch {
  mark: string;
  update(change: Partial<Watched>): void;
  /** The clock for the tree's time limits. It stands still while the tree is held back or this process is frozen. */
  now(): number;
  end(): void;
}

/** For a tree that no watchdog has, as in the clean-up after a crash. */
export function unwatched(mark: string): Watch {
  return { mark, now: () => performance.now(), update() {}, end() {} };
}

/** The parent's side. The helper learns of the parent's death from the end of a pipe. */
export class Watchdog {
  readonly #trees = new Map<string, Watched>();
  #process: ChildProcess;
  #closed = false;

  /** `program` is a module that calls `runWatchdog`. */
  constructor(private readonly program: URL) {
    this.#process = this.#start();
  }

  /** The helper lives as long as its parent or any of the commands. */
  get pid(): number | undefined {
    return this.#process.pid;
  }

  /** The helper is sent the mark before the command starts, so no command is ever unwatched. */
  watch(): Watch {
    const mark = `WORKBOARD_TREE_${randomBytes(8).toString('hex')}`;
    const tree: Watched = { mark };
    this.#trees.set(mark, tree);
    this.#send(mark);
    let [heldBackMs, changedAt] = [0, awakeNow()];
    const now = (): number => (tree.isHeldBack ? changedAt : awakeNow()) - heldBackMs;
    return {
      mark,
      now,
      update: (change) => {
        const time = awakeNow();
        if (tree.isHeldBack) heldBackMs += time - changedAt;
        changedAt = time;
        Object.assign(tree, change);
        this.#send(mark);
      },
      end: () => {
        this.#trees.delete(mark);
        this.#send(mark);
      },
    };
  }

  async close(): Promise<void> {
    this.#closed = true;
    const child = this.#process;
    if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
    if (this.#trees.size === 0) child.kill('SIGKILL');
    else child.stdin?.end();
    await once(child, 'exit');
  }

  #start(): ChildProcess {
    const args = [fileURLToPath(this.program)];
    const child = spawn(process.execPath, args, { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
    child.stdin?.on('error', () => {});
    child.on('error', () => {});
    child.once('close', () => setTimeout(() => this.#restart(), RESTART_MS).unref());
    return child;
  }

  #restart(): void {
    if (this.#closed) return;
    this.#process = this.#start();
    for (const mark of this.#trees.keys()) this.#send(mark, true);
  }

  #send(mark: string, isResent?: boolean): void {
    const message: Message = { mark, tree: this.#trees.get(mark), now: performance.now(), isResent };
    this.#process.stdin?.write(`${JSON.stringify(message)}\n`);
  }
}

/** One tree in the helper. Its signals go out in the order in which they were asked for. */
class Suspension {
  #timer: NodeJS.Timeout | undefined;
  #signalled: Promise<unknown> = Promise.resolve();

  constructor(
    public tree: Watched,
    private isSuspended = false,
  ) {}

  /** Suspends the tree after that long, and lets it run until then. */
  after(ms: number | undefined): void {
    clearTimeout(this.#timer);
    if (this.isSuspended && (ms === undefined || ms > 0)) this.#set(false);
    if (ms !== undefined) this.#timer = setTimeout(() => this.#set(true), Math.max(0, ms));
  }

  /** A suspended tree must get the signal to stop before it goes on, or it would work beside its successor. */
  release(): void {
    clearTimeout(this.#timer);
    if (this.isSuspended) this.#timer = setTimeout(() => this.#set(false), RELEASE_MS);
  }

  /** Resolves once no more signals will be sent. */
  end(): Promise<unknown> {
    clearTimeout(this.#timer);
    return this.#signalled;
  }

  #set(isSuspended: boolean): void {
    this.isSuspended = isSuspended;
    const signal = isSuspended ? suspendTree : continueTree;
    this.#signalled = this.#signalled.then(() => signal(this.tree)).catch(() => {});
  }
}

/** The helper's side. It resolves once the parent is gone and all of its trees are stopped and cleaned up. */
export async function runWatchdog<T>(cleanUp: (cleanup: T) => Promise<unknown>): Promise<void> {
  // A service manager signals every process at once, and the parent may still need this one.
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => {});
  const trees = new Map<string, Suspension>();
  for await (const line of createInterface({ input: process.stdin })) {
    try {
      const { mark, tree, now, isResent }: Message = JSON.parse(line);
      const one = trees.get(mark) ?? new Suspension({ mark }, isResent);
      one.tree = tree ?? one.tree;
      if (one.tree.isStopping) one.release();
      else one.after(tree?.isHeldBack ? 0 : tree?.suspendAt && tree.suspendAt - now);
      if (tree) trees.set(mark, one);
      else trees.delete(mark);
    } catch {
      // The parent died in the middle of its last line.
    }
  }
  await Promise.allSettled(
    [...trees.values()].map(async (one) => {
      const { tree } = one;
      await one.end();
      await stopTree(tree, tree.signal ? ORDERLY_GRACE_MS : GRACE_MS);
      if (tree.cleanup) await cleanUp(tree.cleanup as T);
    }),
  );
}
