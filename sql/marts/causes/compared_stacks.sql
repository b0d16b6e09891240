-- Internal: one row a side, run and call stack, with its `share` of that run's samples, from 0 to 1.
-- What a harness does outside its timing loop is left out, unless the run has nothing else. So are the frames
-- between the process and that loop, since how far out a stack can be unwound differs from run to run.
-- `profile_runs` names a table or CTE with the rows of explaining_runs.
CREATE MACRO compared_stacks(profile_runs) AS TABLE
    WITH measured_stacks AS (
        SELECT
            run.side,
            sampled.*,
            list_position([is_timing_loop(frame) FOR frame IN sampled.frames], TRUE) AS loop_depth
        FROM function_stacks AS sampled
        INNER JOIN query_table(profile_runs) AS run ON sampled.run_id = run.run_id
        QUALIFY NOT is_harness_overhead(sampled.stack)
            OR bool_and(is_harness_overhead(sampled.stack)) OVER (PARTITION BY run.side, sampled.run_id)
    )

    SELECT
        side,
        run_id,
        [
            frame FOR frame, depth IN frames
            IF depth = 1 OR (depth >= coalesce(loop_depth, 0) AND NOT regexp_matches(frame, '^(_start$|__libc_start)'))
        ] AS frames,
        weight / sum(weight) OVER same_run AS share,
        -- Some tools fold stacks by their period, so the rarest stack is taken for one sample.
        sum(samples) OVER same_run / min(samples) OVER same_run AS run_samples,
        count(DISTINCT run_id) OVER same_side AS runs,
        sum(weight) OVER same_side / runs AS side_weight
    FROM measured_stacks
    WINDOW
        same_run AS (PARTITION BY side, run_id),
        same_side AS (PARTITION BY side);
