-- Internal: the rows of ab_sides for an invocation (b) and its baseline (a). `ancestors` are hashes, nearest first.
-- Each series is compared with the nearest of them at which it has baseline runs. An invocation that has no commit is
-- compared with the last earlier one that has none either.
CREATE MACRO baseline_sides(invocation, ancestors) AS TABLE
    WITH own AS MATERIALIZED (
        FROM selected_runs('invocation_id=' || invocation)
    ),

    ranked AS (
        SELECT
            unnest(cast(ancestors AS varchar[])) AS full_sha,
            generate_subscripts(cast(ancestors AS varchar[]), 1) AS distance
    ),

    earlier AS MATERIALIZED (
        SELECT
            runs.*,
            coalesce(ranked.distance, -epoch_us(max(runs.landed_at) OVER (PARTITION BY runs.invocation_id))) AS distance
        FROM runs
        INNER JOIN run_order ON runs.run_id = run_order.run_id
        LEFT JOIN ranked ON run_order.full_sha = ranked.full_sha
        WHERE
            run_order.is_baseline
            AND runs.invocation_id != invocation
            AND (runs.suite, runs.backend, runs.host, runs.device) IN (
                SELECT (own.suite, own.backend, own.host, own.device) FROM own
            )
            AND (ranked.distance IS NOT NULL OR (runs.commit_sha IS NULL AND (SELECT count(commit_sha) = 0 FROM own)))
    ),

    measured AS MATERIALIZED (
        SELECT
            run_id,
            series_id
        FROM series_results
        WHERE run_id IN (SELECT own.run_id FROM own) OR run_id IN (SELECT earlier.run_id FROM earlier)
    ),

    by_series AS (
        SELECT
            measured.run_id,
            measured.series_id
        FROM measured
        INNER JOIN earlier ON measured.run_id = earlier.run_id
        WHERE
            measured.series_id IN (
                SELECT wanted.series_id FROM measured AS wanted
                INNER JOIN own ON wanted.run_id = own.run_id
            )
        QUALIFY earlier.distance = min(earlier.distance) OVER (PARTITION BY measured.series_id)
    ),

    -- A job's nearest runs take part whole, which shows what it no longer reports, and brings their op profiles.
    by_job AS (
        SELECT earlier.run_id
        FROM earlier
        INNER JOIN run_settings AS settings ON earlier.run_id = settings.run_id
        INNER JOIN own
            ON earlier.suite = own.suite AND earlier.backend = own.backend AND earlier.host = own.host
                AND earlier.device = own.device AND earlier.matrix = own.matrix
        INNER JOIN run_settings AS own_settings ON own.run_id = own_settings.run_id
        WHERE coalesce(settings.device_model = own_settings.device_model, TRUE)
        QUALIFY earlier.distance = min(earlier.distance) OVER (PARTITION BY own.run_id)
    ),

    chosen AS (
        SELECT
            run_id,
            if(count(series_id) = count(*), list(series_id), NULL) AS only_series
        FROM (
            FROM by_series
            UNION ALL BY NAME
            FROM by_job
        ) AS either
        GROUP BY run_id
    ),

    sides AS (  -- noqa: ST03
        SELECT
            'b' AS side,
            own.*
        FROM own
        UNION ALL BY NAME
        SELECT
            'a' AS side,
            chosen.only_series,
            [] AS case_terms,
            earlier.* EXCLUDE (distance)
        FROM earlier
        INNER JOIN chosen ON earlier.run_id = chosen.run_id
    )

    -- The ops of a further commit would be averaged into those of the nearest.
    SELECT * REPLACE (has_ops AND only_series IS NULL AS has_ops) FROM described_sides('sides', '', '');
