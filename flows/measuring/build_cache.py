"""The builds of one flow run, and the folders that it has to itself."""

import shutil
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from flows.planning.invocation import Invocation, Side
from flows.suite.jobs import Job
from flows.system.waiting import folder_alone, machine_shared


@dataclass(frozen=True)
class Build:
    """The versions of the tools that built a job, what they printed, and the error that ended the build, if one did."""

    versions: dict[str, str]
    log: Path | None
    failure: Exception | None


class Builds(ExitStack):
    """The last build in each folder, and the locks on those folders. Closing it frees and forgets them."""

    def __init__(self, invocation: Invocation) -> None:
        super().__init__()
        self.invocation = invocation
        self._claimed: set[str] = set()
        # Only the last build in a folder is kept: it may have written over another backend's files.
        self._last: dict[Path, tuple[list[str], Build]] = {}

    def close(self) -> None:
        super().close()
        self._claimed.clear()
        self._last.clear()

    def claim(self, job: Job, side: Side) -> None:
        """Waits for the side's folder, and checks out its commit if the folder is a private one."""
        checkout, purpose = side.checkout, f"{self.invocation.suite.name}/{job.title}"
        if checkout.lock_name not in self._claimed:
            with ExitStack() as claim:
                claim.enter_context(folder_alone(checkout.lock_name, purpose, job.backend.wait))
                if not checkout.revision.in_place:
                    with machine_shared(f"checking out {purpose}", job.backend.wait):
                        checkout.prepare()
                self.enter_context(claim.pop_all())
            self._claimed.add(checkout.lock_name)

    def reusable(self, job: Job, side: Side) -> Build | None:
        recipe, build = self._last.get(side.checkout.root, (None, None))
        return build if recipe == _recipe(job) else None

    def keep(self, job: Job, side: Side, versions: dict[str, str], log: Path, failure: Exception | None) -> Build:
        scratch = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="benchhouse-")))
        build = Build(versions, Path(shutil.move(log, scratch)) if log.exists() else None, failure)
        self._last[side.checkout.root] = _recipe(job), build
        return build


def _recipe(job: Job) -> list[str]:
    """Points of a matrix share a build, unless their values reach it."""
    backend = job.backend
    parts = (*backend.build, *backend.clean, backend.env, backend.prepend) if backend.build or backend.clean else ()
    return [job.name, *(job.fill(str(part)) for part in parts)]
