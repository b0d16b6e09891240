-- Internal: one row a run and call stack of sampled code. `frames` is outermost first.
CREATE VIEW function_stacks AS
SELECT
    run_id,
    stack,
    string_split(stack, ';') AS frames,
    cast(sum(calls) AS bigint) AS samples,
    sum(sample_weight(usec, cycles, calls)) AS weight
FROM stored_ops
WHERE category = 'function'
GROUP BY run_id, stack;
