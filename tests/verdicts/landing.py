"""Lands made-up runs, many in one commit."""

import uuid
from dataclasses import asdict
from datetime import UTC, datetime, timedelta

from warehouse.loading.results import result_rows
from warehouse.loading.run import Run, with_defaults
from warehouse.readers.records import Case, Metric
from warehouse.readers.values import completed
from warehouse.store.landing import Landing

START = datetime(2025, 1, 1, tzinfo=UTC)


def case(benchmark, value=None, params=None, tags=None, **metric):
    return Case(benchmark, [completed(Metric(value=value, **metric))], params or {}, tags or {})


class Lab:
    """Each run is an hour newer than the one before, and an invocation of its own unless it names one."""

    def __init__(self, home):
        self.home = home
        self.count = 0
        self.pending = {"runs": [], "results": []}

    def run(self, *cases, **fields):
        """A number in place of a case is the time of a benchmark named "work"."""
        self.count += 1
        cases = [each if isinstance(each, Case) else case("work", float(each)) for each in cases]
        now = START + timedelta(hours=self.count)
        name = fields.pop("run_id", None) or uuid.uuid5(uuid.NAMESPACE_OID, str(self.count)).hex[:16]
        defaults = {"invocation_id": f"invocation{self.count}", "started_at": now, "result_count": len(cases)}
        run = with_defaults(Run(run_id=name, **defaults | fields), "rust")
        self.pending["runs"].append(asdict(run) | {"input_id": name, "landed_at": now})
        self.pending["results"] += result_rows(run, [("table", each) for each in cases])
        return name

    def commit(self, depth, *cases, **fields):
        """A run of the commit c<depth>."""
        facts = {"commit_sha": f"c{depth}", "commit_depth": depth, "commit_time": START + timedelta(minutes=depth)}
        return self.run(*cases, **facts | fields)

    def land(self):
        if self.pending["runs"]:
            with Landing(self.home, uuid.uuid4().hex) as landing:
                for table, rows in self.pending.items():
                    landing.add(table, rows)
                    rows.clear()
                landing.commit()
