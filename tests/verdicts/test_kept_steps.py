"""Steps are kept between queries, and never outlive what they rest on."""

import pytest

from tests.verdicts.landing import Lab
from warehouse.analysis import kept_steps


@pytest.fixture
def searched(monkeypatch):
    """The suites whose series have been searched."""
    suites, search = [], kept_steps.search_steps

    def searching(database):
        suites.extend(database.query("SELECT DISTINCT suite FROM chosen ORDER BY suite").column("suite"))
        return search(database)

    monkeypatch.setattr(kept_steps, "search_steps", searching)
    return suites


def test_only_a_place_that_has_changed_is_searched_again(cli, home, searched):
    def is_as_the_command_finds():
        return cli("sql", "FROM changes", "--format", "json").rows == cli("changes", "--all", "--format", "json").rows

    lab = Lab(home)
    for depth in range(10):
        for suite in ("busy", "quiet"):
            last = lab.commit(depth, (1 if depth < 6 else 2) + depth % 3 / 100, suite=suite)
    lab.land()
    assert is_as_the_command_finds() and searched == ["busy", "quiet"]
    lab.commit(10, 2.1, suite="busy")
    lab.land()
    assert is_as_the_command_finds() and searched[2:] == ["busy"]
    for change in (("accept", "c6", "--suite", "quiet"), ("forget", last)):
        assert cli(*change).code == 0
        assert is_as_the_command_finds()
    assert searched[3:] == ["quiet", "quiet"]
    next((home.parent / "cache/steps").rglob("*.json")).write_text("[{")
    assert is_as_the_command_finds() and len(searched) == 6
