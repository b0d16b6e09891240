-- The params less the given keys.
CREATE MACRO params_without(params, keys) AS map_from_entries(
    list_filter(map_entries(params), LAMBDA param: NOT list_contains(keys, param.key))
);
