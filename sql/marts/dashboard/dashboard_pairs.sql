-- Internal: one row a pair of rows of dashboard_sides that is worth comparing, newest first: the two sides of runs in
-- turns, and a place's last measurement with the baseline before it. Ingested files are paired only if they share a
-- series, or are the same file at two commits.
CREATE VIEW dashboard_pairs AS
WITH sides AS MATERIALIZED (
    FROM dashboard_sides
),

in_turns AS (
    SELECT
        a,
        b
    FROM sides AS a
    INNER JOIN sides AS b
        ON a.place = b.place AND a.invocation_id = b.invocation_id AND a.ab_step IS NOT DISTINCT FROM b.ab_step
    WHERE a.side = 'a' AND b.side = 'b'
),

last_landed AS (
    SELECT *
    FROM sides
    WHERE side IS NULL
    QUALIFY row_number() OVER (PARTITION BY place ORDER BY landed_at DESC, position DESC) = 1
),

newest AS MATERIALIZED (
    SELECT
        a,
        b
    FROM last_landed AS b
    INNER JOIN sides AS a ON b.place = a.place AND b.position != a.position
    WHERE
        coalesce(a.device_model = b.device_model, TRUE) AND coalesce(a.repository = b.repository, TRUE)
        AND (a.position < b.position OR (a.is_baseline AND NOT b.is_baseline))
    QUALIFY row_number() OVER (
            PARTITION BY b.place ORDER BY a.is_baseline DESC, a.is_partial ASC, a.position DESC
        ) = 1
),

sharing AS (
    SELECT ends.selector
    FROM (SELECT b.selector, unnest([a.run_id, b.run_id]) AS run_id FROM newest) AS ends  -- noqa: LT09
    INNER JOIN series_results ON ends.run_id = series_results.run_id
    GROUP BY ends.selector, series_results.series_id
    HAVING count(*) > 1
),

pairs AS (
    FROM in_turns
    UNION ALL
    SELECT *
    FROM newest
    WHERE
        coalesce(a.file, b.file) IS NULL
        OR (a.file = b.file AND a.commit_sha != b.commit_sha)
        OR b.selector IN (SELECT sharing.selector FROM sharing)
)

SELECT
    a.selector AS selector_a,
    b.selector AS selector_b,
    if(b.side IS NULL, 'newest', 'in turns') AS occasion,
    b.suite,
    b.backend,
    b.host,
    b.device,
    b.started_at,
    a.run_id AS run_id_a,
    b.run_id AS run_id_b,
    a.commit_sha AS commit_a,
    b.commit_sha AS commit_b,
    coalesce(a.label, a.file) AS label_a,
    coalesce(b.label, b.file) AS label_b,
    a.dirty AS dirty_a,
    b.dirty AS dirty_b,
    b.result_count
FROM pairs
ORDER BY b.started_at DESC, selector_b ASC, selector_a ASC;
