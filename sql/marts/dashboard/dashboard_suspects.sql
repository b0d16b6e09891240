-- Internal: one row a primary series that the newest whole baseline measurement of its place shows as slower than the
-- one before, the worst first. Those that have been investigated or accepted are left out.
CREATE VIEW dashboard_suspects AS
WITH nights AS (
    SELECT
        *,
        dense_rank() OVER (PARTITION BY place ORDER BY last_position DESC) AS age
    FROM (
        SELECT
            *,
            max(position) OVER (PARTITION BY selector) AS last_position
        FROM dashboard_runs
        WHERE is_baseline AND side IS NULL AND result_count > 0 AND NOT map_contains(tags, 'partial')
    ) AS whole_runs
    QUALIFY age <= 2
),

sides AS MATERIALIZED (
    SELECT
        * REPLACE (if(age = 1, 'b', 'a') AS side),
        cast(NULL AS varchar[]) AS only_series,
        selector_terms('')[:0] AS case_terms
    FROM nights
    QUALIFY max(age) OVER (PARTITION BY place) = 2
),

both_nights AS MATERIALIZED (  -- noqa: ST03
    FROM described_sides('sides', '', '')
),

settled AS (
    SELECT
        series_id,
        run_id
    FROM finding_states
    UNION ALL
    SELECT
        series_id,
        run_id
    FROM acceptances
    GROUP BY series_id, run_id
    HAVING arg_max(is_accepted, decided_at)
)

SELECT
    delta.suite,
    delta.backend,
    delta.host,
    delta.device,
    delta.benchmark,
    delta.params,
    delta.variant,
    delta.occurrence,
    delta.unit,
    delta.value_a,
    delta.value_b,
    delta.delta_pct,
    delta.series_id_b AS series_id,
    b.run_id,
    b.label,
    b.result_count,
    b.started_at,
    b.commit_sha,
    a.commit_sha AS previous_commit_sha,
    a.selector AS selector_a,
    b.selector AS selector_b
FROM ab_delta('', '', side_runs := 'both_nights') AS delta
INNER JOIN sides AS a ON delta.run_ids_a[1] = a.run_id
INNER JOIN sides AS b ON delta.run_ids_b[1] = b.run_id
ANTI JOIN settled ON delta.series_id_b = settled.series_id AND list_contains(delta.run_ids_b, settled.run_id)
WHERE delta.verdict = 'slower' AND delta.is_primary
ORDER BY abs(delta.delta_pct) DESC NULLS FIRST, series_id ASC;
