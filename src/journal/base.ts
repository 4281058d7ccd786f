// A knowledge base's journal, read from a service or from files.
import { type BaseEntry, type BaseText, isKeptApart } from '../knowledge/events.js';
import { apply, BASE_LOG, liveTexts } from '../knowledge/fold.js';
import { BaseState } from '../knowledge/state.js';
import { readJournals } from '../log/read.js';
import { type RebuiltLog, rebuildLog } from '../log/rebuild.js';
import { type ReadPage, ServedLog } from '../log/served.js';
import { LIMITS } from '../protocol/limits.js';
import type { Reply, Request } from '../protocol/verbs/index.js';

/** The part of the client that reading and verifying a base needs. */
export type BaseSource = {
  [V in 'kb-entries' | 'kb-texts' | 'kb-status']: (base: string, body: Request<V>) => Promise<Reply<V>>;
};

/** With `people`, the texts that are kept apart are put back in their entries. */
export function servedBase(source: BaseSource, base: string, people = false): ServedLog<BaseEntry> {
  const read: ReadPage = async (query) => {
    const page = await source['kb-entries'](base, query);
    const apart = people ? page.entries.map(({ entry }) => entry as BaseEntry).filter(isKeptApart) : [];
    while (apart.length > 0) {
      const some = apart.splice(0, LIMITS.defaultPage).filter(({ text_hash }) => text_hash !== null);
      const { texts } = await source['kb-texts'](base, {
        hashes: some.map(({ text_hash }) => text_hash ?? ''),
      });
      for (const [at, entry] of some.entries()) entry.text = (texts[at] ?? {}) as BaseText;
    }
    return page;
  };
  return new ServedLog(BASE_LOG, base, read);
}

/** The entries have no text of a person whom any of the journals has forgotten. */
export async function rebuildBase(paths: readonly string[]): Promise<RebuiltLog<BaseEntry, BaseState>> {
  const rebuilt = rebuildLog(BASE_LOG, await readJournals(BASE_LOG, paths));
  const live = liveTexts(rebuilt.state);
  const entries = rebuilt.entries.map((entry) =>
    isKeptApart(entry) && !live.has(entry.text_hash ?? '') ? { ...entry, text: {} } : entry,
  );
  return { ...rebuilt, entries };
}

/** The entries as the history holds them. */
export function withoutTextsApart(entries: readonly BaseEntry[]): BaseEntry[] {
  return entries.map((entry) => (isKeptApart(entry) ? { ...entry, text: {} } : entry));
}

/** Those of a journal's texts that the base needs after `stored`, which may go further than the journal. */
export function textsToKeep(journal: readonly BaseEntry[], stored: readonly BaseEntry[]): BaseText[] {
  const base = new BaseState('');
  for (const entry of stored) apply(base, entry);
  const live = liveTexts(base);
  return journal.flatMap(({ text, text_hash }) =>
    live.has(text_hash ?? '') && Object.keys(text).length > 0 ? [text] : [],
  );
}
