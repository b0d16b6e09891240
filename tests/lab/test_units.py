"""A backend's `unit`, for output that names none."""

from pathlib import Path

import pytest

from tests.lab.support import write_suite

pytestmark = pytest.mark.usefixtures("api")


def test_a_backend_names_the_unit_of_its_output_and_reparse_can_supply_it(cli, sql):
    Path("printed").write_text("add-performance:\n     size  Triton\n0  4096.0    8.25\n")
    write_suite('[backends.named]\nrun = "cat printed"\nunit = "GB/s"\n[backends.unnamed]\nrun = "cat printed"')
    done = cli("run")
    assert (done.code, "`unit` key" in done.err) == (1, True)
    assert cli("reparse", "backend=named").code == 0
    query = "SELECT backend, unit, value FROM results ORDER BY backend"
    assert sql(query) == [{"backend": "named", "unit": "GB/s", "value": 8.25}]
    assert cli("reparse", "backend=unnamed", "--unit", "ms").code == 0
    assert sql(query)[1] == {"backend": "unnamed", "unit": "s", "value": 0.00825}
