-- Internal: one row a category and layer of a run's ops, with all that it encloses, the longest first.
-- share_pct is its part of the time of the category, which includes the ops that are in no layer.
CREATE MACRO dashboard_layers(of_run) AS TABLE
    WITH own AS (
        SELECT
            category,
            layer_path,
            if(layer_path IS NULL, names, NULL) AS names,
            sum(usec) AS usec
        FROM op_records
        WHERE run_id = of_run AND is_op(category) AND category != 'function'
        GROUP BY ALL
    ),

    split AS (
        SELECT
            category,
            usec,
            string_split(layer_path_of(layer_path, names), '/') AS parts,
            sum(usec) OVER (PARTITION BY category) AS category_usec
        FROM own
    ),

    enclosing AS (
        SELECT
            *,
            unnest([array_to_string(parts[:depth], '/') FOR part, depth IN parts]) AS layer_path
        FROM split
    )

    SELECT
        category,
        layer_path,
        sum(usec) AS layer_usec,
        100 * layer_usec / nullif(category_usec, 0) AS share_pct
    FROM enclosing
    GROUP BY category, layer_path, category_usec
    ORDER BY category_usec DESC, category ASC, layer_usec DESC, layer_path ASC;
