-- Internal: one row a stack of a flame graph of the ops in the table named `chosen`, with its mean weight in each
-- list of runs. An op's stack is its category, its layers and its name.
CREATE MACRO flame_stacks(chosen, runs_a, runs_b) AS TABLE
    WITH sums AS (
        SELECT
            category,
            layer_path,
            if(layer_path IS NULL, names, NULL) AS names,
            op,
            stack,
            sum(if(list_contains(runs_a, run_id), sample_weight(usec, cycles, calls), 0)) / len(runs_a) AS weight_a,
            sum(if(list_contains(runs_b, run_id), sample_weight(usec, cycles, calls), 0)) / len(runs_b) AS weight_b
        FROM query_table(chosen)
        WHERE is_op(category)
        GROUP BY ALL
    )

    SELECT
        coalesce(
            string_split(stack, ';'), list_concat([category], string_split(layer_path_of(layer_path, names), '/'), [op])
        ) AS frames,
        sum(weight_a) AS weight_a,
        sum(weight_b) AS weight_b
    FROM sums
    GROUP BY frames;
