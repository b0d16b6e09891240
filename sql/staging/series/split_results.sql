-- Internal: one row a result whose series, as it landed, holds runs of unlike devices or of unrelated repositories.
-- Each of those is a `variant` with a split_id of its own, and the one that landed first keeps the series' id.
-- Where only one device model or repository is known, the runs that record none belong with it.
CREATE VIEW split_results AS
WITH settings AS MATERIALIZED (
    FROM run_settings
),

gpus AS MATERIALIZED (
    SELECT
        result_circumstances.*,
        settings.place
    FROM result_circumstances
    INNER JOIN settings ON result_circumstances.run_id = settings.run_id
    WHERE settings.device != 'cpu' AND result_circumstances.gpu IS NOT NULL
),

-- Most places have none, and so their results need not be read.
mixed_places AS (
    SELECT place
    FROM (
        SELECT
            place,
            device_model,
            repository
        FROM settings
        UNION ALL
        SELECT
            place,
            gpu AS device_model,
            NULL AS repository
        FROM gpus
    ) AS known
    GROUP BY place
    HAVING min(device_model) != max(device_model) OR min(repository) != max(repository)
),

measured AS (
    SELECT
        stored_results.run_id,
        stored_results.series_id,
        settings.repository,
        coalesce(settings.device_model, gpus.gpu) AS model,
        (settings.landed_at, settings.input_part) AS landed
    FROM stored_results
    INNER JOIN settings ON stored_results.run_id = settings.run_id
    LEFT JOIN gpus ON stored_results.run_id = gpus.run_id AND stored_results.series_id = gpus.series_id
    WHERE settings.place IN (SELECT mixed_places.place FROM mixed_places)
),

told_apart AS (
    SELECT
        *,
        concat_ws(
            ', ',
            if(min(model) OVER series != max(model) OVER series, coalesce(model, 'unknown device'), NULL),
            if(
                min(repository) OVER series != max(repository) OVER series,
                coalesce('repository ' || repository[:10], 'unknown repository'),
                NULL
            )
        ) AS variant
    FROM measured
    WINDOW series AS (PARTITION BY series_id)
    QUALIFY variant != ''
)

SELECT
    run_id,
    series_id,
    variant,
    if(variant = arg_min(variant, landed) OVER (PARTITION BY series_id), series_id, md5(series_id || variant)[:16])
        AS split_id
FROM told_apart;
