"""Writing and rewriting the site's folder."""

import time

import pytest

from tests.dashboard.sites import all_text, build, reachable
from tests.dashboard.test_content import keep_log
from warehouse.reports.dashboard import comparisons, runs, series
from warehouse.reports.dashboard.site import FILES, GRACE_S


def files(folder):
    return {path.name for path in (folder / FILES).iterdir()}


def test_the_default_folder_is_in_the_home(cli, home):
    assert cli("dashboard").out == f"{home / 'dashboard' / 'index.html'}\n"


@pytest.mark.parametrize("in_the_way", ["site/index.html", "site", f"site/{FILES}"])
def test_someone_elses_file_is_not_replaced(cli, tmp_path, in_the_way):
    (theirs := tmp_path / in_the_way).parent.mkdir(exist_ok=True)
    theirs.write_text("mine")
    outcome = cli("dashboard", "--out", "site")
    assert outcome.code == 2 and "Choose another folder" in outcome.err
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_a_prefect_address_must_be_one(cli):
    outcome = cli("dashboard", "--prefect-url", "localhost:4200")
    assert outcome.code == 2 and "http://127.0.0.1:4200" in outcome.err


def test_old_files_outlive_a_rebuild_for_a_while_and_others_for_ever(lab, home, tmp_path, monkeypatch):
    old = reachable(build(home, tmp_path))
    for name in ("CNAME", f"{FILES}/notes.js"):
        (tmp_path / name).write_text("mine")
    lab.run(1)
    lab.land()
    new = reachable(build(home, tmp_path))
    assert old - new and old <= files(tmp_path)
    later = time.time() + GRACE_S + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert reachable(build(home, tmp_path)) == new
    assert not (old - new) & files(tmp_path)
    assert (tmp_path / "CNAME").read_text() == (tmp_path / FILES / "notes.js").read_text() == "mine"


def test_a_build_that_is_interrupted_leaves_the_last_site_whole(lab, home, tmp_path, monkeypatch):
    index = build(home, tmp_path)
    before = index.read_text(), reachable(index)
    lab.run(1)
    lab.land()

    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(runs, "write", interrupt)
    with pytest.raises(KeyboardInterrupt):
        build(home, tmp_path)
    assert (index.read_text(), reachable(index)) == before


def test_secrets_go_at_once(lab, cli, home, tmp_path):
    failed, forgotten = lab.run(status="failed", error="token ERROR-SECRET"), lab.run(1)
    lab.land()
    keep_log(home, failed, "token LOG-SECRET")
    keep_log(home, forgotten, "token FORGOTTEN-SECRET")
    index = build(home, tmp_path)
    assert all(f"{kind}-SECRET" in all_text(index) for kind in ("ERROR", "LOG", "FORGOTTEN"))
    assert cli("forget", forgotten).code == 0
    assert "FORGOTTEN-SECRET" not in all_text(build(home, tmp_path))
    assert cli("dashboard", "--out", tmp_path).code == 0
    assert "-SECRET" not in all_text(index)


def test_forget_takes_a_runs_log_and_error_out_of_the_homes_site(lab, cli, home):
    kept, forgotten = lab.run(1), lab.run(status="failed", error="token FORGOTTEN-ERROR")
    lab.land()
    keep_log(home, kept, "KEPT-LOG")
    keep_log(home, forgotten, "FORGOTTEN-LOG")
    cli("dashboard", "--logs")
    index = home / "dashboard" / "index.html"
    assert all(text in all_text(index) for text in ("KEPT-LOG", "FORGOTTEN-LOG", "FORGOTTEN-ERROR"))
    assert cli("forget", forgotten).code == 0
    assert ("KEPT-LOG" in all_text(index), "FORGOTTEN" in all_text(index)) == (True, False)


def test_a_rebuild_redoes_only_what_changed_and_equals_a_fresh_build(lab, cli, home, tmp_path, monkeypatch):
    for depth in range(10):
        for suite in ("busy", "quiet"):
            lab.commit(depth, (1 if depth < 6 else 2) + depth % 3 / 100, suite=suite)
    lab.land()
    build(home, tmp_path / "kept")
    searched, compared = [], []
    search, compare = series.search_steps, comparisons.compare

    def searching(database):
        searched.extend(database.query("SELECT DISTINCT suite FROM chosen").column("suite"))
        return search(database)

    monkeypatch.setattr(series, "search_steps", searching)
    monkeypatch.setattr(comparisons, "compare", lambda *sides: compared.append(sides) or compare(*sides))
    lab.commit(10, 2, suite="busy")
    lab.land()
    build(home, tmp_path / "kept")
    assert (searched, len(compared)) == (["busy"], 2)
    assert cli("accept", "c6", "--suite", "quiet").code == 0
    next((tmp_path / "kept").rglob("results-*.js")).unlink()
    assert reachable(build(home, tmp_path / "kept")) == reachable(build(home, tmp_path / "fresh"))


def test_a_damaged_state_file_only_costs_time(home, tmp_path):
    before = reachable(build(home, tmp_path))
    (tmp_path / FILES / "benchhouse-state.json").write_text("<<<<<<< HEAD")
    assert reachable(build(home, tmp_path)) == before
