-- The keys of the params that state the size of the problem.
CREATE MACRO size_keys(params) AS CASE
    WHEN map_contains(params, 'S') AND map_contains(params, 'n') THEN ['S', 'n']
    ELSE list_filter(['n_points', 'elements', 'size', 'n'], LAMBDA key: map_contains(params, key))[:1]
END;
