-- Internal: one row a row of ab_series, with the run-to-run variance that the series' history shows.
-- A series on both sides has it on side a only, so that it is counted once.
-- The noise is the size of the moves between nearby runs. An old step or a spike spoils only the few moves
-- that cross it, and those are dropped as too large.
-- earlier_values are those of the baseline runs just before side a's run, if that is a baseline run too.
CREATE MACRO ab_noise(series_rows) AS TABLE
    WITH sides AS NOT MATERIALIZED (
        FROM query_table(series_rows)
    ),

    ordered_runs AS MATERIALIZED (
        FROM run_order
    ),

    anchors AS (
        SELECT
            sides.series_id,
            sides.unit,
            ordered_runs.place,
            min(sides.side) AS side,
            min(ordered_runs.run_position) FILTER (WHERE sides.side = 'a' AND ordered_runs.is_baseline) AS position_a,
            min(ordered_runs.run_position) AS first_position,
            max(ordered_runs.run_position) AS last_position
        FROM sides
        INNER JOIN ordered_runs ON sides.newest_run_id = ordered_runs.run_id
        GROUP BY ALL
    ),

    places AS (
        SELECT
            place,
            max(last_position) AS last_position
        FROM anchors
        GROUP BY place
    ),

    nearby_runs AS (
        SELECT
            ordered_runs.run_id,
            ordered_runs.run_position
        FROM ordered_runs
        INNER JOIN places ON ordered_runs.place = places.place
        WHERE
            ordered_runs.is_baseline
            AND ordered_runs.measurement_id NOT IN (SELECT unnest(sides.measurement_ids) FROM sides)
        QUALIFY row_number() OVER (
                PARTITION BY ordered_runs.place
                ORDER BY abs(ordered_runs.run_position - places.last_position), ordered_runs.run_position
            ) <= (thresholds()).runs_searched
    ),

    windows AS (
        SELECT
            anchors.side,
            anchors.series_id,
            anchors.unit,
            anchors.position_a,
            -- Noise that persists grows with distance, so the moves span as many runs as the two sides do.
            least(
                (thresholds()).longest_lag,
                2 + count(*) FILTER (
                    WHERE nearby_runs.run_position BETWEEN anchors.first_position AND anchors.last_position
                )
            ) AS span,
            list_sort(
                min_by(
                    struct_pack(nearby_runs.run_position, series_results.value),
                    abs(nearby_runs.run_position - anchors.last_position + 0.25),
                    (thresholds()).history_window
                )
            ) AS points
        FROM series_results
        INNER JOIN nearby_runs ON series_results.run_id = nearby_runs.run_id
        INNER JOIN anchors ON series_results.series_id = anchors.series_id AND series_results.unit = anchors.unit
        GROUP BY anchors.side, anchors.series_id, anchors.unit, anchors.position_a
        HAVING count(*) >= (thresholds()).least_history
    ),

    levels AS (
        SELECT
            * EXCLUDE (points, span, position_a),
            [point.value FOR point IN points IF point.run_position < position_a][-(thresholds()).earlier_runs:]
                AS earlier_values,
            len(points) AS history_runs,
            greatest(2, least(span, len(points) // 5)) AS span,
            list_min(list_transform(points, LAMBDA point: point.value)) > 0 AS is_relative,
            list_transform(points, LAMBDA point: point.value) AS raw
        FROM windows
    ),

    scaled AS (
        SELECT
            * EXCLUDE (raw),
            if(is_relative, list_transform(raw, LAMBDA level: ln(level)), raw) AS levels
        FROM levels
    ),

    moved AS (
        SELECT
            * EXCLUDE (levels),
            list_sort(moves_over(levels, 1)) AS steps,
            moves_over(levels, span - 1) || moves_over(levels, span) AS moves,
            -- About 3.5 standard deviations, and more where few runs make the first guess unsure.
            (thresholds()).step_reach * t_critical(history_runs / 3) AS reach,
            -- A coarse clock mostly repeats itself, and then moves by one tick, which is noise and no step.
            list_filter(steps, LAMBDA step: step > 0) AS ticks,
            -- Two thirds of a normal distribution lie within 0.967 standard deviations.
            reach * list_aggregate(steps, 'quantile_cont', 2 / 3) / 0.967 AS first_bound
        FROM scaled
    ),

    bounded AS (
        SELECT
            *,
            greatest(
                reach * clipped_rms(moves, first_bound),
                if(ticks[2] < 1.001 * ticks[1], 1.5 * ticks[1], 0),
                list_min(moves)
            ) AS bound
        FROM moved
    ),

    noise AS (
        SELECT
            side,
            series_id,
            unit,
            is_relative,
            history_runs,
            earlier_values,
            -- A move holds the noise of two runs.
            pow(clipped_rms(moves, bound), 2) / 2 AS variance,
            -- Moves share their runs: five of them are worth two independent values.
            greatest(1, 0.4 * len(list_filter(moves, LAMBDA move: move <= bound))) AS df
        FROM bounded
    )

    SELECT
        sides.*,
        noise.is_relative AS is_history_relative,
        noise.earlier_values,
        coalesce(noise.history_runs, 0) AS history_runs,
        coalesce(noise.variance, 0) AS history_variance,
        coalesce(noise.df, 0) AS history_df
    FROM sides
    LEFT JOIN noise ON sides.side = noise.side AND sides.series_id = noise.series_id AND sides.unit = noise.unit;
