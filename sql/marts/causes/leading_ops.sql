-- Internal: the rows of ab_ops that a report needs: the causes, largest first, and then a row of each category for its
-- totals. unexplained_pct is how much more the benchmarks slowed than the category's time did.
-- `op_rows` and `deltas` name tables with the rows of ab_ops and ab_delta.
CREATE MACRO leading_ops(op_rows, deltas, how_many) AS TABLE
    SELECT
        attributed.*,
        100 * (100 + summary.geomean_pct) / nullif(100 + attributed.category_delta_pct, 0) - 100 AS unexplained_pct
    FROM query_table(op_rows) AS attributed
    CROSS JOIN verdict_summary(deltas) AS summary
    WHERE attributed.is_cause OR attributed.rank = 1
    ORDER BY abs(attributed.cause_usec) DESC NULLS LAST, attributed.category ASC, attributed.rank ASC
    LIMIT how_many;
