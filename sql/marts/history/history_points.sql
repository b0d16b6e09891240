-- Internal: one row a series and point, where the baseline runs of one commit in one invocation are one point.
-- One ingest can bring years of nightly runs, so those of different days stay apart.
-- `measured` names a table or CTE with rows of `history`. Only the series' newest unit is kept. `left_out` lists runs
-- that are no points.
CREATE MACRO history_points(measured, left_out) AS TABLE
    WITH points AS (
        SELECT
            series_id,
            unit,
            commit_sha,
            min(position) AS first_position,
            arg_min(run_id, position) AS run_id,
            list(run_id) AS run_ids,
            median(value) AS value
        FROM query_table(measured)
        WHERE is_baseline AND run_id NOT IN (SELECT unnest(cast(left_out AS varchar[])))
        GROUP BY
            series_id, unit, commit_sha, if(commit_sha IS NULL, run_id, invocation_id), epoch_ms(started_at) // 86400000
        QUALIFY unit = arg_max(unit, first_position) OVER (PARTITION BY series_id)
    )

    SELECT
        series_id,
        row_number() OVER in_order AS point,
        run_id,
        run_ids,
        commit_sha,
        value,
        lag(run_id) OVER in_order AS previous_run_id,
        lag(commit_sha) OVER in_order AS previous_commit_sha,
        count(*) OVER (PARTITION BY series_id) AS points
    FROM points
    WINDOW in_order AS (PARTITION BY series_id ORDER BY first_position);
