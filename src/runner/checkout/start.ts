// Making the commit that an attempt starts from, in its new clone.
import { globMatcher } from '../../board/globs.js';
import { CHECKOUT } from '../../git/clone.js';
import { git, gitUnattended } from '../../git/git.js';
import { contains } from '../../git/repository.js';
import { mergeLeavingMarkers } from '../../git/work/merge.js';
import { unresolvedIn } from './conflicts.js';

export interface StartPlan {
  /** The target's tip, the user's HEAD, or the commit that a review judges. */
  tip: string;
  prerequisites: { id: string; commit: string }[];
  /** The attempt to go on from. */
  earlier?: { commit: string; base?: string };
  union: string[];
}

export interface Start {
  commit: string;
  /** The same without the earlier attempt's work. */
  base: string;
  conflicts: string[];
}

/** The clone is at `tip`, with HEAD detached. */
export async function mergeStart(path: string, { prerequisites, earlier, union }: StartPlan): Promise<Start> {
  const isUnion = globMatcher(union);
  const conflicts: string[] = [];
  for (const { id, commit } of prerequisites)
    conflicts.push(...(await mergeLeavingMarkers(path, commit, `Merge prerequisite ${id}`, isUnion)));
  const base = await git(path, 'rev-parse', 'HEAD');
  if (!earlier) return { commit: base, base, conflicts };

  await gitUnattended(path, ...CHECKOUT, '--detach', earlier.commit);
  const latest = await baseToMerge(path, base, earlier);
  const merged = await mergeLeavingMarkers(path, latest, 'Merge the latest work', isUnion);
  const unresolved = await unresolvedIn(path, earlier.commit);
  return { commit: await git(path, 'rev-parse', 'HEAD'), base, conflicts: [...unresolved, ...merged] };
}

/**
 * If the target was rewound since the earlier attempt, a plain merge would bring back what was taken off it. So
 * this gives a commit with the files of `base` that follows the earlier attempt's base as well.
 */
async function baseToMerge(
  path: string,
  base: string,
  earlier: NonNullable<StartPlan['earlier']>,
): Promise<string> {
  const old = earlier.base;
  if (old === undefined || (await contains(path, base, old)) || !(await contains(path, earlier.commit, old)))
    return base;
  return gitUnattended(
    path,
    'commit-tree',
    '-p',
    old,
    '-p',
    base,
    '-m',
    'Move to the new base',
    `${base}^{tree}`,
  );
}
