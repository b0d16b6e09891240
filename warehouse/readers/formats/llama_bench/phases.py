"""Rows that time a prompt and a generation, as llama-batched-bench and llama-sweep-bench print them.

Each row becomes two cases, so that a gate judges both speeds. Of the log around them only the settings are kept, and
messages quote nothing.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from warehouse.readers.formats.llama_bench.cases import setting
from warehouse.readers.formats.llama_bench.cells import PHASE_COLUMN, inner_cells, is_rule, pieces_of
from warehouse.readers.formats.llama_bench.privacy import Withholder
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.embedded_json import json_objects
from warehouse.readers.parsing.fields import Malformed, optional_count, optional_number, or_diagnostic
from warehouse.readers.parsing.ggml_devices import kind_of
from warehouse.readers.parsing.numerals import written_number
from warehouse.readers.records import Case, Diagnostic, Metric, Reader, Record, Setting

_JSON_CUE = '"speed_pp"'
_CUES = ("S_PP", "S_TG", "s_pp", "s_tg", "S_Pp", "S_pp", _JSON_CUE)
_KEY_OF_COLUMN = {
    "PP": "pp",
    "TG": "tg",
    "B": "pl",
    "N_KV": "n_kv",
    "T_PP S": "t_pp",
    "S_PP T/S": "speed_pp",
    "T_TG S": "t_tg",
    "S_TG T/S": "speed_tg",
    "T S": "t",
    "S T/S": "speed",
    "RSS HWM": "rss_hwm_mib",
    "VRAM DELTA": "vram_delta_mib",
}
_ONLY_WHEN_BATCHED = {"pl", "t", "speed"}
_MEBIBYTES = {"rss_hwm_mib": "peak_memory", "vram_delta_mib": "device_memory"}
_SETTING_NAME = re.compile(r"(?:n_|is_)[a-z_]+|flash_attn")
_SETTING = re.compile(rf"\b({_SETTING_NAME.pattern}) = (-?\d+)")
_MODEL = re.compile(r"(?:print_info|llm_load_print_meta): (arch|model type|file type|model ftype) += (.+)")
_BUFFER = re.compile(r"\b(CUDA|ROCm|MUSA|Vulkan|SYCL|MTL|Metal|HTP|CANN|OpenCL)\d*(?:_Mapped)? (?:model )?buffer size")
_LONGEST_ROW = 4096


@dataclass(frozen=True)
class Program:
    """`key` is the column that the program varies, by its JSON name, and `param` what it is stored as."""

    name: str
    key: str
    param: str

    @property
    def reader(self) -> Reader:
        return Reader(self.name, partial(_detect, self), partial(_read, self), private=True, cues=_CUES)

    def printed(self, keys: Mapping[str, Any] | list[str]) -> bool:
        return _ONLY_WHEN_BATCHED.isdisjoint(keys) != (self.key in _ONLY_WHEN_BATCHED)


@dataclass
class _Log:
    """What the log has said about the run in progress."""

    settings: dict[str, str] = field(default_factory=dict)
    model: dict[str, str] = field(default_factory=dict)
    backends: set[str] = field(default_factory=set)
    has_rows: bool = False

    def after(self, line: str) -> "_Log":
        """Itself or, where the line starts another run, a new one."""
        model, buffer = _MODEL.search(line), _BUFFER.search(line)
        if not (model or buffer or "n_kv_max = " in line):
            return self
        log = _Log() if self.has_rows or (model and model[1] in self.model) else self
        if model:
            log.model[model[1]] = model[2].strip()
        elif buffer:
            log.backends.add(buffer[1])
        else:
            log.settings = dict(_SETTING.findall(line))
        return log


@dataclass(frozen=True)
class _Header:
    keys: list[str]
    has_outer_bars: bool

    def cells(self, pieces: list[str]) -> list[str]:
        """A log can leave text before the first bar."""
        return inner_cells(["", *pieces[1:]] if self.has_outer_bars and len(pieces) > len(self.keys) + 1 else pieces)


def _header_in(line: str) -> _Header | None:
    pieces = pieces_of(line) if PHASE_COLUMN.search(line) and len(line) < _LONGEST_ROW else []
    has_outer_bars = len(pieces) > 2 and "|" in line and not pieces[-1].strip()
    columns = inner_cells(["", *pieces[1:]] if has_outer_bars else pieces) if len(pieces) > 2 else []
    if not any(map(PHASE_COLUMN.match, columns)):
        return None
    return _Header([_KEY_OF_COLUMN.get(column.upper(), "") for column in columns], has_outer_bars)


def _detect(program: Program, source: Source) -> bool:
    for line in source.lines_with(_CUES):
        if (header := _header_in(line)) and program.printed(header.keys):
            return True
        if _JSON_CUE in line and program.printed(["pl"] if '"pl"' in line else []):
            return True
    # Where a tool has spread an object over several lines, its keys are not beside each other.
    return program.printed(["pl"]) and source.mentions(_JSON_CUE) and source.mentions('"pl"')


def _read(program: Program, source: Source) -> Iterator[Record]:
    near = (*_CUES, "llama_decode() failed")
    objects = defaultdict(list)
    for found in json_objects(source, ["n_kv_max", "speed_pp"], near) if source.mentions('"n_kv') else ():
        if isinstance(found, Diagnostic):
            yield found
        elif "speed_pp" in found.value and program.printed(found.value):
            objects[found.line].append(found.value)
    log, header, withholder = _Log(), None, Withholder()
    for number, line in source.lines(near):
        log, rows = log.after(line), objects.pop(number, [])
        if found_header := _header_in(line):
            log = _Log() if log.has_rows else log
            header = found_header if program.printed(found_header.keys) else None
            if header:
                missing = _missing_columns(program, header)
                yield from _about_columns(header, missing, number)
                header = None if missing else header
        elif "llama_decode() failed" in line:
            yield Diagnostic("decoding failed here, so results are missing", number, failed_benchmark="(the program)")
        elif header and len(pieces := pieces_of(line)) > 1 and not is_rule(line):
            cells = header.cells(pieces)
            is_open = bool(pieces[-1].strip()) and (header.has_outer_bars or number == source.unfinished_line)
            if not any(cell[:1].isdigit() for cell in cells):
                header = None if "|" in line and len(cells) > 1 else header
            elif len(cells) == len(header.keys) and not is_open:
                rows = [{key: cell for key, cell in zip(header.keys, cells, strict=True) if not key.startswith("t_")}]
            elif cells[0].isdecimal():
                yield Diagnostic("this row is cut off, or does not fit the header above it; skipped", number)
        for row in rows:
            log.has_rows = True
            yield from or_diagnostic(partial(_cases, program, row, log, withholder, number), program.name, number)


def _missing_columns(program: Program, header: _Header) -> list[str]:
    needed = {"pp", "tg", program.key, "speed_pp", "speed_tg"} - {*header.keys}
    return [column.replace("T/S", "t/s") for column, key in _KEY_OF_COLUMN.items() if key in needed]


def _about_columns(header: _Header, missing: list[str], line: int) -> Iterator[Diagnostic]:
    if missing:
        yield Diagnostic(f"this table has no column {' and no column '.join(missing)}; skipped", line)
        return
    for place, key in enumerate(header.keys, 1):
        if not key:
            yield Diagnostic(f"column {place} is none that the program prints; left out", line)


def _cases(program: Program, row: Mapping[str, Any], log: _Log, withholder: Withholder, line: int) -> Iterator[Case]:
    own = {key: value for key, value in row.items() if _SETTING_NAME.fullmatch(key) and key != "n_kv"}
    params: dict[str, Setting] = {
        name: withholder.public(name, setting(name, value)) for name, value in (log.settings | own).items()
    }
    counts = {key: optional_count(setting(key, row.get(key))) for key in ("pp", "tg", program.key)}
    if key := next((key for key, count in counts.items() if count is None or count < 0), None):
        raise Malformed(f"{key} is not a count")
    params |= {"n_prompt": counts["pp"], "n_gen": counts["tg"], program.param: counts[program.key]}
    # As llama-bench spells it: the architecture, the size, the quantisation.
    words = (log.model.get(name) for name in ("arch", "model type", "file type", "model ftype"))
    params["model_type"] = withholder.public("model_type", " ".join(filter(None, words))) or None
    accelerator = kind_of(",".join(log.backends)) if log.backends else None
    for phase in ("pp", "tg"):
        if not counts[phase]:
            continue
        speed = written_number(row.get(f"speed_{phase}"), f"the speed of {phase}")
        metrics = [Metric("tokens_per_second", "tok/s", speed, higher_is_better=True)]
        # Markdown has whole milliseconds, which is too coarse to compare, so only JSON gives the time.
        if seconds := optional_number(row.get(f"t_{phase}")):
            metrics.append(Metric(value=seconds))
        sizes = {name: optional_number(row.get(key)) for key, name in _MEBIBYTES.items() if phase == "pp"}
        metrics += [Metric(name, "B", size * 2**20) for name, size in sizes.items() if size is not None]
        yield Case(f"{phase}{counts[phase]}", metrics, params, line=line, accelerator=accelerator)
