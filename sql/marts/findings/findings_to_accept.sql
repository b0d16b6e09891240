-- Internal: one row a series of a finding that stands, with the columns of a step. NULL chooses any value.
-- Its `run_id` is a run at the bad commit, since an acceptance is for the code of its run.
CREATE MACRO findings_to_accept(pattern, of_suite, of_backend, of_host, of_metric) AS TABLE
    WITH standing AS MATERIALIZED (
        FROM finding_states
        WHERE
            status NOT IN ('dismissed', 'explained', 'fixed') AND name_matches(metric, of_metric)
            AND suite = coalesce(of_suite, suite) AND backend = coalesce(of_backend, backend)
            AND host = coalesce(of_host, host)
    ),

    picked AS (
        SELECT unnest(chosen_names(list(DISTINCT benchmark), [pattern])) AS name FROM standing
    )

    SELECT
        standing.* REPLACE (bad.run_id AS run_id, standing.bad_sha AS commit_sha),
        standing.good_sha AS previous_commit_sha,
        standing.good_run_id AS previous_run_id,
        'slower' AS verdict,
        NULL AS confidence,
        bad.started_at,
        result.variant
    FROM standing
    INNER JOIN picked ON standing.benchmark = picked.name
    INNER JOIN series_results AS result ON standing.series_id = result.series_id
    INNER JOIN run_commits AS bad ON result.run_id = bad.run_id
    WHERE coalesce(bad.full_sha, bad.commit_sha, bad.run_id) = coalesce(standing.bad_sha, standing.run_id)
    QUALIFY row_number() OVER (PARTITION BY standing.finding_id, standing.series_id ORDER BY bad.started_at) = 1;
