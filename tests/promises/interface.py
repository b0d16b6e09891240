"""The public interface, a line a name, as it is and as interface.txt promises it."""

import dataclasses
import inspect
import re
from pathlib import Path

import typer.main

import benchhouse
from benchhouse.cli import build_app
from flows.suite.config import Backend, Suite
from warehouse.loading.ingest import Ingested
from warehouse.readers import records
from warehouse.readers.registry import readers
from warehouse.store.querying.column_docs import describe_view, public_views
from warehouse.store.tables import TABLES

SNAPSHOT = Path(__file__).with_name("interface.txt")
PYTHON_PAGES = [Path(__file__).parents[2] / "docs" / page for page in ("python.md", "formats.md")]
# What the public functions return, and what a reader in another package is made of. Only the fields that those pages
# show are promised.
RECORDS = (Ingested, records.Reader, records.Case, records.Metric, records.Facts, records.Frame, records.Diagnostic)


def _commands():
    root = typer.main.get_command(build_app())
    for name, command in {"benchhouse": root, **root.commands}.items():
        yield f"command {name}"
        arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
        yield from (f"command {name} argument {place}" for place, _ in enumerate(arguments, 1))
        for option in (parameter for parameter in command.params if parameter not in arguments):
            yield from (f"command {name} {flag}" for flag in (*option.opts, *option.secondary_opts))


def _config_keys():
    for prefix, model in (("", Suite), ("backends.*.", Backend)):
        yield from (f"config {prefix}{field.alias or name}" for name, field in model.model_fields.items())


def _views(database):
    for name, view in public_views().items():
        for place, parameter in enumerate(view.parameters or (), 1):
            yield f"view {name} parameter {place} {parameter.split()[0]}"
        yield from (f"view {name} column {column}" for column in describe_view(database, name).column("column"))


def _python():
    shown = re.findall(r"`(\w+)`", "".join(page.read_text(encoding="utf-8") for page in PYTHON_PAGES))
    for name in benchhouse.__all__:
        yield f"python {name}"
        if inspect.isfunction(function := getattr(benchhouse, name)):
            for place, parameter in enumerate(inspect.signature(function).parameters.values(), 1):
                position = "" if parameter.kind is parameter.KEYWORD_ONLY else f" {place}"
                yield f"python {name} parameter{position} {parameter.name}"
    for record in RECORDS:
        yield from (
            f"python {record.__name__} field {field.name}"
            for field in dataclasses.fields(record)
            if field.name in shown
        )


def current(database):
    stored = (f"stored {table} {name} {kind}" for table, columns in TABLES.items() for name, kind in columns.items())
    formats = (f"format {name}" for name in readers())
    return {*_commands(), *_config_keys(), *_views(database), *_python(), *formats, *stored}


def promised():
    return set(SNAPSHOT.read_text(encoding="utf-8").splitlines()) if SNAPSHOT.exists() else set()
