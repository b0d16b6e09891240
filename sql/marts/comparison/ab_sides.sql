-- Internal: one row a side ('a' or 'b') of a comparison and a run on it.
-- asked are the keys that the selectors set differently, and contrasted those of them that both selectors set.
CREATE MACRO ab_sides(a, b) AS TABLE
    WITH sides AS (
        SELECT
            'a' AS side,
            *
        FROM selected_runs(a)
        UNION ALL
        SELECT
            'b' AS side,
            *
        FROM selected_runs(b)
    )

    SELECT
        side,
        run_id,
        suite,
        backend,
        host,
        device,
        case_terms,
        op_count > 0 AS has_ops,
        asked_keys(a, b) || asked_keys(b, a) AS asked,
        list_intersect(asked_keys(a, b), asked_keys(b, a)) AS contrasted,
        measurement_id(run_id, content_hash, input_part) AS measurement_id,
        struct_pack(started_at, input_part) AS recency,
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
    FROM sides;
