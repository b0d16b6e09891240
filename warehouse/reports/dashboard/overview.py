"""The first page, and the list of all steps."""

from warehouse.reports.dashboard.build import Build

CARDS = 6
FAILURES = 8


def write(build: Build) -> str:
    return build.site.add_data(
        "overview",
        {
            "counts": build.ask("FROM dashboard_counts('found_steps')"),
            "cards": build.ask("FROM dashboard_cards('found_steps', $1)", CARDS),
            "failures": build.ask(f"{build.select_all} FROM dashboard_failures LIMIT $1", FAILURES),
            "reporting": build.ask("FROM dashboard_reporting"),
        },
    )


def write_changes(build: Build) -> str:
    return build.site.add_data("changes", build.ask("FROM found_steps"))
