from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from benchhouse.cli.options import FormatOption, HomeOption
from benchhouse.cli.terminal import show_report, tell, warn, warn_of_diagnostics
from warehouse.errors import InputError
from warehouse.reports.output import Format

if TYPE_CHECKING:
    from warehouse.store.database import Database

REPORT_OF_FILES = Path("results/comparison_report.md")
FORMAT_OF = {"pytorch": "pytorch", "rust": "criterion"}


def _file(flag: str, help: str, *aliases: str) -> Any:
    return typer.Option(flag, *aliases, metavar="FILE", help=help)


def command(
    baseline: Annotated[str | None, typer.Argument(help="An implementation or backend. Default: pytorch.")] = None,
    contender: Annotated[str | None, typer.Argument(help="What is set against it. Default: rust.")] = None,
    suite: Annotated[str | None, typer.Option(help="Only this suite. With files: the suite they land in.")] = None,
    python_cpu: Annotated[
        str | None, _file("--python-cpu-results", "PyTorch results JSON, measured on a CPU.", "--python-results")
    ] = None,
    python_gpu: Annotated[str | None, _file("--python-gpu-results", "PyTorch results JSON, measured on a GPU.")] = None,
    rust_cpu: Annotated[
        str | None, _file("--rust-cpu-output", "Criterion output, measured on a CPU.", "--rust-output")
    ] = None,
    rust_gpu: Annotated[str | None, _file("--rust-cuda-output", "Criterion output, measured on a GPU.")] = None,
    output: Annotated[
        Path | None, _file("--output", f"Also write the report as markdown. Default with files: {REPORT_OF_FILES}.")
    ] = None,
    format: FormatOption = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Report how much faster one implementation is than another, case by case.

    With file flags, the files land and the report covers them alone.

    Example: benchhouse speedup pytorch rust --format md
    """
    from warehouse.reports.files import write_file
    from warehouse.reports.speedup import no_results, query_speedups, speedup_document
    from warehouse.store.database import Database

    sides = [side for side in (baseline, contender) if side]
    if len(sides) == 1:
        raise InputError("a speedup has two sides", remedy="Write benchhouse speedup BASELINE CONTENDER.")
    named = [path for path in (python_cpu, python_gpu, rust_cpu, rust_gpu) if path is not None]
    if named and sides and set(sides) != FORMAT_OF.keys():
        raise InputError("the file flags give the sides pytorch and rust", remedy="Leave out the names or the flags.")
    output = output or (REPORT_OF_FILES if named else None)
    _check_paths(named, output)
    files = {
        ("pytorch", "cpu"): python_cpu,
        ("rust", "cpu"): rust_cpu,
        ("pytorch", "cuda"): python_gpu,
        ("rust", "cuda"): rust_gpu,
    }

    baseline, contender = sides or FORMAT_OF
    with Database(home) as database:
        run_ids = _land(files, suite, database) if named else None
        speedups = query_speedups(database, baseline, contender, suite=suite, run_ids=run_ids)
        for side, name in (("baseline", baseline), ("contender", contender)):
            if sides and not named and side not in speedups.runs.column("side"):
                raise no_results(database, repr(name), suite)
    document = speedup_document(speedups)
    if output:
        write_file(output, document.markdown(), database)
        tell(f"Wrote {output}")
    show_report(document, speedups.pairs, format)
    if speedups.unpaired and format.is_for_programs:
        warn(f"cases without a partner: {len(speedups.unpaired)}; the table and md formats list them")


def _check_paths(inputs: list[str], output: Path | None) -> None:
    for name in inputs:
        if name != "-" and not (name and Path(name).exists()):
            raise InputError("no such file or folder", source=name or "''", remedy="Check the path.")
        if output and output.resolve() == Path(name).resolve():
            raise InputError("the report would overwrite this input", source=name, remedy="Choose another --output.")


def _land(files: dict[tuple[str, str], str | None], suite: str | None, database: "Database") -> list[str]:
    from warehouse.loading.flags import Flags
    from warehouse.loading.ingest import Ingestion
    from warehouse.loading.opening import opened

    invocation_id = None
    run_ids = []
    for (backend, device), path in files.items():
        if not path:
            continue
        flags = Flags(format=FORMAT_OF[backend], suite=suite, backend=backend, device=device)
        try:
            with opened(path) as source, Ingestion(database, flags, invocation_id) as ingestion:
                runs, invocation_id = ingestion.ingest(source), ingestion.id
        except InputError as error:
            if "--as" in error.remedy:
                error.remedy = "The --python flags take PyTorch results JSON, and the --rust flags Criterion output."
            raise
        warn_of_diagnostics(runs[0].warnings)
        run_ids += [run.run_id for run in runs]
    database.snapshot.refresh()
    return run_ids
