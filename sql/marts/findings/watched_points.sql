-- Internal: one row a point of a suite's series that is watched for slowdowns, less the runs of bisections.
-- `rules` are the [[gate]] rules, as gate_limits takes them. A `cost` is a value, turned so that more is worse.
--
-- stretch: Counts the known changes of level so far: findings that were not dismissed, and acceptances.
-- usual, best, worst: The costs of the stretch's last few points, up to this one. A disturbance only adds time, so the
--     usual one is their lower quartile.
-- least_pct: The smallest slowdown that counts: a rule's, else the negligible one, or less where the series is quiet.
-- age: How many points follow it.
CREATE MACRO watched_points(of_suite, rules) AS TABLE
    WITH measured AS MATERIALIZED (
        FROM history
        WHERE
            suite = of_suite AND run_id NOT IN (
                SELECT runs.run_id FROM runs
                WHERE map_contains(runs.tags, 'ab_step')
            )
    ),

    each_series AS (  -- noqa: ST03
        SELECT DISTINCT ON (series_id)
            series_id AS series_id_a,
            series_id AS series_id_b,
            benchmark,
            metric,
            is_primary,
            higher_is_better,
            1 AS runs_a,
            1 AS runs_b
        FROM measured
    ),

    no_waivers AS (  -- noqa: ST03
        SELECT
            '' AS series_id_a,
            '' AS series_id_b,
            0 AS waived_pct
    ),

    known_changes AS (
        SELECT
            series_id,
            run_id AS code
        FROM finding_states
        WHERE status != 'dismissed'
        UNION
        SELECT
            acceptances.series_id,
            coalesce(runs.commit_sha, runs.run_id) AS code
        FROM acceptances
        INNER JOIN runs ON acceptances.run_id = runs.run_id
        GROUP BY ALL
        HAVING arg_max(acceptances.is_accepted, acceptances.decided_at)
    ),

    placed AS (
        SELECT
            points.series_id,
            points.point,
            points.run_id,
            points.value,
            run_order.place,
            run_order.run_position,
            limited.gate_pct,
            coalesce(run_order.full_sha, points.commit_sha) AS commit_sha,
            points.points - points.point AS age,
            if(limited.higher_is_better, -1, 1) AS direction,
            direction * points.value AS cost,
            len(limited.rule_numbers) > 0 AS has_rule,
            count(*) FILTER (
                WHERE (points.series_id, points.run_id) IN (SELECT (series_id, code) FROM known_changes)
                OR (
                    points.commit_sha IS DISTINCT FROM points.previous_commit_sha
                    AND (points.series_id, coalesce(points.commit_sha, ''))
                    IN (SELECT (series_id, code) FROM known_changes)
                )
            ) OVER (PARTITION BY points.series_id ORDER BY points.point) AS stretch
        FROM history_points('measured', []) AS points
        INNER JOIN run_order ON points.run_id = run_order.run_id
        INNER JOIN gate_limits('each_series', (thresholds()).negligible_pct, rules, 'no_waivers') AS limited
            ON points.series_id = limited.series_id_b
        WHERE limited.gate_pct IS NOT NULL
    )

    SELECT
        * EXCLUDE (gate_pct, has_rule),
        least(cost, quantile_cont(cost, 0.25) OVER recent) AS usual,
        min(cost) OVER recent AS best,
        max(cost) OVER recent AS worst,
        if(
            has_rule OR count(*) OVER recent < (thresholds()).enough_repeats,
            gate_pct,
            least(gate_pct, greatest((thresholds()).least_suspect_pct, 200 * (worst - best) / nullif(abs(usual), 0)))
        ) AS least_pct
    FROM placed
    WINDOW recent AS (
        PARTITION BY series_id, stretch ORDER BY point ROWS (thresholds()).usual_points - 1 PRECEDING  -- noqa: PRS
    );
