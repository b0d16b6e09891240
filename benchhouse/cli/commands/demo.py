import shlex
from typing import Annotated

import typer


def command(
    home: Annotated[
        str | None, typer.Option("--home", metavar="DIR", help="Default: a warehouse of the demo's own.")
    ] = None,
) -> None:
    """Measure a small suite, land some samples, and show the reports.

    Example: benchhouse demo
    """
    from benchhouse.cli import build_app
    from benchhouse.demo import tour
    from warehouse.home import resolve_home

    home = resolve_home(home or tour.default_home())
    if failure := tour.measure(home):
        raise typer.Exit(failure)
    tour.land_samples(home)
    for title, arguments in tour.STOPS:
        print(f"\n━━ {title}\n$ benchhouse {shlex.join(arguments)}\n", flush=True)
        build_app(arguments)([*arguments, "--home", home], standalone_mode=False)
    index = tour.write_dashboard(home)
    print(
        "\n━━ What to try next\n"
        f"export BENCHHOUSE_HOME={shlex.quote(home)}\n"
        'benchhouse sql "FROM rust_vs_pytorch"       # the view behind the speedup report\n'
        "benchhouse history                          # every series as a sparkline\n"
        "benchhouse ingest YOUR_LOG                  # Criterion, llama-bench, profiles and more\n"
        "unset BENCHHOUSE_HOME; benchhouse init      # in your own project; then `benchhouse run`\n"
        f"\nAll of this is on the dashboard: {index.as_uri()}"
    )
