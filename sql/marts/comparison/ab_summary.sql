-- One row that sums up the primary metrics of ab_delta(a, b).
--
-- slower, faster, same, unsure, only_a, only_b: How many have each verdict.
-- judged: How many are slower, faster or same.
-- from_samples: How many have one run a side and no history, so that their noise is assumed.
-- run_shift_pct: The largest shift of a whole run, if there is one.
-- differences, has_overlap: Those of all the rows, together.
-- geomean_pct: The geometric mean of the changes, in percent. Above zero is slower, whichever way each metric points.
CREATE MACRO ab_summary(a, b) AS TABLE
    WITH pairs AS (  -- noqa: ST03
        FROM ab_delta(a, b)
    )

    SELECT * FROM verdict_summary('pairs');
