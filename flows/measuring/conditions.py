"""Adds to a run the conditions that it was measured under: the device, the machine, the code and other load."""

from dataclasses import replace

from flows.checkouts.working_tree import Watch
from flows.devices.device import Device
from flows.measuring import machine
from flows.measuring.trial import Trial
from flows.system.console import warn
from warehouse.errors import RunError
from warehouse.git import ask_git
from warehouse.loading.run import Run
from warehouse.readers.records import Setting
from warehouse.reports.text import first_few


def on_device(run: Run, device: Device) -> Run:
    run = replace(run, host=run.host or device.id)
    if not device.identity:
        return run
    run = replace(run, device_id=device.id)
    return run.tagged(device_name=device.name or None, device_identity=device.identity, driver=device.driver)


def of_machine(run: Run, when: str, facts: dict[str, str], device: Device | None) -> Run:
    """Tags the run with the machine's facts. Those that change, such as load, get `when` in their name."""
    changing: dict[str, Setting] = {
        "load": facts.get("load"),
        "temperature": facts.get("temperature"),
        "device_load": device.load if device else None,
        "device_temperature": device.temperature if device else None,
    }
    lasting = {name: value for name, value in facts.items() if name not in changing}
    return run.tagged(**lasting, **{f"{name}_{when}": value for name, value in changing.items()})


def of_code(run: Run, trial: Trial, watch: Watch | None) -> Run:
    """Marks the run dirty if files were edited since the flow began, and raises if the commit has changed."""
    folder, revision = trial.side.checkout.folder, trial.side.checkout.revision
    if revision.in_place and (commit := revision.commit) and ask_git(folder, "rev-parse", "HEAD") != commit.sha:
        raise RunError(
            f"the folder left commit {commit.sha[:10]} during the flow, so it is not known what was measured",
            remedy="With --ref HEAD it is measured in a private checkout, and you can go on working.",
        )
    if not revision.tree or (now := revision.tree.edits(watch)) == revision.edits:
        return run
    changed = sorted({name for name, _ in revision.edits.files.items() ^ now.files.items()})
    warn(
        f"{trial.title}: there are uncommitted changes in {first_few(changed)} since the flow began, so the run "
        "is marked dirty, and is no repeat of earlier ones. If the suite writes that, have git ignore it."
    )
    return replace(run, dirty=True, edits=revision.edits.followed_by(now).hash)


def of_neighbours(run: Run, trial: Trial, other_cores: float | None, before: dict[str, str]) -> Run:
    """Tags the run as `busy` if other processes took much of the machine."""
    busy = None
    if other_cores is not None:
        run = run.tagged(other_cpu_cores=round(other_cores, 2))
        if other_cores > machine.BUSY_CORES:
            busy = f"other processes used {other_cores:.1f} cores"
    # Android counts sleeping drivers in its load average.
    elif trial.placement.scheme == "ssh" and float(before.get("load", 0)) > int(before.get("cores", 1)) / 2:
        busy = f"its load average was {before['load']}"
    if not busy:
        return run
    if not trial.is_quiet:
        warn(f"{trial.title}: the machine was busy ({busy}), so the results may be slow or noisy")
    return run.tagged(busy=True)
