import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.speedup.inputs import criterion_text, entry, pytorch_json, repetitions, sweep_jsonl
from warehouse.errors import InputError
from warehouse.readers.input.source import Source
from warehouse.readers.reading import read_source
from warehouse.readers.records import Case, Diagnostic
from warehouse.readers.registry import readers_for


def read(text, format=None):
    source = Source.pasted(text)
    records = [record for _, record in read_source(source, readers_for(source, format))]
    return ([record for record in records if isinstance(record, kind)] for kind in (Case, Diagnostic))


def test_pytorch_times_are_seconds_and_settings_are_params():
    extras = {"dtype": "f16", "batch": 4, "iterations": 90, "min_time_ms": 1, "loss": 0.25, "std_time_ms": 0.5}
    [case], diagnostics = read(
        pytorch_json(entry("a", 200, 0.412, params={"lr": 0.1}, **extras), params={"threads": 2})
    )
    [time] = case.metrics
    assert (time.value, time.stddev, time.estimator) == (pytest.approx(0.000412), 0.0005, "mean")
    assert case.params == {"batch": "4", "dtype": "f16", "lr": "0.1", "n_points": "200", "threads": "2"}
    assert case.tags == {"iterations": "90", "loss": "0.25", "min_time_ms": "1"}
    assert not diagnostics


def test_pytorch_samples_are_kept_and_stand_in_for_a_missing_mean():
    cases, _ = read(pytorch_json(entry("a", ms=3, samples_ms=[1, 2, 6]), {"name": "b", "samples_ms": [1, 2, 6]}))
    assert [(case.metrics[0].value, case.metrics[0].estimator) for case in cases] == [
        (0.003, "mean"),
        (0.002, "median"),
    ]
    assert cases[0].metrics[0].samples == [0.001, 0.002, 0.006]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("cuda:0", "cuda"),
        ("NVIDIA GeForce RTX 4090", "cuda"),
        ("Tesla T4", "cuda"),
        ("GPU", "cuda"),
        ("mps", "metal"),
        ("npu:1", "ascend"),
        ("AMD Instinct MI300X", "rocm"),
        ("CPU", "cpu"),
        ("AMD EPYC 7763", "cpu"),
        ("NVIDIA Grace CPU", "cpu"),
        ("Apple M2 GPU", "metal"),
        ("unknown", None),
    ],
)
def test_device_text_becomes_a_kind_and_a_tag(text, kind):
    [case], diagnostics = read(pytorch_json(entry("a"), device=text))
    assert (case.run.device, case.run.tags, diagnostics) == (kind, {"device_name": text, "torch": "2.5.1"}, [])


def test_a_strange_device_is_doubted_once():
    cases, [warning] = read(pytorch_json(entry("a"), entry("b"), device="Abacus 9"))
    assert len(cases) == 2 and "Abacus 9" in warning.message


def test_bad_pytorch_entries_are_named_and_the_rest_kept():
    bad = [entry("zero", ms=0), {"name": "none"}, entry("nan", ms=float("nan")), entry("minus", ms=-1)]
    bad += [entry("words", ms="fast"), entry("half", 2.5), {"mean_time_ms": 1}, 7]
    [case], diagnostics = read(pytorch_json(*bad, entry("good")))
    assert case.benchmark == "good"
    named = [warning.message.partition(":")[0] for warning in diagnostics]
    assert named == ["zero", "none", "nan", "minus", "words", "half", "benchmark 7", "benchmark 8"]


def test_a_cut_off_pytorch_file_keeps_its_whole_entries_and_its_device():
    text = pytorch_json(entry("a"), entry("b", ms=123.456), device="cuda:0")
    [case], diagnostics = read(text[: text.index("3.456")])
    assert (case.benchmark, case.run.device) == ("a", "cuda")
    assert "cut off" in diagnostics[0].message


def test_both_formats_are_found_in_one_log_with_others():
    parts = ["building...", criterion_text("a"), pytorch_json(entry("b")), sweep_jsonl(repetitions("cpu", 1)), "done"]
    cases, diagnostics = read("\n".join(parts))
    assert (sorted(case.benchmark for case in cases), diagnostics) == (["a", "b", "scan"], [])


def test_sweep_lines_become_samples_of_their_configuration():
    (cpu, metal), diagnostics = read(sweep_jsonl(repetitions("cpu", 1), repetitions("Metal", 4, threads=0)))
    assert metal.params == {"S": "1", "accelerator": "metal", "n": "1000", "precision": "f32", "threads": "0"}
    assert [(metric.name, metric.value, metric.n) for metric in metal.metrics] == [
        ("time", 0.004, 7),
        ("device_time", 0.002, 7),
        ("peak_rss", 5_600_000, None),
    ]
    assert ([metric.name for metric in cpu.metrics], diagnostics) == (["time", "peak_rss"], [])


@pytest.mark.parametrize("kept", [1, 4, 30, -2])
def test_a_cut_off_last_line_is_named_and_the_rest_kept(kept):
    whole = sweep_jsonl(repetitions("cpu", 1))
    [case], [warning] = read(whole + whole.splitlines()[0][:kept])
    assert (case.metrics[0].n, warning.line) == (7, 8)


@pytest.mark.parametrize(
    "fault", [{"wall_seconds": -1}, {"wall_seconds": float("inf")}, {"wall_seconds": None}, {"n": 1.5}, {"S": "x"}]
)
def test_a_bad_sweep_line_costs_only_itself(fault):
    lines = repetitions("cpu", 1)
    [case], [warning] = read(sweep_jsonl([*lines[:2], lines[0] | fault, *lines[2:]]))
    assert (case.metrics[0].n, warning.line) == (7, 3)
    assert warning.message.startswith(next(iter(fault)))


def test_two_spellings_of_an_accent_are_one_kernel():
    [case], _ = read(sweep_jsonl(*(repetitions("cpu", 1, kernel=name) for name in ("\u00e9", "e\u0301"))))
    assert (case.benchmark, case.metrics[0].n) == ("\u00e9", 14)


def test_a_median_of_zero_names_its_group():
    [case], [warning] = read(sweep_jsonl(repetitions("cpu", 1), repetitions("metal", 0)))
    assert case.params["accelerator"] == "cpu"
    assert "scan S=1 n=1000 accelerator=metal" in warning.message and "median time is 0" in warning.message


def test_an_unknown_label_that_splits_the_repetitions_is_doubted():
    _, [warning] = read(sweep_jsonl(repetitions("cpu", 1, layout="row"), repetitions("cpu", 3, layout="column")))
    assert "differ in 'layout'" in warning.message


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=4,
)


def changed(good):
    return st.dictionaries(st.sampled_from(list(good)), JSON_VALUES, max_size=3).map(lambda changes: good | changes)


PYTORCH_TEXTS = changed(entry("a", 8, samples_ms=[1], params={}, device="cpu", std_time_ms=1)).map(pytorch_json)
SWEEP_TEXTS = st.lists(changed(repetitions("metal", 1)[0]), max_size=4).map(lambda lines: sweep_jsonl(lines))


@pytest.mark.parametrize(("format", "texts"), [("pytorch", PYTORCH_TEXTS), ("kernel-sweep", SWEEP_TEXTS)])
@given(data=st.data())
def test_damaged_input_gives_results_or_a_clear_error(format, texts, data):
    text = data.draw(texts)
    try:
        cases, diagnostics = read(text[: data.draw(st.none() | st.integers(0, len(text)))], format)
    except InputError as error:
        assert "reader failed" not in str(error)
    else:
        assert all(0 <= case.metrics[0].value < float("inf") for case in cases)
        assert not any("reader failed" in warning.message for warning in diagnostics)
