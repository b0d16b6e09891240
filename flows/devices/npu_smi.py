"""Reads the tables that Ascend's `npu-smi info` prints."""

import re
from dataclasses import dataclass, field

from flows.devices.device import number_in
from warehouse.errors import RunError


@dataclass
class Chip:
    card: int
    position: int
    name: str
    health: str
    bus: str
    temperature: float | None
    load: float | None
    used_mb: float | None
    total_mb: float | None
    processes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Listing:
    version: str | None
    chips: list[Chip]
    has_processes: bool


def _rows(text: str) -> list[list[str]]:
    lines = (line.strip() for line in text.splitlines())
    return [[cell.strip() for cell in line[1:].removesuffix("|").split("|")] for line in lines if line[:1] == "|"]


def _unknown_layout(why: str) -> RunError:
    return RunError(
        f"`npu-smi info` printed a layout that benchhouse does not know: {why}",
        remedy='Leave out `device`, and choose the chip yourself with env = { ASCEND_RT_VISIBLE_DEVICES = "N" }.',
    )


def read_listing(text: str) -> Listing:
    rows = _rows(text)
    header = next((i for i, row in enumerate(rows) if "Health" in row), None)
    end = next((i for i, row in enumerate(rows) if any(cell.startswith("Process id") for cell in row)), len(rows))
    if header is None or header + 1 >= end:
        raise _unknown_layout("there is no device table")
    upper, lower = rows[header], rows[header + 1]
    if not (
        upper[0].startswith("NPU")
        and upper[-2] == "Health"
        and re.match(r"Power\(W\)\s+Temp\(C\)", upper[-1])
        and re.match(r"(AICore|NPU Util)\(%\)(\s+(Memory|HBM)-Usage\(MB\))+$", lower[-1])
    ):
        raise _unknown_layout(f"its columns are {' '.join(' '.join(upper + lower).split())}")
    body = rows[header + 2 : end]
    if len(body) % 2:
        raise _unknown_layout("a chip has only one of its two lines")
    chips = [_chip(first, second, len(upper)) for first, second in zip(body[::2], body[1::2], strict=True)]
    for row in rows[end + 1 :]:
        _note_process(row, [cell.startswith("Process id") for cell in rows[end]].index(True), chips)
    version = re.search(r"Version:\s*(\S+)", text)
    return Listing(version[1] if version else None, chips, has_processes=end < len(rows))


def _chip(first: list[str], second: list[str], width: int) -> Chip:
    card, _, name = " ".join(first[:-2]).partition(" ")
    if len(first) != width or len(second) != width or not card.isdigit() or len(first[-1].split()) < 2:
        raise _unknown_layout(f"cannot read the row {' | '.join(first)!r}")
    # Where there is HBM, it is the last pair; the one before it is another pool.
    used, total = (re.findall(r"(\S+?)\s*/\s*(\S+)", second[-1]) or [("", "")])[-1]
    return Chip(
        card=int(card),
        position=int(number_in(second[0]) or 0),
        name=name.strip(),
        health=first[-2],
        bus=second[-2],
        temperature=number_in(first[-1].split()[1]),
        load=number_in(second[-1]),
        used_mb=number_in(used),
        total_mb=number_in(total),
    )


def _note_process(row: list[str], pid_column: int, chips: list[Chip]) -> None:
    if row[0].startswith("No running"):
        return
    place = " ".join(row[:pid_column]).split()
    if len(row) <= pid_column + 1 or not place or not all(word.isdigit() for word in place):
        raise _unknown_layout(f"cannot read the process row {' | '.join(row)!r}")
    name = next((cell for cell in row[pid_column + 1 :] if cell and not cell.isdigit()), "")
    for chip in chips:
        # Newer versions name only the card.
        if [chip.card, chip.position][: len(place)] == [int(word) for word in place]:
            chip.processes.append(f"{name} (process {row[pid_column]})".strip())


def read_logical_ids(text: str) -> dict[tuple[int, int], int]:
    """From `npu-smi info -m`: the logical id of each card and position."""
    if not re.search(r"NPU ID\s+Chip ID\s+Chip Logic ID", text):
        return {}
    rows = re.findall(r"^\s*(\d+)[ \t]+(\d+)[ \t]+(\d+)[ \t]", text, re.MULTILINE)
    return {(int(card), int(position)): int(logical) for card, position, logical in rows}
