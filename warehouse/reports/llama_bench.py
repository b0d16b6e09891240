"""The summary of llama-bench output, narrow enough to read: what all rows share is said once."""

from collections.abc import Mapping
from typing import Any

from warehouse.errors import InputError
from warehouse.reports.document import Bullets, Document
from warehouse.reports.text import cell_text
from warehouse.rows import Rows
from warehouse.store.database import Database

_SETTINGS = {
    "run_id": "run",
    "bench_model_type": "model",
    "bench_size_gib": "size (GiB)",
    "bench_params_b": "params (B)",
    "backend": "backend",
    "gpu_name": "GPU",
    "build": "build",
    "n_gpu_layers": "GPU layers",
    "n_threads": "threads",
    "flash_attn": "flash attention",
    "type_k": "K cache",
    "n_depth": "depth",
    "varied": "other settings",
}
_SWITCH = {"true": True, "false": False}
_TESTS = {"prompt": "prompt_tokens", "generation": "generation_tokens", "combined": "combined_test"}


def query_summary(database: Database, selector: str) -> Rows:
    rows = database.query("FROM llama_bench_summary($1)", selector)
    if not rows:
        raise InputError("this run holds no llama-bench results", remedy="`benchhouse runs` lists the runs.")
    # JSON can say true, false and "auto" in one field, which a column cannot.
    typed = (row | {"flash_attn": _SWITCH.get(row["flash_attn"], row["flash_attn"])} for row in rows)
    return Rows(rows.columns, [list(row.values()) for row in typed])


def summary_document(summary: Rows) -> Document:
    texts = {title: [cell_text(value) for value in summary.column(name)] for name, title in _SETTINGS.items()}
    shared = [f"{title}: {cells[0]}" for title, cells in texts.items() if cells[0] and len(set(cells)) == 1]
    columns: dict[str, list[Any]] = {title: cells for title, cells in texts.items() if len(set(cells)) > 1}
    for kind, test in _TESTS.items():
        if any(summary.column(test)):
            columns[kind] = summary.column(test)
            columns[f"{kind} tok/s"] = [_speed(row, kind) for row in summary]
    return Document([Bullets(shared), Rows(list(columns), list(zip(*columns.values(), strict=True)))])


def _speed(row: Mapping[str, Any], kind: str) -> str:
    figures = row[f"{kind}_tps"], row[f"{kind}_stdev"]
    return " ± ".join(f"{figure:.2f}" for figure in figures if figure is not None)
