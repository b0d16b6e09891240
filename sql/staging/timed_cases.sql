-- Internal: one row a primary result of an ok run, as a time with a 95% interval, and with its size set apart from
-- its name and params. A rate becomes the time for one unit; any other quantity, and zero, has no `seconds`.
CREATE VIEW timed_cases AS
WITH measured AS (
    SELECT
        * EXCLUDE (low, high),
        -- Ranges of three samples a side lie apart by chance one time in ten; of four, one time in 35.
        coalesce(n, 4) >= 4 AS has_enough_samples,
        if(estimator = 'mean' AND n >= 4 AND value > 0, exp(t_critical(n - 1) * stddev / sqrt(n) / value), NULL)
            AS mean_margin,
        if(has_enough_samples, coalesce(results.low, value / mean_margin, list_min(samples)), NULL) AS least_value,
        if(has_enough_samples, coalesce(results.high, value * mean_margin, list_max(samples)), NULL) AS most_value,
        size_keys(params) AS size_keys,
        nullif(array_to_string(list_transform(size_keys, LAMBDA key: params[key]), 'x'), '') AS stated_size
    FROM results
    WHERE is_primary AND status = 'ok'
)

SELECT
    measured.* EXCLUDE (params, has_enough_samples, mean_margin, least_value, most_value, size_keys),
    names.whole_name,
    coalesce(stated_size, names.size_in_name) AS size,
    CASE
        WHEN size = names.size_in_name THEN names.name_less_size
        WHEN list_contains(names.short_sizes, size_elements(stated_size)) THEN names.name_less_short_size
        ELSE names.whole_name
    END AS name,
    params_without(measured.params, size_keys) AS params,
    CASE WHEN value <= 0 THEN NULL WHEN unit = 's' THEN value WHEN unit LIKE '%/s' THEN 1 / value END AS seconds,
    if(seconds > 0 AND least_value > 0, if(unit = 's', least_value, 1 / most_value), NULL) AS low_s,
    if(seconds > 0 AND least_value > 0, if(unit = 's', most_value, 1 / least_value), NULL) AS high_s
FROM measured
INNER JOIN sized_names AS names ON measured.benchmark = names.benchmark;
