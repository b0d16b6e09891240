"""The `benchhouse` command."""

import atexit
import gc
import importlib
import inspect
import io
import os
import pkgutil
import re
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from benchhouse.cli import commands
from benchhouse.cli.options import HomeOption
from benchhouse.cli.terminal import complain
from warehouse.errors import BenchhouseError, ServerError

SIGPIPE_EXIT = 141
COLLECT_AFTER_OBJECTS = 500_000


class _Commands(TyperGroup):
    """Typer would end with 1 on a closed pipe, and that is the exit code of a regression."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            # Python flushes stdout again at exit, which would fail again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit(SIGPIPE_EXIT) from None


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"benchhouse {version('benchhouse')}")
        raise typer.Exit


def _before_any_command(
    home: HomeOption = None,
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Build and run benchmarks, keep every number, and ask questions in SQL.

    Start with `benchhouse demo`.
    """
    if home:
        os.environ["BENCHHOUSE_HOME"] = home


def build_app(arguments: Sequence[str] = ()) -> typer.Typer:
    """Loads only the command that the arguments start with, if they do."""
    app = typer.Typer(cls=_Commands, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_before_any_command)
    modules = {found.name.strip("_").replace("_", "-"): found.name for found in pkgutil.iter_modules(commands.__path__)}
    for name in arguments[:1] if arguments and arguments[0] in modules else modules:
        module = importlib.import_module(f"{commands.__name__}.{modules[name]}")
        # \b keeps the example on one line, so that it can be pasted.
        text = inspect.cleandoc(module.command.__doc__).replace("\nExample: ", "\n\b\nExample: ")
        summary = " ".join(text.split("\n\n")[0].split())
        app.command(name, cls=getattr(module, "Command", None), help=text, short_help=summary)(module.command)
    return app


def _write_utf8() -> None:
    """Reports hold µ and rules, and names may hold anything, which an ASCII or Latin-1 locale cannot print."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)


def main(arguments: Sequence[str] | None = None) -> None:
    # uv compiles nothing on install. Where PYTHONDONTWRITEBYTECODE is set too, as in many container images,
    # every start would compile Prefect and Polars anew.
    sys.dont_write_bytecode = False
    # Python would otherwise walk every imported object again and again, and once more at exit.
    gc.set_threshold(COLLECT_AFTER_OBJECTS)
    atexit.register(gc.freeze)
    _write_utf8()
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    # Pasted SQL may open with a comment, which is no flag.
    arguments = [f" {word}" if re.match(r"--(\s|[^=]*\n)", word) else word for word in arguments]
    try:
        build_app(arguments)(arguments, prog_name="benchhouse")
    except BenchhouseError as error:
        complain(error)
        # Prefect would spend minutes at exit on sending its events to a server that is gone.
        (os._exit if isinstance(error, ServerError) else sys.exit)(error.exit_code)
    except OSError as error:
        complain(BenchhouseError(error.strerror or str(error), source=str(error.filename or "")))
        sys.exit(BenchhouseError.exit_code)
