"""Takes what forgotten runs printed out of Prefect's records.

Prefect keeps one log for a flow run, so that of its other runs goes too. `benchhouse log` still has theirs.
"""

import os
import sqlite3
from collections.abc import Collection
from contextlib import closing, suppress
from uuid import UUID

from warehouse.errors import ServerError
from warehouse.home import local_folder

BUSY_SECONDS = 60
# Prefect's API cannot delete logs and keep their flow run, nor overwrite what it deletes.
_ERASING = (
    "DELETE FROM log WHERE flow_run_id = :id",
    "DELETE FROM artifact WHERE flow_run_id = :id",
    "DELETE FROM artifact_collection WHERE flow_run_id = :id",
    "DELETE FROM events WHERE resource_id = :resource OR instr(related, :id) OR instr(payload, :id)",
    "UPDATE flow_run_state SET message = NULL, data = NULL WHERE flow_run_id = :id",
    "UPDATE task_run_state SET message = NULL, data = NULL"
    " WHERE task_run_id IN (SELECT id FROM task_run WHERE flow_run_id = :id)",
)


def forget_flow_runs(home: str, flow_run_ids: Collection[str]) -> None:
    if not flow_run_ids:
        return
    if (database := local_folder(home) / "prefect" / "prefect.db").exists():
        _erase(str(database), flow_run_ids)
    if address := os.environ.get("PREFECT_API_URL"):
        _delete_on_server(address, flow_run_ids)


def _erase(database: str, flow_run_ids: Collection[str]) -> None:
    try:
        with closing(sqlite3.connect(database, timeout=BUSY_SECONDS)) as connection:
            connection.execute("PRAGMA secure_delete = ON")
            with connection:
                for statement in _ERASING:
                    connection.executemany(
                        statement, [{"id": id, "resource": f"prefect.flow-run.{id}"} for id in flow_run_ids]
                    )
            # Earlier copies of the rows may lie in free pages. A full disk has no room for this.
            with suppress(sqlite3.OperationalError):
                connection.execute("VACUUM")
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    except sqlite3.Error as error:
        raise ServerError(
            f"cannot take the run's log out of Prefect's database, so it was not forgotten: {error}",
            source=database,
            remedy="Stop `benchhouse serve`, and try again.",
        ) from error


def _delete_on_server(address: str, flow_run_ids: Collection[str]) -> None:
    """On the user's own server, the logs go with the flow run."""
    import httpx
    from prefect import get_client
    from prefect.client.schemas.filters import ArtifactFilter
    from prefect.exceptions import ObjectNotFound, PrefectException

    artifacts = ArtifactFilter.model_validate({"flow_run_id": {"any_": list(flow_run_ids)}})
    try:
        with get_client(sync_client=True) as client:
            while page := client.read_artifacts(artifact_filter=artifacts):
                for artifact in page:
                    client.delete_artifact(artifact.id)
            for flow_run_id in flow_run_ids:
                with suppress(ObjectNotFound):
                    client.delete_flow_run(UUID(flow_run_id))
    except (RuntimeError, PrefectException, httpx.HTTPError) as error:
        raise ServerError(
            f"cannot take the run's log off the Prefect server at {address}, so it was not forgotten: {error}",
            remedy="Try again when it answers, or unset PREFECT_API_URL to leave the log there.",
        ) from error
