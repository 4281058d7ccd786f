import type { Schemas } from '../../schemas.js';

// Release 0.1.0 could read no entry about landing, caps, stops or traces. So for its rows the defaults will do, until
// the projector has written them again.
export const tables = ({ views, store }: Schemas): string => `
-- needs has the rows of attention that are about the whole board, or about a merge.
-- erasures is part of the checkpoint. It is null for the rows that are there, so the projector writes them all again.
ALTER TABLE ${store}.boards ADD needs jsonb NOT NULL DEFAULT '[]', ADD erasures text,
  ADD void_costs jsonb NOT NULL DEFAULT '[]';
UPDATE ${store}.boards SET settings = '{
  "land": null, "max_reworks": 5, "union": [], "protect": [],
  "max_attempt_usd": null, "max_item_usd": null, "max_follow_up_depth": 3, "max_follow_ups": 20
}' || settings;

-- Tells a board whose rows were deleted from one that was never projected.
CREATE TABLE ${store}.followed (board text PRIMARY KEY);
INSERT INTO ${store}.followed SELECT board FROM ${store}.boards;

ALTER TABLE ${store}.questions ADD kind text NOT NULL DEFAULT 'question' CHECK (kind IN ('question', 'failed_review'));
UPDATE ${store}.questions q SET kind = 'failed_review'
FROM ${store}.events e
WHERE e.board = q.board AND e.type = 'verdict' AND e.conflict IS NULL AND e.body ->> 'question_id' = q.question;

ALTER TABLE ${store}.items
  DROP CONSTRAINT items_state_check,
  ADD CONSTRAINT items_state_check
    CHECK (state IN ('open', 'claimed', 'blocked', 'review', 'landing', 'parked', 'done', 'withdrawn')),
  DROP CONSTRAINT items_fate_check,
  ADD CONSTRAINT items_fate_check
    CHECK (fate IN ('verified', 'checked', 'unchecked', 'not_delivered', 'withdrawn', 'not_terminal')),
  ADD not_delivered text,
  ADD passed_by text,
  ADD duplicate_risk text,
  ADD touches text[] NOT NULL DEFAULT '{}',
  ADD unchanged text,
  ADD reverted boolean NOT NULL DEFAULT false,
  ADD CONSTRAINT reverted_is_not_delivered CHECK (fate = 'not_delivered' OR NOT reverted);

ALTER TABLE ${store}.attempts
  ADD stalls_measured boolean NOT NULL DEFAULT false,
  ADD settled_as text CHECK (settled_as IN ('accepted', 'rework', 'question')),
  ADD base text,
  ADD changed text[] NOT NULL DEFAULT '{}',
  ADD sent_back text CHECK (sent_back IN ('conflict', 'check', 'missing', 'review')),
  ADD discarded boolean NOT NULL DEFAULT false,
  ADD counts boolean NOT NULL DEFAULT true,
  ADD priced boolean NOT NULL DEFAULT false,
  ADD cap_usd numeric,
  ADD stopped_by text,
  ADD stop_message text,
  ADD agent text,
  ADD session text,
  ADD log_sha256 text,
  ADD check_command text,
  ADD check_passed boolean,
  ADD check_tree text;
UPDATE ${store}.attempts SET priced = true WHERE usd IS NOT NULL;
UPDATE ${store}.attempts a SET counts = false
FROM ${store}.events e
WHERE (e.board, e.item, e.body ->> 'attempt') = (a.board, a.item, a.attempt)
  AND e.conflict IS NULL AND e.body @> '{"counts": false}';

-- One row for each item of a board that lands. need is its row of attention, if it has one.
CREATE TABLE ${store}.landing (
  board text NOT NULL,
  item text NOT NULL,
  status text
    CHECK (status IN ('sent_back', 'awaiting_pass', 'waiting', 'landed', 'reverting', 'reverted', 'unchanged')),
  commit text,
  landed_at timestamptz,
  checked boolean,
  check_command text,
  check_tree text,
  check_log_sha256 text,
  changed_files integer,
  reworks integer NOT NULL,
  conflicts integer NOT NULL,
  failed_checks integer NOT NULL,
  revert_commit text,
  reason text,
  need jsonb,
  PRIMARY KEY (board, item),
  FOREIGN KEY (board, item) REFERENCES ${store}.items ON DELETE CASCADE,
  CONSTRAINT landed_has_commit
    CHECK (num_nonnulls(commit, landed_at) = CASE WHEN status IN ('landed', 'reverting', 'reverted') THEN 2 ELSE 0 END)
);

-- The counts and the cost are the record's totals, as the addendum leaves them.
CREATE TABLE ${store}.addenda (
  board text NOT NULL REFERENCES ${store}.boards ON DELETE CASCADE,
  number integer NOT NULL CHECK (number > 0),
  kind text NOT NULL,
  item text NOT NULL,
  by text NOT NULL,
  at timestamptz NOT NULL,
  seq bigint NOT NULL,
  digest text NOT NULL,
  text text NOT NULL,
  delivered integer NOT NULL,
  verified integer NOT NULL,
  checked integer NOT NULL,
  asserted integer NOT NULL,
  usd numeric(26, 6),
  tokens numeric,
  unknown_attempts integer NOT NULL,
  PRIMARY KEY (board, number)
);

CREATE VIEW ${views}.addenda AS
SELECT board, number, kind, item, by, at, seq, digest, text, delivered, verified, checked, asserted, usd, tokens,
  unknown_attempts
FROM ${store}.addenda;

CREATE OR REPLACE VIEW ${views}.items AS
SELECT board, item, ordinal, title, detail, data, brief, component, needs, prerequisites, part_of,
  spawned_from, posted_by, posted_at, state, state_since, ready, reason, question, fate, disposition,
  touches, unchanged, reverted, not_delivered
FROM ${store}.items;

CREATE OR REPLACE VIEW ${views}.attempts AS
SELECT board, item, number, attempt, fence, worker, actor, live_claims, started_at, ended_at, outcome,
  reason, note, artifacts, stalls, usd, tokens, base, changed, sent_back, discarded,
  counts, cap_usd, stopped_by, stop_message, agent, session, log_sha256, check_command, check_passed, check_tree,
  stalls_measured, settled_as, priced
FROM ${store}.attempts;

CREATE OR REPLACE VIEW ${views}.questions AS
SELECT board, question, text, evidence, status, asked_at, asked_by_items,
  (SELECT count(*) FROM ${store}.items i WHERE i.board = q.board AND i.question = q.question) AS blocked_items,
  answer, answered_by, answered_at, kind
FROM ${store}.questions q;
`;
