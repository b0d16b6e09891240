-- One row a series and ok run. A commit comes after its ancestors; what git does not know is placed by its time.
-- Commits that were amended, reset or rebased away from the baseline branch are left out.
--
-- position: The run's place in the series, counted from 1.
-- is_baseline: Whether noise estimates and `changes` use the run: it is not dirty, the baseline branch holds its
--     commit or it has none, its command did not fail, and its content has not landed again since.
CREATE VIEW history AS
SELECT
    runs.suite,
    runs.backend,
    runs.host,
    runs.device,
    series_results.benchmark,
    series_results.params,
    series_results.occurrence,
    series_results.metric,
    series_results.series_id,
    -- series_id implies the other fields. Naming them lets a filter on them apply before the rows are sorted.
    row_number() OVER (
        PARTITION BY
            series_results.series_id, series_results.benchmark, series_results.metric, series_results.is_primary,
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
    series_results.value,
    series_results.low,
    series_results.high,
    series_results.unit,
    series_results.higher_is_better,
    series_results.is_primary,
    run_order.is_baseline AND failed.run_id IS NULL AS is_baseline,
    series_results.variant
FROM series_results
INNER JOIN runs ON series_results.run_id = runs.run_id
INNER JOIN run_order ON runs.run_id = run_order.run_id
LEFT JOIN result_circumstances AS failed
    ON series_results.run_id = failed.run_id AND series_results.landed_series_id = failed.series_id
        AND failed.has_failed
WHERE NOT run_order.is_abandoned;
