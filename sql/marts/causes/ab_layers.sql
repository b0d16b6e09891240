-- One row a layer in the profiles of two selectors, with all that it encloses. The most specific layer that explains
-- the change is first. It reads the raw ops.
--
-- category, layer_path: As in `ops`.
-- rank: The layer's place in its category, from 1: the causes, and then the others by their change.
-- usec_a, usec_b: Its time per run on each side, in microseconds, from the typical call of each op in it.
-- delta_usec, delta_pct: How much more time B spends in it than A.
-- share_pct_a, share_pct_b: Its share of the time of all layers.
-- ops: The ops that make up its change, largest first.
-- is_cause: Whether it explains the change, and no one layer within it does. docs/causes.md has the rule.
-- cause_usec, cause_pct: The time a run that a cause added, and how much of the change that is, from 0 to 100.
CREATE MACRO ab_layers(a, b) AS TABLE
    WITH both_sides AS MATERIALIZED (
        FROM ab_sides(a, b)
    ),

    both_deltas AS MATERIALIZED (  -- noqa: ST03
        FROM ab_delta(a, b, side_runs := 'both_sides')
    )

    SELECT * FROM attributed_layers('both_sides', 'both_deltas')
    UNION ALL BY NAME
    -- No row. It makes a bad selector fail even when there is nothing to join its runs to.
    SELECT NULL AS layer_path FROM both_sides
    HAVING count(*) = 0;
