-- Internal: one row a side ('a' or 'b') of a comparison and a run on it. `sides` names a table or CTE with the rows of
-- selected_runs, a `side`, and only_series: the run's series that take part, or NULL for all.
-- asked are the keys that the selectors a and b set differently, and contrasted those of them that both set.
-- The sides are_set_apart if the user chose them by more than their commit. They may_cross_variants if both were
-- chosen by name, or by the same key. A run that was made in turns with others has a `turn`.
CREATE MACRO described_sides(sides, a, b) AS TABLE
    SELECT
        side,
        run_id,
        suite,
        backend,
        host,
        device,
        case_terms,
        only_series,
        op_count > 0 AS has_ops,
        asked_keys(a, b) || asked_keys(b, a) AS asked,
        list_intersect(asked_keys(a, b), asked_keys(b, a)) AS contrasted,
        list_has_any(own_keys(a, b), ['run', 'latest'] || own_keys(b, a)) AS are_set_apart,
        list_has_any(own_keys(a, b), [key FOR key IN own_keys(b, a) IF key != 'latest']) AS may_cross_variants,
        commit_sha,
        edits_key(dirty, edits, invocation_id) AS edits,
        measurement_id(run_id, content_hash, input_part) AS measurement_id,
        struct_pack(started_at, input_part) AS recency,
        if(
            map_contains(tags, 'ab_side'),
            { 'comparison': hash(invocation_id, backend, matrix, tags['ab_step']), 'side': tags['ab_side'] },
            NULL
        ) AS turn,
        -- Only a run on a busy machine has this tag, and a key that one side lacks is no difference.
        map_concat(map { 'busy': 'false' }, tags) AS run_tags,
        MAP {
            'suite': suite,
            'backend': backend,
            'host': host,
            'device': device,
            'device_id': device_id,
            'dirty': cast(dirty AS varchar)
        } AS fields
    FROM query_table(sides);
