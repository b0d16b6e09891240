-- Internal: one row a pair of rows of ab_series, with their ids as id_a and id_b.
-- A series that has no partner, or several that fit equally well, has a row of its own.
CREATE MACRO ab_pairs(series_rows) AS TABLE
    WITH keyed AS MATERIALIZED (
        SELECT
            series.id,
            series.side,
            series.series_id,
            series.format,
            series.benchmark,
            list_sort(list_intersect(series.contrasted, map_keys(series.params))) AS contrasted_params,
            [
                if(are_single_runs OR 'suite' IN asked, '', series.suite),
                if(are_single_runs OR 'backend' IN asked, '', series.backend),
                if(are_single_runs OR 'host' IN asked, '', series.host),
                if(are_single_runs OR 'device' IN asked, '', series.device),
                if(series.may_cross_variants, '', concat(series.variant)),
                cast(series.occurrence AS varchar),
                series.metric,
                series.unit
            ] AS nameless_key,
            if(
                'benchmark' IN series.contrasted,
                '',
                name_without_params(series.format, series.benchmark, series.params, contrasted_params)
            ) AS name,
            list_append(nameless_key, name) AS case_key,
            [series.params[key] FOR key IN contrasted_params] AS contrasted_values,
            list_transform(
                list_filter(map_entries(series.params), LAMBDA param: param.key NOT IN asked),
                LAMBDA param: param.key || chr(31) || param.value
            ) AS settings
        FROM query_table(series_rows) AS series
    ),

    exact AS MATERIALIZED (
        SELECT
            x.id AS id_a,
            y.id AS id_b,
            if(x.series_id = y.series_id, 0, 1) AS distance
        FROM keyed AS x
        INNER JOIN keyed AS y ON x.case_key = y.case_key AND x.settings = y.settings
        WHERE x.side = 'a' AND y.side = 'b'
    ),

    left_over AS MATERIALIZED (
        SELECT
            id,
            side,
            case_key,
            settings,
            list_transform(settings, LAMBDA setting: split_part(setting, chr(31), 1)) AS names
        FROM keyed
        WHERE id NOT IN (SELECT unnest([exact.id_a, exact.id_b]) FROM exact)
    ),

    layouts AS (
        SELECT DISTINCT
            side,
            case_key,
            names
        FROM left_over
    ),

    -- Two versions of a tool may each record a few params that the other does not.
    narrowed AS MATERIALIZED (
        SELECT
            own.id,
            own.side,
            own.case_key,
            if(own.side = 'a', [own.names, other.names], [other.names, own.names]) AS names,
            list_filter(own.settings, LAMBDA setting: split_part(setting, chr(31), 1) IN other.names) AS shared
        FROM left_over AS own
        INNER JOIN layouts AS other ON own.case_key = other.case_key
        WHERE
            own.side != other.side
            AND len(shared) >= (thresholds()).shared_params * least(len(own.names), len(other.names))
    ),

    -- Other names can hold a contrasted param anywhere. Only those with the same stem are tried against each other:
    -- pytest's test function, or else the name less every character of the values.
    stemmed AS MATERIALIZED (
        SELECT
            *,
            regexp_extract_all(name, regex_for(contrasted_values) || '|(?s:.)') AS pieces,
            if(
                format = 'pytest-benchmark',
                regexp_replace(name, '(::[^\[]*)\[.*', '\1'),
                translate(name, string_agg(DISTINCT array_to_string(contrasted_values, '')) OVER (), '')
            ) AS stem
        FROM keyed
        WHERE
            contrasted_params != []
            AND '' NOT IN contrasted_values
            AND name = benchmark
            AND id IN (SELECT left_over.id FROM left_over)
    ),

    renamed AS MATERIALIZED (
        SELECT
            x.id AS id_a,
            y.id AS id_b,
            3 + name_distance(x, y) AS distance
        FROM stemmed AS x
        INNER JOIN stemmed AS y
            ON
                x.nameless_key = y.nameless_key
                AND x.stem = y.stem
                AND x.settings = y.settings
                AND x.contrasted_params = y.contrasted_params
        WHERE x.side = 'a' AND y.side = 'b'
    ),

    candidates AS (
        FROM exact
        UNION ALL
        SELECT * FROM renamed
        WHERE distance IS NOT NULL
        UNION ALL
        SELECT
            x.id AS id_a,
            y.id AS id_b,
            2 AS distance
        FROM narrowed AS x
        INNER JOIN narrowed AS y ON x.case_key = y.case_key AND x.names = y.names AND x.shared = y.shared
        WHERE x.side = 'a' AND y.side = 'b'
    ),

    closest AS MATERIALIZED (
        SELECT *
        FROM candidates
        QUALIFY distance = least(min(distance) OVER (PARTITION BY id_a), min(distance) OVER (PARTITION BY id_b))
    ),

    memberships AS (
        SELECT
            unnest([id_a, id_b]) AS id,
            id_a,
            distance,
            count(*) OVER (PARTITION BY id_a) = 1 AND count(*) OVER (PARTITION BY id_b) = 1 AS is_unique
        FROM closest
    )

    SELECT
        any_value(keyed.id) FILTER (WHERE keyed.side = 'a') AS id_a,
        any_value(keyed.id) FILTER (WHERE keyed.side = 'b') AS id_b,
        coalesce(bool_or(memberships.distance = 2), FALSE) AS is_on_shared_params,
        coalesce(bool_or(NOT memberships.is_unique), FALSE) AS is_ambiguous
    FROM keyed
    LEFT JOIN memberships ON keyed.id = memberships.id
    GROUP BY if(memberships.is_unique, memberships.id_a, keyed.id);
