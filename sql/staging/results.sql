-- One row a run and series: a measured value with the fields of its run.
--
-- tags: The run's tags, and those of this result.
-- series_id: Names what may be compared over time: suite, backend, host, device, benchmark, params, occurrence
--     and metric, and the device's model and the repository where these differ. A series goes on when a tool
--     begins or ceases to record a param.
-- variant: The device model or repository that tells this series from another with the same fields, else NULL.
-- seq: Counts the cases of a run from 0, in the order of its input.
-- format: The format that it was read from.
-- benchmark: The benchmark's name.
-- params: The settings of the case. Results with different params are different series.
-- occurrence: Counts from 1 a case that one input reports more than once.
-- metric: What was measured, such as `time` or `tokens_per_second`.
-- unit: The unit of the value. Time is in seconds, `s`.
-- value: The tool's headline estimate, else the median of the samples.
-- estimator: What kind of estimate the value is, such as `mean`, `median` or `slope`.
-- low, high: A bound of the value's 95% interval, or NULL.
-- stddev: The standard deviation within the run.
-- n: How many samples the value rests on.
-- samples: The raw samples, where the format has them.
-- higher_is_better: Whether a larger value is an improvement.
-- is_primary: True for the one metric that a case is judged by.
CREATE VIEW results AS
SELECT
    runs.* EXCLUDE (tags),
    map_concat(runs.tags, series_results.tags) AS tags,
    series_results.* EXCLUDE (run_id, tags, landed_series_id)
FROM series_results
INNER JOIN runs ON series_results.run_id = runs.run_id;
