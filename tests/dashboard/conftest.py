from types import SimpleNamespace

import pytest

from benchhouse.demo.tour import land_samples
from tests.dashboard.sites import build
from tests.verdicts.landing import Lab


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's samples, and their site."""
    folder = tmp_path_factory.mktemp("demo")
    land_samples(str(folder / "home"))
    return SimpleNamespace(home=folder / "home", index=build(folder / "home", folder / "pages" / "project"))


@pytest.fixture
def lab(home):
    return Lab(home)
