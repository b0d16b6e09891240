-- Internal: one row a series of either side, from its newest ok run, with the names that it can pair by.
-- A side is an implementation or a backend. `run_ids` limits the runs that count.
CREATE MACRO speedup_cases(baseline, contender, run_ids) AS TABLE
    WITH sides AS (
        SELECT
            run_id,
            CASE
                WHEN backend = baseline AND backend <> implementation THEN 'baseline'
                WHEN backend = contender THEN 'contender'
                WHEN baseline IN (backend, implementation) THEN 'baseline'
                WHEN implementation = contender THEN 'contender'
            END AS side
        FROM runs
        WHERE side IS NOT NULL AND is_among(run_id, run_ids)
    ),

    newest AS (
        SELECT
            any_value(sides.side) AS side,
            series_results.series_id,
            arg_max(runs.run_id, (runs.started_at, runs.landed_at, runs.input_part)) AS run_id
        FROM series_results
        INNER JOIN sides ON series_results.run_id = sides.run_id
        INNER JOIN run_commits AS runs ON series_results.run_id = runs.run_id
        WHERE runs.status = 'ok' AND NOT runs.is_abandoned AND series_results.is_primary
        GROUP BY series_results.series_id
    ),

    worded AS (
        SELECT
            newest.side,
            cases.*,
            coalesce(settings.device_model, if(cases.device = 'cpu', NULL, cases.tags['gpu'])) AS device_model,
            -- forward_cuda, run on CUDA, is the same benchmark as forward.
            [lower(cases.implementation), cases.device, if(cases.device = 'cpu', '', 'gpu')] AS implied,
            coalesce(nullif(name_words(cases.name, implied), ''), cases.name) AS own_name,
            -- mse/fused is a way to compute mse; mse/backward is other work.
            if(regexp_matches(cases.name, '/.*(backward|bwd|grad)'), cases.name, split_part(cases.name, '/', 1))
                AS first_part,
            name_words(first_part, implied) AS group_name,
            name_key(name_words(cases.whole_name, implied)) AS whole_key
        FROM timed_cases AS cases
        INNER JOIN newest ON cases.run_id = newest.run_id AND cases.series_id = newest.series_id
        INNER JOIN run_settings AS settings ON cases.run_id = settings.run_id
        WHERE is_among(cases.run_id, run_ids)
    ),

    aliased AS (
        SELECT
            worded.*,
            coalesce(
                known.canonical[name_key(name_words(worded.whole_name))],
                known.canonical[name_key(name_words(worded.name))],
                known.canonical[name_key(worded.own_name)]
            ) AS alias_of_name,
            coalesce(alias_of_name, worded.own_name) AS aliased_name,
            coalesce(
                alias_of_name,
                known.canonical[name_key(name_words(worded.first_part))],
                known.canonical[name_key(worded.group_name)],
                worded.group_name
            ) AS aliased_group
        FROM worded
        LEFT JOIN name_aliases AS known ON worded.suite = known.suite
    )

    SELECT
        side,
        suite,
        host,
        device,
        device_model,
        backend,
        run_id,
        series_id,
        format,
        benchmark AS reported_name,
        name_category(aliased_name) AS benchmark,
        size,
        stated_size IS NOT NULL AS is_size_stated,
        params,
        occurrence,
        unit,
        value,
        seconds,
        low_s,
        high_s,
        estimator,
        n,
        name_key(own_name) AS own_key,
        name_key(name_category(aliased_name)) AS benchmark_key,
        name_key(name_category(aliased_group)) AS group_key,
        whole_key
    FROM aliased;
