"""Every format, saved and damaged in the ways that people bring it."""

import bz2
import gzip
import json
import lzma
import os
import re
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import benchhouse
from benchhouse import InputError
from tests.readers.inputs import EXAMPLES, SAMPLES, TABLE, fixture, messages, read, values
from warehouse.readers.input import limits
from warehouse.readers.input.source import SEARCH_BYTES, Source
from warehouse.readers.registry import readers, readers_for


@pytest.mark.slow
def test_every_format_has_a_fixture_and_every_fixture_lands(cli):
    outcome = cli("ingest", "--format", "json", *EXAMPLES)
    assert outcome.code == 0, outcome.err
    assert {run["source"] for run in outcome.rows if run["results"] or run["ops"]} == set(map(str, EXAMPLES))
    assert {run["format"] for run in outcome.rows} == set(readers())


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_a_fixture_is_recognised_only_as_the_format_that_it_is_named_after(path):
    (reader,) = readers_for(Source(path))
    assert path.name.startswith(reader.name)


def prefixed(prefix):
    return lambda text: "".join(f"{prefix}{line}\n" for line in text.split("\n")).encode()


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


SAVED = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "colour": lambda text: re.sub(r"(?<= )\d+\.\d+", "\x1b[1m\\g<0>\x1b[0m", text).encode(),
    "colour made visible": lambda text: f"^[[0m{text}".replace("\x1b", "^[").replace("\n", "\n^[[0m").encode(),
    "GitHub": prefixed("2026-08-02T22:16:35.9201795Z "),
    "gh": prefixed("bench\tRun it\t2026-08-02T22:16:35.9201795Z "),
    "GitLab": prefixed("2026-08-02T22:16:35.920179Z 01O "),
    "Jenkins": prefixed("[2026-08-02T22:16:35.920Z] "),
    "reply": prefixed("> > "),
    "fence": lambda text: f"Here is mine:\n\n```text\n{text}\n```\nThanks!\n".encode(),
    "stray bytes": lambda text: b"said \xe2\x82 \xff\x81\n" + text.encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "zstd frames": lambda text: zstd(text[:50].encode()) + zstd(text[50:].encode()),
    "xz": lambda text: lzma.compress(text.encode(), preset=0),
    "bzip2": lambda text: bz2.compress(text.encode()),
}
# A trace is only ever a file, and is not read by lines.
PRINTED = {"colour", "colour made visible", "GitHub", "gh", "GitLab", "Jenkins", "reply"}


def outcome(content, **options):
    reading = read(content, **options)
    frame_rows = reading.ops.to_dicts() + reading.spans.to_dicts()
    filled = [{name: cell for name, cell in row.items() if cell is not None} for row in frame_rows]
    return [row | {"line": None} for row in reading], filled, messages(reading)


@pytest.mark.parametrize("name", SAMPLES)
def test_however_it_is_saved_it_reads_the_same(name):
    text, clean = SAMPLES[name], outcome(SAMPLES[name])
    ways = SAVED.keys() - (PRINTED if name.startswith(("torch-trace", "onnxruntime")) else set())
    for way in sorted(ways):
        assert outcome(SAVED[way](text)) == clean, way


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        (name, encoding)
        for name in SAMPLES
        for encoding in ("cp1252", "cp437", "gb18030", "utf-16-be")
        # Windows-1252 has no characters for the lines of Divan's table.
        if encoding != "cp1252" or "│" not in SAMPLES[name]
    ],
)
@pytest.mark.slow
def test_another_encoding_reads_the_same_once_it_is_named_and_is_never_misread(name, encoding):
    text = SAMPLES[name].encode(encoding, "ignore").decode(encoding)
    assert outcome(text.encode(encoding), encoding=encoding) == outcome(text)
    try:
        assert outcome(text.encode(encoding)) == outcome(text)
    except InputError as error:
        assert "--encoding" in error.remedy


@pytest.mark.parametrize(
    ("row", "encoding"),
    [("排序,x,1,ms", "gbk"), ("sort,größe,1,ms", "cp1252"), ("sort,x,1,µs", "cp1252"), ("поиск,x,1,ms", "cp1251")],
)
def test_an_undecodable_name_param_or_unit_lands_nothing_until_its_encoding_is_named(row, encoding, cli, sql):
    Path("t.csv").write_bytes(f"benchmark,kind,value,unit\nplain,x,1,ms\n{row}\n".encode(encoding))
    refused = cli("ingest", "t.csv")
    assert (refused.code, "t.csv:3" in refused.err, "--encoding" in refused.err) == (2, True, True)
    assert sql("FROM runs") == []
    name, kind, _, unit = row.split(",")
    for command in (("ingest", "t.csv", "--encoding", encoding), ("reparse",)):
        assert cli(*command).code == 0
        assert sql("SELECT benchmark, params, value FROM results WHERE benchmark != 'plain'") == [
            {"benchmark": name, "params": {"kind": kind}, "value": 1e-3 if unit == "ms" else 1e-6}
        ]


def test_reparse_takes_another_encoding(cli, sql):
    Path("t.csv").write_bytes("benchmark,value,unit\nпоиск,1,ms\n".encode("cp1251"))
    assert cli("ingest", "t.csv", "--encoding", "cp1252").code == cli("reparse", "--encoding", "cp1251").code == 0
    assert sql("SELECT benchmark FROM results") == [{"benchmark": "поиск"}]


def test_a_stray_byte_beside_a_name_leaves_the_name_whole():
    assert values('{"benchmark": "поиск", "value": 1, "unit": "s"} '.encode() + b"\xff\n") == [("поиск", 1)]


@pytest.mark.parametrize("unit", ["\u043cs", "?s", "Âµs", "┬╡s"])
def test_a_garbled_unit_is_not_taken_for_microseconds(unit):
    for text in (f"benchmark,value,unit\nb,1,{unit}\n", f"b  time:   [1 {unit} 2 {unit} 3 {unit}]\n"):
        with pytest.raises(InputError, match="is no unit"):
            read(text)


@pytest.mark.parametrize("encoding", ["klingon", "zlib"])
def test_an_unknown_encoding_is_refused(encoding):
    with pytest.raises(InputError, match="there is no encoding"):
        read(TABLE.encode(), encoding=encoding)


def measurements(reading):
    """An op's self time grows when its callees are lost, and its duration does not."""
    return {(op.get("duration_ns", op["usec"]), op.get("cycles")) for op in reading.ops.to_dicts()} | {
        (row["benchmark"], str(row["params"]), row["unit"], value)
        for row in reading
        for value in row["samples"] or [row["value"]]
    }


# The last two spread one result over several entries, of which any part is a result too.
@pytest.mark.parametrize("name", sorted(set(SAMPLES) - {"llama-bench-both.log", "google-benchmark-aggregates.json"}))
@pytest.mark.slow
def test_a_cut_never_changes_a_number(name):
    text = SAMPLES[name]
    whole = measurements(read(text))
    for end in range(len(text), 1, -1 - len(text) // 150):
        try:
            assert measurements(read(f"\n{text[:end]}")) <= whole, text[:end][-80:]
        except InputError:
            continue


@pytest.mark.parametrize(
    ("name", "last_words"),
    [
        ("criterion.txt", "[2.0934 ms 2.11"),
        ("criterion-bencher.txt", "21171"),
        ("llama-bench.md", "1021."),
        ("llama-bench.json", '"avg_ts": 1021.'),
        ("llama-bench.csv", '"models/'),
        ("llama-bench.sql", "'models/"),
        ("google-benchmark.txt", "21."),
        ("hyperfine.json", '"mean": 0.02'),
        ("pytest-benchmark.json", '"median":'),
        ("go.txt", "2485 ns/o"),
        ("test-backend-ops.txt", "3.2"),
        ("table.csv", "20.25,m"),
        ("table.csv", "scan,8,20"),
    ],
)
def test_a_cut_result_is_reported(name, last_words):
    text = SAMPLES[name]
    rows = read(text[: text.rindex(last_words) + len(last_words)])
    assert any(re.search("cut off|cells", message) for message in messages(rows))


def assert_result_or_clear_error(content):
    try:
        reading = read(content)
    except InputError as error:
        assert error.remedy and "reader failed" not in error.cause
    else:
        assert not any("reader failed" in message for message in messages(reading))
        json.dumps(reading, allow_nan=False, ensure_ascii=False, default=str).encode()


PIECES = st.sampled_from([*'|,;"{}[]\n\t \\-.0²', "NaN", "1e999", "9" * 400, "\\ud800", "\x1b[", "time: [", ""])


@pytest.mark.parametrize("name", SAMPLES)
@given(edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), PIECES), min_size=1, max_size=12))
def test_damaged_text_gives_a_result_or_a_clear_error(name, edits):
    text = SAMPLES[name]
    for place, length, piece in edits:
        start = int(place * len(text))
        text = text[:start] + piece + text[start + length :]
    assert_result_or_clear_error(text + "\n")


ODD_VALUES = st.sampled_from(
    [None, True, -1, 0, 10**400, 1e308, float("nan"), "", "x\ud800", [], [[]], ["x"], {"a": {}}]
)


@pytest.mark.parametrize("name", [name for name in SAMPLES if name.endswith(".json")])
@given(random=st.randoms(use_true_random=False), odd=ODD_VALUES)
def test_json_of_the_wrong_shape_gives_a_result_or_a_clear_error(name, random, odd):
    def leaves(value):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield value, key
            yield from leaves(child) if isinstance(child, dict | list) else ()

    document = json.loads(SAMPLES[name])
    for parent, key in random.sample(list(leaves(document)), 4):
        parent[key] = odd
    assert_result_or_clear_error(json.dumps(document))


@given(
    content=st.binary(max_size=200),
    start=st.sampled_from([b"", b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xff\xfe", b"PAR1"]),
)
def test_any_bytes_give_a_clear_error(content, start):
    with pytest.raises(InputError):
        read(start + content)


def test_one_log_holds_several_formats_after_megabytes_of_compiler_output():
    names = ["criterion.txt", "llama-bench.json", "go.txt", "hyperfine.json", "pytest-benchmark.json"]
    names += ["google-benchmark.json", "test-backend-ops.txt"]
    noise = f"   Compiling {'x' * 2000}\n" * 2000
    rows = read(noise + "".join(SAMPLES[name] + "\n" for name in names))
    assert sorted((row["benchmark"], row["value"]) for row in rows) == sorted(
        pair for name in names for pair in values(SAMPLES[name])
    )
    assert min(row["line"] for row in rows) == 2007


def test_a_cue_is_found_across_the_border_of_two_blocks():
    assert values("." * (SEARCH_BYTES - 5) + "\nx time: [1 s 2 s 3 s]\n") == [("x", 2)]


def test_a_large_block_is_searched_for_cues_that_overlap_or_look_like_patterns():
    source = Source.pasted("." * SEARCH_BYTES + "a benchmark name (*) 3 ± 1" + "." * SEARCH_BYTES)
    present, absent = ["benchmark", "benchmark name", "(*)", "± "], ["b.nchmark", "Benchmark", "(**)"]
    assert source.mentions(*present, *absent)
    assert list(filter(source.mentions, present + absent)) == present


def test_lines_far_from_any_cue_are_left_out():
    filler = "." * 1023 + "\n"
    lines = dict(Source.pasted(filler * 8192 + "needle\n" + filler * 8192).lines(["needle"]))
    assert lines[8193] == "needle" and len(lines) <= 4 * 1024 + 1


@given(text=st.text("aµ€😀\n", max_size=200), size=st.integers(1, 70), encoding=st.sampled_from(["utf-8", "utf-16"]))
def test_chunks_end_at_lines_wherever_blocks_end(text, size, encoding):
    Path("input").write_bytes(text.encode(encoding))
    chunks = [chunk.decode() for chunk in Source(Path("input")).chunks(size)]
    assert "".join(chunks) == text
    assert all(chunk.endswith("\n") for chunk in chunks[:-1])


@pytest.mark.parametrize("compress", [gzip.compress, zstd, lzma.compress, bz2.compress])
def test_a_compressed_file_that_ends_early_is_refused(compress):
    with pytest.raises(InputError, match="damaged or cut off"):
        read(compress(fixture("go.txt").encode())[:-30])


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("FILE_BYTES", TABLE.encode() * 100),
        ("EXPANDED_BYTES", zstd(b"\n" * 10_000_000)),
        ("LINE_BYTES", b"time:" + b" " * 2000 + b"\n"),
        ("TEXT_BYTES", fixture("pytest-benchmark.json").encode()),
        ("TABLE_ROWS", TABLE.encode() * 300),
        ("JSON_DEPTH", b'{"avg_ts": ' + b"[" * 100_000),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_input_beyond_a_limit_is_refused(monkeypatch, limit, content):
    monkeypatch.setattr(limits, limit, 1000)
    with pytest.raises(InputError, match="which is the limit"):
        read(content)


def test_a_key_given_twice_has_no_value():
    with pytest.raises(InputError, match="is missing"):
        read('{"benchmark": "a", "value": 1, "value": 2, "unit": "s"}')


def test_text_that_parquet_refuses_still_lands(cli, sql):
    path = Path(os.fsdecode(b"caf\xe9.jsonl"))
    path.write_text('{"benchmark": "a", "value": 1, "unit": "s", "commit": "b\\ud800"}\n')
    assert cli("ingest", path).code == 0
    assert sql("SELECT source, commit_sha FROM runs") == [{"source": "caf�.jsonl", "commit_sha": "b�"}]


def test_a_folder_of_other_files_says_what_to_do():
    Path("logs").mkdir()
    with pytest.raises(InputError, match=r"(?s)this is a folder.*logs/\*"):
        read("logs")


def test_read_stores_nothing_and_warns_of_what_it_skipped(home):
    with pytest.warns(UserWarning, match="BenchmarkBroken"):
        assert len(benchhouse.read(fixture("go.txt"))) == 3
    assert not home.exists() and not list(Path().iterdir())
    with pytest.raises(InputError, match="no such file"):
        benchhouse.read("absent.json")


def test_read_gives_a_profiles_ops():
    line = "ggml-hex: HTP0 profile-op ADD: a x b -> c : 8:1 x 8:1 -> 8:1 : f32 x f32 -> f32 : 4:32 x 4:32 -> 4:32"
    assert read(f"{line} : usec 55 cycles 116160\n").ops.select("op", "usec").rows() == [("ADD", 55)]
