"""Every generation of the op line, and what happens to lines on their way into a file."""

from pathlib import Path

import pytest

from tests.profiles.logs import batch, edge, op, write
from warehouse.errors import InputError
from warehouse.readers.parsing import capped_diagnostics

NAMES = "blk.2.w x HTP0#Kcur-2 (view)#0 -> out-2"
TENSORS = f"{NAMES} : 64:32 x 64:1 -> 32:1 : q4_K x f32 -> f32 : 18:36 x 4:256! -> 4:128"
BARS = TENSORS.replace(" : ", "|")
GENERATIONS = {
    2: f"MUL_MAT: {TENSORS} : HTP0-REPACK x HTP0 -> HTP0 : op-usec 7 op-cycles 14700 op-pkts 0 (inf) call-usec 90",
    3: f"MUL_MAT: {TENSORS} : usec 7 cycles 14700 pmu [1,2,3,4,5,6,7,4294967295]",
    4: f"MUL_MAT: {TENSORS} : usec 7 cycles 14700 start 4294967000 mhz 2100.0",
    5: f"MUL_MAT|{BARS}|hvx-tiled vtcm 4096|usec 7 cycles 14700 start 12 mhz 2100.0 pmu [1,2,3,4,5,6,7,8]",
    6: f"MUL_MAT|{BARS}|----|usec 7 cycles 14700 start 12 mhz 2100.0 later-field 3",
}


@pytest.mark.parametrize("text", GENERATIONS.values(), ids=GENERATIONS)
def test_each_generation_gives_the_same_op_and_can_be_written_again(text, cli, sql):
    assert cli("ingest", write(f"ggml-hex: HTP0 profile-op {text}")).code == 0
    assert sql("SELECT op, names, layer, dims, dtypes, strides, usec, cycles, calls FROM ops") == [
        {
            "op": "MUL_MAT",
            "names": NAMES,
            "layer": 2,
            "dims": "64:32 x 64:1 -> 32:1",
            "dtypes": "q4_K x f32 -> f32",
            "strides": "18:36 x 4:256! -> 4:128",
            "usec": 7,
            "cycles": 14700,
            "calls": 1,
        }
    ]
    assert sql("SELECT op_line(stored_ops) AS line FROM stored_ops") == [{"line": text}]


def test_the_first_generation_has_its_sizes_among_the_names(read):
    timing = "op-usec 5 op-cycles 9000 op-pkts 10 (900.0) call-usec 70"
    parsed = read(
        write(
            f"ggml-hex: HTP0 MUL_MAT w 8:4:1:1 x in (view) 8:1:2:1 -> out 4:1:1:1 : {timing}",
            f"ggml-hex: HTP0 matmul-id e 8:4:2:1 x in 8:1:1:1 (ids (view) 2:1:1:1) -> o 4:2:1:1 : {timing}",
        )
    )
    assert parsed.columns("op", "names", "dims", "usec", "cycles") == [
        ("MUL_MAT", "w x in (view) -> out", "8:4 x 8:1:2:1 -> 4:1", 5, 9000),
        ("MUL_MAT_ID", "e x in x ids (view) -> o", "8:4:2:1 x 8:1 x 2:1 -> 4:2", 5, 9000),
    ]


def test_an_absent_input_keeps_its_op(read):
    line = "ROPE: q x NONE x f -> r : 4:1 x NONE x 2:1 -> 4:1 : f32 x NONE x f32 -> f32 : 4:16 x NONE x 4:8 -> 4:16"
    parsed = read(write(f"ggml-hex: HTP0 profile-op {line} : usec 3 cycles 6000"))
    assert parsed.columns("dims", "dtypes") == [("4:1 x NONE x 2:1 -> 4:1", "f32 x NONE x f32 -> f32")]


@pytest.mark.parametrize(
    ("kernel", "code_path"),
    [("hmx-tiled vtcm 9", "hmx-tiled"), ("hvx", "hvx"), ("vtcm 4096", None), ("seq 0x1 -> 0x2", None)],
)
def test_a_kernel_keeps_its_text(kernel, code_path, read):
    assert read(write(op(kernel=kernel))).columns("kernel", "code_path") == [(kernel, code_path)]


@pytest.mark.parametrize(
    "dress",
    [
        "1.02.345.678 D {}",
        "\x1b[0m\x1b[34m1.02.345.678\x1b[0m \x1b[33mD {}\x1b[0m",
        "11-04 13:35:28.960  1234  1250 D ai-chat : {}\r",
        "generated text, 9 usec of it: größer{}",
        "> {}  ",
    ],
)
def test_what_surrounds_a_record_does_not_matter(dress, read):
    lines = [batch(1), op(names="größe -> c", start=5), edge("DMA", 0, "start", 10), edge("DMA", 0, "stop", 30)]
    parsed = read(write(*map(dress.format, lines)))
    assert parsed.columns("op", "names", "usec", "details") == [
        ("OPBATCH", "----", 50, None),
        ("ADD", "größe -> c", 10, None),
    ]
    assert parsed.columns("start_cycles", "end_cycles", table="spans") == [(10, 30)]
    assert parsed.diagnostics == []


def test_lines_cut_down_to_the_keyword_or_the_device(read):
    lines = [op(device="HTP1").removeprefix("ggml-hex: "), op().removeprefix("ggml-hex: HTP0 ")]
    assert read(write(*lines)).columns("device", "usec") == [("HTP1", 10), ("HTP0", 10)]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "latin-1"])
def test_encodings(encoding, read):
    Path("log").write_bytes(f"{op()}\r\ncafé\r\n{op(usec=4)}\r\n".encode(encoding))
    assert read("log").columns("usec") == [(10,), (4,)]


def test_two_records_on_one_line_and_a_bar_in_a_name(read):
    parsed = read(write(op(usec=1) + "0.01.000.000 D " + op(usec=2), op(usec=3, names="a|b -> c", device="NPU[0-1]")))
    assert parsed.columns("usec", "names", "device", "details") == [
        (1, "a x b -> c", "HTP0", None),
        (2, "a x b -> c", "HTP0", None),
        (3, "a|b -> c", "NPU[0-1]", None),
    ]


def test_a_record_that_another_interrupts_is_reported(read):
    parsed = read(write(op(usec=1)[:60] + op(usec=2), op(usec=3).partition("0 start")[0] + op(usec=4)))
    assert parsed.columns("usec") == [(2,), (4,)]
    assert [line for line, _ in parsed.diagnostics] == [1, 2]


def test_a_line_that_lost_its_beginning_is_reported(read):
    assert [line for line, _ in read(write(op()[40:], op())).diagnostics] == [1]


@pytest.mark.parametrize("end", ["", "\n"])
@pytest.mark.parametrize("cut_after", ["|usec 1", "cycles 20", "start 12", "pmu [1,2"])
def test_a_cut_last_line_is_reported_and_not_counted(cut_after, end, read):
    whole = op(start=12345, pmu=range(1, 9))
    parsed = read(write(op(usec=3), whole[: whole.index(cut_after) + len(cut_after)], end=end))
    assert parsed.columns("usec") == [(3,)]
    assert parsed.diagnostics == [(2, "this profile record is cut off or garbled; skipped")]


@pytest.mark.parametrize(
    ("whole", "cut_after"),
    [
        (op(start=12345), "cycles 200"),
        (op(start=12345), "start 12"),
        (op(), "HTP0 prof"),
        (f"ggml-hex: HTP0 profile-op MUL_MAT: {TENSORS} : usec 7 cycles 14700 pmu [1,2,3,4,5,6,7,8]", "cycles 147"),
        (f"ggml-hex: HTP0 profile-op MUL_MAT: {TENSORS} : op-usec 7 op-cycles 14700 op-pkts 7 (2.1)", "cycles 147"),
        ("ggml-hex: HTP0 profile-batch n-ops 0 batch-dur-usec 240 htp-ops-usec 0", "usec 24"),
    ],
)
def test_cut_lines_are_reported_wherever_they_stand(whole, cut_after, read):
    cut = whole[: whole.index(cut_after) + len(cut_after)]
    parsed = read(write(cut, whole, cut, cut))
    assert (len(parsed.ops), [line for line, _ in parsed.diagnostics]) == (1, [1, 3, 4])


def test_a_last_line_without_a_line_end_counts_if_it_is_plainly_whole(read):
    old = f"ggml-hex: HTP0 profile-op MUL_MAT: {TENSORS} : usec 7 cycles 14700"
    assert len(read(write(op(), op(), end="")).ops) == 2
    assert len(read(write(old, old, end="")).ops) == 2
    assert len(read(write(old, old[:-1], end="")).ops) == 1


@pytest.mark.parametrize("timing", ["usec -5 cycles 9", "usec 1.5 cycles 9", "usec 5 cycles " + "9" * 30, "usec 5"])
def test_impossible_numbers_are_reported(timing, read):
    parsed = read(write(op(), op().partition("usec")[0] + timing + " start 1 mhz 2.0"))
    assert (len(parsed.ops), [line for line, _ in parsed.diagnostics]) == (1, [2])


def test_an_op_longer_than_the_counter_is_doubted(read):
    parsed = read(write(op(usec=3_000_000, cycles=6_000_000_000 % 2**32)))
    assert "may have wrapped" in parsed.diagnostics[0][1]


def test_endless_faults_are_counted(read, monkeypatch):
    monkeypatch.setattr(capped_diagnostics, "LISTED_OF_A_KIND", 2)
    parsed = read(write(op(), *[op()[:50]] * 5))
    assert [line for line, _ in parsed.diagnostics] == [2, 3, None]
    assert parsed.diagnostics[-1][1].startswith("3 more like")


def test_the_log_describes_its_run(read):
    parsed = read(
        write(
            "ggml-hex: Hexagon Arch version v79",
            "ggml-hex: Profiling mode 2 : pmu-evt [ 0x3, 0x111 ]",
            op(),
            "llama_perf_context_print: total time = 1 ms",
        )
    )
    assert parsed.tags == {
        "hexagon_arch": "v79",
        "pmu_events": "0x3, 0x111",
        "closing_line": "llama_perf_context_print",
    }


def test_a_verbose_log_without_timings_says_how_to_get_them(read):
    with pytest.raises(InputError, match="GGML_HEXAGON_PROFILE=1"):
        read(write("ggml-hex: HTP0 graph-compute n_nodes 2", f"ggml-hex: HTP0 execute-op ADD: {TENSORS} : flags 0x0"))
