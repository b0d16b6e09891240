-- Internal: one row a series of the table that `measured` names, which has rows of placed_history. `recent` are its
-- newest values in its newest unit, oldest first, and `latest` is the last of them. They are from baseline runs, if
-- it has any. Series with a history come first.
CREATE MACRO dashboard_series(measured) AS TABLE
    WITH summed AS (
        SELECT
            series_id,
            count(*) AS runs,
            max(started_at) AS measured_at,
            max_by(struct_pack(is_baseline, run_id, unit, value), position + if(is_baseline, 1e12, 0), 30) AS newest
        FROM query_table(measured)
        GROUP BY series_id
    )

    SELECT
        summed.series_id,
        result.place,
        result.suite,
        result.backend,
        result.host,
        result.device,
        result.label,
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
        [
            run.value FOR run IN list_reverse(summed.newest)
            IF run.unit = result.unit AND run.is_baseline = result.is_baseline
        ] AS recent
    FROM summed
    INNER JOIN query_table(measured) AS result
        ON summed.series_id = result.series_id AND summed.newest[1].run_id = result.run_id
    ORDER BY
        summed.runs < (thresholds()).least_history,
        result.suite, result.backend, result.host, result.device, result.seq, NOT result.is_primary, summed.series_id;
