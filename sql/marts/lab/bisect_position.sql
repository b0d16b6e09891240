-- Internal: one row, where a series lies at one commit between its levels at a good and a bad one.
-- position is 0 at the good level and 1 at the bad. p_value tests it against one half, with the run-to-run
-- noise pooled over the three commits. An invocation limits it to that one's runs.
CREATE MACRO bisect_position(series, good, middle, bad, invocation) AS TABLE
    WITH measured AS (
        SELECT
            commit_sha,
            ln(greatest(value, 1e-300)) AS level
        FROM results
        WHERE series_id = series AND status = 'ok' AND NOT dirty AND commit_sha IN (good, middle, bad)
            AND invocation_id = coalesce(invocation, invocation_id)
        QUALIFY row_number() OVER (PARTITION BY measurement_id(run_id, content_hash, input_part)) = 1
    ),

    commits AS (
        SELECT
            commit_sha,
            count(*) AS run_count,
            avg(level) AS level,
            var_pop(level) * count(*) AS squares
        FROM measured
        GROUP BY commit_sha
    ),

    levels AS (
        SELECT
            any_value(level) FILTER (WHERE commit_sha = good) AS good_level,
            any_value(level) FILTER (WHERE commit_sha = middle) AS middle_level,
            any_value(level) FILTER (WHERE commit_sha = bad) AS bad_level,
            sum(run_count - 1) AS df,
            sqrt(sum(squares) / df * sum(if(commit_sha = middle, 1, 0.25) / run_count)) AS standard_error
        FROM commits
    )

    SELECT
        (middle_level - good_level) / (bad_level - good_level) AS position,
        t_tail(abs(middle_level - (good_level + bad_level) / 2) / greatest(standard_error, 1e-12), df) AS p_value
    FROM levels;
