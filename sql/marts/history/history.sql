-- One row a series and ok run, in order of first-parent depth, else commit time, else started_at.
--
-- position: The run's place in the series, counted from 1.
-- is_baseline: Whether noise estimates and `changes` use the run: it is not dirty, is on the baseline branch or
--     has none, and its content has not landed again since.
CREATE VIEW history AS
SELECT
    runs.suite,
    runs.backend,
    runs.host,
    runs.device,
    stored_results.benchmark,
    stored_results.params,
    stored_results.occurrence,
    stored_results.metric,
    stored_results.series_id,
    -- series_id implies the other fields. Naming them lets a filter on them apply before the rows are sorted.
    row_number() OVER (
        PARTITION BY
            stored_results.series_id, stored_results.benchmark, stored_results.metric, stored_results.is_primary,
            runs.suite, runs.backend, runs.host, runs.device
        ORDER BY run_order.run_position
    ) AS position,
    runs.run_id,
    runs.invocation_id,
    runs.commit_sha,
    runs.commit_time,
    runs.branch,
    runs.label,
    runs.started_at,
    stored_results.value,
    stored_results.low,
    stored_results.high,
    stored_results.unit,
    stored_results.higher_is_better,
    stored_results.is_primary,
    run_order.is_baseline
FROM stored_results
INNER JOIN runs ON stored_results.run_id = runs.run_id
INNER JOIN run_order ON runs.run_id = run_order.run_id;
