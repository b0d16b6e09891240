-- Internal: one row a distinct row of `circumstances`, with the fields and tags in which its sides differ. Its columns
-- circumstances_a and circumstances_b are those of two rows of ab_series. Most pairs of a comparison have the same.
CREATE MACRO ab_differences(circumstances, side_runs) AS TABLE
    WITH kinds AS MATERIALIZED (
        SELECT DISTINCT *
        FROM query_table(circumstances)
        WHERE circumstances_a != circumstances_b
    ),

    described AS (
        SELECT DISTINCT ON (id)
            circumstances_id(run.run_id, tags, estimator) AS id,
            run.run_id,
            tags,
            estimator
        FROM series_results
        INNER JOIN query_table(side_runs) AS run ON series_results.run_id = run.run_id
    ),

    entries AS (
        SELECT DISTINCT ON (id)
            id,
            contrasted,
            map_entries(map_concat(run_tags, tags, fields, map { 'estimator': estimator })) AS entries
        FROM described
        INNER JOIN query_table(side_runs) AS run ON described.run_id = run.run_id
    ),

    members AS (
        SELECT
            *,
            unnest(circumstances_a || circumstances_b) AS id,
            generate_subscripts(circumstances_a || circumstances_b, 1) <= len(circumstances_a) AS is_a
        FROM kinds
    )

    SELECT
        circumstances_a,
        circumstances_b,
        unasked_differences(
            list_distinct(flatten(list(entries.entries) FILTER (WHERE is_a))),
            list_distinct(flatten(list(entries.entries) FILTER (WHERE NOT is_a))),
            any_value(contrasted)
        ) AS differing_circumstances
    FROM members
    INNER JOIN entries ON members.id = entries.id
    GROUP BY circumstances_a, circumstances_b;
