"""Uses only the standard library, so that it can be copied to where PyTorch is and benchhouse is not."""

import json
import os
from pathlib import Path
from typing import Any


def write_torch_measurements(measurements: Any, path: str | os.PathLike[str], **columns: object) -> None:
    """Writes `torch.utils.benchmark` measurements, one or a list, as a `table` file for `ingest`, with every sample.

    The benchmark is `label/sub_label`, else the statement. The description, env and thread count are params.
    `columns` go on every row: `device="cuda"`, `commit=...`, or params of your own.
    """
    lines = []
    for measurement in [measurements] if hasattr(measurements, "task_spec") else measurements:
        task = measurement.task_spec
        row = {
            "benchmark": "/".join(filter(None, [task.label or task.stmt.strip(), task.sub_label])),
            "unit": "s",
            "backend": "pytorch",
            "description": task.description,
            "env": task.env,
            "threads": task.num_threads,
            **columns,
        }
        stated = {key: value for key, value in row.items() if value is not None}
        lines += [json.dumps(stated | {"value": seconds}, default=str) + "\n" for seconds in measurement.times]
    Path(path).write_text("".join(lines), encoding="utf-8")
