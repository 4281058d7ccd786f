// A small process that starts git for this one. Node blocks during a spawn, for longer the more memory it has,
// and a runner starts git some thirty times for each item.
import { type ChildProcess, spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { failedToRun, type GitCall, type GitExit, stopGit } from './process.js';

/** Without a `call`, it stops the call of that id. */
export type ToSpawner = { id: number; call?: GitCall };
export type FromSpawner = 'ready' | { id: number; pid: number } | { id: number; exit: GitExit };

const PROGRAM = fileURLToPath(new URL('./spawner-main.js', import.meta.url));

/** It ends with this process, and keeps that alive only while git runs. */
export class Spawner {
  isReady = false;
  readonly #child: ChildProcess;
  readonly #waiting = new Map<number, { settle(exit: GitExit): void; pid?: number }>();
  #lastId = 0;

  constructor() {
    this.#child = spawn(process.execPath, ['--max-semi-space-size=1', PROGRAM], {
      cwd: '/',
      env: {},
      detached: true,
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.#child.on('message', (message: FromSpawner) => {
      if (message === 'ready') this.isReady = true;
      else if ('exit' in message) this.#waiting.get(message.id)?.settle(message.exit);
      else this.#notePid(message.id, message.pid);
    });
    // A send that fails is followed by the disconnect.
    this.#child.on('error', () => {});
    this.#child.on('disconnect', () => {
      this.isReady = false;
      const lost = failedToRun(new Error('the process that starts it has ended'));
      for (const { settle, pid } of this.#waiting.values()) {
        // It would go on with no time limit, beside whatever its caller tries next.
        if (pid !== undefined) stopGit(pid);
        settle(lost);
      }
    });
    this.#child.unref();
    this.#child.channel?.unref();
  }

  async run(call: GitCall, signal?: AbortSignal): Promise<GitExit> {
    const id = ++this.#lastId;
    const send = (message: ToSpawner): void => void this.#child.send(message);
    const onAbort = (): void => send({ id });
    signal?.addEventListener('abort', onAbort);
    this.#child.channel?.ref();
    const exit = await new Promise<GitExit>((settle) => {
      this.#waiting.set(id, { settle });
      send({ id, call });
    });
    signal?.removeEventListener('abort', onAbort);
    this.#waiting.delete(id);
    if (this.#waiting.size === 0) this.#child.channel?.unref();
    return exit;
  }

  #notePid(id: number, pid: number): void {
    const call = this.#waiting.get(id);
    if (call) call.pid = pid;
  }
}
