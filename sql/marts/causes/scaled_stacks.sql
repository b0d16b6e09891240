-- Internal: one row a call stack of two sides' sampled profiles, with its weight on each in parts of A's time.
-- A harness that runs for a fixed time gives equal totals, so B's shares are scaled by the measured change.
-- `side_runs` and `deltas` name tables or CTEs with the rows of ab_sides and ab_delta.
CREATE MACRO scaled_stacks(side_runs, deltas) AS TABLE
    WITH stack_runs AS MATERIALIZED (  -- noqa: ST03
        FROM explaining_runs(side_runs, deltas)
    )

    SELECT
        stacks.frames,
        sum(if(stacks.side = 'a', stacks.share / stacks.runs, 0)) AS weight_a,
        sum(if(stacks.side = 'b', stacks.share / stacks.runs, 0) * coalesce(measured.time_ratio, 1)) AS weight_b
    FROM compared_stacks('stack_runs') AS stacks
    CROSS JOIN change_to_explain(side_runs, 'stack_runs', deltas) AS measured
    GROUP BY stacks.frames;
