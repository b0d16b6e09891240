-- Internal: one row a benchmark name, split into the size that it holds, if any, and the rest.
CREATE VIEW sized_names AS
WITH split AS (
    SELECT
        benchmark,
        name_parts(benchmark) AS whole_name,
        split_at_size(whole_name) AS found
    FROM (SELECT DISTINCT benchmark FROM stored_results) AS distinct_names
)

SELECT
    benchmark,
    whole_name,
    found.size AS size_in_name,
    coalesce(found.before || found.after, whole_name) AS name_less_size
FROM split;
