-- One row a suite, host and device that has pairs in `speedup`.
--
-- pairs: How many pairs there are.
-- speedup: The geometric mean of their speedups.
-- speedup_low, speedup_high: Its 95% interval, taking the pairs as independent; NULL unless every pair has one.
-- faster, slower, unsure: How many pairs have each verdict.
CREATE MACRO speedup_summary(baseline, contender, run_ids := NULL) AS TABLE
    WITH totals AS (
        SELECT
            suite,
            host,
            device,
            count(*) AS pairs,
            geomean(speedup) AS mean,
            count(speedup_low) = count(*) AS has_interval,
            sqrt(sum(ln(speedup / speedup_low) ** 2)) / count(*) AS below,
            sqrt(sum(ln(speedup_high / speedup) ** 2)) / count(*) AS above,
            count(*) FILTER (WHERE verdict = 'faster') AS faster,
            count(*) FILTER (WHERE verdict = 'slower') AS slower,
            count(*) FILTER (WHERE verdict = 'unsure') AS unsure
        FROM speedup(baseline, contender, run_ids := run_ids)
        GROUP BY suite, host, device
    )

    SELECT
        suite,
        host,
        device,
        pairs,
        mean AS speedup,
        if(has_interval, mean / exp(below), NULL) AS speedup_low,
        if(has_interval, mean * exp(above), NULL) AS speedup_high,
        faster,
        slower,
        unsure
    FROM totals
    ORDER BY suite, host, device <> 'cpu', device;
