"""Writing and rewriting the site's folder."""

import pytest

from tests.dashboard.sites import all_text, build, keep_log, reachable, written_keys
from tests.verdicts.landing import case
from warehouse.reports.dashboard import snapshot
from warehouse.reports.dashboard.site import FILES


def files(folder):
    return {f"{FILES}/{path.name}" for path in (folder / FILES).iterdir()}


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


@pytest.mark.parametrize("flags", [("--serve", "--out", "site"), ("--port", 8000), ("--bind", "127.0.0.1")])
def test_serving_and_writing_have_their_own_flags(cli, flags):
    outcome = cli("dashboard", *flags)
    assert outcome.code == 2 and "--serve" in outcome.err


def test_a_new_site_replaces_its_own_files_and_no_others(lab, home, tmp_path):
    old = reachable(build(home, tmp_path))
    for name in ("CNAME", f"{FILES}/notes.js"):
        (tmp_path / name).write_text("mine")
    lab.run(1)
    lab.land()
    new = reachable(build(home, tmp_path))
    assert old - new and not (old - new) & files(tmp_path)
    assert (tmp_path / "CNAME").read_text() == (tmp_path / FILES / "notes.js").read_text() == "mine"


@pytest.mark.slow
def test_a_build_that_is_interrupted_leaves_the_last_site_whole(lab, home, tmp_path, monkeypatch):
    index = build(home, tmp_path)
    before = index.read_text(), reachable(index)
    lab.run(1)
    lab.land()

    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(snapshot, "_within_budget", interrupt)
    with pytest.raises(KeyboardInterrupt):
        build(home, tmp_path)
    assert (index.read_text(), reachable(index)) == before


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_many_series_share_a_few_files(lab, home, tmp_path):
    for depth in range(2):
        lab.commit(depth, *(case(f"kernel {number}", 1.5 + depth) for number in range(3000)))
    lab.land()
    index = build(home, tmp_path)
    assert len(written_keys(index, "trend")) == 3000
    assert len(files(tmp_path)) < 40


def test_a_backfill_does_not_push_out_last_nights_log(lab, home, tmp_path, monkeypatch):
    monkeypatch.setitem(snapshot.MOST, "details", 2)
    night = lab.commit(9, 1, trigger="schedule")
    backfilled = [lab.commit(depth, 1, trigger="backfill") for depth in range(4)]
    lab.land()
    assert written_keys(build(home, tmp_path), "details") == {night, backfilled[-1]}
