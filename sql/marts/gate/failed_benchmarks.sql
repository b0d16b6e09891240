-- Internal: one row a benchmark that crashed, failed or gave no valid number on side b.
-- `side_runs` names a table with the rows of ab_sides.
CREATE MACRO failed_benchmarks(side_runs) AS TABLE
    WITH failures AS (
        SELECT
            run_id,
            failed_benchmark AS benchmark
        FROM diagnostics
        WHERE failed_benchmark IS NOT NULL
        UNION
        SELECT
            run_id,
            benchmark
        FROM result_circumstances
        WHERE has_failed
    )

    SELECT DISTINCT failures.benchmark
    FROM failures
    INNER JOIN query_table(side_runs) AS run ON failures.run_id = run.run_id
    WHERE
        run.side = 'b'
        AND len([term FOR term IN run.case_terms IF term.key = 'benchmark' AND term.value != failures.benchmark]) = 0
    ORDER BY failures.benchmark;
