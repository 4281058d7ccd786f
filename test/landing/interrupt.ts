// The real command, killed or frozen at a chosen moment by a `git` that comes first on its PATH.
import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Scene } from './scene.js';

const GIT = execFileSync('sh', ['-c', 'command -v git']).toString().trim();

// The lander's calls are counted, and matched with their input. Those of a check pass through.
const WRAPPER = `#!/bin/sh
test -z "$WORKBOARD_SLOT" || exec "${GIT}" "$@"
case "$*" in *update-ref*--stdin) input=$(cat) ;; esac
run() { if test -n "$input"; then echo "$input" | "${GIT}" "$@"; else "${GIT}" "$@"; fi; }
case "$* $input" in $CALL) echo >> "$PLACE/calls" ;; *) run "$@"; exit ;; esac
test "$(wc -l < "$PLACE/calls")" -ge "$NTH" && mkdir "$PLACE/once" 2>/dev/null || { run "$@"; exit; }
# Git's parent may be the spawner.
until test -s "$PLACE/lander"; do sleep 0.05; done; lander=$(cat "$PLACE/lander")
case $WHEN in
  before) kill -KILL $lander ;;
  after) run "$@"; kill -KILL $lander ;;
  frozen) kill -STOP $lander; touch "$PLACE/frozen"
    while test -e "$PLACE/frozen"; do sleep 0.05; done
    run "$@" ;;
esac
`;

export interface Moment {
  /** A shell pattern for git's arguments, and which of the calls that match is meant. */
  call?: string;
  nth?: number;
  when?: 'before' | 'after' | 'frozen';
  /** The command that kills the lander, in place of git. */
  within?: 'setup' | 'check' | 'teardown';
}

export function startInterrupted(
  s: Scene,
  { call = '', nth = 1, when, within }: Moment,
  check = s.checkOf(),
  ...more: string[]
) {
  const place = join(s.dir, 'wrapper');
  rmSync(place, { recursive: true, force: true });
  mkdirSync(place);
  writeFileSync(join(place, 'git'), WRAPPER, { mode: 0o755 });
  const commands = {
    check,
    ...(within && { [within]: 'mkdir "$PLACE/killed" || exit 0; kill -KILL $PPID; exec sleep 60' }),
  };
  const flags = Object.entries(commands).flatMap(([name, script]) => [`--${name}`, script]);
  const env = {
    PATH: `${place}:${process.env.PATH}`,
    PLACE: place,
    CALL: call,
    NTH: String(nth),
    WHEN: when,
  };
  const remote = s.remote ? ['--remote', 'origin'] : [];
  const running = s.command(['land', s.board, '--until-empty', ...flags, ...remote, ...more], env);
  writeFileSync(join(place, 'lander'), String(running.pid));
  return { ...running, frozen: join(place, 'frozen') };
}
