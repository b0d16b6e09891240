-- Internal: one row a benchmark name, split into the size that it holds, if any, and the rest.
CREATE VIEW sized_names AS
WITH split AS (
    SELECT
        benchmark,
        name_parts(benchmark) AS whole_name,
        split_at_size(whole_name) AS found,
        regexp_extract(whole_name, '^(.*)[_ /](\d+)([km])$', ['before', 'count', 'unit']) AS short
    FROM (SELECT DISTINCT benchmark FROM stored_results) AS distinct_names
)

SELECT
    benchmark,
    whole_name,
    found.size AS size_in_name,
    coalesce(found.before || found.after, whole_name) AS name_less_size,
    short.before AS name_less_short_size,
    -- 4k may be 4000 or 4096, so it is a size only where a param says which.
    list_transform(
        [1000, 1024], LAMBDA base: try_cast(short.count AS double) * base ** if(short.unit = 'k', 1, 2)
    ) AS short_sizes
FROM split;
