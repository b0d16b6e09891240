-- One row a function in the sampled profiles of two selectors, the causes first. What a harness does outside its
-- timing loop is left out.
--
-- rank: Its place, from 1: the causes, and then the others by the change in their own time.
-- function: Its name, demangled, and without what differs from build to build.
-- self_pct_a, self_pct_b: Its share of each side's samples.
-- total_pct_a, total_pct_b: The same, with all that it called.
-- scale: B's time over A's, as the profiled benchmark was measured. 1 where there is no such verdict.
-- self_delta_pct, total_delta_pct: The time that it added, alone and with its callees, in percent of all of A's.
-- callers: What called it where it changed most, innermost first, less harnesses, standard libraries and new code.
-- is_cause: Whether it explains the change, and no one callee of it does. docs/causes.md has the rule.
-- cause_pct: How much of the change a cause explains, from 0 to 100.
CREATE MACRO ab_functions(a, b) AS TABLE
    WITH both_sides AS MATERIALIZED (
        FROM ab_sides(a, b)
    ),

    both_deltas AS MATERIALIZED (  -- noqa: ST03
        FROM ab_delta(a, b, side_runs := 'both_sides')
    )

    SELECT * FROM attributed_functions('both_sides', 'both_deltas')
    UNION ALL BY NAME
    -- No row. It makes a bad selector fail even when there is nothing to join its runs to.
    SELECT NULL AS function FROM both_sides
    HAVING count(*) = 0;
