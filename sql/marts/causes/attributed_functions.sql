-- Internal: the rows of ab_functions. Sizes are in parts of A's time, as in scaled_stacks.
-- `side_runs` and `deltas` name tables or CTEs with the rows of ab_sides and ab_delta.
CREATE MACRO attributed_functions(side_runs, deltas) AS TABLE
    WITH sampled_runs AS MATERIALIZED (  -- noqa: ST03
        FROM explaining_runs(side_runs, deltas)
    ),

    each_stack AS MATERIALIZED (
        FROM compared_stacks('sampled_runs')
    ),

    totals AS (
        SELECT
            max(side_weight) FILTER (WHERE side = 'a') AS weight_a,
            max(side_weight) FILTER (WHERE side = 'b') AS weight_b
        FROM each_stack
    ),

    sought AS MATERIALIZED (
        SELECT
            coalesce(measured.time_ratio, 1) AS scale,
            measured.time_ratio IS NOT NULL AS is_scaled,
            CASE
                WHEN measured.slowdown IS NOT NULL THEN 1
                WHEN measured.speedup IS NOT NULL THEN -1
                WHEN measured.paired > 0 THEN measured.leaning
                ELSE if(totals.weight_b < (1 - (op_thresholds()).assumed_noise) * totals.weight_a, -1, 1)
            END AS direction
        FROM change_to_explain(side_runs, 'sampled_runs', deltas) AS measured
        CROSS JOIN totals
        WHERE totals.weight_a > 0 AND totals.weight_b > 0
    ),

    stack_moves AS MATERIALIZED (
        SELECT
            scaled.frames,
            (scaled.weight_b - scaled.weight_a) * coalesce(sought.direction, 1) AS move
        FROM scaled_stacks(side_runs, deltas) AS scaled
        CROSS JOIN sought
    ),

    run_shares AS (
        SELECT
            side,
            name,
            any_value(runs) AS runs,
            any_value(run_samples) AS run_samples,
            sum(share) AS total,
            sum(if(frames[-1] = name, share, 0)) AS own
        FROM (SELECT *, unnest(list_distinct(frames)) AS name FROM each_stack) AS each_frame  -- noqa: LT09
        GROUP BY side, run_id, name
    ),

    -- A share is uncertain by how few its samples are or by how much it differs between runs, and by some more.
    side_shares AS (
        SELECT
            side,
            name,
            any_value(runs) AS n,
            least(sum(total) / n, 1) AS mean,
            sum(own) / n AS mean_own,
            greatest(
                mean * (1 - mean) / avg(run_samples), (sum(total * total) - n * mean * mean) / nullif(n - 1, 0)
            ) / n + pow((op_thresholds()).least_share_noise * mean * (1 - mean), 2) / n AS variance
        FROM run_shares
        GROUP BY side, name
    ),

    functions AS MATERIALIZED (
        SELECT
            name,
            sum(if(side = 'a', mean, 0)) AS total_a,
            sum(if(side = 'b', mean, 0)) AS total_b,
            sum(if(side = 'a', mean_own, 0)) AS self_a,
            sum(if(side = 'b', mean_own, 0)) AS self_b,
            sqrt(sum(variance)) AS error
        FROM side_shares
        GROUP BY name
    ),

    -- How much of the move runs through a function's most changed callee, and the stack of its own that moved most.
    callees AS (
        SELECT
            call.caller AS name,
            max(move) AS passed_on
        FROM (
            SELECT
                call,
                sum(move) AS move
            FROM (
                SELECT
                    move,
                    unnest(list_distinct(
                        [{ 'caller': frames[i], 'callee': frames[i + 1] } FOR i IN range(1, len(frames))]
                    )) AS call
                FROM stack_moves
            ) AS each_call
            WHERE call.caller != call.callee
            GROUP BY call
        ) AS each_pair
        GROUP BY call.caller
    ),

    routes AS (
        SELECT
            name,
            arg_max(route, (move, route)) AS route
        FROM (
            SELECT
                name,
                list_slice(frames, 1, list_position(frames, name) - 1) AS route,
                sum(move) AS move
            FROM (SELECT *, unnest(list_distinct(frames)) AS name FROM stack_moves) AS each_frame  -- noqa: LT09
            GROUP BY name, route
        ) AS each_route
        GROUP BY name
    ),

    on_both AS (
        SELECT list(name) FILTER (WHERE total_a > 0 AND total_b > 0) AS names FROM functions
    ),

    judged AS (
        SELECT
            functions.*,
            sought.scale,
            functions.total_b * sought.scale - functions.total_a AS delta,
            if(
                sought.is_scaled,
                abs(sought.scale - 1),
                sum(greatest(sought.direction * (functions.self_b - functions.self_a), 0)) OVER ()
            ) AS change,
            [
                frame FOR frame IN list_reverse(routes.route[2:])
                IF NOT is_scaffolding(frame) AND list_contains(on_both.names, frame)
            ] AS callers,
            coalesce(
                sought.direction * delta >= least_cause(change, 1)
                -- A function that is nearly all of a profile cannot gain much of a share.
                AND (
                    sought.direction * (functions.total_b - functions.total_a)
                    > (op_thresholds()).least_errors * functions.error
                    OR (sought.is_scaled AND functions.total_a >= (op_thresholds()).nearly_all)
                )
                AND coalesce(callees.passed_on, 0) < (op_thresholds()).most_of_a_change * abs(delta)
                AND NOT is_harness_frame(functions.name)
                -- The first frame of a stack with callees is a process or a thread.
                AND (len(routes.route) > 0 OR callees.passed_on IS NULL),
                FALSE
            ) AS is_cause
        FROM functions
        CROSS JOIN sought
        CROSS JOIN on_both
        INNER JOIN routes ON functions.name = routes.name
        LEFT JOIN callees ON functions.name = callees.name
    )

    SELECT
        row_number() OVER (
            ORDER BY is_cause DESC, abs(if(is_cause, delta, self_b * scale - self_a)) DESC, name ASC
        ) AS rank,
        name AS function,
        100 * self_a AS self_pct_a,
        100 * self_b AS self_pct_b,
        100 * total_a AS total_pct_a,
        100 * total_b AS total_pct_b,
        scale,
        100 * (self_b * scale - self_a) AS self_delta_pct,
        100 * delta AS total_delta_pct,
        callers,
        is_cause,
        if(is_cause, least(100 * abs(delta) / change, 100), NULL) AS cause_pct
    FROM judged
    ORDER BY rank;
