"""The dashboard: a static site of the warehouse. Python asks the views and stores their rows; web/ draws them."""

from collections.abc import Callable
from pathlib import Path

from warehouse.reports.dashboard import assets, comparisons, overview, profiles, runs, scaling, series
from warehouse.reports.dashboard.build import Build
from warehouse.reports.dashboard.site import edition_in, site_in
from warehouse.store.database import Database


def build_site(
    database: Database,
    out: Path,
    *,
    prefect_url: str | None = None,
    logs: bool = False,
    keeps_replaced: bool = True,
    on_progress: Callable[[float], None] | None = None,
) -> Path:
    """Writes the site, or what has changed in it, and gives its index.html. `on_progress` is told the share done.

    Without `logs`, nothing that a command printed is in the site: no log, error text or skipped line. Without
    `keeps_replaced`, the files of the last build go at once, although an open page may still want them.
    """
    prefect_url = assets.checked_url(prefect_url)
    with site_in(out, edition=[assets.code_stamp(), logs, prefect_url]) as site:
        build = Build(database, site, logs, on_progress or (lambda share: None))
        all_series = series.write(build)
        pairs = comparisons.write(build)
        profiled = profiles.write(build, pairs.run_ids)
        contents = {
            "overview": overview.write(build),
            "changes": overview.write_changes(build),
            "series": all_series.index,
            "steps_sql": all_series.steps_sql,
            "comparisons": pairs.index,
            "profiles": profiled,
            "speedups": scaling.write_speedups(build),
            "sweeps": scaling.write_sweeps(build),
            "runs": runs.write(build, pairs.run_ids),
            "prefect_url": prefect_url,
            "has_logs": logs,
        }
        build.on_progress(1)
        return site.publish(assets.index_page(site, contents), keeps_replaced=keeps_replaced)


def drop_forgotten_logs(database: Database, out: Path) -> None:
    """If the folder has a site with logs, writes it again as it was asked for."""
    _, has_logs, prefect_url = [*edition_in(out), None, None, None][:3]
    if has_logs:
        build_site(database, out, prefect_url=prefect_url, logs=True, keeps_replaced=False)
