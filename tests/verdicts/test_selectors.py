from datetime import timedelta

import pytest

from tests.lab.support import commit, git
from tests.verdicts.landing import START, case
from warehouse.errors import InputError
from warehouse.selectors import selector_of

FULL = "3f2a91c07be54d1a9c0e6f1b2d3c4e5f60718293"


@pytest.fixture
def side(sql):
    def select(selector):
        ids = [row["run_id"] for row in sql("FROM selected_runs($1)", selector)]
        assert len(ids) == len(set(ids))
        return set(ids)

    return select


@pytest.fixture
def in_repository():
    commit({"README": "kernels"})
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    git("tag", "v2.x")


def test_a_word_is_a_run_id_its_start_or_a_label(lab, side):
    one = lab.run(1, run_id="abcd1111")
    two = lab.run(1, run_id="abcd2222", label="it's, tuned")
    assert side("abcd1111") == side("abcd1") == side("run_id=abcd1") == {one}
    assert side("it's, tuned") == side("label=it's, tuned") == {two}


@pytest.mark.parametrize("label", ["m=1,n=2", "m=1, n=2,k=3", "a,b,ref=c", r"back\,slash"])
def test_a_value_may_look_like_terms(lab, side, label):
    lab.run(1, label="m=1")
    wanted = lab.run(1, label=label)
    assert side(selector_of({"label": label, "status": "ok"})) == {wanted}


def test_clean_and_dirty_runs_of_a_job_are_never_one_side(lab, side):
    clean = {lab.commit(1, 10, branch="main") for _ in range(2)}
    edited = {lab.commit(1, 15, branch="main", dirty=True, edits="same") for _ in range(2)}
    only_edited = lab.commit(1, 15, branch="main", dirty=True, backend="other")
    assert side("ref=main") == side("commit=c1") == clean | {only_edited}
    assert side("backend=rust") == side("commit=c1,backend=rust,dirty=true") == edited
    clean.add(lab.commit(1, 10, branch="main"))
    assert side("backend=rust") == clean
    # The two sides of --against, in which the clean one happened to run last.
    tuned, _ = (lab.commit(1, 10, dirty=dirty, invocation_id="against") for dirty in (True, False))
    assert side("latest") == {tuned}


def test_a_commit_that_was_not_measured_is_told_from_those_that_were(lab, side):
    lab.run(1, commit_sha=FULL)
    with pytest.raises(InputError, match=rf"(?s)run --ref REF.*commit={FULL[:10]} "):
        side("ref=feature")


def test_a_word_with_two_meanings_lists_them(lab, side):
    lab.run(1, run_id="abcd1111")
    lab.run(1, run_id="abcd2222", label="latest")
    lab.run(1, label="abcd1")
    with pytest.raises(InputError, match="run abcd1111 or run abcd2222"):
        side("abcd")
    with pytest.raises(InputError, match="a label or run abcd1111"):
        side("abcd1")
    with pytest.raises(InputError, match="a label or a recent invocation"):
        side("latest")


def test_a_label_may_look_like_terms_unless_they_match_other_runs(lab, side):
    labelled = lab.run(1, label="unroll=4")
    assert side("unroll=4") == {labelled}
    lab.run(case("work", 1.0, {"unroll": 4}))
    with pytest.raises(InputError, match="KEY=VALUE terms or a label"):
        side("unroll=4")
    assert side("label=unroll=4") == {labelled}


def test_latest_counts_invocations_back_within_the_newest_suite(lab, side):
    oldest = lab.run(1, suite="kernels")
    lab.run(1, suite="other")
    rust = lab.run(1, suite="kernels", invocation_id="nightly")
    torch = lab.run(1, suite="kernels", invocation_id="nightly", backend="torch")
    assert side("latest") == side("latest~0") == {rust, torch}
    assert side("latest~1") == {oldest}
    assert side("latest,backend=torch") == {torch}
    with pytest.raises(InputError, match="no run matches"):
        side("latest~2")


def test_dirty_runs_are_repeats_only_with_the_same_edits(lab, side):
    lab.commit(1, 5, dirty=True, edits="first")
    second = {lab.commit(1, 15, dirty=True, edits="second") for _ in range(2)}
    assert side("dirty=true") == second
    unrecorded = {lab.commit(1, 15, dirty=True, invocation_id="one flow") for _ in range(2)}
    assert side("dirty=true") == unrecorded
    assert side("edits=second") == second


def test_every_plain_column_of_runs_can_be_selected_on(lab, sql):
    lab.run(1)
    fields = {"flow_run_id": "f", "duration_s": 1.5, "label": "l", "exit_code": 0, "error": "e", "branch": "b"}
    fields |= {
        "baseline_branch": "m",
        "dirty": True,
        "edits": "e",
        "failed_command": "run",
        "device_id": "0",
        "source": "s",
        "content_hash": "h",
    }
    run_id = lab.commit(3, 1, **fields)
    (run,) = sql("FROM runs WHERE run_id = $1", run_id)
    terms = [f"{key}={value}" for key, value in run.items() if not isinstance(value, dict | list)]
    assert sql("FROM selector_matches($1)", ",".join(terms)) == [{"run_id": run_id, "case_terms": []}]


def test_terms_match_tags_matrix_values_params_and_benchmarks(lab, sql, side):
    tagged = lab.run(case("mm", 1.0, {"n": 1}), case("mm", 2.0, {"n": 2}), case("add", 3.0), tags={"side": "a"})
    swept = lab.run(case("mm", 4.0), matrix={"n": "2"}, tags={"side": "b"})

    def values(selector):
        return sorted(row["value"] for row in sql("FROM selected_results($1)", selector))

    assert side("side=a") == {tagged}
    assert side("n=2") == {tagged, swept}
    assert values("n=2") == [2, 4]
    assert values("side=a, benchmark=mm") == [1, 2]


def test_a_column_wins_over_a_param_of_its_name(lab, side):
    by_param = lab.run(case("mm", 1.0, {"backend": "cuda"}))
    assert side("backend=cuda") == {by_param}
    by_column = lab.run(1, backend="cuda")
    assert side("backend=cuda") == {by_column}


def test_a_side_is_the_ok_runs_at_the_newest_commit(lab, side):
    repeats = {lab.commit(9, 1), lab.commit(9, 1)}
    lab.commit(9, 1, status="failed")
    lab.commit(10, 1, status="timeout")
    lab.commit(4, 1, commit_time=START + timedelta(days=9))
    lab.run(1, started_at=START - timedelta(days=1))
    assert side("suite=adhoc") == repeats


def test_without_depth_a_rerun_does_not_make_a_commit_new(lab, side):
    lab.run(1, commit_sha="v1")
    newest = lab.run(1, commit_sha="v2")
    lab.run(1, commit_sha="v1")
    assert side("suite=adhoc") == {newest}


def test_runs_with_no_commit_count_as_one(lab, side):
    lab.commit(1, 1)
    assert {lab.run(1), lab.run(2)} == side("suite=adhoc")


def test_a_hash_may_be_abbreviated_on_either_side_but_other_names_may_not(lab, side):
    both = {lab.run(1, commit_sha=FULL), lab.run(1, commit_sha=FULL[:7])}
    first = lab.commit(1, 1)
    lab.commit(10, 1)
    assert side(f"commit={FULL}") == side("commit_sha=3f2a") == side("ref=3f2a91c07") == both
    assert side("commit=c1") == {first}


def test_content_that_landed_twice_is_no_repeat(lab, side):
    lab.run(1, content_hash="same", label="first")
    again = lab.run(1, content_hash="same", label="again")
    other_part = lab.run(1, content_hash="same", input_part=1)
    assert side("suite=adhoc") == {again, other_part}


@pytest.mark.parametrize("selector", ["", "nothing", "host=elsewhere", "=", "a=b,", "latest~x", "%", "'; --"])
def test_no_match_lists_the_newest_runs(lab, side, selector):
    run_id = lab.run(1)
    with pytest.raises(InputError, match=f"(?s)no run matches.*{run_id}"):
        side(selector)


@pytest.mark.parametrize(
    ("word", "is_advised"),
    [(word, True) for word in ("main", "origin/main", "v2.x", "HEAD")]
    + [(word, False) for word in ("latest~3", "host=main", "typo", "missing.csv", "/no/such/file")],
)
@pytest.mark.usefixtures("in_repository")
def test_a_bare_branch_name_is_answered_with_how_to_write_it(lab, cli, word, is_advised):
    lab.run(1)
    refused = cli("compare", word, "latest")
    assert (refused.code, f"write ref={word}" in refused.err) == (2, is_advised)


@pytest.mark.usefixtures("in_repository")
def test_a_label_wins_over_a_branch_of_its_name(lab, cli):
    labelled = lab.run(1, label="main")
    lab.run(1)
    assert [row["run_id"] for row in cli("runs", "main", "--format", "json").rows] == [labelled]


def test_an_empty_warehouse_and_a_failed_run_are_named_as_the_cause(lab, side):
    with pytest.raises(InputError, match="warehouse is empty"):
        side("latest")
    run_id = lab.run(1, status="timeout")
    with pytest.raises(InputError, match=rf"{run_id} \(timeout\)"):
        side("latest")


@pytest.mark.parametrize("has_results", [False, True])
def test_a_mistyped_selector_is_never_an_empty_answer(lab, sql, has_results):
    lab.run(*[1] * has_results, label="a")
    for call in ("selected_results('typo')", "ab_delta('a', 'typo')", "ab_summary('typo', 'a')", "ab_ops('a', 'typo')"):
        with pytest.raises(InputError, match='no run matches "typo"'):
            sql(f"FROM {call}")


def test_failed_runs_are_those_at_the_sides_commit_or_after_it(lab, sql):
    lab.commit(1, status="failed")
    lab.commit(2, case("mm", 1.0))
    failed = {lab.commit(2, status="timeout"), lab.commit(3, status="failed")}
    elsewhere = lab.commit(3, status="failed", backend="torch")
    assert {row["run_id"] for row in sql("FROM failed_runs('suite=adhoc')")} == {*failed, elsewhere}
    assert {row["run_id"] for row in sql("FROM failed_runs('benchmark=mm')")} == failed


@pytest.mark.parametrize(("short", "long"), [("1000", "10001"), ("b4100", "b41002"), ("20250101", "202501012")])
def test_a_build_number_is_not_short_for_a_longer_one(lab, side, short, long):
    first, second = lab.run(1, commit_sha=short), lab.run(2, commit_sha=long)
    assert side(f"commit={short}") == {first}
    assert side(f"commit={long}") == side("suite=adhoc") == {second}


@pytest.mark.parametrize("key", ["commit", "ref", "run_id"])
def test_an_abbreviation_that_fits_two_lists_them(lab, cli, side, key):
    for name in ("abcd111f", "abcd222f"):
        lab.run(1, commit_sha=name, run_id=name)
    outcome = cli("compare", f"{key}=abcd", "latest")
    assert (outcome.code, "abcd111f or" in outcome.err, "abcd222f" in outcome.err) == (2, True, True)
    assert side(f"{key}=abcd1") == {"abcd111f"}
