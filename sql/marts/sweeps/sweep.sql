-- One row a benchmark and setting among a selector's runs, the best first: what `benchhouse sweep` shows.
-- Each size is ranked by itself, except for a rate that varies in nothing else. A setting with no rival is left out,
-- or has no rank if `by_param` needs it.
--
-- benchmark: The benchmark's name, without any params that the tool wrote into it.
-- size: The params that state the size, where each size is ranked by itself.
-- setting: The other params in which the benchmark's results differ.
-- value: The setting's typical value, as in ab_delta.
-- rank: Its place, from 1.
-- standing: `best`, `tied` if it cannot be told from the best, `worse`, or `failed` if its command did. NULL with no
--     rival.
-- delta_pct: 100 × (value − best) / best.
-- ci_low, ci_high: The 95% interval of delta_pct.
-- noise_source: What the interval rests on, as in ab_delta.
-- runs, run_ids: How many runs measured the setting, and which.
-- along: With `by_param`, the setting's value of that param.
-- others: With `by_param`, the size and the setting without that param.
-- along_position, line_position: Numbers to sort by: `along` in its natural order, and the same within `others`.
-- speedup: How many times better it is than the least value of `by_param` with the same others.
-- efficiency_pct: The speedup in percent of how many times larger `by_param` is. NULL unless that is a number.
CREATE MACRO sweep(selector, by_param := NULL) AS TABLE
    WITH side AS MATERIALIZED (  -- noqa: ST03
        SELECT
            'a' AS side,
            cast(NULL AS varchar[]) AS only_series,
            '' AS selector,
            *
        FROM selected_runs(selector)
    ),

    described AS (  -- noqa: ST03
        FROM described_sides('side', '', '')
    ),

    each_series AS MATERIALIZED (  -- noqa: ST03
        FROM ab_series('described')
        WHERE is_primary
    ),

    varied AS (
        SELECT
            noise AS y,
            swept.case_id,
            swept.name,
            varying_keys(list(noise.params) OVER (PARTITION BY swept.case_id)) AS keys,
            list_intersect(keys, size_keys(noise.params)) AS sized_keys,
            if(noise.higher_is_better AND len(keys) = len(sized_keys), [], sized_keys) AS held_keys
        FROM ab_noise('each_series') AS noise
        INNER JOIN swept_cases('side') AS swept ON noise.series_id = swept.series_id
    ),

    ranked AS MATERIALIZED (
        SELECT
            y,
            name,
            case_id,
            params_with(y.params, keys) AS varying,
            params_with(y.params, held_keys) AS size,
            params_without(varying, held_keys) AS setting,
            row_number() OVER in_order AS rank,
            first_value(y) OVER in_order AS x,
            count(*) OVER (PARTITION BY case_id, size) AS settings
        FROM varied
        WHERE keys != []
        WINDOW in_order AS (
            PARTITION BY case_id, size ORDER BY y.has_failed, if(y.higher_is_better, -1, 1) * y.value, y.series_id
        )
    ),

    against_best AS (  -- noqa: ST03
        SELECT
            x,
            y,
            NULL AS turns,
            FALSE AS is_on_shared_params,
            FALSE AS is_ambiguous
        FROM ranked
        WHERE rank > 1
    ),

    judged AS (
        SELECT
            ranked.*,
            gaps.* EXCLUDE (series_id),
            y.params[cast(by_param AS varchar)] AS along,
            if(along IS NULL, NULL, params_without(varying, [by_param])) AS others,
            try_cast(along AS double) AS amount
        FROM ranked
        LEFT JOIN sweep_gaps('against_best') AS gaps ON y.series_id = gaps.series_id
    ),

    scaled AS (
        SELECT
            *,
            first_value((y.value, amount)) OVER (
                PARTITION BY case_id, others ORDER BY y.has_failed, amount, along
            ) AS origin,
            if(
                along IS NULL OR y.has_failed OR least(y.value, origin[1]) <= 0,
                NULL,
                if(y.higher_is_better, y.value / origin[1], origin[1] / y.value)
            ) AS speedup
        FROM judged
    )

    SELECT
        y.suite,
        y.backend,
        y.host,
        y.device,
        name AS benchmark,
        y.variant,
        y.occurrence,
        y.metric,
        y.unit,
        y.higher_is_better,
        size,
        setting,
        y.value,
        if(settings > 1, scaled.rank, NULL) AS rank,
        CASE
            WHEN y.has_failed THEN 'failed'
            WHEN settings = 1 THEN NULL
            WHEN rank = 1 THEN 'best'
            -- Each rival gets its share of the risk, so the truly best setting is called worse one time in twenty.
            WHEN p_value * (settings - 1) <= (thresholds()).significance THEN 'worse'
            ELSE 'tied'
        END AS standing,
        if(y.value = x.value, 0, 100 * (y.value - x.value) / nullif(x.value, 0)) AS delta_pct,
        ci_low,
        ci_high,
        noise_source,
        y.runs,
        along,
        others,
        dense_rank() OVER (ORDER BY amount, along) AS along_position,
        dense_rank() OVER (ORDER BY try_cast(map_values(others) AS double[]), others, amount, along) AS line_position,
        speedup,
        if(origin[2] > 0, 100 * speedup * origin[2] / amount, NULL) AS efficiency_pct,
        y.params,
        y.series_id,
        y.run_ids
    FROM scaled
    WHERE settings > 1 OR along IS NOT NULL
    ORDER BY
        y.suite, y.backend, y.host, y.device,
        min(y.seq) OVER (PARTITION BY case_id),
        benchmark,
        case_id,
        list_product(try_cast(map_values(size) AS double[])),
        size,
        rank;
