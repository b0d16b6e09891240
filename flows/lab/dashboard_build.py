"""One build of the served dashboard. It is a process of its own, so that `serve` stays small and responsive."""

import sys

from flows.orchestration.prefect_server import served_dashboard_folder
from flows.system.console import warn
from flows.system.waiting import machine_shared
from warehouse.errors import BenchhouseError

PURPOSE = "writing the dashboard"


def main(home: str, prefect_url: str) -> None:
    from warehouse.reports.dashboard import build_site
    from warehouse.store.database import Database

    try:
        with machine_shared(PURPOSE), Database(home) as database:
            build_site(database, served_dashboard_folder(home), prefect_url=prefect_url, logs=True)
    except BenchhouseError as error:
        warn(f"the dashboard is out of date: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
