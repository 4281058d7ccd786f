// Export, rebuild, restore and verify, for a knowledge base.

import type { Client } from '../../client/client.js';
import { pages } from '../../client/pages.js';
import { rebuildBase, servedBase, textsToKeep, withoutTextsApart } from '../../journal/base.js';
import { BASE_ERASURE, BASE_REDACTION } from '../../journal/privacy.js';
import { type BaseVerification, verifyBase } from '../../journal/verify-base.js';
import type { BaseEntry } from '../../knowledge/events.js';
import { BASE_LOG, liveTexts, stateHash } from '../../knowledge/fold.js';
import { encodeKept } from '../../knowledge/kept-text.js';
import { baseView, factView, unapplied } from '../../knowledge/views.js';
import { JournalWriter } from '../../log/format.js';
import { replaceFile } from '../../os/files.js';
import type { Finding } from '../../protocol/facts.js';
import { plural } from '../../protocol/text.js';
import type { GlobalFlags } from '../context.js';
import { entryCount, section } from '../journal/board-text.js';
import { type ExportFlags, exportTo } from '../journal/export.js';
import { checkReplicas, type RestoreFlags, restoreJournal } from '../journal/restore.js';
import { noProblemText } from '../journal/verify-text.js';
import { EXIT, out, outJson, outResult, say, usage } from '../output.js';
import { withBoards } from '../served.js';
import { countsLine } from './text.js';

function unappliedLines(updates: readonly Finding[]): string[] {
  return section(
    `${plural(updates.length, 'update')} with no effect:`,
    updates.map(({ kind, what }) => `${kind}: ${what}`),
  );
}

export async function runExport(base: string, flags: ExportFlags & { people?: boolean }): Promise<void> {
  if (flags.people && flags.redact) throw usage('--people is for a private backup, and --redact for sharing');
  await exportTo(
    { format: BASE_LOG, hints: BASE_ERASURE, redaction: BASE_REDACTION },
    async (client) => servedBase(client, base, flags.people),
    flags,
  );
}

export async function runRebuild(files: string[], flags: GlobalFlags & { out?: string }): Promise<void> {
  const { state, entries, sides, common, redacted, conflicts: voided } = await rebuildBase(files);
  const ok = !voided.some(({ by_merge }) => by_merge);
  if (!ok) process.exitCode = EXIT.refused;
  if (flags.out !== undefined)
    await replaceFile(flags.out, new JournalWriter(BASE_LOG).whole(entries, redacted));
  const [base, hash, updates] = [baseView(state), stateHash(state), unapplied(state)];
  const merged = sides > 1 ? `, merged from ${sides} sides that part after entry ${common}` : '';
  const lines = [
    `${base.name}: ${entryCount(base.seq)}${merged}`,
    `state hash: ${hash}`,
    `digest: ${base.digest}`,
  ];
  const [conflicts, pending] = ['conflict', 'pending'].map((kind) =>
    updates.filter((one) => one.kind === kind),
  );
  const facts = state.facts.filter(({ people }) => !people).map((fact) => factView(fact));
  outResult(
    flags,
    { ok, base, state_hash: hash, facts, conflicts, pending, sides, common_entries: common },
    [...lines, countsLine(base), ...unappliedLines(updates)].join('\n'),
  );
}

export async function runRestore(files: string[], flags: RestoreFlags): Promise<void> {
  checkReplicas(flags);
  const { state, entries, conflicts } = await rebuildBase(files);
  await restoreJournal(
    {
      kind: BASE_LOG,
      state,
      entries: withoutTextsApart(entries),
      conflicts,
      stateHash,
      read: (client) => client['kb-status'](state.name),
      async beforeFinish(stored, people) {
        for (const text of textsToKeep(entries, stored as BaseEntry[]))
          await people.add(...encodeKept(state.name, { at: Date.now(), text }));
      },
    },
    flags,
  );
  if (textsToKeep(entries, entries).length < liveTexts(state).size)
    say(
      'The journal was exported without --people. Unless the store still has their texts, the facts about people are blank, and those who were forgotten are no longer refused.',
    );
}

async function allBases(client: Client): Promise<string[]> {
  const names: string[] = [];
  for await (const { bases } of pages((cursor) => client['kb-bases']({ cursor }))) names.push(...bases);
  return names;
}

function verificationText({
  base,
  clean,
  seq,
  facts,
  digest,
  state_hash,
  problems,
  left_out,
  unapplied: updates,
}: BaseVerification): string {
  const verdict = noProblemText(left_out);
  const head = clean
    ? `${base}: ${verdict}; ${entryCount(seq)}, ${plural(facts, 'fact')}\nstate hash: ${state_hash}\ndigest: ${digest}`
    : `${base}: NOT CLEAN`;
  return [
    head,
    ...left_out.map(({ what }) => `not checked: ${what}`),
    ...section('Problems:', problems),
    ...unappliedLines(updates),
  ].join('\n');
}

export async function runVerify(base: string | undefined, flags: GlobalFlags): Promise<void> {
  const results: BaseVerification[] = [];
  await withBoards(flags, async (client) => {
    for (const name of base === undefined ? await allBases(client) : [base])
      results.push(await verifyBase(client, name));
  });
  const clean = results.every((result) => result.clean);
  if (flags.json) outJson({ ok: clean, ...(base === undefined ? { clean, bases: results } : results[0]) });
  else out(results.map(verificationText).join('\n'));
  if (results.length === 0) say('There is no knowledge base.');
  if (!clean) process.exitCode = EXIT.refused;
}
