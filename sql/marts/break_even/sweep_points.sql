-- One row a run and timed case, as a point of a size sweep. `run_ids := [...]` limits the runs that count.
--
-- kernel: A kernel sweep's own name; from other formats, the normalised name less size, device and threads.
-- accelerator: `cpu`, or where else it ran: from the param `accelerator` or `device`, else a word of the name, else
--     the run's device or backend.
-- size: The size, as text: S and n as 4x256, a size param, or the number in the name.
-- elements: The size as a count, 1024 for 4x256; NULL if the case has no size.
-- threads: The thread count, if known.
-- params: The other settings, such as precision.
-- seconds: The wall time; for a kernel sweep, the median.
-- low_s, high_s: Its 95% interval; NULL with fewer than four samples.
-- device_s: The median time on the device itself, if reported.
-- elements_per_s: elements / seconds.
-- peak_rss_mb: The most resident memory, in millions of bytes, if reported.
CREATE MACRO sweep_points(run_ids := NULL) AS TABLE
    WITH cases AS (
        SELECT * FROM timed_cases
        WHERE unit = 's' AND seconds > 0 AND is_among(run_id, run_ids)
    ),

    names AS (
        SELECT
            name,
            '(^|[_/ ])(?:threads?[~=:]?(\d+)|(\d+)(?:~?threads?|t))($|[_/ ])' AS thread_count,
            regexp_extract(name, thread_count, 2) || regexp_extract(name, thread_count, 3) AS threads,
            device_in_name(name) AS device,
            name_words(regexp_replace(name, thread_count, '/'), [coalesce(device, '')]) AS kernel
        FROM (SELECT DISTINCT name FROM cases) AS distinct_names
    ),

    devices AS (
        SELECT
            run_id,
            run_accelerator(device, backend) AS run_device
        FROM runs
    ),

    beside AS (
        SELECT
            run_id,
            seq,
            any_value(value) FILTER (WHERE metric = 'device_time' AND unit = 's') AS device_s,
            any_value(value) FILTER (WHERE metric = 'peak_rss' AND unit = 'B') / 1e6 AS peak_rss_mb
        FROM series_results
        WHERE metric IN ('device_time', 'peak_rss') AND is_among(run_id, run_ids)
        GROUP BY run_id, seq
    ),

    placed AS (
        SELECT
            cases.*,
            devices.run_device,
            lower(coalesce(cases.params['accelerator'], cases.params['device'], names.device)) AS own_device,
            if(cases.format = 'kernel-sweep', cases.benchmark, names.kernel) AS kernel,
            try_cast(coalesce(cases.params['threads'], names.threads) AS bigint) AS threads
        FROM cases
        INNER JOIN names ON cases.name = names.name
        INNER JOIN devices ON cases.run_id = devices.run_id
    )

    SELECT
        placed.run_id,
        placed.series_id,
        placed.benchmark,
        placed.kernel,
        coalesce(placed.own_device, placed.run_device) AS accelerator,
        placed.size,
        nullif(size_elements(placed.size), 0) AS elements,
        placed.threads,
        params_without(placed.params, ['accelerator', 'device', 'threads']) AS params,
        placed.seconds,
        placed.low_s,
        placed.high_s,
        placed.estimator,
        placed.n,
        beside.device_s,
        elements / placed.seconds AS elements_per_s,
        beside.peak_rss_mb
    FROM placed
    LEFT JOIN beside ON placed.run_id = beside.run_id AND placed.seq = beside.seq;
