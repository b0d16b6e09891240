import json
from pathlib import Path

import pytest
from pytest import approx

from benchhouse import InputError
from tests.readers.inputs import FIXTURES, edited, fixture, messages, read, values

JSON = fixture("llama-bench.json")
MARKDOWN = fixture("llama-bench.md")
SPEEDS = [("pp32", 4709.122661), ("tg8", 1021.038647)]


def row(*cells, model="llama 7B Q4_0", backend="CUDA"):
    return f"| {model} | 3.56 GiB | 6.74 B | {backend} | {' | '.join(map(str, cells))} |\n"


def header(*columns):
    names = ["model", "size", "params", "backend", *columns, "test", "t/s"]
    return f"| {' | '.join(names)} |\n|{' --: |' * len(names)}\n"


def speed(cell):
    return read(header() + row("pp1", "1.00 ± 0.50") + row("tg1", cell))


def test_read_gives_every_named_field():
    expected = {"test": "tg8", "n_prompt": 0, "n_gen": 8, "tps": 1021.038647, "stdev": 27.142664, "backend": "BLAS"}
    expected |= {"n_gpu_layers": 99, "model_type": "llama ?B F16", "size_gib": 0.00293, "params_b": 0.00157}
    expected |= {"n_threads": 1, "flash_attn": False, "type_k": "f16", "gpu_name": None, "build": "3c585b3"}
    assert read(JSON)[1].items() >= expected.items()


def test_all_settings_samples_and_the_time_are_kept():
    first = read(JSON)[0]
    assert first["params"].items() >= {"n_ubatch": "512", "poll": "50", "use_mmap": "1"}.items()
    assert first["samples"] == [4705.79, 4780.74, 4640.84]
    assert first["other_metrics"]["time"]["samples"] == [0.006800137, 0.006693528, 0.006895299]
    assert first["tags"]["test_time"] == "2026-12-25T09:04:49Z"


def test_all_forms_spell_one_configuration_alike():
    jsonl = "".join(json.dumps(result) + "\n" for result in json.loads(JSON))
    full = [result["params"] for result in read(JSON)]
    for text in (jsonl, fixture("llama-bench.csv"), fixture("llama-bench.sql")):
        assert [result["params"] for result in read(text)] == full
    assert values(jsonl) == SPEEDS
    assert values(fixture("llama-bench.csv")) == values(fixture("llama-bench.sql"))
    shown = read(MARKDOWN)[0]["params"]
    assert len(shown) == 7 and shown.items() <= full[0].items()


def test_markdown_and_json_can_be_compared(cli):
    rows = cli("compare", FIXTURES / "llama-bench.md", FIXTURES / "llama-bench.json", "--format", "json").rows
    deltas = {row["benchmark"]: row["delta_pct"] for row in rows if row["is_primary"]}
    assert deltas == {"pp32": approx(0, abs=1e-3), "tg8": approx(0, abs=1e-3)}


def test_two_forms_in_one_log_count_once_and_keep_depth_and_samples():
    rows = read(fixture("llama-bench-both.log"))
    tests = ["pp32", "tg8", "pp32+tg8"]
    assert [row["test"] for row in rows] == tests + [f"{test} @ d64" for test in tests]
    assert [len(row["samples"]) for row in rows] == [3] * 6
    assert not rows.diagnostics


def test_csv_and_json_in_one_log_do_not_disturb_each_other():
    rows = read(fixture("llama-bench.csv") + JSON + fixture("llama-bench.sql"))
    assert (len(rows), rows.diagnostics) == (4, [])


def test_a_mean_with_a_deviation_is_a_speed_whatever_its_column_is_called():
    rows = read("| Quant | Task | t/s (main) | mine |\n| Q4_0 | tg8 | 10.0 ± 0.1 | 12.0 ± 0.1 |\n")
    assert [(row["params"]["column"], row["tps"]) for row in rows] == [("t/s (main)", 10), ("mine", 12)]


def test_a_bar_in_a_tensor_override_is_part_of_the_cell():
    table = "".join(line for line in fixture("llama-bench-both.log").splitlines(True) if line.startswith("|"))
    assert [row["params"]["tensor_buft_overrides"] for row in read(table)] == ["ffn_(up|down)=CPU"] * 6


def test_each_table_has_its_own_header_and_footer():
    first, second, third, failed = read(
        header("threads") + row(8, "pp1", "1.00 ± 0.10") + "\nbuild: aaaaaaa (10)\n"
        + header("ngl") + row(99, "pp1", "2.00 ± 0.10")
        + header("ngl", "novel") + row(99, "x", "pp1", "3.00 ± 0.10") + "\nbuild: bbbbbbb (20)\n"
        + header() + row("pp1", "4.00 ± 0.10")
    )  # fmt: skip
    assert (first["n_threads"], second["n_threads"], second["n_gpu_layers"]) == (8, None, 99)
    assert third["params"]["novel"] == "x"
    assert [result["build"] for result in (first, second, third, failed)] == ["aaaaaaa", None, "bbbbbbb", None]
    assert (first["tags"]["build_number"], third["tags"]["build_number"]) == ("10", "20")


@pytest.mark.parametrize(
    ("printed", "test", "tokens"),
    [
        ("pp 512", "pp512", (512, 0, 0)),
        ("tg64@pp128", "tg64 @ d128", (0, 64, 128)),
        ("pp8+tg4 @ d256", "pp8+tg4 @ d256", (8, 4, 256)),
    ],
)
def test_spellings_of_a_test(printed, test, tokens):
    (result,) = read(header() + row(printed, "5.00 ± 0.10"))
    assert (result["test"], (result["n_prompt"], result["n_gen"], result["n_depth"])) == (test, tokens)


def test_the_forks_json_tells_depth_from_a_prompt_by_its_test_field():
    (result,) = read('{"n_prompt": 128, "n_gen": 64, "test": "tg64@pp128", "avg_ts": 9.5}')
    assert (result["test"], result["n_prompt"]) == ("tg64 @ d128", 0)


def test_long_input_is_read_to_its_end():
    table = header("ngl") + "".join(row(layers, "tg1", "1234.56 ± 1.00") for layers in range(1000))
    assert values(table) == [("tg1", 1234.56)] * 1000
    assert values(json.dumps(json.loads(JSON) * 50)) == SPEEDS * 50


@pytest.mark.parametrize("quote", ['"', ""])
def test_csv_rows_megabytes_below_their_header_are_read(quote):
    line = ",".join(f"{quote}{cell}{quote}" for cell in ("m" * 4000, 8, 5.5))
    assert values("model_type,n_gen,avg_ts\n" + f"{line}\n" * 1000) == [("tg8", 5.5)] * 1000


@pytest.mark.parametrize(
    ("text", "times"),
    [
        (f"Results:\n```json\n{JSON}```\n", 1),
        (JSON.replace("  },", "  }llama-bench: benchmark 2/2: starting\n,"), 1),
        (JSON.replace('    "poll"', 'ggml_vulkan: compiling {shaders}\n    "poll"'), 1),
        (JSON.rstrip().removesuffix("]"), 1),
        (JSON + JSON, 2),
        ("\ufeff" + JSON, 1),
        (JSON.replace("models/alice/", "C:\\models\\"), 1),
    ],
)
def test_json_among_other_text_or_unclosed(text, times):
    assert values(text) == SPEEDS * times
    assert not read(text).diagnostics


def test_one_object_without_a_speed_costs_only_itself():
    rows = read(edited("llama-bench.json", lambda results: results[0].update(avg_ts=None)))
    assert ([row["test"] for row in rows], len(rows.diagnostics)) == (["tg8"], 1)


def test_builds_that_misname_their_fields_are_not_believed():
    rows = read(edited("llama-bench.json", lambda results: results[0].update(build_number=5215)))
    assert len(rows) == 1 and "5212 to 5220" in messages(rows)[0]


def test_a_quote_in_an_sql_value_does_not_shift_the_others():
    sql = fixture("llama-bench.sql")
    assert values(sql.replace("secret-tune", "it's")) == values(sql)


def test_two_speed_columns_are_two_results_and_the_ratio_is_no_setting():
    main, branch = read("| model | test | t/s (main) | t/s (PR) | Speedup |\n| m | tg8 | 10.0 ± 0.1 | 12.0 | 1.2 |\n")
    assert (main["tps"], branch["tps"]) == (10, 12)
    assert branch["params"] == main["params"] | {"column": "t/s (PR)"}
    assert "speedup" not in main["params"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + MARKDOWN,
        "".join(f"> {line}" for line in MARKDOWN.splitlines(keepends=True)),
        MARKDOWN.replace(" test ", " Test ").replace("4709.12 ± 70.01", "**4709.12 ± 70.01**"),
        MARKDOWN.replace("| llama", "loading...| llama"),
        MARKDOWN.replace("| llama", "| Repacked 3 tensors | | | | | | |\n| llama", 1),
        MARKDOWN.replace(" backend ", " back\nend ").replace("4709.12", "47\n09.12"),
        MARKDOWN.replace("| BLAS   ", "| BLAS\n"),
        "\n".join("\t".join(line.strip("|").split("|")) for line in MARKDOWN.splitlines()),
    ],
)
def test_markdown_as_people_paste_it(text):
    rows = read(text)
    assert [(row["params"], row["tps"]) for row in rows] == [(row["params"], row["tps"]) for row in read(MARKDOWN)]
    assert not rows.diagnostics


def test_rows_without_a_header_are_read_with_a_warning():
    (result,) = rows = read(row(99, 1, "tg128", "30.50 ± 0.10"))
    assert (result["tps"], result["n_gpu_layers"], result["params"]["column_6"]) == (30.5, 99, "1")
    assert "no header" in messages(rows)[0]


def test_a_table_without_speeds_is_no_result():
    rows = read(MARKDOWN + "| GPU | memory | price |\n|--|--|--|\n| T4 | 16 | 900 |\n")
    assert (len(rows), rows.diagnostics) == (2, [])


@pytest.mark.parametrize("gap", ["", "\nMine:\n\n"])
def test_a_batched_table_under_a_llama_bench_table_is_read_as_its_own(gap):
    rows = read(
        header() + row("pp8", "9.00 ± 1.00") + gap + "| PP | TG | B | S_PP t/s | S_TG t/s |\n| 8 | 4 | 2 | 70 | 6 |\n"
    )
    assert [(row["format"], row["value"]) for row in rows] == [
        ("llama-bench", 9),
        ("llama-batched-bench", 70),
        ("llama-batched-bench", 6),
    ]
    assert not rows.diagnostics


@pytest.mark.parametrize(
    ("columns", "lacking"), [("Model | t/s (old) | t/s (new)", "test"), ("GPU | pp512 | tg128", "t/s")]
)
def test_a_table_of_speeds_that_lacks_a_column_is_counted(columns, lacking):
    other = f"\n| {columns} |\n|--|--|--|\n| tiny | 300.00 ± 2.00 | 450.00 ± 3.00 |\n| small | 100 | 120 |\n\n"
    rows = read(header() + row("pp8", "9.00 ± 1.00") + other + header() + row("tg8", "2.00 ± 1.00"))
    assert [row["tps"] for row in rows] == [9, 2]
    assert messages(rows) == [f"a table of speeds has no column {lacking}; its 2 rows were left out"]


def test_a_table_without_its_test_column_is_refused_by_that_name():
    with pytest.raises(InputError, match="has no column test"):
        read("| model | ngl | t/s |\n|--|--|--|\n| m | 99 | 9.00 ± 1.00 |\n")


def test_token_counts_stand_for_the_test_also_with_a_log_between_the_rows():
    text = "| model | n_prompt | n_gen | t/s |\n|-|-|-|-|\n"
    text += "| m | 512 | 0 | 800.00 ± 1.00 |\nloading\n| m | 0 | 128 | 40.00 ± 0.10 |\n"
    assert values(text) == [("pp512", 800), ("tg128", 40)]


@pytest.mark.parametrize("same", ["", '"'])
def test_empty_cells_and_ditto_marks_repeat_the_row_above(same):
    def abridged(*cells):
        return "|" + f" {same} |" * 4 + "".join(f" {cell} |" for cell in cells) + "\n"

    text = header("fa") + row(0, "pp8", 8) + abridged(same, "tg8", 4) + abridged(1, "pp8", 9) + abridged(same, "tg8", 5)
    whole = header("fa") + row(0, "pp8", 8) + row(0, "tg8", 4) + row(1, "pp8", 9) + row(1, "tg8", 5)
    assert (read(text), read(text).diagnostics) == (read(whole), [])


def test_an_empty_cell_beside_a_model_repeats_nothing():
    rows = read("| note | model | ts | test | t/s |\n| hot | m | 1/1 | tg8 | 4 |\n| | m | | tg8 | 5 |\n")
    assert {"note", "tensor_split"} & {*rows[1]["params"]} == set()
    assert "may mean as above" in messages(rows)[0]


def test_nothing_is_repeated_from_another_table():
    rows = read(header() + row("pp8", 8) + header() + "| | | | | tg8 | 4 |\n")
    assert (len(rows), "names no model" in messages(rows)[0]) == (1, True)


def test_rows_copied_from_a_notebooks_file_lose_their_quotes():
    lines = ["ggml_metal_init: GPU name:   Apple M3\n", *header().splitlines(True), row("pp8", "9.00 ± 1.00")]
    quoted = "".join(f"  {json.dumps(line, ensure_ascii=False)},\n" for line in lines)
    assert read(quoted) == read("".join(lines))


def test_small_sizes_are_converted():
    (result,) = read(header() + "| m | 512.00 MiB | 750.00 M | CPU | pp1 | 1.00 ± 0.00 |\n")
    assert (result["size_gib"], result["params_b"], result["stdev"]) == (0.5, 0.75, None)


@pytest.mark.parametrize(
    ("printed", "device"),
    [("HTP", "hexagon"), ("MTL,BLAS", "metal"), ("Vulkan,RPC", "vulkan"), ("BLAS", "cpu"), ("Novel", "novel")],
)
def test_backends_stay_as_printed_and_give_the_device(printed, device):
    (result,) = read(header() + row("pp1", "1.00", backend=printed))
    assert (result["backend"], result["run"]["device"]) == (printed, device)


def test_old_flags_give_the_backend():
    (result,) = read('{"cuda": true, "gpu_blas": true, "blas": true, "rpc": "0", "n_gen": 8, "avg_ts": 5}')
    assert (result["backend"], set(result["params"])) == ("CUDA", {"n_prompt", "n_gen", "n_depth"})


def test_automatic_flash_attention_is_neither_on_nor_off():
    texts = ('{"flash_attn": -1, "n_gen": 8, "avg_ts": 5}', header("fa") + row(-1, "tg8", "5.00"))
    assert [read(text)[0]["flash_attn"] for text in texts] == ["auto", "auto"]


@pytest.mark.parametrize(
    "cell", ["1,234.56 ± 7.00", "1234,56 ± 7,00", *(f"1234.56 {s} 7.00" for s in ("Â±", "┬▒", "+/-"))]
)
def test_spellings_of_a_speed(cell):
    assert (speed(cell)[1]["tps"], speed(cell)[1]["stdev"]) == (1234.56, 7)


@pytest.mark.parametrize("cell", ["...", "N/A", "1,234", "-5.00 ± 1.00", "nan ± nan"])
def test_a_speed_that_is_no_number_is_reported(cell):
    assert (len(speed(cell)), [row["line"] for row in speed(cell).diagnostics]) == (1, [4])


@pytest.mark.parametrize(
    ("stderr", "name"),
    [
        (
            "  Device 0: NVIDIA A100-SXM4-80GB, compute capability 8.0\n  Device 1: Tesla T4, compute capability 7.5",
            "NVIDIA A100-SXM4-80GB, Tesla T4",
        ),
        ("ggml_vulkan: 0 = Radeon 8060S Graphics (radv) | uma: 1 | fp16: 1", "Radeon 8060S Graphics"),
        ("ggml_metal_init: GPU name:   Apple M2 Max", "Apple M2 Max"),
        ("My NVIDIA GeForce RTX 4070 Ti gives this:", "NVIDIA GeForce RTX 4070 Ti"),
    ],
)
def test_gpu_names_are_kept_whole(stderr, name):
    assert read(f"{stderr}\n{header()}{row('pp1', '1.00')}")[0]["gpu_name"] == name


@pytest.mark.parametrize("flags", [[], ["--device", "cpu"]])
def test_cuda_and_cpu_results_never_share_a_series(cli, sql, flags):
    cuda, cpu = row("tg8", "90.00"), row("tg8", "9.00", backend="CPU")
    for name, rows in {"cuda": cuda, "cpu": cpu, "both": cuda + cpu}.items():
        Path(name).write_text(header() + rows)
    assert cli("ingest", "cuda", "cpu", "both", *flags).code == 0
    assert sql("SELECT count(*) AS n, max(occurrence) AS last FROM results") == [{"n": 4, "last": 1}]
    assert not sql("SELECT series_id FROM results GROUP BY ALL HAVING count(DISTINCT value) > 1")


def test_summarize_gives_the_speeds_with_their_settings(cli):
    (summary,) = cli("summarize", FIXTURES / "llama-bench.json", "--format", "json").rows
    expected = {"prompt_tokens": 32, "prompt_tps": 4709.122661, "generation_tokens": 8, "generation_tps": 1021.038647}
    expected |= {"backend": "BLAS", "n_gpu_layers": 99, "bench_model_type": "llama ?B F16", "n_threads": 1}
    expected |= {"bench_size_gib": 0.00293, "bench_params_b": 0.00157, "flash_attn": False, "type_k": "f16"}
    assert summary.items() >= (expected | {"gpu_name": None, "build": "3c585b3"}).items()


def test_summarize_has_each_result_once_and_never_pairs_two_models(cli, sql):
    small = [("pp8", 1), ("pp16", 2), ("tg4", 3), ("pp8+tg4", 4)]
    rows = [row(32, *result, model="small") for result in small] + [row(64, "tg4", 5, model="large")]
    Path("paste").write_text(header("n_ubatch") + "".join(rows))
    summary = cli("summarize", "paste", "--format", "json").rows
    names = ("bench_model_type", "varied", "prompt_tps", "generation_tps", "combined_tps")
    assert [[line[name] for name in names] for line in summary] == [
        ["small", {"n_ubatch": "32"}, 1, 3, 4],
        ["small", {"n_ubatch": "32"}, 2, None, None],
        ["large", {"n_ubatch": "64"}, None, 5, None],
    ]
    assert sql("SELECT list(tps ORDER BY seq) AS tps FROM llama_bench") == [{"tps": [1, 2, 3, 4, 5]}]
    report = cli("summarize", "paste").out
    assert "backend: CUDA" in report and "n_ubatch=64" in report


def test_summarize_refuses_other_formats(cli):
    outcome = cli("summarize", FIXTURES / "go.txt")
    assert outcome.code == 2 and "no llama-bench results" in outcome.err


@pytest.mark.parametrize("cell", ["100.0 → 120.0", "100\u2013120", "100 \xd7 2"])
def test_an_arrow_a_range_or_a_product_is_no_mean_and_deviation(cell):
    rows = speed(cell)
    assert ([row["test"] for row in rows], len(rows.diagnostics)) == (["pp1"], 1)


def test_a_latency_beside_the_speed_is_neither_a_speed_nor_a_setting():
    rows = read("| test | t/s | peak t/s | ttft (ms) |\n| pp8 | 7.00 ± 1.00 | | 90.00 ± 2.00 |\n| tg8 | 5 | 6 | 80 |\n")
    assert [(row["tps"], row["params"].get("column")) for row in rows] == [(7, None), (5, None), (6, "peak t/s")]
    assert {name for row in rows for name in row["params"]} == {"n_prompt", "n_gen", "n_depth", "column"}
    assert messages(rows) == ["column 4 is no speed; left out"]


def test_a_column_taken_for_a_speed_by_its_looks_is_reported():
    rows = read("| test | t/s | PR |\n| pp8 | 7.00 ± 1.00 | 9.00 ± 2.00 |\n")
    assert [row["tps"] for row in rows] == [7, 9]
    assert messages(rows) == ["column 3 has a mean and a deviation, so it was read as t/s"]


@pytest.mark.parametrize("column", ["t/s fix-diffusion", "t/s (after change)", "t/s again", "t/s speedup-mmq"])
def test_a_speed_named_like_a_derived_column_is_read(column):
    rows = read(f"| test | t/s master | {column} | t/s diff | Speedup vs master |\n| pp8 | 10 | 12 | 2 | 1.2 |\n")
    assert [row["tps"] for row in rows] == [10, 12]
    assert set(rows[0]["params"]) == {"n_prompt", "n_gen", "n_depth", "column"}


def test_a_cpu_row_after_a_finished_gpu_table_has_threads():
    text = header("ngl") + row(99, "pp8", "9.00 ± 1.00") + "build: abc1234 (1)\n"
    rows = read(text + row(8, "pp8", "2.00 ± 1.00", backend="CPU"))
    assert [(row["n_gpu_layers"], row["n_threads"]) for row in rows] == [(99, None), (None, 8)]


def test_results_are_found_at_any_depth_of_a_scripts_own_json():
    prompt, generation = json.loads(JSON)
    assert values(json.dumps({"all": [prompt], "best": {"result": generation}})) == SPEEDS
