"""The formats of docs/ml-formats.md."""

import json
from pathlib import Path

import pytest
from pytest import approx

from benchhouse import InputError
from tests.readers.inputs import edited, fixture, messages, read, values
from tests.readers.test_privacy import leaks
from warehouse.readers.input.source import Source
from warehouse.readers.reading import read_source
from warehouse.readers.records import Diagnostic
from warehouse.readers.registry import readers_for

SWEEP, TRTEXEC, TFLITE = map(fixture, ("llama-sweep-bench.md", "trtexec.log", "tflite-benchmark-model.log"))
TORCH = fixture("torch-utils-benchmark.txt")
LOADING = """\
llama_model_loader: loaded meta data from /home/alice/secret-tune.gguf
print_info: file type   = Q4_0
print_info: arch        = llama
print_info: model type  = {}
load_tensors:        CUDA0 model buffer size =  3577.56 MiB
"""
VECTOR_ADD = "size,Triton,Torch\n4096.000000,8.000000,7.958549\n8192.000000,15.593909,24.000000\n"


def failed(text):
    source = Source.pasted(text)
    records = (record for _, record in read_source(source, readers_for(source)))
    return [record.failed_benchmark for record in records if isinstance(record, Diagnostic) and record.failed_benchmark]


def others(row):
    return {name: metric["value"] for name, metric in row["other_metrics"].items()}


def test_a_batched_row_is_a_prompt_and_a_generation_in_either_form():
    table, lines = read(fixture("llama-batched-bench.md")), read(fixture("llama-batched-bench.jsonl"))
    assert [(row["benchmark"], row["params"]["n_parallel"], row["value"]) for row in table] == [
        ("pp32", "1", 1017.81),
        ("tg8", "1", 383.34),
        ("pp32", "2", 4243.47),
        ("tg8", "2", 822.88),
    ]
    assert (lines[3]["value"], others(lines[3])) == (414.314575, {"time": 0.038618})
    assert [row["params"] | {"is_tg_separate": "0"} for row in lines] == [row["params"] for row in table]


def test_a_sweep_row_is_a_prompt_and_a_generation_at_a_depth():
    rows = read(SWEEP)
    assert [(row["benchmark"], row["params"]["n_depth"], row["value"]) for row in rows[1:4]] == [
        ("tg128", "0", 80),
        ("pp512", "512", 1861.82),
        ("tg128", "512", 73.14),
    ]
    assert (len(rows), rows[0]["higher_is_better"], rows[0]["params"]["n_gpu_layers"]) == (6, True, "99")


@pytest.mark.parametrize("indent", [None, 1])
def test_sweep_json_has_the_params_of_its_markdown_and_the_time_too(indent):
    row = {"n_kv_max": 1536, "n_batch": 2048, "n_ubatch": 512, "flash_attn": 1, "n_gpu_layers": 99, "n_threads": 8}
    row |= {"n_threads_batch": 8, "pp": 512, "tg": 128, "n_kv": 0, "t_pp": 0.25, "speed_pp": 2048, "t_tg": 1.6}
    prompt, generation = read(json.dumps(row | {"speed_tg": 80, "rss_hwm_mib": 2}, indent=indent))
    assert (prompt["format"], prompt["params"]) == ("llama-sweep-bench", read(SWEEP)[0]["params"])
    assert (prompt["value"], others(prompt)) == (2048, {"time": 0.25, "peak_memory": 2 << 20})
    assert (generation["value"], others(generation)) == (80, {"time": 1.6})


def test_each_table_has_the_model_and_settings_of_its_own_log():
    bare = SWEEP.split("\n", 2)[2]
    rows = read(LOADING.format("7B") + SWEEP + LOADING.format("13B") + SWEEP + bare)[::6]
    assert [row["params"].get("model_type") for row in rows] == ["llama 7B Q4_0", "llama 13B Q4_0", None]
    assert [(row["run"].get("device"), "n_batch" in row["params"]) for row in rows[1:]] == [
        ("cuda", True),
        (None, False),
    ]


def test_a_models_path_is_stored_nowhere(cli, home):
    Path("log").write_text(f"$ llama-sweep-bench -m /home/alice/a.gguf\n{SWEEP}| 512 | /home/alice |\n")
    assert cli("ingest", "log", "--keep-source").code == 0
    assert leaks(home) == []


def test_a_phase_without_tokens_is_no_result():
    assert values("| PP | TG | B | S_PP t/s | S_TG t/s |\n| 64 | 0 | 2 | 900.5 | -nan |\n") == [("pp64", 900.5)]


def test_a_llama_table_without_a_column_is_refused_by_its_name():
    with pytest.raises(InputError, match="no column N_KV"):
        read("| PP | TG | S_PP t/s | S_TG t/s |\n| 64 | 8 | 900 | 50 |\n")


def test_a_sweep_that_stops_decoding_has_failed():
    assert failed(SWEEP + "main: llama_decode() failed\n") == ["(the program)"]


def test_a_log_with_llama_bench_too_keeps_that_backend(cli, sql):
    Path("log").write_text(fixture("llama-batched-bench.md") + SWEEP + fixture("llama-bench.md"))
    cli("ingest", "log")
    assert sql("SELECT backend FROM runs") == [{"backend": "llama-bench"}]


def test_an_nvbench_state_has_its_cold_gpu_time_first():
    small, large = read(fixture("nvbench.json"))
    assert (small["value"], small["stddev"], small["n"], large["value"]) == (6.4e-5, approx(1.28e-6), 640, 8e-4)
    assert small["params"] == {"T": "F32", "Elements": "1048576", "gpu_index": "0"}
    assert others(small) == approx({"cpu_time": 7.1e-5, "batch_time": 4.8e-5, "items_per_second": 1.6384e10})
    assert small["other_metrics"]["items_per_second"]["higher_is_better"]
    assert (small["run"], small["tags"]) == ({"device": "cuda"}, {"gpu": "Tesla T4"})


@pytest.mark.parametrize(("reason", "failures"), [("Not for F32.", []), ("Unexpected error: bad_alloc", ["saxpy"])])
def test_a_skipped_nvbench_state_has_failed_only_if_it_threw(reason, failures):
    skipped = {"is_skipped": True, "skip_reason": reason, "summaries": None}
    text = edited("nvbench.json", lambda document: document["benchmarks"][0]["states"][0].update(skipped))
    assert (values(text), failed(text)) == ([("saxpy", 8e-4)], failures)
    assert reason in messages(read(text))[0]


def test_nvbench_on_the_cpu_and_with_summaries_of_ones_own():
    def summary(tag, hint, value):
        return {"tag": tag, "hint": hint, "data": [{"name": "value", "value": value}]}

    summaries = [summary("nv/cpu_only/time/cpu/mean", "duration", "0.5"), summary("peak", "bytes", "64")]
    state = {"axis_values": None, "summaries": [*summaries, summary("score", None, "3")]}
    (row,) = rows = read(json.dumps({"benchmarks": [{"name": "sort", "states": [state]}]}))
    assert (row["value"], others(row), row["run"]) == (0.5, {"peak": 64}, {"device": "cpu"})
    assert messages(rows)[0].endswith("(1): score")


def test_a_triton_csv_is_refused_until_its_unit_is_named_and_reparse_keeps_or_corrects_it(cli, sql):
    Path("vector-add.csv").write_text(VECTOR_ADD)
    refused = cli("ingest", "vector-add.csv")
    assert (refused.code, "vector-add.csv:2" in refused.err, "--unit" in refused.err) == (2, True, True)
    query = "SELECT benchmark, params, unit, value, higher_is_better FROM results ORDER BY seq LIMIT 1"
    first = {"benchmark": "vector-add", "params": {"provider": "Triton", "size": "4096"}}
    for command in (("ingest", "vector-add.csv", "--unit", "GB/s"), ("reparse",)):
        assert cli(*command).code == 0
        assert sql(query) == [first | {"unit": "GB/s", "value": 8, "higher_is_better": True}]
    assert cli("reparse", "--unit", "ms").code == 0
    assert sql(query) == [first | {"unit": "s", "value": 0.008, "higher_is_better": False}]


@pytest.mark.parametrize(
    "text",
    [
        "Results\n\n" + VECTOR_ADD.replace(",", ";").replace(".", ","),
        "size\tTriton\tTorch\n4096\t8\t7.958549\n\t\t\n8192\t15.593909\t24\n",
        ",size,Triton,Torch\n0,4096.0,8.0,7.958549\n1,8192.0,15.593909,24.0\n",
        "size,Triton (),Torch ()\n" + VECTOR_ADD.split("\n", 1)[1],
        ":\n     size     Triton      Torch\n0  4096.0   8.000000   7.958549\n"
        "autotuning\n1  8192.0  15.593909  24.000000\n",
    ],
)
def test_a_triton_table_reads_the_same_in_every_form(text):
    rows, clean = read(text, unit="GB/s"), read(VECTOR_ADD, unit="GB/s")
    assert [row["value"] for row in rows] == [8, 7.958549, 15.593909, 24]
    assert ([row["params"] for row in rows], rows.diagnostics) == ([row["params"] for row in clean], [])


@pytest.mark.parametrize(
    ("header", "row", "settings", "providers"),
    [
        (
            "M,N,cuBLAS,Triton",
            "256.000000,512.000000,4.000000,3.855059",
            {"M": "256", "N": "512"},
            ["cuBLAS", "Triton"],
        ),
        ("N,p,ours", "256.000000,0.100000,3.855059", {"N": "256", "p": "0.1"}, ["ours"]),
        ("N,old,new", "256.000000,4.096000,3.855059", {"N": "256"}, ["old", "new"]),
        ("N,dtype,Triton", "256,fp16,3.855059", {"N": "256", "dtype": "fp16"}, ["Triton"]),
        ("N,dtype,a (x) (),b ()", "256,fp16,0.5,0.25", {"N": "256", "dtype": "fp16"}, ["a (x)", "b"]),
        ("N,Triton,Torch (jit)", "256.0,4.1,3.9", {"N": "256"}, ["Triton", "Torch (jit)"]),
        ("N,K,a (Time (ms)),b (Time (ms))", "256.0,0.125,4.0,3.0", {"N": "256", "K": "0.125"}, ["a", "b"]),
    ],
)
def test_tritons_x_columns_are_told_from_its_lines(header, row, settings, providers):
    rows = read(f"{header}\n{row}\n", unit="ms")
    assert [row["params"] for row in rows] == [settings | {"provider": provider} for provider in providers]
    assert not rows.diagnostics


def test_a_total_and_a_column_of_notes_are_no_results():
    rows = read("N,Triton,note\n1.0,2.5,ok\n2.0,3.5,ok\nTotal,6.0,ok\n", unit="GB/s")
    assert [row["value"] for row in rows] == [2.5, 3.5]
    assert any("N is missing or no number" in message for message in messages(rows))


def test_a_triton_table_whose_columns_were_moved_is_refused():
    with pytest.raises(InputError, match="x column must come first"):
        read("Torch,Triton,size\n7.5,8.5,4096.000000\n", unit="GB/s")


def test_a_triton_column_in_doubt_is_named():
    assert "old may be results" in messages(read("N,old,new\n256.0,4.0,3.0\n", unit="ms"))[0]


def test_the_unit_in_a_triton_header_goes_first():
    rows = read(fixture("triton-perf-report.txt"), unit="ms")
    assert {(row["unit"], row["higher_is_better"]) for row in rows} == {("TFLOPS", True)}
    assert "says TFLOPS" in messages(rows)[0]


def test_what_pandas_leaves_out_of_a_print_is_counted():
    text = (
        "softmax:\n          N      Triton\n0     256.0  546.133347\n..      ...         ...\n97  12672.0  812.633240\n"
    )
    rows = read(text + "\n[98 rows x 2 columns]\n", unit="GB/s")
    assert [row["value"] for row in rows] == [546.133347, 812.63324]
    assert "96 rows are not shown" in messages(rows)[0]


def test_a_frame_that_a_script_printed_does_not_disturb_its_log():
    rows = read(fixture("hyperfine.json") + "Totals:\n   n     loss\n0  1  0.50000\n")
    assert (rows, rows.diagnostics) == (read(fixture("hyperfine.json")), [])


@pytest.mark.parametrize("cut", [1, 4, 7])
def test_a_cut_triton_row_is_skipped(cut):
    rows = read(VECTOR_ADD.rstrip()[:-cut], unit="ms")
    assert (len(rows), messages(rows)) == (2, ["this row may be cut off; skipped"])


def test_the_trtexec_summary_is_named_by_its_model_and_flags():
    (row,) = read(TRTEXEC)
    assert (row["benchmark"], row["params"]) == ("toy.onnx", {"fp16": "true", "shapes": "input:8x3x224x224"})
    assert (row["value"], row["n"], row["tags"]) == (0.00125, 3900, {"gpu": "Tesla T4", "tensorrt": "100300"})
    expected = {"throughput": 779.5, "latency": 0.00166, "enqueue_time": 0.00031, "h2d_time": 0.0004, "d2h_time": 1e-5}
    assert others(row) == approx(expected | {"time_p99": 0.001875, "latency_p99": 0.00249})


def test_trtexec_summaries_without_their_commands_stay_apart():
    summary = "".join(TRTEXEC.splitlines(True)[11:-1])
    assert values(summary + summary.replace("median = 1.25", "median = 2.5")) == [
        ("inference", 0.00125),
        ("inference", 0.0025),
    ]


def test_the_summary_of_tensorrt_7():
    lines = ["Host Latency", "median: 4.5 ms (end to end 4.6 ms)", "throughput: 0 qps", "GPU Compute", "min: 3 ms"]
    (row,) = read("".join(f"[10/20/2020-19:56:29] [I] {line}\n" for line in [*lines, "median: 4 ms"]))
    assert (row["value"], others(row)) == (0.004, {"latency": 0.0045})


def test_a_failed_trtexec_fails_its_model_and_no_other():
    text = TRTEXEC + "&&&& FAILED TensorRT.trtexec [TensorRT v100300] # trtexec --loadEngine=C:\\m\\big.plan\n"
    assert (values(text), failed(text)) == ([("toy.onnx", 0.00125)], ["big.plan"])


def test_exported_times_are_samples_and_two_files_in_one_are_two_results():
    def exported(*times):
        queries = (
            {"startComputeMs": 200 * n, "computeMs": ms, "h2dMs": 0, "latencyMs": ms + 1}
            for n, ms in enumerate(times, 1)
        )
        return "[\n  " + "\n, ".join(map(json.dumps, queries)) + "\n]\n"

    first, second = read(exported(2, 9, 3) + exported(5))
    assert (first["value"], first["samples"], others(first)) == (0.003, [0.002, 0.009, 0.003], {"latency": 0.004})
    assert second["samples"] == [0.005]


def test_vllm_is_judged_by_latency_at_a_set_rate_and_by_throughput_without():
    paced, flooded = read(fixture("vllm.jsonl"))
    assert (paced["metric"], paced["value"], paced["stddev"], paced["higher_is_better"]) == (
        "ttft",
        0.0425,
        0.004,
        False,
    )
    assert (flooded["metric"], flooded["value"], flooded["higher_is_better"]) == ("output_throughput", 2560, True)
    assert others(paced).items() >= {"ttft_p99": 0.085, "tpot": 0.00825, "request_throughput": 4}.items()
    assert paced["run"]["time"].isoformat() == "2026-03-01T10:15:00+00:00"


def test_vllm_params_hold_nothing_that_changes_between_runs():
    paced = read(fixture("vllm.jsonl"))[0]
    load = {"num_prompts": "100", "request_rate": "4", "burstiness": "1", "input_len": "1000"}
    assert paced["params"] == load | {"backend": "openai", "endpoint_type": "openai", "tp": "2"}
    assert (paced["benchmark"], paced["tags"]["version"]) == ("toy/model-1b", "0.11.0")


def test_vllms_numbers_as_text_and_in_another_order_read_the_same():
    result = json.loads(line := fixture("vllm.jsonl").splitlines()[0])
    (retyped,), (clean,) = (
        read(json.dumps({key: value and str(value) for key, value in reversed(result.items())})),
        read(line),
    )
    assert (retyped["params"], retyped["value"], others(retyped)) == (clean["params"], clean["value"], others(clean))


@pytest.mark.parametrize(("completed", "results"), [(90, 2), (0, 1)])
def test_failed_vllm_requests_fail_the_benchmark(completed, results):
    text = fixture("vllm.jsonl").replace('"completed": 100, "failed": 0', f'"completed": {completed}', 1)
    assert (len(read(text)), failed(text)) == (results, ["toy/model-1b"])


@pytest.mark.parametrize("prefix", ["INFO: ", "", "03-01 10:15:00.123  4242  4242 I tflite  : "])
def test_benchmark_model_gives_the_mean_of_the_runs_after_the_warm_up(prefix):
    cpu, gpu = read(TFLITE.replace("INFO: ", prefix))
    assert (cpu["benchmark"], cpu["params"], gpu["params"]) == ("toy.tflite", {"num_threads": "4"}, {"use_gpu": "1"})
    assert [(row["value"], row["stddev"], row["n"], row["run"]["device"]) for row in (cpu, gpu)] == [
        (1.24025, 0.0025, 40, "cpu"),
        (0.0517505, 0.00041, 50, "gpu"),
    ]
    assert others(cpu) == {
        "init_time": 0.0075,
        "first_inference_time": 1.35,
        "warmup_time": 1.35,
        "memory": 12.5 * 2**20,
    }


def test_benchmark_models_old_summaries_as_grep_leaves_them():
    line = "I tflite  : Average inference timings in us: Warmup: 900, Init: 40, {}\n"
    assert values(line.format("Inference: 800") + line.format("no stats: 700")) == [
        ("inference", 8e-4),
        ("inference", 7e-4),
    ]


def test_a_benchmark_model_run_without_timings_has_failed():
    text = "INFO: STARTING!\nINFO: Graph: [big.tflite]\nINFO: Use nnapi: [1]\nERROR: Benchmarking failed.\n" + TFLITE
    assert (failed(text), read(text)[0]["params"]) == (["big.tflite"], {"num_threads": "4"})


def test_an_unused_delegate_and_an_unread_profile_are_reported():
    applied = "Explicitly applied GPU delegate, and the model graph will be completely"
    text = TFLITE.replace(applied, "Though GPU delegate is explicitly applied, the model graph will not be")
    rows = read(text + "Operator-wise Profiling Info for Regular Benchmark Runs:\nNumber of nodes executed: 31\n")
    assert rows[1]["run"]["device"] == "cpu"
    assert messages(rows) == [
        "toy.tflite: the GPU delegate took no part of the model",
        "the profile of 31 operators was left out",
    ]


def test_a_printed_measurement_is_named_as_one_that_was_written():
    rows = read(TORCH)[:4]
    assert [(row["benchmark"], row["params"], row["estimator"], row["n"]) for row in rows] == [
        ("add/64x64", {"description": "eager", "threads": "1"}, "mean", 1),
        ("x[1: 3].sum()", {"threads": "1"}, "mean", 1),
        ("y = x * 2; y.sum()/fused", {"description": "two steps", "threads": "1"}, "median", 1825),
        ("x.t()", {"threads": "2"}, "median", 11),
    ]
    assert [row["value"] for row in rows] == approx([5e-6, 5.99e-6, 5.94e-6, 692.24e-9])


def test_each_cell_of_a_compare_table_has_its_column_threads_and_env():
    rows = read(TORCH)
    assert [(row["benchmark"], *row["params"].values(), round(row["value"] * 1e6, 6)) for row in rows[7:]] == [
        ("matmul/(64, 64)", "einsum", "1", 32.6),
        ("matmul/(8, 8)", "mm", "2", 2.4),
        ("matmul/(8, 8)", "einsum", "2", 18.2),
        ("matmul/(64, 64)", "einsum", "2", 323.7),
        ("mask/m | m", "branch", "1", 2.8),
        ("mask/y = ~m; y.any()", "branch", "1", 6.4),
        ("mask/m | m", "main", "1", 3.5),
        ("mask/y = ~m; y.any()", "main", "1", 2.3),
    ]
    assert not rows.diagnostics


def test_a_compare_table_without_its_last_line_does_not_take_the_unit_of_the_next():
    text = TORCH.replace("Times are in microseconds (us).\n", "", 1)
    rows = read(text)
    assert (len(rows), "its 4 rows were left out" in messages(rows)[0], "--unit" in messages(rows)[0]) == (
        8,
        True,
        True,
    )
    assert read(text, unit="ms")[4]["value"] == approx(1.4e-3)
