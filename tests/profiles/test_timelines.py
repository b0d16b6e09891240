import json
import random
from itertools import groupby
from pathlib import Path

import pytest

from tests.profiles.logs import WRAP, batch, edge, op, span, write

BEGIN = 3 * WRAP - 30_000


@pytest.fixture
def log():
    """One op of 100,000 cycles, during which the counter wraps."""
    return write(
        batch(2, BEGIN - 1000, 130_000),
        op("MUL_MAT", 50, BEGIN),
        op("ADD", 10, BEGIN + 101_000),
        *span("L2FLUSH", 0, BEGIN - 900, BEGIN - 800),
        *span("DMA", 0, BEGIN, BEGIN + 40_000),
        *span("DMA", 0, BEGIN + 10_000, BEGIN + 50_000, info=1),
        *span("HVX_W_DEQUANT", 0, BEGIN + 25_000, BEGIN + 95_000),
        *span("HMX_COMP", 10, BEGIN + 20_000, BEGIN + 30_000),
    )


def test_summary(profile, log):
    rule = "=" * 100
    assert profile(log, "--timeline", "--filter", "MUL_MAT|ADD").out == (
        f"{rule}\nMUL_MAT (4:1 x 4:1 -> 4:1 : f32 x f32 -> f32) - 50 usec 100000 cycles\n{rule}\n"
        "  Thread 0 (HVX)  : DMA 50000 (50.0%) | W-DEQUANT 70000 (70.0%)\n"
        "  Thread 10 (HMX) : M-COMP 10000 (10.0%)\n"
        f"{rule}\nADD (4:1 x 4:1 -> 4:1 : f32 x f32 -> f32) - 10 usec 20000 cycles\n{rule}\n"
        "  No trace events recorded.\n"
    )


def test_bubbles(profile, log):
    out = profile(log, "--timeline", "bubbles", "--filter", "MUL_MAT", "--bubble-threshold", 25_000).out
    assert [line for line in out.split("\n")[3:] if "---" not in line] == [
        "  Combined Idle Statistics:",
        "    Active Threads   : 0, 10",
        "    Avg Thread Compute IDLE : 60.0%",
        "    Avg Thread DMA IDLE     : 50.0%",
        "  Per-Thread Idle Analysis:",
        "    Thread 0  (HVX) -> Compute Idle: 30.0% | DMA Idle: 50.0%",
        "    Thread 10 (HMX) -> Compute Idle: 90.0% | DMA Idle: n/a",
        "  Significant Bubbles (>= 25000 cycles):",
        "    Thread 10 Compute: bubble of 70000 cycles (70.0%) at 30000 to 100000",
        "    Thread 0 DMA    : bubble of 50000 cycles (50.0%) at 50000 to 100000",
        "    Thread 0 Compute: bubble of 25000 cycles (25.0%) at 0 to 25000",
        "",
    ]


def test_head_shows_the_first_op_and_its_batch_with_their_events(profile, log):
    rows = profile(log, "--timeline", "summary", "--head", 1, "--format", "json").rows
    assert [(row["op"], row["event"]) for row in rows if row["thread"] == 0] == [
        ("OPBATCH", "DMA"),
        ("OPBATCH", "HVX_W_DEQUANT"),
        ("OPBATCH", "L2FLUSH"),
        ("MUL_MAT", "DMA"),
        ("MUL_MAT", "HVX_W_DEQUANT"),
    ]


@pytest.mark.parametrize(
    ("counts", "last", "compute"),
    [(None, [edge("HVX_COMP", 0, "start", 30_000)], (0, 30_000, 70_000)), ([6], [], (0, 30_000, 70_000))],
    ids=["full buffer", "cut log"],
)
def test_time_after_lost_records_is_unknown_and_not_idle(counts, last, compute, profile, sql):
    path = write(batch(1, counts=counts), op(usec=50), *span("DMA", 0, 10_000, 30_000), *last)
    assert "DMA Idle: 10.0% (and 70.0% unknown)" in profile(path, "--timeline", "bubbles").out
    rows = sql(
        "SELECT busy_cycles, idle_cycles, unknown_cycles FROM thread_idle('latest') WHERE NOT is_batch ORDER BY track"
    )
    assert [tuple(row.values()) for row in rows] == [compute, (20_000, 10_000, 70_000)]


def test_views_agree_with_counting_every_cycle(cli, sql):
    rng = random.Random(3)
    lines, windows, spans = [], {}, []
    for _ in range(12):
        begin, first = rng.choice([WRAP - 150, 500]), len(windows)
        windows[first] = (first, range(begin, begin + 300))
        lines.append(batch(3, begin, 300))
        for start in (begin + 10, begin + 100, begin + 200):
            windows[len(windows)] = (first, range(start, start + 90))
            lines.append(op(start=start, cycles=90))
        for info in range(8):
            start, thread, event = begin + rng.randrange(280), rng.choice([0, 1]), rng.choice(["DMA", "A", "B"])
            cycles = range(start, start + rng.randrange(1, 130))
            spans.append((first, thread, event, cycles))
            lines += span(event, thread, cycles.start, cycles.stop, info=info)
    assert cli("ingest", write(*lines)).code == 0

    busy, tracks = {}, {}
    for seq, (batch_seq, window) in windows.items():
        for of_batch, thread, event, cycles in spans:
            if of_batch == batch_seq and (shared := set(cycles) & set(window)):
                busy.setdefault((seq, thread, event), set()).update(shared)
                for track in ("dma", "compute"):
                    idle = tracks.setdefault((seq, thread, track), set(window))
                    idle -= shared if (track == "dma") == (event == "DMA") else set()
    gaps = []
    for key, idle in tracks.items():
        for is_idle, stretch in groupby(enumerate(windows[key[0]][1]), lambda pair, idle=idle: pair[1] in idle):
            if is_idle and len(offsets := [offset for offset, _ in stretch]) >= 20:
                gaps.append((*key, offsets[0], offsets[-1] + 1))

    def rows(query):
        return sorted(tuple(row.values()) for row in sql(query))

    assert rows("SELECT seq, thread, event, busy_cycles FROM thread_busy('latest')") == sorted(
        (*key, len(cycles)) for key, cycles in busy.items()
    )
    assert rows("SELECT seq, thread, track, idle_cycles FROM thread_idle('latest')") == sorted(
        (*key, len(idle)) for key, idle in tracks.items()
    )
    assert rows("SELECT seq, thread, track, from_cycle, to_cycle FROM bubbles('latest', min_cycles := 20)") == sorted(
        gaps
    )
    assert rows("SELECT count(*) FROM spans") == [(len(spans),)]


def test_the_exported_trace(profile, log):
    profile(log, "--perfetto", "trace.json")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert sorted((event["ts"], event["dur"], event["name"]) for event in events if event["ph"] == "X") == [
        (0, 65, "OPBATCH"),
        (0.5, 50, "MUL_MAT"),
        (51, 10, "ADD"),
    ]
    begin, end = sorted((event for event in events if event["name"] == "thread 10 HMX_COMP"), key=lambda e: e["ts"])
    assert (begin["ph"], begin["ts"], end["ph"], end["ts"]) == ("b", 10.5, "e", 15.5)
    assert begin["id2"] == end["id2"]
    assert len(events) == 3 + 3 + 2 * 5


def test_ops_that_overlap_on_a_track_are_exported_as_asynchronous_events(profile):
    profile(write(op(start=0), op("ROPE", start=10_000)), "--perfetto", "trace.json")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert sorted((event["ts"], event["ph"], event["name"]) for event in events if "ts" in event) == [
        (0, "X", "ADD"),
        (5, "b", "ROPE"),
        (15, "e", "ROPE"),
    ]
