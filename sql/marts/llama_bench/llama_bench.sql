-- One row a llama-bench result, with its best-known settings as typed columns. All settings are in `params`.
--
-- test: Such as pp512, tg128, pp512+tg128 or tg128 @ d4096.
-- n_prompt, n_gen, n_depth: Prompt tokens, generated tokens, and untimed tokens of context before them.
-- tps, stdev: Mean tokens per second, and the standard deviation over the repetitions.
-- backend: The backends that llama.cpp had loaded, as it prints them.
-- n_gpu_layers, n_threads, type_k: These settings, or NULL where a markdown table leaves out the build's default.
-- model_type: Architecture, size class and quantisation.
-- size_gib, params_b: The model's size in GiB and its parameters in billions, as precise as markdown prints them.
-- flash_attn: The text true, false or auto.
-- gpu_name: The GPUs that the output names.
-- build, build_number: The commit of llama.cpp, and its count of commits.
CREATE VIEW llama_bench AS
WITH speeds AS (
    SELECT
        *,
        try_cast(split_part(params['model_size'], ' ', 1) AS DOUBLE) AS size_count,
        try_cast(split_part(params['model_n_params'], ' ', 1) AS DOUBLE) AS parameter_count
    FROM results
    WHERE format = 'llama-bench' AND is_primary
)

SELECT
    run_id,
    series_id,
    seq,
    device,
    benchmark AS test,
    try_cast(params['n_prompt'] AS BIGINT) AS n_prompt,
    try_cast(params['n_gen'] AS BIGINT) AS n_gen,
    try_cast(params['n_depth'] AS BIGINT) AS n_depth,
    value AS tps,
    stddev AS stdev,
    tags['backends'] AS backend,
    try_cast(params['n_gpu_layers'] AS BIGINT) AS n_gpu_layers,
    params['model_type'] AS model_type,
    round(size_count / CASE split_part(params['model_size'], ' ', 2) WHEN 'GiB' THEN 1 WHEN 'MiB' THEN 1024 END, 5)
        AS size_gib,
    round(parameter_count / CASE split_part(params['model_n_params'], ' ', 2) WHEN 'B' THEN 1 WHEN 'M' THEN 1000 END, 5)
        AS params_b,
    try_cast(params['n_threads'] AS BIGINT) AS n_threads,
    CASE params['flash_attn'] WHEN '0' THEN 'false' WHEN '1' THEN 'true' ELSE params['flash_attn'] END AS flash_attn,
    params['type_k'] AS type_k,
    tags['gpu'] AS gpu_name,
    tags['build'] AS build,
    try_cast(tags['build_number'] AS BIGINT) AS build_number,
    params,
    occurrence
FROM speeds;
