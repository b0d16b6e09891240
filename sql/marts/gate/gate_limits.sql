-- Internal: one row a row of ab_delta that has both sides, with the slowdown in percent at which it fails a gate.
-- `deltas` and `waivers` name tables with the rows of ab_delta and of gate_waivers. `rules` is a list of
-- {benchmark, metric, pct, ignore}, from the [[gate]] tables.
--
-- rule_numbers: The rules that match, counted from 1. The last one holds.
-- gate_pct: That rule's pct, or else `pct` for a primary metric. NULL if the row is not gated.
-- waived_pct: How much has been accepted on top of that.
CREATE MACRO gate_limits(deltas, pct, rules, waivers) AS TABLE
    WITH paired AS MATERIALIZED (
        SELECT
            *,
            row_number() OVER () AS row_id
        FROM query_table(deltas)
        WHERE runs_a > 0 AND runs_b > 0
    ),

    each_rule AS (
        SELECT
            unnest(rules) AS rule,
            generate_subscripts(rules, 1) AS rule_number
    ),

    known AS (
        SELECT list(DISTINCT benchmark) AS names FROM paired
    ),

    ruled_names AS (
        SELECT
            rule,
            rule_number,
            unnest(chosen_names(names, [rule.benchmark])) AS name
        FROM each_rule
        CROSS JOIN known
    ),

    matched AS (
        SELECT
            paired.row_id,
            list(ruled_names.rule_number) AS rule_numbers,
            arg_max(ruled_names.rule, ruled_names.rule_number) AS rule
        FROM paired
        INNER JOIN ruled_names ON paired.benchmark = ruled_names.name
        WHERE coalesce(lower(rule.metric) = lower(paired.metric), rule.metric IS NULL AND paired.is_primary)
            OR (rule.metric IS NULL AND rule.ignore)
        GROUP BY paired.row_id
    )

    SELECT
        paired.* EXCLUDE (row_id),
        coalesce(matched.rule_numbers, []) AS rule_numbers,
        coalesce(matched.rule.ignore, FALSE) AS is_ignored,
        if(NOT is_ignored AND (paired.is_primary OR matched.rule IS NOT NULL), coalesce(matched.rule.pct, pct), NULL)
            AS gate_pct,
        coalesce(waiver.waived_pct, 0) AS waived_pct
    FROM paired
    LEFT JOIN matched ON paired.row_id = matched.row_id
    LEFT JOIN query_table(waivers) AS waiver
        ON paired.series_id_a = waiver.series_id_a AND paired.series_id_b = waiver.series_id_b;
