-- Internal: one row a run that gives a case to either side of `speedup`, with how its values were estimated.
CREATE MACRO speedup_runs(baseline, contender, run_ids := NULL) AS TABLE
    WITH used AS (
        SELECT
            run_id,
            side,
            count(low_s) = count(*) AS all_have_intervals,
            count(low_s) > 0 AS some_have_intervals,
            list_sort(list(DISTINCT estimator)) AS estimators,
            min(n) AS fewest_samples,
            if(count(n) = count(*), max(n), NULL) AS most_samples,
            bool_or(unit LIKE '%/s') AS has_rates
        FROM speedup_cases(baseline, contender, run_ids)
        GROUP BY run_id, side
    )

    SELECT
        runs.*,
        used.* EXCLUDE (run_id)
    FROM used
    INNER JOIN runs ON used.run_id = runs.run_id
    ORDER BY runs.suite, runs.host, runs.device <> 'cpu', runs.device, used.side, runs.backend, runs.started_at;
