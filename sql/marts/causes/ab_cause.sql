-- The one op, layer or function that best explains the change between two selectors, or no row if none does.
-- Reports, findings and the dashboard all name this one.
--
-- cause: In words: an op, an op in a layer, or a function in its caller.
-- op, layer_path, function: Its parts. Those that it lacks are NULL.
-- cause_pct: How much of the change it explains, from 0 to 100.
CREATE MACRO ab_cause(a, b) AS TABLE
    WITH both_sides AS MATERIALIZED (
        FROM ab_sides(a, b)
    ),

    both_deltas AS MATERIALIZED (  -- noqa: ST03
        FROM ab_delta(a, b, side_runs := 'both_sides')
    ),

    of_ops AS (  -- noqa: ST03
        FROM attributed_ops('both_sides', 'both_deltas')
    ),

    of_layers AS (  -- noqa: ST03
        FROM attributed_layers('both_sides', 'both_deltas')
    ),

    of_functions AS (  -- noqa: ST03
        FROM attributed_functions('both_sides', 'both_deltas')
    )

    SELECT * FROM named_cause('of_ops', 'of_layers', 'of_functions')
    UNION ALL BY NAME
    -- No row. It makes a bad selector fail even when there is nothing to join its runs to.
    SELECT NULL AS cause FROM both_sides
    HAVING count(*) = 0;
