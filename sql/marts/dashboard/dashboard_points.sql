-- Internal: one row for each of the newest ok runs of the listed series, in the unit of the newest baseline run.
CREATE MACRO dashboard_points(series_ids, newest) AS TABLE
    WITH in_one_unit AS (
        SELECT
            series_id,
            run_id,
            position,
            value
        FROM dashboard_history(series_ids)
        QUALIFY unit = arg_max(unit, position + if(is_baseline, 1e12, 0)) OVER (PARTITION BY series_id)
    )

    SELECT *
    FROM in_one_unit
    QUALIFY row_number() OVER (PARTITION BY series_id ORDER BY position DESC) <= newest
    ORDER BY series_id, position;
