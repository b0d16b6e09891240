-- One row a run and function of sampled code, largest first: what `benchhouse profile --by function` shows.
--
-- function: Its name, demangled, and without what differs from build to build.
-- samples: How many samples fell in the function itself.
-- self_pct, total_pct: Its share of the run's samples, alone and with all that it called.
-- self_usec, total_usec: The same in microseconds. NULL where the samples state no time.
CREATE MACRO function_profile(selector) AS TABLE
    WITH of_side AS (  -- noqa: ST03
        FROM selected_ops(selector)
    )

    SELECT * FROM function_totals('of_side');
