// What a board knows of its items, as far as an import needs it.
import type { ItemDraft } from '../../protocol/fields.js';
import { LINK_FIELDS, type Linked, targetsOf } from '../../protocol/order.js';
import type { HistoryEntry, ListedItem } from '../../protocol/views.js';
import { type Origin, originOf } from './origin.js';

export const TEXT_FIELDS = [
  'title',
  'detail',
  'data',
  'component',
  'needs',
  'touches',
  'brief',
  'shared',
  'hold',
] as const;

/** `shared` has the texts themselves. */
export type Content = Partial<Omit<ItemDraft, 'id'>>;

interface Past {
  now: Content;
  /** As it was posted, with the changes that imports made since, and no others. */
  imported: Content;
  /** The import that posted it, if one did. */
  origin?: Origin | undefined;
  /** An import withdrew it, since its entry was gone or ticked. */
  wasPruned?: boolean;
  /** Someone has asked to revert it. `show` says what became of that. */
  hasRevert?: boolean;
}

export type KnownItem = Pick<ListedItem, 'state' | 'posted_by' | 'disposition'> & Past;
export type Known = ReadonlyMap<string, KnownItem>;

export function isUnclaimed({ state }: KnownItem): boolean {
  return state === 'open' || state === 'blocked' || state === 'parked';
}

/** Folds a board's history into the content of its items. */
export class ItemHistories {
  readonly #items = new Map<string, Past>();
  readonly #texts = new Map<unknown, string>();
  readonly #origins = new Map<string | null, Origin | undefined>();

  add({ type, item: id, op, body, conflict }: HistoryEntry): void {
    if (conflict !== undefined) return;
    if (type === 'shared') this.#texts.set(body.text_id, String(body.detail));
    if (id === null) return;
    if (type === 'posted') {
      if (!this.#origins.has(op)) this.#origins.set(op, originOf(op));
      const content = this.#pick(body, [...TEXT_FIELDS, ...LINK_FIELDS]);
      this.#items.set(id, { now: content, imported: content, origin: this.#origins.get(op) });
    }
    const item = this.#items.get(id);
    if (!item) return;
    if (type === 'revert_requested') item.hasRevert = true;
    if (type === 'withdrawn' && originOf(op)) item.wasPruned = true;
    if (type !== 'amended' && type !== 'linked') return;
    const changed = (content: Content): Content =>
      type === 'amended'
        ? { ...content, ...this.#pick(body, body.fields as string[]) }
        : relinked(content, body.add as Linked, body.remove as Linked);
    item.now = changed(item.now);
    if (originOf(op)) item.imported = changed(item.imported);
  }

  known({ id, state, title, posted_by, disposition, hold }: ListedItem): KnownItem {
    const past = this.#items.get(id) ?? { now: { title }, imported: { title } };
    // A person's `reopen` ends a hold too.
    return {
      state,
      posted_by,
      disposition,
      ...past,
      now: hold === past.now.hold ? past.now : { ...past.now, hold },
    };
  }

  #pick(body: Record<string, unknown>, fields: readonly string[]): Content {
    const read = (field: string): unknown => {
      if (field === 'hold') return body.hold ? body.reason : undefined;
      if (field === 'shared') return (body.shared as string[] | undefined)?.map((id) => this.#texts.get(id));
      return body[field] ?? undefined;
    };
    return Object.fromEntries(fields.map((field) => [field, read(field)]));
  }
}

export function relinked(content: Content, add: Linked = {}, remove: Linked = {}): Content {
  const [after, parents, origins] = LINK_FIELDS.map((field) => {
    const removed = new Set(targetsOf(remove, field));
    return [
      ...new Set([...targetsOf(content, field).filter((id) => !removed.has(id)), ...targetsOf(add, field)]),
    ];
  });
  return { ...content, after, part_of: parents?.[0], spawned_from: origins?.[0] };
}
