-- Internal: one row a row of break_even, from the given runs alone, which is quick however long the history is.
CREATE MACRO break_even_of(run_ids) AS TABLE
    WITH sizes AS (
        -- Several shapes can have as many elements. A size is won only if all are.
        SELECT
            run_id,
            kernel,
            accelerator,
            params,
            elements,
            list(verdict) AS verdicts,
            bool_and(verdict = 'accelerator') FILTER (WHERE verdict <> 'no_baseline') AS is_won,
            min(speedup) AS worst,
            max(speedup) AS best,
            max(speedup_mt) AS best_mt
        FROM sweep_speedups(run_ids := run_ids)
        GROUP BY ALL
    ),

    onward AS (
        SELECT
            *,
            is_won AND bool_and(is_won) OVER (curve ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS stays_won,
            lead(if(worst IS NULL, NULL, elements) IGNORE NULLS) OVER curve AS next_elements,
            lead(worst IGNORE NULLS) OVER curve AS next_worst,
            if(
                worst <= 1 AND next_worst > 1,
                elements * pow(next_elements / elements, -ln(worst) / ln(next_worst / worst)),
                NULL
            ) AS crossing
        FROM sizes
        WINDOW curve AS (PARTITION BY run_id, kernel, accelerator, params ORDER BY elements)
    )

    SELECT
        run_id,
        kernel,
        accelerator,
        params,
        min(elements) FILTER (WHERE list_contains(verdicts, 'accelerator')) AS smallest_win_elements,
        max(elements) FILTER (WHERE list_contains(verdicts, 'cpu')) AS largest_cpu_win_elements,
        min(elements) FILTER (WHERE stays_won) AS wins_from_elements,
        if(bool_or(stays_won), max(crossing), NULL) AS crossover_elements,
        coalesce(max(elements) FILTER (WHERE list_has_any(verdicts, ['cpu', 'tie'])) < smallest_win_elements, TRUE)
            AS monotonic,
        max(best) AS max_speedup,
        max(best_mt) AS max_speedup_mt,
        len(flatten(list(verdicts))) AS cases,
        len(list_filter(flatten(list(verdicts)), LAMBDA verdict: verdict = 'too_few_samples')) AS cases_too_few_samples,
        len(list_filter(flatten(list(verdicts)), LAMBDA verdict: verdict = 'no_baseline')) AS cases_no_baseline
    FROM onward
    GROUP BY run_id, kernel, accelerator, params
    ORDER BY run_id, kernel, accelerator, params;
