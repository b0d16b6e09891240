-- The keys that do not have one value in all the params of a list.
CREATE MACRO varying_keys(all_params) AS list_sort([
    key FOR key IN list_distinct(flatten([map_keys(params) FOR params IN all_params]))
    IF len(list_distinct([coalesce(params[key], chr(31)) FOR params IN all_params])) > 1
]);
