-- Internal: one row a series that is slower in ab_delta(a, b), with the columns of a step. NULL chooses any value.
CREATE MACRO regressions_to_accept(a, b, pattern, of_suite, of_backend, of_host, of_metric) AS TABLE
    WITH deltas AS MATERIALIZED (
        FROM ab_delta(a, b)
    ),

    picked AS (
        SELECT unnest(chosen_names(list(DISTINCT benchmark), [pattern])) AS name FROM deltas
    )

    SELECT
        deltas.*,
        deltas.series_id_b AS series_id,
        deltas.value_a AS value_before,
        deltas.value_b AS value_after,
        1 - deltas.q_value AS confidence,
        later.run_id,
        later.commit_sha,
        later.started_at,
        earlier.run_id AS previous_run_id,
        earlier.commit_sha AS previous_commit_sha
    FROM deltas
    INNER JOIN picked ON deltas.benchmark = picked.name
    INNER JOIN runs AS earlier ON deltas.run_ids_a[1] = earlier.run_id
    INNER JOIN runs AS later ON deltas.run_ids_b[1] = later.run_id
    WHERE
        deltas.verdict = 'slower' AND name_matches(deltas.metric, of_metric)
        AND deltas.suite = coalesce(of_suite, deltas.suite)
        AND deltas.backend = coalesce(of_backend, deltas.backend)
        AND deltas.host = coalesce(of_host, deltas.host)
    ORDER BY abs(deltas.delta_pct) DESC;
