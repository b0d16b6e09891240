-- Internal: one row a selector and primary series of the runs in the table that `side_runs` names, which has the
-- columns selector and run_id. Series that differ only in their params share a case_id and a `name`.
-- pytest, Go and hyperfine write params into the benchmark's name, so there the name is taken without them.
CREATE MACRO swept_cases(side_runs) AS TABLE
    WITH each_series AS (
        SELECT DISTINCT ON (side.selector, result.series_id)
            side.selector,
            result.series_id,
            result.benchmark,
            result.params,
            result.format,
            hash(
                side.selector, result.suite, result.backend, result.host, result.device, result.variant,
                result.occurrence, result.metric, result.unit
            ) AS kind
        FROM results AS result
        INNER JOIN query_table(side_runs) AS side ON result.run_id = side.run_id
        WHERE result.is_primary AND cardinality(result.params) > 0
    ),

    named AS (
        SELECT
            *,
            CASE format
                WHEN 'pytest-benchmark' THEN regexp_replace(benchmark, '(::[^\[]*)\[.*', '\1')
                WHEN 'go' THEN regexp_replace(benchmark, '/[^/=]+=[^/]*', '', 'g')
                WHEN 'hyperfine' THEN regexp_replace(benchmark, regex_for(map_values(params)), '…', 'g')
                ELSE benchmark
            END AS plain_name,
            -- A value may also occur in a command by chance, so commands are matched without any value's characters.
            if(
                format = 'hyperfine',
                translate(benchmark, string_agg(array_to_string(map_values(params), '')) OVER (PARTITION BY kind), ''),
                plain_name
            ) AS stem
        FROM each_series
    ),

    -- Two of one stem with the same params are different commands.
    counted AS (
        SELECT
            *,
            count(*) OVER (PARTITION BY kind, stem, params) AS twins
        FROM named
    ),

    cases AS (
        SELECT
            *,
            hash(kind, if(max(twins) OVER (PARTITION BY kind, stem) > 1, plain_name, stem)) AS case_id
        FROM counted
    )

    SELECT
        selector,
        series_id,
        case_id,
        params,
        arg_max(plain_name, (-len(string_split(plain_name, '…')), plain_name)) OVER (PARTITION BY case_id) AS name
    FROM cases;
