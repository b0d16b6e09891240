"""Synthetic Hexagon log lines. Starts are full counts; the lines carry their low 32 bits, as the device prints them."""

from pathlib import Path

WRAP = 2**32
CLOSING = "common_perf_print: eval time = 1.00 ms"


def op(
    name="ADD", usec=10, start=0, *, cycles=None, device="HTP0", names="a x b -> c", dims="4:1 x 4:1 -> 4:1", **more
):
    cycles = usec * 2000 if cycles is None else cycles
    fields = [
        name,
        names,
        dims,
        more.get("dtypes", "f32 x f32 -> f32"),
        "4:16 x 4:16 -> 4:16",
        more.get("kernel", "----"),
    ]
    timing = f"usec {usec} cycles {cycles} start {start % WRAP} mhz {cycles / usec if usec else 0:.1f}"
    counters = f" pmu [{','.join(map(str, more['pmu']))}]" if "pmu" in more else ""
    return f"ggml-hex: {device} profile-op {'|'.join(fields)}|{timing}{counters}"


def batch(ops, start=0, cycles=100_000, *, device="HTP0", counts=None):
    events = f"evt-cnt {','.join(map(str, counts))}" if counts else "----"
    timing = f"usec {cycles // 2000} cycles {cycles} start {start} mhz 2000.0"
    return f"ggml-hex: {device} profile-op OPBATCH|----|n-ops {ops}|{events}|----|----|{timing}"


def edge(event, thread, state, at, *, info=0, device="HTP0"):
    return f"ggml-hex: {device} trace-evt {event}: thread {thread} info {info} {state} {at % WRAP}"


def span(event, thread, start, end, **more):
    return [edge(event, thread, "start", start, **more), edge(event, thread, "stop", end, **more)]


def write(*lines, name="profile.log", end="\n"):
    Path(name).write_text("\n".join(lines) + end)
    return name


def tables(markdown):
    """Each table of a piped report, by the start of its heading, as a list of rows by column header."""
    found = {}
    for section in markdown.split("\n# ")[1:]:
        rows = [[cell.strip() for cell in line[1:-1].split(" | ")] for line in section.split("\n") if line[:1] == "|"]
        title = section.split("\n")[0].split(" (")[0].split(",")[0]
        found[title] = [dict(zip(rows[0], row, strict=True)) for row in rows[2:]]
    return found
