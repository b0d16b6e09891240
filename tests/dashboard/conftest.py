from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from benchhouse.demo.tour import land_samples
from tests.dashboard.sites import build, serving, visiting
from tests.verdicts.landing import Lab


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """A home with the demo's samples."""
    folder = tmp_path_factory.mktemp("demo")
    land_samples(str(folder / "home"))
    return SimpleNamespace(home=folder / "home", folder=folder)


@pytest.fixture
def lab(home):
    return Lab(home)


@pytest.fixture(params=["live", "written"])
def visit(request, page, home, tmp_path):
    """Opens the dashboard of the test's warehouse, both ways."""
    with ExitStack() as stack:

        def begin():
            is_live = request.param == "live"
            address = stack.enter_context(serving(home)) if is_live else build(home, tmp_path / "site").as_uri()
            return stack.enter_context(visiting(page, address))

        yield begin
