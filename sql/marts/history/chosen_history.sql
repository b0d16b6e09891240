-- Internal: one row a row of `history` in the chosen series. NULL chooses any value, and the primary metric.
CREATE MACRO chosen_history(pattern, of_suite, of_backend, of_host, of_metric) AS TABLE
    SELECT *
    FROM history
    WHERE
        name_matches(benchmark, pattern)
        AND (of_suite IS NULL OR suite = of_suite)
        AND (of_backend IS NULL OR backend = of_backend)
        AND (of_host IS NULL OR host = of_host)
        AND if(of_metric IS NULL, is_primary, name_matches(metric, of_metric));
