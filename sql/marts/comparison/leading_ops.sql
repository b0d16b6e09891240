-- Internal: one row for each of the first few rows of ab_ops in each category. unexplained_pct is how much more the
-- benchmarks slowed than the category's time did. `side_runs` names a table with the rows of ab_sides.
CREATE MACRO leading_ops(side_runs, geomean_pct, how_many) AS TABLE
    SELECT
        *,
        100 * (100 + geomean_pct) / nullif(100 + category_delta_pct, 0) - 100 AS unexplained_pct
    FROM attributed_ops(side_runs)
    WHERE rank <= how_many;
