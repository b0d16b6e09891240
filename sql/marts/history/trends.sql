-- Internal: one row a series, over its baseline runs, or over all its runs if none is a baseline.
-- `measured` names a table, view or CTE with rows of `history`; `newest` is how many runs to look at.
CREATE MACRO trends(measured, newest) AS TABLE
    WITH shown AS (
        SELECT
            *,
            count(*) OVER (PARTITION BY series_id) AS all_runs
        FROM query_table(measured)
        QUALIFY is_baseline OR NOT bool_or(is_baseline) OVER (PARTITION BY series_id)
    )

    SELECT
        suite,
        backend,
        host,
        device,
        benchmark,
        arg_max(params, position) AS params,
        arg_max(variant, position) AS variant,
        occurrence,
        metric,
        series_id,
        arg_max(unit, position) AS unit,
        bool_or(is_primary) AS is_primary,
        count(*) AS runs,
        max(all_runs) - count(*) AS runs_left_out,
        list_reverse(max_by(value, position, newest)) AS recent,
        list_min(recent) AS lowest,
        list_max(recent) AS highest,
        recent[-1] AS latest,
        if(latest = recent[1], 0, 100 * (latest - recent[1]) / nullif(recent[1], 0)) AS delta_pct
    FROM shown
    GROUP BY suite, backend, host, device, benchmark, occurrence, metric, series_id
    ORDER BY suite, backend, host, device, benchmark, params, occurrence, metric, variant;
