-- Internal: one row a series. `recent` are its newest values in its newest unit, oldest first, and `latest` is the
-- last of them. They are from baseline runs, if it has any. Series with a history come first.
CREATE VIEW dashboard_series AS
WITH summed AS (
    SELECT
        series_results.series_id,
        count(*) AS runs,
        max(runs.started_at) AS measured_at,
        max_by(
            struct_pack(runs.is_baseline, series_results.run_id, series_results.unit, series_results.value),
            runs.position + if(runs.is_baseline, 1e12, 0),
            30
        ) AS newest
    FROM series_results
    INNER JOIN dashboard_runs AS runs ON series_results.run_id = runs.run_id
    WHERE runs.status = 'ok' AND NOT runs.is_abandoned
    GROUP BY series_results.series_id
)

SELECT
    summed.series_id,
    runs.place,
    runs.suite,
    runs.backend,
    runs.host,
    runs.device,
    runs.label,
    result.benchmark,
    result.params,
    result.variant,
    result.occurrence,
    result.metric,
    result.unit,
    result.higher_is_better,
    result.is_primary,
    summed.runs,
    summed.measured_at,
    result.value AS latest,
    list_transform(
        list_filter(
            list_reverse(summed.newest), LAMBDA run: run.unit = result.unit AND run.is_baseline = runs.is_baseline
        ),
        LAMBDA run: run.value
    ) AS recent
FROM summed
INNER JOIN series_results AS result ON summed.series_id = result.series_id AND summed.newest[1].run_id = result.run_id
INNER JOIN dashboard_runs AS runs ON result.run_id = runs.run_id
ORDER BY
    summed.runs < (thresholds()).least_history,
    runs.suite, runs.backend, runs.host, runs.device, result.seq, NOT result.is_primary, summed.series_id;
