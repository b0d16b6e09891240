-- Internal: the row of ab_cause. The tables or CTEs that are named have the rows of ab_ops, ab_layers and ab_functions.
CREATE MACRO named_cause(op_rows, layer_rows, function_rows) AS TABLE
    WITH by_ops AS (
        SELECT
            op,
            abs(sum(cause_usec)) AS size_usec,
            sum(cause_pct) AS cause_pct
        FROM query_table(op_rows)
        WHERE is_cause
        GROUP BY category, op, sign(cause_usec)
        -- Where benchmarks went both ways, it is the slowdown that people ask about.
        ORDER BY sign(cause_usec) DESC, size_usec DESC, op ASC
        LIMIT 1
    ),

    -- An op that slowed in all layers alike is the cause itself.
    by_layers AS (
        SELECT
            ops[1] AS op,
            layer_path,
            cause_pct
        FROM query_table(layer_rows)
        WHERE
            is_cause
            AND abs(cause_usec) >= (op_thresholds()).most_of_a_change * coalesce((SELECT size_usec FROM by_ops), 0)
        ORDER BY sign(cause_usec) DESC, abs(cause_usec) DESC, rank ASC
        LIMIT 1
    ),

    candidates AS (
        SELECT
            1 AS preference,
            concat_ws(' in ', op, layer_path) AS cause,
            *
        FROM by_layers
        UNION ALL BY NAME
        SELECT
            2 AS preference,
            op AS cause,
            op,
            cause_pct
        FROM by_ops
        UNION ALL BY NAME
        SELECT
            3 AS preference,
            concat_ws(' in ', function, callers[1]) AS cause,
            function,
            cause_pct
        FROM query_table(function_rows)
        WHERE is_cause AND rank = 1
    )

    SELECT
        cause,
        op,
        layer_path,
        function,
        cause_pct
    FROM candidates
    ORDER BY preference
    LIMIT 1;
