from pathlib import Path
from typing import Annotated

import typer

from benchhouse.cli.options import FormatOption, HomeOption
from benchhouse.cli.selecting import selector
from benchhouse.cli.terminal import show_report, tell, warn
from warehouse.reports.output import Format


def command(
    run: Annotated[
        str, typer.Argument(metavar="RUN", help="A size sweep: a run id, label, latest, KEY=VALUE or path.")
    ],
    out_dir: Annotated[
        Path | None, typer.Argument(metavar="[OUT_DIR]", help="Where to write the summaries and the figure.")
    ] = None,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Find the size from which an accelerator beats the CPU.

    Example: benchhouse break-even sweep.jsonl results
    """
    from warehouse.reports.break_even.report import break_even_document, gaps
    from warehouse.reports.break_even.sweep import query_sweep
    from warehouse.store.database import Database

    with Database(home) as database:
        sweep = query_sweep(database, selector(run, database))
    show_report(break_even_document(sweep), sweep.curves, format)
    if format.is_for_programs:
        warn(*gaps(sweep))
    if out_dir:
        from warehouse.reports.break_even.figure import figure_files
        from warehouse.reports.break_even.summaries import summary_csv, summary_json
        from warehouse.reports.files import write_file

        png, pdf = figure_files(sweep)
        files: dict[str, str | bytes] = {
            "bench_primitives_summary.json": summary_json(sweep, run),
            "bench_primitives_summary.csv": summary_csv(sweep),
            "fig_bench_primitives_throughput.png": png,
            "fig_bench_primitives_throughput.pdf": pdf,
        }
        for name, content in files.items():
            write_file(out_dir / name, content, database)
            tell(f"Wrote {out_dir / name}")
