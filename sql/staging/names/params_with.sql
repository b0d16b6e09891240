-- Those of the params that have the given keys.
CREATE MACRO params_with(params, keys) AS map_from_entries(
    list_filter(map_entries(params), LAMBDA param: list_contains(keys, param.key))
);
