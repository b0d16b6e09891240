"""Ascend NPUs. A device is a chip; a card may have several."""

import re

from flows.devices.device import IDLE_MEMORY_PCT, Device, Probe, State
from flows.devices.npu_smi import Chip, read_listing, read_logical_ids

VISIBLE = "ASCEND_RT_VISIBLE_DEVICES"
# The 310 and 310B show up to a third of their memory in use with nothing running.
IDLE_MEMORY_PCT_310 = 40.0


def discover(probe: Probe) -> list[Device]:
    listing = read_listing(probe.output_of("npu-smi info"))
    mapped = read_logical_ids(probe.machine.ask("npu-smi info -m").text)
    if not all((chip.card, chip.position) in mapped for chip in listing.chips):
        mapped = {(chip.card, chip.position): order for order, chip in enumerate(listing.chips)}
    ids = [str(mapped[chip.card, chip.position]) for chip in listing.chips]
    listed = probe.variable(VISIBLE)
    visible = _valid_entries(listed, ids) if listed else ids
    verdicts = [_judge(chip, listing.has_processes, probe) for chip in listing.chips]
    busy_cards = {chip.card for chip, (state, _) in zip(listing.chips, verdicts, strict=True) if state == "busy"}
    return [
        Device(
            "ascend",
            logical,
            chip.name,
            state,
            reason,
            identity=f"{chip.bus if ':' in chip.bus else chip.card}-{chip.position}",
            # The runtime numbers the listed chips from 0.
            program_id=str(visible.index(logical)) if listed else logical,
            confining_env={VISIBLE: logical},
            driver=listing.version,
            temperature=chip.temperature,
            load=chip.load,
        )
        # Chips of one card share its power and cooling, so those with an idle sibling come first.
        for chip, logical, (state, reason) in sorted(
            zip(listing.chips, ids, verdicts, strict=True), key=lambda entry: entry[0].card in busy_cards
        )
        if logical in visible
    ]


def _valid_entries(listed: str, ids: list[str]) -> list[str]:
    """The runtime stops reading the list at the first id that does not exist."""
    entries = [entry.strip() for entry in listed.split(",")]
    return entries[: next((index for index, entry in enumerate(entries) if entry not in ids), len(entries))]


def _judge(chip: Chip, has_processes: bool, probe: Probe) -> tuple[State, str]:
    usual = IDLE_MEMORY_PCT_310 if re.fullmatch(r"310(B\w*)?", chip.name) else IDLE_MEMORY_PCT
    if chip.health != "OK":
        return "unhealthy", f"its health is {chip.health}"
    if chip.processes:
        return "busy", f"used by {', '.join(chip.processes)}"
    if probe.memory_in_use(chip.used_mb, chip.total_mb, usual):
        return "busy", f"{chip.used_mb:.0f} of {chip.total_mb:.0f} MB in use"
    if chip.load:
        return "busy", f"its cores are {chip.load:.0f}% busy"
    if not has_processes and chip.used_mb is None:
        return "busy", "neither its processes nor its memory are shown, so it may be in use"
    return "idle", "" if has_processes else "no process table; judged by memory and load"
