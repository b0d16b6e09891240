-- Internal: one row a pair of rows of dashboard_sides that the dashboard compares, at most `how_many` of each occasion.
-- `newest` is a place's last measurement against its side a, else the baseline before it; `step` is the two sides of a
-- step, for three steps a place. `step_rows` names a table with rows of dashboard_steps.
CREATE MACRO dashboard_pairs(step_rows, how_many) AS TABLE
    WITH sides AS MATERIALIZED (
        FROM dashboard_sides
    ),

    last_landed AS (
        SELECT *
        FROM sides
        WHERE side IS DISTINCT FROM 'a'
        QUALIFY row_number() OVER (PARTITION BY place ORDER BY landed_at DESC, position DESC) = 1
    ),

    newest AS (
        SELECT
            a,
            b,
            'newest' AS occasion,
            FALSE AS can_wait
        FROM last_landed AS b
        INNER JOIN sides AS a ON b.place = a.place AND b.position != a.position
        WHERE
            coalesce(a.device_model = b.device_model, TRUE) AND coalesce(a.repository = b.repository, TRUE)
            AND (
                a.position < b.position
                OR (a.is_baseline AND NOT b.is_baseline)
                OR (a.side = 'a' AND a.invocation_id = b.invocation_id)
            )
        QUALIFY row_number() OVER (
                PARTITION BY b.place
                ORDER BY
                    (a.side = 'a' AND a.invocation_id = b.invocation_id) IS TRUE DESC,
                    a.is_baseline DESC,
                    a.position DESC
            ) = 1
    ),

    members AS MATERIALIZED (
        SELECT
            sides AS measurement,
            unnest(run_ids) AS run_id
        FROM sides
    ),

    -- One join finds both sides. Given two, the planner may first pair every run with every other.
    ends AS (
        SELECT
            *,
            unnest([previous_run_id, run_id]) AS either_id
        FROM query_table(step_rows)
        WHERE is_primary AND NOT is_accepted AND NOT is_undone
    ),

    around AS (
        SELECT
            step.verdict,
            any_value(members.measurement) FILTER (WHERE members.run_id = step.previous_run_id) AS a,
            any_value(members.measurement) FILTER (WHERE members.run_id = step.run_id) AS b
        FROM ends AS step
        INNER JOIN members ON step.either_id = members.run_id
        GROUP BY step.verdict, step.previous_run_id, step.run_id
    ),

    stepped AS (
        SELECT
            a,
            b,
            'step' AS occasion,
            bool_and(verdict = 'faster') AS can_wait
        FROM around
        GROUP BY a, b
    ),

    few_a_place AS (
        SELECT *
        FROM stepped
        WHERE a.position != b.position
        QUALIFY row_number() OVER (PARTITION BY b.place ORDER BY can_wait ASC, b.position DESC, a.position DESC) <= 3
    ),

    chosen AS (
        SELECT *
        FROM (
            FROM newest
            UNION ALL
            FROM few_a_place
        ) AS candidates
        QUALIFY row_number() OVER (
                PARTITION BY occasion ORDER BY can_wait ASC, b.started_at DESC, b.selector ASC, a.selector ASC
            ) <= how_many
    )

    SELECT
        a.selector AS selector_a,
        b.selector AS selector_b,
        bool_or(occasion = 'newest') AS is_newest,
        b.place,
        b.suite,
        b.backend,
        b.host,
        b.device,
        b.started_at,
        a.run_ids AS run_ids_a,
        b.run_ids AS run_ids_b,
        a.commit_sha AS commit_a,
        b.commit_sha AS commit_b,
        a.label AS label_a,
        b.label AS label_b,
        a.dirty AS dirty_a,
        b.dirty AS dirty_b
    FROM chosen
    GROUP BY a, b
    ORDER BY b.started_at DESC, selector_b ASC, selector_a ASC;
