-- One row a case of either side that found no partner for `speedup`.
--
-- side: `baseline` or `contender`.
-- benchmark: The normalised name.
-- name: The name as it was reported.
-- size: The size, as text; NULL if the case has none.
-- params: The settings, less the size.
-- reason: The nearest that the other side comes.
CREATE MACRO speedup_unpaired(baseline, contender, run_ids := NULL) AS TABLE
    WITH cases AS (
        SELECT
            unnest(list_filter([b, c], LAMBDA one: one IS NOT NULL)) AS one,
            matched_by IS NULL AS is_alone
        FROM speedup_pairs(baseline, contender, run_ids)
    ),

    offered AS (
        SELECT
            one.suite,
            one.host,
            one.device,
            one.side,
            list(DISTINCT one.benchmark_key) AS names,
            list(DISTINCT [one.benchmark_key, one.size]) AS sized
        FROM cases
        GROUP BY ALL
    )

    SELECT
        one.suite,
        one.host,
        one.device,
        one.side,
        one.backend,
        one.run_id,
        one.benchmark,
        one.reported_name AS name,
        one.size,
        one.params,
        one.value,
        one.unit,
        CASE
            WHEN one.seconds IS NULL THEN 'not a time or a rate above zero'
            WHEN other.side IS NULL THEN 'nothing from the other side in this suite, host and device'
            WHEN list_contains(other.sized, [one.benchmark_key, one.size]) THEN 'other params or unit'
            WHEN list_contains(other.names, one.benchmark_key) THEN 'other sizes only'
            ELSE 'no such name'
        END AS reason
    FROM cases
    LEFT JOIN offered AS other
        ON (one.suite, one.host, one.device) = (other.suite, other.host, other.device) AND one.side <> other.side
    WHERE is_alone
    ORDER BY
        one.suite, one.host, one.device <> 'cpu', one.device, one.benchmark, size_elements(one.size), one.size,
        one.side, one.params, name, one.occurrence;
