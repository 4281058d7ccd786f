// The class of each field of a board's and a knowledge base's entries, for erasing and redacting.
import type { Entry } from '../board/events.js';
import { DEFAULT_SETTINGS } from '../board/state.js';
import type { BaseEntry } from '../knowledge/events.js';
import { FieldTable } from '../log/classes.js';
import type { ErasureHints } from '../log/erase.js';
import type { Redaction } from '../log/redact.js';

export const BOARD_ERASURE: ErasureHints<Entry> = {
  noun: 'board',
  permanentText: ({ type, item, body }) => [
    'key' in body && body.key,
    'component' in body && body.component,
    type === 'posted' && item,
    ...(('touches' in body && body.touches) || []),
  ],
  // A list without ids gives each item the start of its title, and a hash of all of it.
  hasDerivedId: ({ type, op, item }) =>
    type === 'posted' && op?.startsWith('import-') === true && /-[a-z0-9]{8}(-\d+)?$/.test(item),
  topicOf({ type, body }) {
    if (!('question_id' in body) || body.question_id === undefined) return undefined;
    const raises = type !== 'answered' && type !== 'answer_repeated';
    return {
      id: body.question_id,
      raises,
      why: raises ? 'asks the same question' : 'answers an erased question',
    };
  },
};

export const BOARD_FIELDS = new FieldTable('board', {
  body: {
    kept: `lease done_when grace posting paused max_attempts max_runtime max_claims budget_micro_usd stall_after
      review delivered outcome cause fields until lease_ms micro_usd tokens counts kind since verb code status
      pass intent accept_duplicate_risk max_reworks fresh unchanged rework revert flakes landed reopen
      max_attempt_micro_usd max_item_micro_usd max_follow_up_depth max_follow_ups follow_up restart passed
      generation unreadable hold by_default has_evidence`,
    group: 'cost add remove dispositions items check trace',
    name: `item attempt after part_of spawned_from needs can component key content question_id answer_hash land
      union protect commit base from to tree log_sha256 with found record shared text_id knowledge facts fact`,
    path: 'worker touches reserves files',
    choice: 'disposition name',
    entry: 'conflicts',
  },
  text: `room next title detail data brief reason note artifacts evidence question answer ref changed command
    message agent session salt request content`,
});

export const BOARD_REDACTION: Redaction = {
  table: BOARD_FIELDS,
  ownWords: new Set(DEFAULT_SETTINGS.dispositions.map(({ name }) => name)),
};

export const BASE_ERASURE: ErasureHints<BaseEntry> = {
  noun: 'base',
  permanentText: () => [],
  topicOf: () => undefined,
  holdsKey: ({ type }) => type === 'opened',
};

export const BASE_FIELDS = new FieldTable('base', {
  body: {
    kept: 'predicate single override was observed_at generation unreadable',
    group: 'from replaces',
    name: 'subject alias value people board item attempt fact found record',
  },
  text: 'subject value source about alias secret message reason salt request',
});

export const BASE_REDACTION: Redaction = { table: BASE_FIELDS, ownWords: new Set() };
