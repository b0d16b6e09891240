-- Internal: one row a series of a suspicion, with what becomes of it if no commit is shown to be guilty.
-- `points` and `steps` name tables with the rows of watched_points and of described_steps.
--
-- if_cleared: Its status if the old and the new commit are as fast as each other. The machine is to blame if even
--     their fastest run is now slower than the old one was. Unless that is plain, it must hold on further nights.
-- if_unmeasured: Its status if they cannot be run. The slowdown must then last, and be plain or a sure step.
-- value_then, value_now, value_since: The usual value of the old commit, that of the runs made for the suspicion, and
--     that of the points since.
-- changed_tags: How the old commit's circumstances differ between then and now.
CREATE MACRO suspicion_outcomes(suspicion, points, steps) AS TABLE
    WITH suspected AS MATERIALIZED (
        SELECT
            state.series_id,
            state.least_pct,
            state.good_sha,
            state.bad_sha,
            good.direction,
            good.usual,
            good.best,
            good.worst,
            good.point AS good_point,
            bad.point AS bad_point,
            bad.cost AS bad_cost,
            bad.age AS further_nights,
            good_run.tags
        FROM finding_states AS state
        INNER JOIN query_table(points) AS good ON state.series_id = good.series_id AND state.good_run_id = good.run_id
        INNER JOIN query_table(points) AS bad ON state.series_id = bad.series_id AND state.run_id = bad.run_id
        INNER JOIN runs AS good_run ON state.good_run_id = good_run.run_id
        WHERE state.finding_id = suspicion
    ),

    measured_now AS (
        SELECT
            suspected.series_id,
            quantile_cont(suspected.direction * result.value, [0, 0.25, 0.75]) AS costs,
            bool_or(map_contains(runs.tags, 'busy')) AS was_busy,
            list_distinct(flatten(list(map_entries(runs.tags)) FILTER (WHERE runs.commit_sha = suspected.good_sha)))
                AS tags
        FROM suspected
        INNER JOIN series_results AS result ON suspected.series_id = result.series_id
        INNER JOIN runs ON result.run_id = runs.run_id
        WHERE
            runs.tags['suspicion'] = suspicion AND runs.status = 'ok'
            AND runs.commit_sha IN (suspected.good_sha, suspected.bad_sha)
        GROUP BY suspected.series_id
    ),

    since AS (
        SELECT
            suspected.series_id,
            quantile_cont(later.cost, [0, 0.5, 1]) AS costs,
            coalesce(median(later.cost) FILTER (WHERE later.point > suspected.bad_point), costs[2]) AS further_cost
        FROM suspected
        INNER JOIN query_table(points) AS later
            ON suspected.series_id = later.series_id AND suspected.bad_point <= later.point
        GROUP BY suspected.series_id
    ),

    weighed AS (
        SELECT
            suspected.*,
            suspected.direction * suspected.usual AS value_then,
            suspected.direction * now.costs[2] AS value_now,
            suspected.direction * since.costs[2] AS value_since,
            coalesce(
                unasked_differences(
                    map_entries(suspected.tags), now.tags, ['busy', 'partial', 'benchhouse_version']
                ),
                []
            ) AS changed_tags,
            is_worse_by(since.further_cost, suspected.usual, suspected.least_pct) AS lasts,
            is_worse_by(now.costs[1], if(len(changed_tags) > 0, suspected.usual, suspected.worst), suspected.least_pct)
                AS is_slower_now,
            NOT now.was_busy AND now.costs[1] - suspected.worst
            > if(len(changed_tags) > 0, (thresholds()).explained_shift, (thresholds()).plain_shift) * greatest(
                suspected.worst - suspected.best, now.costs[3] - now.costs[1], abs(suspected.bad_cost - now.costs[2])
            ) AS is_plain_now,
            since.costs[1] - suspected.worst
            > (thresholds()).explained_shift
            * greatest(suspected.worst - suspected.best, since.costs[3] - since.costs[1])
            OR EXISTS (
                FROM slow_step_points(points, steps) AS step
                WHERE
                    step.series_id = suspected.series_id AND step.confidence >= (thresholds()).sure_step
                    AND step.point BETWEEN suspected.good_point + 1 AND suspected.bad_point
            ) AS is_borne_out
        FROM suspected
        INNER JOIN since ON suspected.series_id = since.series_id
        LEFT JOIN measured_now AS now ON suspected.series_id = now.series_id
    )

    SELECT
        series_id,
        value_then,
        value_now,
        value_since,
        changed_tags,
        further_nights,
        CASE
            WHEN NOT coalesce(is_slower_now AND lasts, FALSE) THEN 'dismissed'
            WHEN is_plain_now OR further_nights >= (thresholds()).further_nights THEN 'environment'
            ELSE 'awaiting environment'
        END AS if_cleared,
        CASE
            WHEN NOT lasts THEN 'dismissed'
            WHEN is_borne_out AND further_nights >= (thresholds()).further_nights THEN 'confirmed'
            WHEN further_nights >= (thresholds()).most_nights THEN 'dismissed'
            ELSE 'awaiting confirmed'
        END AS if_unmeasured
    FROM weighed;
