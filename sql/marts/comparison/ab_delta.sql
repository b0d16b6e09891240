-- One row a pair of series from the selectors a and b, or a series that only one of them has.
-- Where the two series differ in a field, the row has b's.
-- Leave `side_runs` and `series_rows` out: through them, `benchhouse compare` passes what it has worked out already.
--
-- runs_a, runs_b: How many runs measured the series on each side.
-- value_a, value_b: Each side's typical value. Of repeats it is the mean, less the lowest and the highest fifth.
-- delta_pct: 100 × (b − a) / a. NULL for a change from zero.
-- ci_low, ci_high: The 95% interval of delta_pct.
-- q_value: The least false discovery rate over the comparison at which this change counts as real.
-- noise_source: What the interval rests on: repeats or history. With one run a side and no history the noise is
--     `assumed`, and it is `samples` if theirs adds to that. NULL if there is no estimate.
-- verdict: slower, faster, same, unsure, only_a or only_b. slower means worse, whichever way the metric points.
-- reason: Why, in words.
-- p_value: The test's two-sided p-value, before the false discovery rate is controlled. With `pairs`, it allows for a
--     look after each of them.
-- differences: Fields and tags that differ between the sides although the selectors did not ask for that.
-- series_id_a, series_id_b: The series on each side.
-- run_ids_a, run_ids_b: The runs on each side.
-- has_overlap: Whether the selectors picked some measurement for both sides.
-- pairs: How many pairs of runs, made in turns, the verdict rests on. 0 with fewer than five.
-- run_shift_pct: Where a side is one run and nearly all its benchmarks moved one way, by how much. Slower is positive.
CREATE MACRO ab_delta(a, b, side_runs := 'selected_sides', series_rows := 'each_series') AS TABLE
    WITH selected_sides AS MATERIALIZED (  -- noqa: ST03
        FROM ab_sides(a, b)
    ),

    each_series AS MATERIALIZED (  -- noqa: ST03
        FROM ab_series(side_runs)
    ),

    each_pair AS MATERIALIZED (
        FROM ab_pairs(series_rows)
    ),

    -- The tests sort and copy their rows several times, so they get the figures without the names and tags.
    each_figures AS MATERIALIZED (
        SELECT
            noise.id,
            noise.side,
            figures_of(noise) AS figures
        FROM ab_noise(series_rows) AS noise
    ),

    figures AS (  -- noqa: ST03
        SELECT
            one.figures AS x,
            other.figures AS y,
            each_pair.is_on_shared_params,
            each_pair.is_ambiguous
        FROM each_pair
        LEFT JOIN each_figures AS one ON each_pair.id_a = one.id AND one.side = 'a'
        LEFT JOIN each_figures AS other ON each_pair.id_b = other.id AND other.side = 'b'
    ),

    with_turns AS (  -- noqa: ST03
        FROM ab_turns('figures')
    ),

    with_errors AS (  -- noqa: ST03
        FROM ab_errors('with_turns')
    ),

    with_shifts AS (  -- noqa: ST03
        FROM ab_shifts('with_errors')
    ),

    circumstances AS (  -- noqa: ST03
        SELECT
            one.circumstances AS circumstances_a,
            other.circumstances AS circumstances_b
        FROM each_pair
        INNER JOIN query_table(series_rows) AS one ON each_pair.id_a = one.id
        INNER JOIN query_table(series_rows) AS other ON each_pair.id_b = other.id
    ),

    with_tests AS (  -- noqa: ST03
        SELECT
            tested.* REPLACE (if(one.id IS NULL, NULL, one) AS x, if(other.id IS NULL, NULL, other) AS y),
            coalesce(tested.x.history_runs, 0) + coalesce(tested.y.history_runs, 0) AS history_runs,
            differing.differing_circumstances
        FROM ab_tests('with_shifts') AS tested
        LEFT JOIN query_table(series_rows) AS one ON tested.x.id = one.id AND one.side = 'a'
        LEFT JOIN query_table(series_rows) AS other ON tested.y.id = other.id AND other.side = 'b'
        LEFT JOIN ab_differences('circumstances', side_runs) AS differing
            ON one.circumstances = differing.circumstances_a AND other.circumstances = differing.circumstances_b
    )

    SELECT * FROM ab_verdicts('with_tests')
    UNION ALL BY NAME
    -- No row. It makes a bad selector fail even when there is nothing to join its runs to.
    SELECT NULL AS suite FROM query_table(side_runs)
    HAVING count(*) = 0;
