"""Batches, counters and spans, wherever the chunks end."""

import random

import pytest

from tests.profiles.logs import WRAP, batch, edge, op, span, write
from warehouse.readers.formats.hexagon import batches, log

PLACED = ("thread", "event", "start_cycles", "end_cycles", "first_seq", "last_seq")
OLD_OP = "ggml-hex: HTP0 profile-op ADD: a -> b : 4:1 -> 4:1 : f32 -> f32 : 4:16 -> 4:16 : usec 1 cycles 2000"


def interleaved_log():
    """Two devices whose lines alternate at random, with counters that wrap at every op, and what must be read."""
    rng = random.Random(5)
    queues, starts, spans = {}, {}, []
    for device in ("HTP0", "HTP0:1"):
        queues[device], starts[device] = [], []
        clock = 7 * WRAP - 50
        for _ in range(3):
            lines, events = [batch(2, clock, 2 * WRAP, device=device)], {0: [], 10: []}
            starts[device].append(clock)
            for _ in range(2):
                clock += rng.randrange(WRAP // 2, WRAP * 3 // 4)
                lines.append(op(start=clock, device=device))
                starts[device].append(clock)
                for thread, of_thread in events.items():
                    of_thread += span("DMA", thread, clock + 7, clock + 900, device=device)
                    spans.append((device, thread, clock + 7, clock + 900))
            queues[device] += lines + events[0] + events[10]
            clock += 5 * WRAP
    lines = []
    while waiting := [queue for queue in queues.values() if queue]:
        lines.append(rng.choice(waiting).pop(0))
    return lines, starts, spans


@pytest.mark.parametrize("chunk_bytes", [97, 613, 1 << 20])
def test_counters_unwrap_for_each_device_and_thread(chunk_bytes, read, monkeypatch):
    monkeypatch.setattr(log, "CHUNK_BYTES", chunk_bytes)
    lines, starts, spans = interleaved_log()
    parsed = read(write(*lines))
    assert parsed.diagnostics == []
    assert [row["seq"] for row in parsed.ops] == list(range(18))
    for device, expected in starts.items():
        assert [row["start_cycles"] for row in parsed.ops if row["device"] == device] == expected
    assert sorted(parsed.columns("device", "thread", "start_cycles", "end_cycles", table="spans")) == sorted(spans)
    for found in parsed.spans:
        owner = parsed.ops[found["first_seq"]]
        assert found["last_seq"] == found["first_seq"]
        assert (owner["start_cycles"] + 7, owner["batch_seq"]) == (found["start_cycles"], found["batch_seq"])


def test_a_log_without_batch_lines_is_held_in_pieces_and_still_unwraps(read, monkeypatch):
    monkeypatch.setattr(log, "CHUNK_BYTES", 500)
    monkeypatch.setattr(batches, "MOST_HELD_OPS", 2)
    starts = [index * (WRAP // 3) for index in range(12)]
    assert read(write(*(op(start=start) for start in starts))).columns("start_cycles") == [(start,) for start in starts]


def test_older_batch_lines_follow_their_ops(read):
    ending = "ggml-hex: HTP0 profile-batch n-ops 2 batch-dur-usec 240 htp-ops-usec 2"
    parsed = read(write(OLD_OP, OLD_OP, ending, OLD_OP, ending))
    assert parsed.columns("category", "batch_seq", "usec") == [
        ("op", 0, 1),
        ("op", 0, 1),
        ("batch", 0, 240),
        ("op", 3, 1),
        ("batch", 3, 240),
    ]
    assert parsed.diagnostics == [(5, "this batch ran 2 ops and the log has 1; it was cut or filtered")]
    assert parsed.tags["missing_ops"] == "1"


def test_trace_op_lines_belong_to_the_op_before_them(read):
    event = "ggml-hex: HTP0 trace-op ADD: thread 3 event HVX_COMP info 0 {} {}".format
    parsed = read(
        write(
            f"{OLD_OP} start {WRAP - 300} mhz 2000.0",
            event("start", WRAP - 200),
            event("stop", 300),
            f"{OLD_OP} start 5000 mhz 2000.0",
            event("start", 5100),
            event("stop", 5150),
        )
    )
    assert parsed.columns(*PLACED, table="spans") == [
        (3, "HVX_COMP", WRAP - 200, WRAP + 300, 0, 0),
        (3, "HVX_COMP", WRAP + 5100, WRAP + 5150, 1, 1),
    ]


def test_an_excerpt_is_anchored_on_its_first_op(read):
    early = span("L2FLUSH", 0, WRAP - 90_000_000, WRAP - 80_000_000)
    parsed = read(write(op(start=WRAP - 100), *early, *span("DMA", 0, WRAP - 50, WRAP + 50)))
    assert sorted(parsed.columns(*PLACED, table="spans")) == [
        (0, "DMA", WRAP - 50, WRAP + 50, 0, 0),
        (0, "L2FLUSH", WRAP - 90_000_000, WRAP - 80_000_000, None, None),
    ]


def test_events_stay_in_their_batch_when_two_runs_have_the_same_cycles(read):
    parsed = read(write(batch(1), op(), *span("DMA", 0, 10, 20), batch(1), op(), *span("DMA", 1, 10, 20)))
    assert parsed.columns("thread", "batch_seq", "first_seq", table="spans") == [(0, 0, 1), (1, 2, 3)]


def test_starts_pair_with_stops_by_their_info(read):
    edges = [("start", 1, 0), ("start", 2, 1), ("start", 3, 1), ("stop", 4, 1), ("stop", 5, 0), ("stop", 6, 1)]
    parsed = read(write(batch(1), op(), *(edge("DMA", 0, state, at, info=info) for state, at, info in edges)))
    assert sorted(parsed.columns("start_cycles", "end_cycles", table="spans")) == [(1, 5), (2, 4), (3, 6)]


def test_lone_starts_and_stops_are_kept_and_reported(read):
    lines = [edge("DMA", 0, "stop", 5), *span("DMA", 0, 10, 20), edge("DMA", 0, "start", 30)]
    parsed = read(write(batch(1), op(), *lines))
    assert {*parsed.columns("event", "start_cycles", "end_cycles", table="spans")} == {
        ("DMA", None, 5),
        ("DMA", 10, 20),
        ("DMA", 30, None),
        (None, 30, None),
    }
    assert sorted(line for line, _ in parsed.diagnostics) == [3, 6]


@pytest.mark.parametrize("start", [1000, 3_000_000_000])
def test_a_stop_that_lost_a_digit_is_reported_and_ends_no_span(start, read):
    first, last = span("DMA", 0, start + 10, start + 900)
    parsed = read(write(batch(1, start), op(start=start), first, last[:-1]))
    assert parsed.columns("start_cycles", "end_cycles", table="spans") == [(start + 10, None)]
    assert parsed.diagnostics == [(3, "the stop of this event of thread 0 has an impossible time; skipped")]


@pytest.mark.parametrize("chunk_bytes", [97, 1 << 20])
def test_an_announced_thread_without_trace_lines_is_reported(chunk_bytes, read, monkeypatch):
    monkeypatch.setattr(log, "CHUNK_BYTES", chunk_bytes)
    header, first, third = batch(1, counts=[2, 0, 2]), span("DMA", 0, 10, 20), span("DMA", 2, 10, 20)
    other_device = span("DMA", 2, 10, 20, device="HTP1")
    parsed = read(write(header, op(), *first, *third, header, op(), *first, *other_device, header, op()))
    warning = (
        "this batch traced threads that have no trace line ({}), so timelines leave them out; "
        "the log was cut or filtered"
    )
    assert parsed.diagnostics == [(7, warning.format("2")), (13, warning.format("0, 2"))]
