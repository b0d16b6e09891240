-- One row a paired case of two implementations or backends, from each series' newest ok run, within one suite, host
-- and device. `run_ids := [...]` limits the runs that count.
--
-- benchmark: The normalised name that the two cases share.
-- size: The size, as text such as 200 or 256x256; NULL if the case has none.
-- params: The settings of both sides, less the size.
-- baseline_name, contender_name: The name as each side reported it.
-- baseline_run_id, contender_run_id: The run that each time comes from.
-- baseline_backend, contender_backend: The backend of that run.
-- baseline_s, contender_s: Seconds a call; for a rate, seconds a unit.
-- speedup: baseline_s / contender_s. Above 1, the contender is faster.
-- speedup_low, speedup_high: A 95% interval from the samples within the two runs; NULL unless both sides have one.
-- verdict: The contender is `faster` or `slower` if the times are 5% apart and no interval covers the gap; else
--     `unsure`.
-- matched_by: `name`, `alias`, or `group` where one name is only the first part of the other.
-- shares_partner: Whether one of the two cases is also in another pair with these params.
CREATE MACRO speedup(baseline, contender, run_ids := NULL) AS TABLE
    WITH margins AS (
        SELECT
            *,
            b.seconds / c.seconds AS ratio,
            -- The two sides' errors are independent, so on a log scale they add in squares.
            sqrt(coalesce(ln(b.seconds / b.low_s) ** 2, 0) + coalesce(ln(c.high_s / c.seconds) ** 2, 0)) AS below,
            sqrt(coalesce(ln(b.high_s / b.seconds) ** 2, 0) + coalesce(ln(c.seconds / c.low_s) ** 2, 0)) AS above,
            b.low_s IS NOT NULL AND c.low_s IS NOT NULL AS has_interval,
            map_from_entries(list_sort(map_entries(map_concat(b.params, c.params)))) AS params
        FROM speedup_pairs(baseline, contender, run_ids)
        WHERE matched_by IS NOT NULL
    )

    SELECT
        b.suite,
        b.host,
        b.device,
        benchmark,
        size,
        params,
        b.reported_name AS baseline_name,
        c.reported_name AS contender_name,
        b.run_id AS baseline_run_id,
        c.run_id AS contender_run_id,
        b.seconds AS baseline_s,
        c.seconds AS contender_s,
        ratio AS speedup,
        if(has_interval, ratio / exp(below), NULL) AS speedup_low,
        if(has_interval, ratio * exp(above), NULL) AS speedup_high,
        CASE
            WHEN ratio > greatest((thresholds()).least_speedup, exp(below)) THEN 'faster'
            WHEN 1 / ratio > greatest((thresholds()).least_speedup, exp(above)) THEN 'slower'
            ELSE 'unsure'
        END AS verdict,
        b.backend AS baseline_backend,
        c.backend AS contender_backend,
        matched_by,
        count(*) OVER (PARTITION BY b.series_id, params) > 1
        OR count(*) OVER (PARTITION BY c.series_id, params) > 1 AS shares_partner
    FROM margins
    ORDER BY
        b.suite, b.host, b.device <> 'cpu', b.device, benchmark, size_elements(size), size, params,
        b.backend, c.backend, baseline_name, contender_name, b.occurrence, c.occurrence;
