-- Internal: one row a side ('a' or 'b') of a comparison of two selectors and a run on it, as in described_sides.
CREATE MACRO ab_sides(a, b) AS TABLE
    WITH sides AS (  -- noqa: ST03
        SELECT
            'a' AS side,
            cast(NULL AS varchar[]) AS only_series,
            *
        FROM selected_runs(a)
        UNION ALL
        SELECT
            'b' AS side,
            NULL AS only_series,
            *
        FROM selected_runs(b)
    )

    SELECT * FROM described_sides('sides', a, b);
