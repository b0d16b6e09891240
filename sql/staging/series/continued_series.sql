-- Internal: one row a series that carries on an earlier one, with the id of the first in their line.
-- It does if it begins after the other has ended, and their params agree wherever both have one: a tool has begun or
-- ceased to record a setting. Where two series could follow one, or one could follow two, none does.
-- `measured` names a table or CTE with the columns run_id, series_id as it landed, split_id and variant.
CREATE MACRO continued_series(measured) AS TABLE
    WITH RECURSIVE ordered AS MATERIALIZED (
        -- A change may be tried on a branch for some time before the baseline has it.
        SELECT * FROM run_order
        WHERE is_baseline AND was_on_baseline
    ),

    courses AS MATERIALIZED (
        SELECT
            result.split_id,
            any_value(result.series_id) AS series_id,
            any_value(result.variant) AS variant,
            any_value(ordered.place) AS place,
            min(ordered.run_position) AS first_position,
            max(ordered.run_position) AS last_position
        FROM query_table(measured) AS result
        INNER JOIN ordered ON result.run_id = ordered.run_id
        GROUP BY result.split_id
    ),

    -- Only where some series has ended and another begins later are any params read.
    turning AS (
        SELECT *
        FROM courses
        QUALIFY
            last_position < max(first_position) OVER (PARTITION BY place)
            OR first_position > min(last_position) OVER (PARTITION BY place)
    ),

    cases AS MATERIALIZED (
        SELECT
            turning.*,
            result.params,
            [settings.repository, coalesce(settings.device_model, result.tags['gpu'])] AS surroundings,
            -- llama-bench's markdown leaves out a setting that is at its default, so there a missing one is known.
            result.format = 'llama-bench' AND NOT map_contains(result.tags, 'test_time') AS omits_defaults,
            hash(turning.place, result.benchmark, result.occurrence, result.metric, result.params['accelerator'])
                AS case_key,
            hash(map_keys(result.params)) AS layout
        FROM turning
        INNER JOIN ordered ON turning.place = ordered.place AND turning.first_position = ordered.run_position
        INNER JOIN stored_results AS result ON ordered.run_id = result.run_id AND turning.series_id = result.series_id
        INNER JOIN run_settings AS settings ON ordered.run_id = settings.run_id
        QUALIFY min(layout) OVER (PARTITION BY case_key) != max(layout) OVER (PARTITION BY case_key)
    ),

    candidates AS MATERIALIZED (
        SELECT
            older,
            newer
        FROM cases AS older
        INNER JOIN cases AS newer ON older.case_key = newer.case_key AND older.layout != newer.layout
        WHERE
            params_agree(older.params, newer.params)
            AND len(list_intersect(map_keys(older.params), map_keys(newer.params)))
            >= (thresholds()).shared_params * least(cardinality(older.params), cardinality(newer.params))
            AND coalesce(older.surroundings[1] = newer.surroundings[1], TRUE)
            AND coalesce(older.surroundings[2] = newer.surroundings[2], TRUE)
            AND NOT (older.omits_defaults AND newer.omits_defaults)
    ),

    ambiguous AS (
        SELECT one.older.split_id
        FROM candidates AS one
        INNER JOIN candidates AS other ON one.older.split_id = other.older.split_id
        WHERE
            NOT params_agree(one.newer.params, other.newer.params)
            OR (one.newer.series_id = other.newer.series_id AND one.newer.split_id != other.newer.split_id)
    ),

    links AS MATERIALIZED (
        SELECT
            older.split_id AS older_id,
            newer.split_id AS newer_id
        FROM candidates
        WHERE
            older.last_position < newer.first_position
            AND older.split_id NOT IN (SELECT ambiguous.split_id FROM ambiguous)
            AND newer.split_id NOT IN (SELECT ambiguous.split_id FROM ambiguous)
        QUALIFY
            row_number() OVER (PARTITION BY older_id ORDER BY newer.first_position, newer_id) = 1
            AND row_number() OVER (PARTITION BY newer_id ORDER BY older.last_position DESC, older_id ASC) = 1
    ),

    successions AS (
        SELECT
            newer_id AS split_id,
            older_id AS first_id
        FROM links
        WHERE older_id NOT IN (SELECT later.newer_id FROM links AS later)
        UNION ALL
        SELECT
            links.newer_id AS split_id,
            successions.first_id
        FROM successions
        INNER JOIN links ON successions.split_id = links.older_id
    )

    SELECT * FROM successions;
