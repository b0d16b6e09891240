-- Internal: the rows of ab_layers. `side_runs` and `deltas` name tables or CTEs with the rows of ab_sides and ab_delta.
-- The ops of each layer are judged apart, by the rule for ops, and then summed into all the layers around them.
CREATE MACRO attributed_layers(side_runs, deltas) AS TABLE
    WITH layer_runs AS MATERIALIZED (  -- noqa: ST03
        FROM explaining_runs(side_runs, deltas)
    ),

    layer_change AS (  -- noqa: ST03
        FROM change_to_explain(side_runs, 'layer_runs', deltas)
    ),

    layer_calls AS (  -- noqa: ST03
        FROM typical_calls('layer_runs', TRUE)
    ),

    layer_groups AS (  -- noqa: ST03
        FROM op_changes('layer_calls')
    ),

    leaves AS (
        SELECT
            *,
            string_split(layer_path, '/') AS parts,
            count(*) OVER (PARTITION BY category) AS category_groups,
            sum(time_a) OVER (PARTITION BY category) AS category_usec_a,
            sum(time_b) OVER (PARTITION BY category) AS category_usec_b,
            -- Profiles whose layers were recorded in different ways have no paths in common.
            sum(if(time_b > 0, time_a, 0)) OVER (PARTITION BY category) > 0 AS shares_layers
        FROM op_causes('layer_groups', 'layer_change')
        WHERE layer_path IS NOT NULL
    ),

    by_op AS (
        SELECT
            category,
            parts[:depth] AS path,
            op,
            sum(time_a) AS time_a,
            sum(time_b) AS time_b,
            sum(own_usec) AS own_usec,
            count(*) AS groups,
            bool_or(len(parts) > depth) AS has_inner,
            max(least_usec) FILTER (WHERE may_explain AND own_usec > 0) AS least_rise,
            max(least_usec) FILTER (WHERE may_explain AND own_usec < 0) AS least_fall,
            max(change_usec) FILTER (WHERE own_usec > 0) AS whole_rise,
            max(change_usec) FILTER (WHERE own_usec < 0) AS whole_fall,
            bool_and(shares_layers) AS shares_layers,
            max(category_groups) AS category_groups,
            max(category_usec_a) AS category_usec_a,
            max(category_usec_b) AS category_usec_b
        FROM (SELECT *, generate_subscripts(parts, 1) AS depth FROM leaves) AS enclosed  -- noqa: LT09
        GROUP BY category, path, op
    ),

    layers AS MATERIALIZED (
        SELECT
            category,
            path,
            sum(time_a) AS usec_a,
            sum(time_b) AS usec_b,
            sum(own_usec) AS moved_usec,
            list({ 'op': op, 'usec': own_usec } ORDER BY abs(own_usec) DESC, op ASC) AS op_moves,
            if(moved_usec > 0, max(least_rise), max(least_fall)) AS least_usec,
            if(moved_usec > 0, max(whole_rise), max(whole_fall)) AS change_usec,
            -- A layer around all the others says nothing of where the change is.
            bool_and(shares_layers) AND NOT (sum(groups) = max(category_groups) AND bool_or(has_inner)) AS is_telling,
            100 * usec_a / nullif(max(category_usec_a), 0) AS share_pct_a,
            100 * usec_b / nullif(max(category_usec_b), 0) AS share_pct_b
        FROM by_op
        GROUP BY category, path
    ),

    inner_moves AS (
        SELECT
            category,
            path[:-2] AS path,
            max(moved_usec) AS most_usec,
            min(moved_usec) AS fewest_usec
        FROM layers
        GROUP BY category, path[:-2]
    ),

    judged AS (
        SELECT
            layers.*,
            coalesce(
                if(layers.moved_usec > 0, inner_moves.most_usec, inner_moves.fewest_usec) / nullif(layers.moved_usec, 0)
                >= (op_thresholds()).most_of_a_change,
                FALSE
            ) AS is_passed_on,
            coalesce(
                layers.is_telling AND NOT is_passed_on AND abs(layers.moved_usec) >= layers.least_usec
                AND abs(layers.moved_usec) >= (op_thresholds()).least_layer_share * layers.change_usec,
                FALSE
            ) AS is_cause
        FROM layers
        LEFT JOIN inner_moves ON layers.category = inner_moves.category AND layers.path = inner_moves.path
    )

    SELECT
        category,
        row_number() OVER (
            PARTITION BY category
            ORDER BY
                is_cause DESC,
                if(is_telling AND NOT is_passed_on, abs(moved_usec), 0) DESC,
                abs(usec_b - usec_a) DESC,
                len(path) DESC,
                path ASC
        ) AS rank,
        array_to_string(path, '/') AS layer_path,
        usec_a,
        usec_b,
        usec_b - usec_a AS delta_usec,
        100 * delta_usec / nullif(usec_a, 0) AS delta_pct,
        share_pct_a,
        share_pct_b,
        [move.op FOR move IN op_moves IF move.usec / nullif(moved_usec, 0) >= (op_thresholds()).least_share] AS ops,
        is_cause,
        if(is_cause, moved_usec, NULL) AS cause_usec,
        100 * abs(cause_usec) / change_usec AS cause_pct
    FROM judged
    ORDER BY max(abs(cause_usec)) OVER (PARTITION BY category) DESC NULLS LAST, category ASC, rank ASC;
