import type { Schemas } from '../../schemas.js';

const rework = ({ views, store }: Schemas): string => `
-- A function's columns cannot be changed, so a new one takes its place.
ALTER FUNCTION ${views}.rework_with RENAME TO rework_before_landing;
ALTER FUNCTION ${views}.rework_before_landing SET SCHEMA ${store};

CREATE FUNCTION ${views}.rework_with(steps integer[] DEFAULT NULL) RETURNS TABLE (
  board text, live_claims text, items bigint, reworked_items bigint, rework_share numeric, attempts bigint,
  takeovers bigint, abandons bigint, failed_reviews bigint, answered_questions bigint, reopened bigint,
  fewest_live_claims integer, sent_back bigint
) LANGUAGE sql STABLE
BEGIN ATOMIC
  SELECT b.board, r.*
  FROM ${views}.boards b
  CROSS JOIN LATERAL (
    SELECT coalesce(band, 'all'), count(DISTINCT item), count(DISTINCT item) FILTER (WHERE redone),
      ${store}.share(count(DISTINCT item) FILTER (WHERE redone), count(DISTINCT item)), count(*),
      count(*) FILTER (WHERE redone AND outcome = 'lapsed'),
      count(*) FILTER (WHERE redone AND outcome = 'abandoned'),
      count(*) FILTER (WHERE redone AND outcome = 'failed' AND NOT by_lander),
      count(*) FILTER (WHERE redone AND outcome = 'blocked'),
      count(*) FILTER (WHERE redone AND outcome = 'done'),
      CASE WHEN band IS NOT NULL THEN min(claims_then) END,
      count(*) FILTER (WHERE redone AND by_lander)
    FROM (
      SELECT a.item, a.outcome, a.live_claims AS claims_then, a.number < max(a.number) OVER (PARTITION BY a.item) AS redone,
        coalesce(a.sent_back, 'review') <> 'review' AS by_lander,
        CASE
          WHEN steps IS NULL OR low = high THEN a.live_claims::text
          WHEN high IS NULL THEN low || ' or more'
          ELSE low || ' to ' || high
        END AS band
      FROM ${views}.attempts a
      CROSS JOIN LATERAL (
        SELECT coalesce(max(step) FILTER (WHERE step < a.live_claims), 0) + 1 AS low,
          min(step) FILTER (WHERE step >= a.live_claims) AS high
        FROM unnest(steps) AS step
      ) bounds
      WHERE a.board = b.board
    ) tried
    GROUP BY ROLLUP (band)
  ) r
  WHERE CASE WHEN steps IS NULL THEN true ELSE ${store}.require_rising(steps) END;
END;

CREATE OR REPLACE VIEW ${views}.rework AS SELECT * FROM ${views}.rework_with();

-- It stays if a user's own view calls it.
DO $$ BEGIN
  DROP FUNCTION ${store}.rework_before_landing;
EXCEPTION WHEN dependent_objects_still_exist THEN NULL;
END $$;
`;

const ramp = ({ views, store }: Schemas): string => `
CREATE FUNCTION ${store}.sample_gap(size integer, settled bigint, seen bigint, min_sample integer)
RETURNS text LANGUAGE sql STABLE
RETURN CASE
  WHEN settled < min_sample
    THEN format('step %s has %s of the %s needed', size, ${store}.plural(settled, 'settled attempt'), min_sample)
  WHEN seen < min_sample
    THEN format('stalls were measured for %s of the %s attempts needed at step %s', seen, min_sample, size)
END;

CREATE OR REPLACE FUNCTION ${views}.ramp_with(
  steps integer[] DEFAULT '{10, 50, 64}', step integer DEFAULT NULL, min_sample integer DEFAULT 30,
  min_load numeric DEFAULT 0.8, max_rework numeric DEFAULT 0.2, max_stalls numeric DEFAULT 0.1,
  max_rework_rise numeric DEFAULT 0.05, max_stalls_rise numeric DEFAULT 0.05
) RETURNS TABLE (
  board text, verdict text, step integer, next_step integer, peak_live_claims integer, sample bigint,
  rework_rate numeric, stall_rate numeric, previous_step integer, previous_sample bigint,
  previous_rework_rate numeric, previous_stall_rate numeric, reason text
) LANGUAGE sql STABLE
BEGIN ATOMIC
  SELECT b.board,
    CASE WHEN against <> '' THEN 'no-go' WHEN missing <> '' THEN 'insufficient data' ELSE 'go' END,
    size, next_size, peak, settled, ${store}.share(lost, settled), CASE WHEN NOT partial THEN ${store}.share(stalled, watched) END,
    size_before, settled_before, ${store}.share(lost_before, settled_before),
    CASE WHEN NOT partial_before THEN ${store}.share(stalled_before, watched_before) END,
    concat_ws('; ',
      coalesce(nullif(against, ''), nullif(missing, ''), concat(
        'rework and stalls at step ', size, ' are within the limits',
        ', and close to those at step ' || size_before || ' or lower'
      )),
      CASE WHEN b.settings ->> 'stall_after' IS NULL AND (partial OR partial_before)
        THEN 'on a board from before rules version 2, only attempts under a stall_after are known to be measured' END
    )
  FROM ${views}.boards b
  CROSS JOIN LATERAL (
    WITH tried AS (
      SELECT coalesce(
          (SELECT min(size) FROM unnest(steps) AS size WHERE size >= a.live_claims), steps[cardinality(steps)]
        ) AS size,
        a.live_claims, a.started_at, a.ended_at, a.stalls, a.stalls_measured, a.settled_as, a.settled_as IS NOT NULL AS is_settled
      FROM ${views}.attempts a
      WHERE a.board = b.board
    ), marked AS (
      -- Too few were measured, so the stalls on record among all the attempts are only the least that there were.
      SELECT *, count(*) FILTER (WHERE is_settled AND stalls_measured) OVER same < min_sample
        AND bool_or(is_settled AND NOT stalls_measured) OVER same AS is_partial,
        min(started_at) FILTER (WHERE live_claims >= min_load * size) OVER (same ORDER BY started_at DESC) AS loaded_at
      FROM tried
      WINDOW same AS (PARTITION BY size)
    ), measured AS (
      SELECT size, coalesce(max(live_claims), 0) AS peak, coalesce(bool_or(is_partial), false) AS partial,
        count(*) FILTER (WHERE is_settled) AS settled,
        count(*) FILTER (WHERE settled_as = 'rework') AS lost,
        count(*) FILTER (WHERE is_settled AND stalls_measured) AS seen,
        count(*) FILTER (WHERE settled_as <> 'question' AND loaded_at <= ended_at) AS loaded,
        count(*) FILTER (WHERE stalls > 0 AND (stalls_measured OR is_partial)) AS stalled,
        count(*) FILTER (WHERE (is_settled OR stalls > 0) AND (stalls_measured OR is_partial)) AS watched
      FROM unnest(steps) AS size LEFT JOIN marked USING (size)
      GROUP BY size
    )
    SELECT *, lead(size) OVER rising AS next_size, lag(size) OVER rising AS size_before,
      lag(settled) OVER rising AS settled_before, lag(lost) OVER rising AS lost_before,
      lag(stalled) OVER rising AS stalled_before, lag(watched) OVER rising AS watched_before,
      lag(seen) OVER rising AS seen_before, lag(partial) OVER rising AS partial_before,
      coalesce(step, max(size) FILTER (WHERE peak > 0) OVER (), steps[1]) AS present
    FROM measured
    WINDOW rising AS (ORDER BY size)
  ) m
  CROSS JOIN LATERAL (
    SELECT concat_ws('; ',
      ${store}.breach('rework', lost, settled, min_sample, max_rework, max_rework_rise, size_before,
        CASE WHEN settled_before >= min_sample THEN lost_before::numeric / greatest(settled_before, 1) END),
      ${store}.breach('stalls', stalled, watched, min_sample, max_stalls, max_stalls_rise, size_before,
        CASE WHEN seen_before >= min_sample THEN stalled_before::numeric / greatest(watched_before, 1) END)
    ) AS against,
    concat_ws('; ',
      ${store}.sample_gap(size, settled, seen, min_sample),
      ${store}.sample_gap(size_before, settled_before, seen_before, min_sample),
      CASE
        WHEN peak < min_load * size THEN format(
          'step %s was tried with at most %s', size, ${store}.plural(peak, 'live claim')
        )
        WHEN settled >= min_sample AND loaded < ceil(min_sample / 2.0) THEN format(
          'step %s has %s of the %s needed that ran with %s or more and did not end in a question',
          size, ${store}.plural(loaded, 'settled attempt'), ceil(min_sample / 2.0),
          ${store}.plural(ceil(min_load * size)::bigint, 'live claim')
        )
      END,
      CASE WHEN b.problem IS NOT NULL THEN 'the projector is not following the board' END
    ) AS missing
  ) judged
  WHERE size = present
    AND ${store}.require_rising(steps)
    AND ${store}.require(step IS NULL OR step = ANY (steps), 'step must be one of the steps')
    AND ${store}.require(min_sample >= 1, 'min_sample must be at least 1')
    AND ${store}.require(
      0 <= ALL (ARRAY[min_load, max_rework, max_stalls, max_rework_rise, max_stalls_rise])
        AND 1 >= ALL (ARRAY[min_load, max_rework, max_stalls, max_rework_rise, max_stalls_rise]),
      'min_load and each max_ threshold must be from 0 to 1'
    );
END;
`;

export const rampViews = (schemas: Schemas): string => rework(schemas) + ramp(schemas);
