import shlex
import sys
from typing import Annotated

import typer


def command(
    home: Annotated[
        str | None, typer.Option("--home", metavar="DIR", help="Default: a warehouse of the demo's own.")
    ] = None,
) -> None:
    """Find the commit behind a planted slowdown in a small repository, and land samples for the other reports.

    Example: benchhouse demo
    """
    from benchhouse.cli import build_app
    from benchhouse.demo import tour
    from warehouse.home import resolve_home

    home = resolve_home(home or tour.default_home())
    print("In a repository of eight commits, one has made a kernel slower. This takes about two minutes.", flush=True)
    folder = tour.investigate_a_history(home, lambda step: print(f"$ {step}", flush=True))
    print("$ benchhouse findings --all\n", flush=True)
    build_app(["findings"])(["findings", "--all", "--home", home], standalone_mode=False)
    tour.land_samples(home)
    index = tour.write_dashboard(home)
    print(
        "\n━━ What to try next",
        f"cd {shlex.quote(str(folder))}",
        f"export BENCHHOUSE_HOME={shlex.quote(home)} DEMO_PYTHON={shlex.quote(sys.executable)}",
        *(f"benchhouse {command:<42}# {shows}" for command, shows in tour.STOPS),
        "\nIn your own project, unset BENCHHOUSE_HOME and start with `benchhouse init`.",
        f"All of this is on the dashboard: {index.as_uri()}",
        sep="\n",
    )
