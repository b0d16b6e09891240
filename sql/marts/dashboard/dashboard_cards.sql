-- Internal: one row for each of the newest steps that still stand, `how_many` of each verdict and at most three of
-- those a commit. `step_rows` names a table with rows of dashboard_steps.
-- `leading_up` and `following` are the values of the baseline runs on either side of the step.
CREATE MACRO dashboard_cards(step_rows, how_many) AS TABLE
    WITH standing AS (
        SELECT
            *,
            count(*) OVER (PARTITION BY verdict) AS steps_in_all,
            count(*) OVER same_commit AS steps_at_commit
        FROM query_table(step_rows)
        WHERE state = 'standing'
        WINDOW same_commit AS (PARTITION BY verdict, coalesce(commit_sha, run_id))
        QUALIFY row_number() OVER (same_commit ORDER BY abs(delta_pct) DESC NULLS FIRST, series_id ASC) <= 3
    ),

    newest AS MATERIALIZED (
        SELECT
            *,
            row_number() OVER (
                PARTITION BY verdict
                ORDER BY stepped_at DESC, abs(delta_pct) DESC NULLS FIRST, series_id ASC, position DESC
            ) AS rank
        FROM standing
        QUALIFY rank <= how_many
    ),

    around AS (
        SELECT
            newest.verdict,
            newest.rank,
            list_reverse(max_by(run.value, run.position, 30) FILTER (WHERE run.position < newest.position))
                AS leading_up,
            min_by(run.value, run.position, 30) FILTER (WHERE run.position >= newest.position) AS following
        FROM newest
        INNER JOIN placed_history AS run ON newest.series_id = run.series_id AND newest.unit = run.unit
        WHERE run.is_baseline
        GROUP BY newest.verdict, newest.rank
    )

    SELECT
        newest.*,
        around.leading_up,
        around.following
    FROM newest
    INNER JOIN around ON newest.verdict = around.verdict AND newest.rank = around.rank
    ORDER BY newest.verdict DESC, newest.rank ASC;
