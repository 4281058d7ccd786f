import type { Schemas } from '../../schemas.js';

export const reportViews = ({ views, store }: Schemas): string => `
CREATE FUNCTION ${store}.disposition_label(fate text, disposition text, reverted boolean, unchanged text)
RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE
  WHEN reverted THEN 'reverted item'
  WHEN fate NOT IN ('not_terminal', 'withdrawn') AND disposition IS NULL AND unchanged IS NOT NULL THEN 'unchanged item'
  ELSE ${store}.disposition_label(fate, disposition)
END;

CREATE OR REPLACE VIEW ${views}.depth AS
SELECT b.board, s.state, i.items,
  CASE s.state WHEN 'open' THEN i.ready END AS ready,
  CASE s.state WHEN 'done' THEN i.verified END AS verified,
  CASE s.state WHEN 'done' THEN i.unchecked END AS unchecked,
  CASE s.state WHEN 'done' THEN i.not_delivered END AS not_delivered,
  i.oldest_item, i.oldest_since,
  ${store}.whole_seconds(coalesce(b.closed_at, now()) - i.oldest_since) AS oldest_age_s,
  CASE s.state WHEN 'done' THEN i.checked END AS checked
FROM ${store}.boards b
CROSS JOIN unnest(
  ARRAY['open', 'claimed', 'blocked', 'review', 'landing', 'parked', 'done', 'withdrawn']
) AS s (state)
CROSS JOIN LATERAL (
  SELECT count(*) AS items,
    count(*) FILTER (WHERE ready) AS ready,
    count(*) FILTER (WHERE fate = 'verified') AS verified,
    count(*) FILTER (WHERE fate = 'checked') AS checked,
    count(*) FILTER (WHERE fate = 'unchecked') AS unchecked,
    count(*) FILTER (WHERE fate = 'not_delivered') AS not_delivered,
    (array_agg(item ORDER BY state_since, ordinal))[1] AS oldest_item,
    min(state_since) AS oldest_since
  FROM ${store}.items WHERE board = b.board AND state = s.state
) i
WHERE s.state <> 'landing' OR b.settings ->> 'land' IS NOT NULL;

CREATE VIEW ${views}.void_costs AS
SELECT b.board, v.*
FROM ${store}.boards b
CROSS JOIN jsonb_to_recordset(b.void_costs)
  AS v (item text, has_item boolean, attempt text, worker text, usd numeric(26, 6), tokens bigint, priced boolean);

-- All that each attempt cost. One whose claim a merge made void has no row in attempts.
CREATE VIEW ${store}.charges AS
SELECT a.board, a.item, true AS has_item, a.worker, a.outcome, a.discarded, a.sent_back,
  coalesce(a.usd + v.usd, a.usd, v.usd) AS usd, coalesce(a.tokens + v.tokens, a.tokens, v.tokens) AS tokens,
  a.priced OR v.priced IS TRUE AS priced
FROM ${store}.attempts a
LEFT JOIN ${views}.void_costs v ON (v.board, v.item, v.attempt) = (a.board, a.item, a.attempt) AND v.has_item
UNION ALL
SELECT board, item, has_item, worker, 'void', false, NULL, usd, tokens, priced
FROM ${views}.void_costs v
WHERE NOT EXISTS (
  SELECT FROM ${store}.attempts a WHERE (v.board, v.item, v.attempt) = (a.board, a.item, a.attempt) AND v.has_item
);

CREATE OR REPLACE VIEW ${views}.cost AS
SELECT board, by, name, count(*) AS items, sum(attempts)::bigint AS attempts,
  sum(unknown_attempts)::bigint AS unknown_attempts, sum(usd) AS usd,
  CASE WHEN count(usd) > 0 THEN coalesce(sum(lost_usd), 0) END AS lost_usd,
  round(avg(usd), 6) AS usd_per_item, max(usd) AS max_item_usd, sum(tokens) AS tokens
FROM (
  SELECT c.board, g.by, g.name, count(*) AS attempts, count(*) FILTER (WHERE NOT c.priced) AS unknown_attempts,
    sum(c.usd) AS usd,
    sum(c.usd) FILTER (WHERE c.outcome = 'void' OR c.discarded OR i.reverted OR CASE
      WHEN c.sent_back IS NULL THEN c.outcome IN ('lapsed', 'abandoned', 'failed')
      ELSE i.fate IN ('withdrawn', 'not_delivered')
    END) AS lost_usd,
    sum(c.tokens) AS tokens
  FROM ${store}.charges c
  LEFT JOIN ${store}.items i ON (i.board, i.item) = (c.board, c.item) AND c.has_item
  CROSS JOIN LATERAL (VALUES
    ('disposition', CASE
      WHEN c.has_item THEN ${store}.disposition_label(i.fate, i.disposition, i.reverted, i.unchanged) ELSE 'void item'
    END),
    ('component', i.component),
    ('worker', c.worker),
    ('item', c.item)
  ) AS g (by, name)
  GROUP BY c.board, g.by, g.name, c.item
) per_item
GROUP BY board, by, name;

CREATE OR REPLACE VIEW ${views}.dispositions AS
SELECT i.board, i.item, i.title, i.component, i.state,
  ${store}.disposition_label(i.fate, i.disposition, i.reverted, i.unchanged) AS disposition,
  CASE WHEN i.fate <> 'not_terminal' THEN i.fate IN ('verified', 'checked', 'unchecked') END AS delivered,
  i.evidence, i.decided_by, i.decided_at, i.verified_by, i.verdict_evidence,
  nullif(array_to_string(result.artifacts, chr(10)), '') AS artifacts,
  CASE
    WHEN i.state IN ('withdrawn', 'parked') OR i.reverted THEN i.reason
    WHEN i.state = 'done' THEN nullif(i.not_delivered, i.disposition)
    ELSE q.text
  END AS reason,
  a.attempts, coalesce(a.usd + v.usd, a.usd, v.usd) AS usd,
  CASE WHEN i.fate IN ('verified', 'checked') THEN i.fate WHEN i.fate = 'unchecked' THEN 'asserted' END AS assurance,
  i.passed_by, i.duplicate_risk
FROM ${store}.items i
LEFT JOIN ${store}.questions q USING (board, question)
LEFT JOIN ${store}.attempts result
  ON (result.board, result.fence) = (i.board, i.result_fence) AND result.outcome = 'done' AND i.state = 'done'
CROSS JOIN LATERAL (
  SELECT count(*) AS attempts, sum(usd) AS usd FROM ${store}.attempts WHERE board = i.board AND item = i.item
) a
LEFT JOIN (
  SELECT board, item, sum(usd) AS usd FROM ${views}.void_costs WHERE has_item GROUP BY board, item
) v ON (v.board, v.item) = (i.board, i.item);

CREATE OR REPLACE VIEW ${views}.components AS
SELECT board, component,
  CASE
    WHEN wanted = 0 THEN 'withdrawn' WHEN delivered = wanted THEN 'complete' WHEN delivered > 0 THEN 'partial' ELSE 'none'
  END AS completion,
  items, delivered, ${store}.share(delivered, wanted) AS delivered_share,
  verified, not_delivered, items - wanted AS withdrawn, not_terminal, checked
FROM (
  SELECT board, component, count(*) AS items,
    count(*) FILTER (WHERE fate <> 'withdrawn') AS wanted,
    count(*) FILTER (WHERE fate IN ('verified', 'checked', 'unchecked')) AS delivered,
    count(*) FILTER (WHERE fate = 'verified') AS verified,
    count(*) FILTER (WHERE fate = 'checked') AS checked,
    count(*) FILTER (WHERE fate = 'not_delivered') AS not_delivered,
    count(*) FILTER (WHERE fate = 'not_terminal') AS not_terminal
  FROM ${store}.items
  GROUP BY board, component
) counted;

CREATE VIEW ${views}.landing AS
SELECT board, item, i.title, i.state, l.status, l.commit, l.landed_at, l.checked, l.check_command, l.check_tree,
  l.check_log_sha256, l.changed_files, l.reworks, l.conflicts, l.failed_checks, l.revert_commit, l.reason
FROM ${store}.landing l
JOIN ${store}.items i USING (board, item);
`;
