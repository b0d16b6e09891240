"""The Delta log's own files. deltalake takes an entry cut at a line end for a whole one, so each states its length."""

import json
from typing import Any

LOG = "_delta_log"
# In an entry's commitInfo: {"id": the commit's id, "actions": how many lines follow}.
STAMP = "benchhouse"


def entry_path(version: int) -> str:
    return f"{LOG}/{version:020}.json"


def checkpoint_path(version: int) -> str:
    return f"{LOG}/{version:020}.checkpoint.parquet"


def parse_entry(content: bytes | None) -> list[dict[str, Any]] | None:
    """The entry's actions, or None if it is missing or torn."""
    try:
        actions = [json.loads(line) for line in (content or b"").splitlines()]
        stamp = stamp_of(actions)
    except (ValueError, AttributeError, TypeError):
        return None
    return actions if actions and stamp.get("actions", len(actions) - 1) == len(actions) - 1 else None


def stamp_of(actions: list[dict[str, Any]]) -> dict[str, Any]:
    return next((action["commitInfo"].get(STAMP, {}) for action in actions if "commitInfo" in action), {})
