-- One row an op group of op_delta(a, b), with its part in the change of its category's time, largest first.
--
-- category, op, dims, dtypes, count_a, count_b, avg_usec_a, avg_usec_b, delta_usec, kernels_a, kernels_b: As in
--     op_delta.
-- rank: The group's place in its category by the size of its change, from 1.
-- share_pct: delta_usec as a percentage of the category's net change. Groups that moved against it are negative.
--     NULL where the groups all but cancel, so that one of them would be over 200.
-- calls_usec: The part of delta_usec that comes from more or fewer calls, at A's speed. All of it for a group
--     that only one side has.
-- speed_usec: The part that comes from slower or faster calls.
-- category_usec_a, category_usec_b: Self time of all groups in the category, per run.
-- category_delta_pct: How that changed, in percent.
-- category_calls_usec, category_speed_usec: The sums of calls_usec and speed_usec over the category.
-- remaining_usec, remaining_pct: The net change of all groups of higher rank, and its share, NULL as for share_pct.
-- between_ops_usec: How much the time of batches changed beyond that of the ops in them. NULL without batches.
-- typical_usec_a, typical_usec_b: Self time of a typical call, which a few slow calls do not move.
-- common_pct: How much slower the calls of all ops in the category became alike. 0 with fewer than five ops.
-- is_cause: Whether the group explains the change: it moved the same way, beyond noise and beyond the other ops, and by
--     enough to matter. docs/causes.md has the rule.
-- cause_usec, cause_pct: The time a run that a cause added, and how much of the change that is, from 0 to 100. NULL for
--     other groups.
CREATE MACRO ab_ops(a, b) AS TABLE
    WITH both_sides AS MATERIALIZED (
        FROM ab_sides(a, b)
    ),

    both_deltas AS MATERIALIZED (  -- noqa: ST03
        FROM ab_delta(a, b, side_runs := 'both_sides')
    )

    SELECT * FROM attributed_ops('both_sides', 'both_deltas')
    UNION ALL BY NAME
    -- No row. It makes a bad selector fail even when there is nothing to join its runs to.
    SELECT NULL AS op FROM both_sides
    HAVING count(*) = 0;
