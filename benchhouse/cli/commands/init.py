from pathlib import Path
from typing import Annotated

import typer

from benchhouse.cli.options import HomeOption
from benchhouse.cli.terminal import tell


def command(
    folder: Annotated[Path, typer.Argument(help="The project's folder.")] = Path(), home: HomeOption = None
) -> None:
    """Write a commented benchhouse.toml for the Cargo, CMake, Go or Python project in a folder.

    Example: benchhouse init
    """
    from flows.suite.starter import write_starter

    path, recognised = write_starter(folder)
    advice = "Look over its commands" if recognised else "No project was recognised, so fill in `run`"
    tell(f"Wrote {path}. {advice}, then start `benchhouse run` in that folder.")
