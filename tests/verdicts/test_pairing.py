import pytest

from tests.verdicts.landing import case


def values(rows):
    return sorted(((row["value_a"], row["value_b"]) for row in rows), key=str)


def test_one_row_a_pair_or_a_lone_series(lab, deltas):
    for label, shift in (("a", 0), ("b", 10)):
        for backend, value in (("rust", 1.0), ("torch", 2.0)):
            twice = [case("mm", value + shift), case("mm", value + shift + 2)]
            lab.run(*twice, case(f"only {label}", value), label=label, backend=backend)
    rows = deltas()
    assert values(row for row in rows if row["benchmark"] == "mm") == [(1, 11), (2, 12), (3, 13), (4, 14)]
    lone = sorted((row["benchmark"], row["verdict"]) for row in rows if row["benchmark"] != "mm")
    assert lone == [("only a", "only_a")] * 2 + [("only b", "only_b")] * 2


@pytest.mark.parametrize("field", ["suite", "backend", "host", "device", "implementation"])
def test_a_field_that_the_selectors_set_differently_is_left_out_of_the_key(lab, deltas, field):
    for name, value in (("one", 1), ("one", 3), ("two", 5)):
        lab.run(value, **{field: name}, **({"backend": name} if field == "implementation" else {}))
    (row,) = deltas(f"{field}=one", f"{field}=two")
    assert (row["runs_a"], row["runs_b"], row["value_a"], row["value_b"], row["delta_pct"]) == (2, 1, 2, 5, 150)
    assert row["differences"] == []


def test_params_and_benchmarks_of_one_run_can_be_the_sides(lab, deltas):
    lab.run(*(case(name, size * 8 / n, {"n": n, "size": size}) for name in "xy" for n in (4, 8) for size in (1, 3)))
    rows = deltas("n=4,benchmark=x", "n=8,benchmark=y")
    assert values(rows) == [(2, 1), (6, 3)]
    assert not any(row["has_overlap"] for row in rows)


def test_two_single_runs_pair_across_fields_with_a_warning(lab, deltas):
    lab.run(1, label="a", host="laptop", tags={"rustc": "1.80", "load_before": "0.1", "os": "Linux"})
    lab.run(2, label="b", host="lab", dirty=True, tags={"rustc": "1.81", "load_before": "3", "busy": "true"})
    (row,) = deltas()
    assert row["differences"] == [
        "busy: false → true",
        "dirty: false → true",
        "host: laptop → lab",
        "rustc: 1.80 → 1.81",
    ]


def test_repeats_on_other_hosts_are_not_paired_unasked(lab, cli):
    for label, host in (("a", "laptop"), ("b", "lab")) * 2:
        lab.run(1, label=label, host=host)
    shown = cli("compare", "a", "b").out
    assert "1 only in A, 1 only in B" in shown
    assert "set it in both selectors" in shown


def test_fewer_params_pair_on_the_shared_ones_only_if_that_is_unique(lab, deltas):
    few = [case("unique", 1.0, {"ngl": 99}), case("vague", 2.0, {"ngl": 99}), case("other", 3.0, {"ngl": 99})]
    many = [case("vague", 20.0 + batch, {"ngl": 99, "batch": batch}) for batch in (1, 2)]
    lab.run(*few, label="a")
    lab.run(
        case("unique", 10.0, {"ngl": 99, "batch": 1}), *many, case("other", 30.0, {"ngl": 0, "batch": 1}), label="b"
    )
    rows = deltas()
    assert values(rows) == [(1, 10), (2, None), (3, None), (None, 21), (None, 22), (None, 30)]
    reasons = {row["benchmark"]: row["reason"] for row in rows}
    assert "params that both share" in reasons["unique"]
    assert "narrow the selectors" in reasons["vague"]


def test_sides_that_each_record_a_param_of_their_own_pair_if_most_are_shared(lab, deltas):
    shared = {"model": "7B", "ngl": 99, "threads": 4}
    lab.run(case("mostly", 1.0, shared | {"old": 0}), case("hardly", 2.0, {"threads": 4}), label="a")
    lab.run(case("mostly", 10.0, shared | {"new": 0}), case("hardly", 20.0, {"batch": 4}), label="b")
    assert values(deltas()) == [(1, 10), (2, None), (None, 20)]


def test_a_field_set_on_one_side_prefers_the_same_series(lab, deltas):
    lab.run(1, label="a")
    lab.run(2, label="b")
    lab.run(3, label="b", backend="torch")
    assert values(deltas("label=a,backend=rust", "label=b")) == [(1, 2), (None, 3)]


def test_values_in_other_units_are_never_paired(lab, deltas):
    lab.run(case("size", 1.0, unit="MB"), label="a")
    lab.run(case("size", 1000.0, unit="kB"), label="b")
    assert sorted(row["verdict"] for row in deltas()) == ["only_a", "only_b"]


def test_a_run_is_no_evidence_against_itself_or_its_own_content(lab, deltas):
    for value in (1.0, 1.01, 0.99, 1.02, 0.98, 1.0):
        lab.run(value)
    lab.run(case("work", samples=[1, 1.1, 0.9]), label="a", content_hash="same")
    lab.run(case("work", samples=[1, 1.1, 0.9]), label="b", content_hash="same")
    for sides in (("a", "a"), ("a", "b")):
        (row,) = deltas(*sides)
        assert (row["verdict"], row["delta_pct"], row["q_value"], row["has_overlap"]) == ("unsure", 0, None, True)
        assert "same measurement" in row["reason"]


def test_a_run_on_both_sides_counts_for_one(lab, deltas):
    for value in (1, 2, 9):
        lab.run(value)
    (row,) = deltas("suite=adhoc", "latest")
    assert (row["runs_a"], row["value_a"], row["value_b"], row["has_overlap"]) == (2, 1.5, 9, True)


def test_a_benchmark_named_on_one_side_pairs_with_no_other(lab, deltas):
    lab.run(case("foo", 1.0), label="a")
    lab.run(case("bar", 2.0), label="b")
    assert values(deltas("a,benchmark=foo", "b")) == [(1, None), (None, 2)]


def test_pairing_across_a_key_that_one_selector_sets_is_warned_of(lab, deltas):
    lab.run(case("mm", 1.0, {"n": 4}), label="a", host="laptop")
    lab.run(case("mm", 2.0, {"n": 8}), label="b", host="lab")
    assert deltas("a,n=4,host=laptop", "b")[0]["differences"] == ["host: laptop → lab", "n: 4 → 8"]
    assert deltas("n=4,host=laptop", "n=8,host=lab")[0]["differences"] == []
