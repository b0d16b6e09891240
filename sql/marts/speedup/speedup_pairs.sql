-- Internal: one row a pair of a baseline case and a contender case, each a row of speedup_cases as a struct, and
-- one row a case that found no partner, with NULL on the other side. docs/speedup.md gives the rules.
CREATE MACRO speedup_pairs(baseline, contender, run_ids) AS TABLE
    WITH cases AS (
        SELECT one
        FROM speedup_cases(baseline, contender, run_ids) AS one
    ),

    offers AS (
        SELECT
            one,
            [one.suite, one.host, one.device, one.unit] AS place,
            unnest(
                [
                    { 'kind': 'name', 'key': [one.benchmark_key, one.size] },
                    { 'kind': 'group', 'key': [one.group_key, one.size] },
                    { 'kind': 'whole', 'key': [one.whole_key] }
                ]
            ) AS offer
        FROM cases
        WHERE one.seconds IS NOT NULL
    ),

    meetings AS (
        SELECT
            ours.one AS b,
            theirs.one AS c,
            ours.offer.kind AS b_kind,
            theirs.offer.kind AS c_kind
        FROM offers AS ours
        INNER JOIN offers AS theirs ON ours.offer.key = theirs.offer.key AND ours.place = theirs.place
        WHERE
            ours.one.side = 'baseline' AND theirs.one.side = 'contender'
            -- One tool may write "NVIDIA H100" where another writes "H100".
            AND coalesce(
                contains(lower(ours.one.device_model), lower(theirs.one.device_model))
                OR contains(lower(theirs.one.device_model), lower(ours.one.device_model)),
                TRUE
            )
    ),

    candidates AS (
        SELECT
            *,
            CASE
                WHEN b_kind = 'whole' THEN 8
                WHEN 'group' IN (b_kind, c_kind) THEN 6
                WHEN b.own_key <> c.own_key THEN 4
                WHEN b.reported_name <> c.reported_name THEN 2
                ELSE 0
            END + if(b.occurrence = c.occurrence, 0, 1) AS distance
        FROM meetings
        WHERE
            params_agree(b.params, c.params)
            AND CASE
                WHEN b_kind = 'whole'
                    THEN
                        regexp_matches(b.whole_key, '\d') AND b.is_size_stated <> c.is_size_stated
                        AND b.size IS DISTINCT FROM c.size
                WHEN b_kind = 'group' THEN c_kind = 'name' AND b.group_key <> b.benchmark_key
                WHEN c_kind = 'group' THEN c.group_key <> c.benchmark_key
                ELSE TRUE
            END
    ),

    ranked AS (
        SELECT
            *,
            distance = min(distance) OVER of_b AS is_nearest_to_b,
            distance = min(distance) OVER of_c AS is_nearest_to_c,
            count(DISTINCT [c.size]) OVER of_b = 1 AND count(DISTINCT [b.size]) OVER of_c = 1 AS has_one_size
        FROM candidates
        WINDOW of_b AS (PARTITION BY b.series_id), of_c AS (PARTITION BY c.series_id)
    ),

    paired AS (
        SELECT
            b,
            c,
            if(b_kind = 'group', c.benchmark, b.benchmark) AS benchmark,
            if(b_kind = 'whole' AND NOT b.is_size_stated, c.size, b.size) AS size,
            ['name', 'name', 'alias', 'group', 'name'][distance // 2 + 1] AS matched_by
        FROM ranked
        WHERE
            CASE
                WHEN b_kind = 'whole' THEN is_nearest_to_b AND is_nearest_to_c AND has_one_size
                WHEN b_kind = 'group' THEN is_nearest_to_b
                WHEN c_kind = 'group' THEN is_nearest_to_c
                ELSE is_nearest_to_b OR is_nearest_to_c
            END
    )

    SELECT * FROM paired
    UNION ALL
    SELECT
        if(one.side = 'baseline', one, NULL) AS b,
        if(one.side = 'contender', one, NULL) AS c,
        one.benchmark,
        one.size,
        NULL AS matched_by
    FROM cases
    WHERE one.series_id NOT IN (SELECT unnest([paired.b.series_id, paired.c.series_id]) FROM paired);
