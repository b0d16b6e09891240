"""The keys of benchhouse.toml."""

import re
from graphlib import CycleError, TopologicalSorter
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    InstanceOf,
    field_validator,
    model_validator,
)

from flows.devices import parse_device
from flows.suite.cron import check_cron
from flows.suite.name_filters import NAME_PLACEHOLDER
from flows.suite.shell_quoting import ends_unquoted
from flows.targets.address import parse_target
from warehouse.decoding import encoding_named
from warehouse.errors import InputError
from warehouse.gate_rules import GateRule
from warehouse.suite_file import names_by_alias

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION_PART = r"(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)\s*"


def _seconds(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if not re.fullmatch(f"(?:{_DURATION_PART})+", value):
        raise ValueError(f'{value!r} is not a duration; write "90s", "20m" or "1h30m"')
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_DURATION_PART, value))


def duration(text: str, flag: str) -> float:
    """The seconds that a flag's value stands for. It is written as in benchhouse.toml."""
    try:
        seconds = float(text if re.fullmatch(r"\d+(\.\d+)?", text) else _seconds(text))
    except ValueError as error:
        raise InputError(f"{flag}: {error}") from None
    if not seconds:
        raise InputError(f"{flag} cannot be zero", remedy='Write a duration such as "20m".')
    return seconds


def _matching(pattern: str, rule: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{text!r} {rule}")
        return text

    return AfterValidator(check)


def _leaves_folder(path: str) -> bool:
    return PurePosixPath(path).is_absolute() or ".." in PurePosixPath(path).parts


Text = Annotated[str, _matching(r"[^\0]*[^\0\s][^\0]*", "is empty or holds a NUL")]
Texts = Annotated[list[Text], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Name = Annotated[str, _matching(r"\w[\w .+-]{0,99}", "may hold only letters, digits, spaces and _ . + -")]
Variable = Annotated[str, _matching(r"[A-Za-z_][A-Za-z0-9_]*", "is not a name of letters, digits and _")]
Seconds = Annotated[float, BeforeValidator(_seconds), Field(ge=0, allow_inf_nan=False)]
Value = str | bool | int | float

MOST_REPEATS = 1000


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


def _check_name_placeholders(commands: list[str]) -> None:
    for found in (found for command in commands for found in NAME_PLACEHOLDER.finditer(command)):
        if not ends_unquoted(found.string[: found.start()]):
            raise ValueError(
                f"{found[0]} comes quoted for the shell, so put no quotes around it, "
                "and keep it out of backticks, comments and here-documents"
            )


class Profile(_Table):
    profiler: Annotated[Literal["perf", "py-spy"] | None, Field(alias="with")] = None
    run: Texts = []
    collect: Texts = []

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if bool(self.profiler) == bool(self.run) or (self.profiler and self.collect):
            raise ValueError('give either with = "perf" or "py-spy", or a `run` of your own and what to `collect`')
        _check_name_placeholders(self.run)
        return self


class Backend(_Table):
    run: Annotated[Texts, Field(min_length=1)]
    run_only: Texts = []
    build: Texts = []
    clean: Texts = []
    collect: Texts = []
    cwd: Text = "."
    implementation: Text | None = None
    matrix: dict[Variable, Annotated[list[Value], Field(min_length=1)]] = {}
    needs: Texts = []
    timeout: Annotated[Seconds, Field(gt=0)] | None = None
    wait: Seconds = 600
    env: dict[Variable, Value] = {}
    prepend: dict[Variable, Text] = {}
    format: Text | None = None
    encoding: Text | None = None
    unit: Text | None = None
    benchmark: Text | None = None
    warmup: Annotated[int, Field(ge=0)] = 1
    samples: Annotated[int, Field(ge=1)] = 10
    device: Text | None = None
    idle_memory_pct: Annotated[float, Field(ge=0, le=100)] | None = None
    target: Text = "local"
    push: Texts = []
    host: Text | None = None
    queue: Name | None = None
    profile: Profile | None = None

    @field_validator("run_only")
    @classmethod
    def _takes_names_as_text(cls, commands: list[str]) -> list[str]:
        if not any(map(NAME_PLACEHOLDER.search, commands)):
            raise ValueError("it needs {regex} or {names} where the benchmarks to run go")
        _check_name_placeholders(commands)
        return commands

    @field_validator("device")
    @classmethod
    def _known_device(cls, device: str) -> str:
        parse_device(device)
        return device

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            return encoding_named(encoding)
        except InputError as error:
            raise ValueError(f"{error.cause}. {error.remedy}") from None

    @field_validator("target")
    @classmethod
    def _known_target(cls, target: str) -> str:
        parse_target(target)
        return target

    @field_validator("clean", "push")
    @classmethod
    def _inside_the_folder(cls, paths: list[str]) -> list[str]:
        for path in paths:
            if _leaves_folder(path):
                raise ValueError(f"{path!r} is outside the suite's folder")
        return paths

    @field_validator("matrix")
    @classmethod
    def _distinct_points(cls, matrix: dict[str, list[Value]]) -> dict[str, list[Value]]:
        if "device" in matrix:
            raise ValueError("{device} stands for the leased device; give the matrix key another name")
        for name, values in matrix.items():
            if len({str(value).removesuffix(".0") for value in values}) < len(values):
                raise ValueError(f"{name} lists a value twice; use `repeats` to measure again")
        return matrix

    @model_validator(mode="after")
    def _keys_fit_together(self) -> Self:
        if self.format != "wall-time" and (unused := {"benchmark", "warmup", "samples"} & self.model_fields_set):
            raise ValueError(f'{min(unused)} only applies with format = "wall-time"')
        if self.run_only and self.format == "wall-time":
            raise ValueError('leave run_only out: with format = "wall-time" there is only one benchmark')
        if self.run_only and (taken := [name for name in self.matrix if NAME_PLACEHOLDER.match(f"{{{name}}}")]):
            raise ValueError(f"{{{taken[0]}}} stands for the benchmarks in run_only; give the matrix key another name")
        paths = (*self.collect, *(self.profile.collect if self.profile else ()), self.cwd)
        if self.target != "local" and (outside := list(filter(_leaves_folder, paths))):
            raise ValueError(f"{outside[0]!r} is outside the suite's folder on the target")
        if any(re.search(r"(?<!\$)\{device\}", command) for command in self.build):
            raise ValueError("build cannot use {device}, since the device is leased after the build")
        settings = [*self.run, *self.run_only, *(f"{name}={value}" for name, value in self.env.items())]
        if any(re.search(r"_VISIBLE_DEVICES=[\"']?\{device\}", setting) for setting in settings):
            raise ValueError("leave *_VISIBLE_DEVICES={device} out: benchhouse sets that variable to the leased device")
        return self


class Suite(_Table):
    name: Name
    backends: Annotated[dict[Name, Backend], Field(min_length=1)]
    schedule: Text | None = None
    timezone: Text = "UTC"
    follow: Text | None = None
    baseline_branch: Text | None = None
    repeats: Annotated[int, Field(ge=1, le=MOST_REPEATS)] | None = None
    webhook: Text | None = None
    notify: Texts = []
    investigate: bool = True
    overlay: Texts = []
    aliases: dict[Text, Texts] = {}
    budget: Annotated[Seconds, Field(gt=0)] = 3600
    gate: tuple[InstanceOf[GateRule], ...] = ()

    @field_validator("schedule")
    @classmethod
    def _cron(cls, schedule: str) -> str:
        check_cron(schedule)
        return schedule

    @field_validator("overlay")
    @classmethod
    def _within_the_folder(cls, paths: list[str]) -> list[str]:
        for path in paths:
            if _leaves_folder(path) or PurePosixPath(path).parts[:1] in ((), (".git",)):
                raise ValueError(f"{path!r} is no file or folder within the suite's folder")
        return paths

    @field_validator("timezone")
    @classmethod
    def _zone(cls, timezone: str) -> str:
        try:
            ZoneInfo(timezone)
        except (KeyError, ValueError, OSError):
            raise ValueError(f'{timezone!r} is not a time zone; write one like "Europe/Berlin"') from None
        return timezone

    @field_validator("aliases")
    @classmethod
    def _one_meaning_each(cls, aliases: dict[str, list[str]]) -> dict[str, list[str]]:
        names_by_alias(aliases)
        return aliases

    @field_validator("backends")
    @classmethod
    def _form_a_dag(cls, backends: dict[str, Backend]) -> dict[str, Backend]:
        for name, backend in backends.items():
            if unknown := [need for need in backend.needs if need not in backends]:
                raise ValueError(f"{name} needs {unknown[0]!r}, but the backends are {', '.join(backends)}")
        try:
            TopologicalSorter({name: backend.needs for name, backend in backends.items()}).prepare()
        except CycleError as error:
            raise ValueError(f"`needs` goes in a circle: {' -> '.join(error.args[1])}") from None
        return backends
