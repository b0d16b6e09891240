"""Applies the checks of this package to the commands of one job in one checkout."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from flows.checkouts.checkout import Checkout
from flows.isolation import cargo, paths, python
from flows.suite.jobs import Job
from flows.targets.files import fingerprint
from flows.targets.local import command_environment
from flows.targets.target import Command
from warehouse.errors import RunError


class Guard:
    """Keeps a job to its checkout's code. `takes_turns` says that other commits are built and run beside it."""

    def __init__(self, job: Job, checkout: Checkout, *, takes_turns: bool) -> None:
        self._checkout = checkout
        self._is_private = not checkout.revision.in_place
        self._takes_turns = takes_turns
        backend = job.backend
        self._variables = env, prepend = job.variables()
        self._build = [job.fill(command) for command in backend.build]
        # One build serves both the whole run and a part of it, so both are checked every time.
        run = [*backend.run, *backend.run_only] if backend.target == "local" else []
        self._run = [job.fill(command) for command in run]
        # The user's own folder, too, can be taken for another, where the repository has several worktrees.
        self._has_twins = self._is_private or len(checkout.worktrees) > 1
        self._cargo = cargo.shared_folders(checkout, os.environ | env) if self._has_twins else []
        settings = [value for name, value in (*env.items(), *prepend.items()) if not name.startswith("CARGO_")]
        self._texts = [*self._build, *self._run, job.fill(backend.cwd), *settings] if self._run or self._build else []
        if self._has_twins:
            paths.refuse_other_code(checkout, self._texts, [folder for _, folder in self._cargo])

    def confined(self, command: Command) -> Command:
        """The command with cargo's build folder, the search paths and variables for the tree inside its checkout."""
        own_folders = {variable: str(self._checkout.folder / "target") for variable, _ in self._cargo}
        prepend = dict(command.prepend)
        if self._is_private:
            own_folders |= paths.tree_variables(self._checkout, self._texts)
            for name, first in paths.search_paths(self._checkout).items():
                prepend[name] = ":".join(filter(None, [prepend.get(name), first]))
        return replace(command, env={**command.env, **own_folders}, prepend=prepend)

    @contextmanager
    def watching_imports(
        self, *, is_local: bool = True, is_run: bool = False
    ) -> Iterator[Callable[[Command], Command]]:
        """Gives a function to pass each command through. Fails afterwards if Python has used other code."""
        if not (is_local and (self._has_twins or self._takes_turns)):
            yield lambda command: command
            return
        with tempfile.TemporaryDirectory(prefix="benchhouse-") as scratch:
            report = Path(scratch, "imports")
            try:
                yield lambda command: python.with_own_imports(command, self._checkout, report)
            except RunError as error:
                if unbuilt := python.unbuilt_module(self._checkout, report):
                    error.remedy = f"{unbuilt.cause}. {unbuilt.remedy}"
                raise
            python.refuse_foreign_imports(self._checkout, report)
            if is_run and (unbuilt := python.unbuilt_module(self._checkout, report)):
                raise unbuilt

    @contextmanager
    def watching_build(self) -> Iterator[None]:
        """Fails afterwards if the build has put a program where the other commit's build puts it too."""
        if not (self._is_private and self._takes_turns):
            yield
            return
        environment = command_environment(*self._variables)
        before = {path: fingerprint(path) for path in paths.programs_outside(self._checkout, self._run, environment)}
        yield
        after = paths.programs_outside(self._checkout, self._run, environment)
        rewritten = [path for path in after if fingerprint(path) != before.get(path)]
        self.refuse_shared_build(rewritten)

    def refuse_shared_build(self, rewritten: Sequence[Path] = ()) -> None:
        if self._is_private and self._takes_turns:
            paths.refuse_shared_build(self._checkout, self._build, self._run, rewritten)
