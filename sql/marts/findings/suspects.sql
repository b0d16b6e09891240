-- Internal: one row a series and range of its history that may hold a slowdown, and has not been investigated.
-- `points` and `steps` name tables with the rows of watched_points and of described_steps. The move into a point is
-- suspect if that point and all later ones are worse than was usual before it, or if a step lies beside it.
CREATE MACRO suspects(points, steps) AS TABLE
    WITH investigated AS (
        SELECT
            state.series_id,
            coalesce(good.run_position, bad.run_position - 1) AS first_position,
            bad.run_position AS last_position
        FROM finding_states AS state
        INNER JOIN run_order AS bad ON state.run_id = bad.run_id
        LEFT JOIN run_order AS good ON state.good_run_id = good.run_id
    ),

    -- A benchmark that its job no longer reports cannot be measured.
    last_whole_runs AS (
        SELECT
            run_order.place,
            runs.matrix,
            arg_max(runs.invocation_id, run_order.run_position) AS invocation_id
        FROM runs
        INNER JOIN run_order ON runs.run_id = run_order.run_id
        WHERE run_order.is_baseline AND NOT list_has_any(map_keys(runs.tags), ['partial', 'ab_step'])
            AND runs.result_count > 0
        GROUP BY ALL
    ),

    reported AS (
        SELECT series_results.series_id
        FROM series_results
        INNER JOIN runs ON series_results.run_id = runs.run_id
        INNER JOIN last_whole_runs ON runs.invocation_id = last_whole_runs.invocation_id
    ),

    moves AS (
        SELECT
            *,
            lag(struct_pack(run_id, run_position, commit_sha, stretch, usual, least_pct)) OVER (
                PARTITION BY series_id ORDER BY point
            ) AS earlier,
            min(cost) OVER (PARTITION BY series_id ORDER BY point DESC) AS best_since
        FROM query_table(points)
        WHERE series_id IN (SELECT reported.series_id FROM reported)
    ),

    suspect_moves AS (
        SELECT
            moves.*,
            moves.point - row_number() OVER (PARTITION BY moves.series_id ORDER BY moves.point) AS island
        FROM moves
        ANTI JOIN investigated
            ON moves.series_id = investigated.series_id AND moves.earlier.run_position >= investigated.first_position
                AND moves.run_position <= investigated.last_position
        WHERE
            moves.age < (thresholds()).suspect_points AND moves.stretch = moves.earlier.stretch
            AND (
                is_worse_by(moves.best_since, moves.earlier.usual, moves.earlier.least_pct)
                OR (moves.series_id, moves.point) IN (SELECT (series_id, point) FROM slow_step_points(points, steps))
            )
    ),

    ranges AS (
        SELECT
            series_id,
            arg_min(earlier, point) AS good,
            arg_max(run_id, point) AS run_id,
            arg_max(commit_sha, point) AS bad_sha,
            -- How large a suspect is decides its turn, so a spike counts only as far as it has lasted.
            arg_max(direction * best_since, point) AS value_after,
            any_value(direction) AS direction
        FROM suspect_moves
        GROUP BY series_id, island
    )

    SELECT
        runs.backend,
        runs.host,
        runs.matrix,
        result.landed_series_id,
        ranges.run_id,
        ranges.good.run_id AS good_run_id,
        ranges.good.commit_sha AS good_sha,
        ranges.bad_sha,
        ranges.good.least_pct,
        ranges.direction * ranges.good.usual AS value_before,
        ranges.value_after
    FROM ranges
    INNER JOIN runs ON ranges.run_id = runs.run_id
    INNER JOIN series_results AS result ON ranges.run_id = result.run_id AND ranges.series_id = result.series_id;
