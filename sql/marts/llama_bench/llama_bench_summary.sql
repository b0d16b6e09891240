-- One row a run and llama-bench configuration, with its prompt and generation speed. A configuration that has
-- several tests of one kind takes a row for each, so every result is in exactly one row.
--
-- prompt_tokens, prompt_tps, prompt_stdev: The test ppN: its N, mean tokens per second and standard deviation.
-- generation_tokens, generation_tps, generation_stdev: The same for tgN.
-- combined_test, combined_tps, combined_stdev: The same for any other test, such as ppN+tgM.
-- bench_model_type: Architecture, size class and quantisation.
-- bench_size_gib, bench_params_b: The model's size in GiB and its parameters in billions.
-- varied: The params that differ among the rows and have no column of their own.
CREATE MACRO llama_bench_summary(selector) AS TABLE
    WITH tests AS (
        SELECT
            llama_bench.* EXCLUDE (params),
            params_without(llama_bench.params, ['n_prompt', 'n_gen']) AS params,
            CASE
                WHEN llama_bench.n_gen = 0 THEN 'prompt'
                WHEN llama_bench.n_prompt = 0 THEN 'generation'
                ELSE 'combined'
            END AS kind
        FROM llama_bench
        SEMI JOIN selected_results(selector) AS chosen
            ON llama_bench.run_id = chosen.run_id AND llama_bench.series_id = chosen.series_id
    ),

    placed AS (
        SELECT
            *,
            row_number() OVER (PARTITION BY run_id, params, backend, gpu_name, build, kind ORDER BY seq) AS place
        FROM tests
    ),

    configurations AS (
        SELECT
            run_id,
            place,
            min(seq) AS first_seq,
            any_value(n_prompt) FILTER (WHERE kind = 'prompt') AS prompt_tokens,
            any_value(tps) FILTER (WHERE kind = 'prompt') AS prompt_tps,
            any_value(stdev) FILTER (WHERE kind = 'prompt') AS prompt_stdev,
            any_value(n_gen) FILTER (WHERE kind = 'generation') AS generation_tokens,
            any_value(tps) FILTER (WHERE kind = 'generation') AS generation_tps,
            any_value(stdev) FILTER (WHERE kind = 'generation') AS generation_stdev,
            any_value(test) FILTER (WHERE kind = 'combined') AS combined_test,
            any_value(tps) FILTER (WHERE kind = 'combined') AS combined_tps,
            any_value(stdev) FILTER (WHERE kind = 'combined') AS combined_stdev,
            any_value(n_depth) AS n_depth,
            backend,
            any_value(n_gpu_layers) AS n_gpu_layers,
            any_value(model_type) AS bench_model_type,
            any_value(size_gib) AS bench_size_gib,
            any_value(params_b) AS bench_params_b,
            any_value(n_threads) AS n_threads,
            any_value(flash_attn) AS flash_attn,
            any_value(type_k) AS type_k,
            gpu_name,
            build,
            params
        FROM placed
        GROUP BY run_id, params, backend, gpu_name, build, place
    ),

    settings AS (
        SELECT unnest(map_entries(params)) AS setting FROM configurations
    ),

    shared_settings AS (
        SELECT setting
        FROM settings
        GROUP BY setting
        HAVING count(*) = (SELECT count(*) FROM configurations)
    ),

    common AS (
        SELECT list(setting['key']) AS shared_keys FROM shared_settings
    )

    SELECT
        configurations.* EXCLUDE (place, first_seq),
        params_without(
            configurations.params,
            coalesce(common.shared_keys, []) || [
                'accelerator', 'backends', 'flash_attn', 'model_n_params', 'model_size', 'model_type', 'n_depth',
                'n_gpu_layers', 'n_threads', 'type_k'
            ]
        ) AS varied
    FROM configurations
    CROSS JOIN common
    ORDER BY configurations.run_id, configurations.first_seq;
