import math
from datetime import UTC, datetime
from pathlib import Path

import pytest
from scipy import stats

import benchhouse
from flows.suite.loading import load_suite
from tests.speedup.inputs import criterion_text, entry, land_together, pytorch_json, write
from warehouse.loading.run import Run


def land(text, **flags):
    return benchhouse.ingest(write("input", text), **flags)[0].run_id


def land_as_flow(home, run_id, text, **fields):
    land_together(home, [(Run(run_id, run_id, trigger="manual", **fields), text)])


def day(number):
    return datetime(2026, 3, number, tzinfo=UTC)


def test_each_series_comes_from_its_newest_ok_run(home, sql):
    torch = land(pytorch_json(entry("a", ms=8), entry("b", ms=8)))
    newer = land(criterion_text(("a", 2)), at=day(2))
    older = land(criterion_text(("a", 1), ("b", 4)), at=day(1))
    land_as_flow(home, "failed", criterion_text(("a", 8)), status="failed", started_at=day(3))
    rows = sql("FROM rust_vs_pytorch")
    assert [(row["benchmark"], row["speedup"], row["contender_run_id"]) for row in rows] == [
        ("a", 4, newer),
        ("b", 2, older),
    ]
    assert sql("SELECT speedup FROM speedup('pytorch', 'rust', run_ids := $1)", [torch, older]) == [
        {"speedup": 8},
        {"speedup": 2},
    ]
    assert sql("SELECT run_id, side FROM speedup_runs('pytorch', 'rust')") == [
        {"run_id": torch, "side": "baseline"},
        {"run_id": older, "side": "contender"},
        {"run_id": newer, "side": "contender"},
    ]


def test_pairs_stay_within_a_suite_host_and_device(sql):
    land(pytorch_json(entry("a")))
    for flags in ({"suite": "other"}, {"host": "other"}, {"device": "cuda"}):
        land(criterion_text("a"), **flags)
    assert sql("FROM rust_vs_pytorch") == []
    reasons = sql("SELECT reason FROM speedup_unpaired('pytorch', 'rust')")
    assert reasons == [{"reason": "nothing from the other side in this suite, host and device"}] * 4


def test_a_param_on_one_side_gives_a_row_for_each_value_and_shared_ones_must_agree(home, sql):
    for threads, ms in (("1", 8), ("4", 2)):
        text = pytorch_json(entry("a", ms=ms, dtype="f32"))
        land_as_flow(home, threads, text, backend="torch-cpu", implementation="pytorch", matrix={"threads": threads})
    land("benchmark,value,unit,dtype\na,1,ms,f32\na,3,ms,f64\n", backend="rust")
    rows = sql("FROM rust_vs_pytorch")
    assert [(row["params"], row["speedup"], row["shares_partner"]) for row in rows] == [
        ({"dtype": "f32", "threads": "1"}, 8, False),
        ({"dtype": "f32", "threads": "4"}, 2, False),
    ]
    assert sql("SELECT params, reason FROM speedup_unpaired('torch-cpu', 'rust')") == [
        {"params": {"dtype": "f64"}, "reason": "other params or unit"}
    ]


def test_a_backend_can_stand_against_the_rest_of_its_implementation(home, sql):
    for backend, ms in (("eager", 6), ("compiled", 2)):
        land_as_flow(home, backend, pytorch_json(entry("a", ms=ms)), backend=backend, implementation="pytorch")
    assert sql("SELECT speedup FROM speedup('pytorch', 'compiled')") == [{"speedup": 3}]
    assert sql("SELECT speedup FROM speedup('eager', 'pytorch')") == [{"speedup": 3}]


def test_rates_pair_the_right_way_up_and_other_quantities_are_listed(sql):
    land("benchmark,value,unit,backend\ngen,10,tokens/s,old\ngen,40,tokens/s,new\nsize,5,B,old\nsize,9,B,new\n")
    assert sql("SELECT benchmark, speedup, verdict FROM speedup('old', 'new')") == [
        {"benchmark": "gen", "speedup": 4, "verdict": "faster"}
    ]
    assert sql("SELECT DISTINCT name, reason FROM speedup_unpaired('old', 'new')") == [
        {"name": "size", "reason": "not a time or a rate above zero"}
    ]


def test_intervals_join_both_sides_on_a_log_scale(sql):
    samples = [3.8, 4.1, 4.3, 3.9, 4.0, 3.9]
    land(pytorch_json(entry("a", samples_ms=samples), entry("b", samples_ms=samples)))
    land(criterion_text("a", "b", margin=0.03))
    margin = stats.t.ppf(0.975, 5) * stats.sem(samples) / 4
    below, above = math.hypot(margin, math.log(1.03)), math.hypot(margin, math.log(0.97))
    pair = sql("FROM rust_vs_pytorch")[0]
    assert (pair["speedup_low"], pair["speedup_high"]) == pytest.approx((2 / math.exp(below), 2 * math.exp(above)))
    [total] = sql("FROM speedup_summary('pytorch', 'rust')")
    assert total["speedup_low"] == pytest.approx(2 / math.exp(below / math.sqrt(2)))


def test_a_gap_within_the_noise_or_a_small_one_has_no_winner(sql):
    noisy = {"samples_ms": [1, 7, 2, 6, 3, 5]}
    land(pytorch_json(entry("clear"), entry("noisy", **noisy), entry("small"), entry("tie"), entry("worse")))
    land(criterion_text(("clear", 3.5), ("noisy", 3), ("small", 3.9), ("tie", 4), ("worse", 4.5)))
    rows = sql("FROM rust_vs_pytorch")
    assert [row["verdict"] for row in rows] == ["faster", "unsure", "unsure", "unsure", "slower"]
    assert [row["benchmark"] for row in rows if row["speedup_low"]] == ["noisy"]
    [total] = sql("FROM speedup_summary('pytorch', 'rust')")
    assert [total[key] for key in ("pairs", "faster", "slower", "unsure", "speedup_low")] == [5, 1, 1, 3, None]


def test_a_flow_brings_its_aliases_and_the_project_overrules_them(home, sql):
    land(pytorch_json(entry("attention", 8, ms=4), entry("norm", 8, ms=6)), suite="s")
    land_as_flow(home, "flow", criterion_text("sdpa/flash/8"), suite="s", aliases={"SDPA": "attention"})
    assert sql("SELECT benchmark, speedup FROM rust_vs_pytorch") == [{"benchmark": "attention", "speedup": 2}]
    write("benchhouse.toml", '[aliases]\nnorm = ["sdpa", "it\'s"]\n')
    assert sql("SELECT benchmark, speedup FROM rust_vs_pytorch") == [{"benchmark": "norm", "speedup": 3}]


def test_the_projects_aliases_reach_ingested_runs_in_the_command_and_in_sql(cli):
    land(pytorch_json(entry("attention", 8)))
    land(criterion_text("rust_sdpa_cpu/8"))
    write("benchhouse.toml", '[aliases]\nself_attention = ["attention", "rust_sdpa_cpu"]\n')
    for command in (["speedup"], ["sql", "FROM rust_vs_pytorch"]):
        [row] = cli(*command, "--format", "json").rows
        assert (row["benchmark"], row["matched_by"]) == ("self_attention", "alias")
    assert benchhouse.connect().sql("SELECT speedup FROM rust_vs_pytorch").fetchall() == [(2,)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_suite_file_that_a_flow_takes_serves_queries_too(cli, encoding):
    land(pytorch_json(entry("attention", 8)))
    land(criterion_text("sdpa/8"))
    Path("benchhouse.toml").write_text('name = "s"\naliases.attention = "sdpa"\nbackends.b.run = "true"\n', encoding)
    assert load_suite(Path("benchhouse.toml")).aliases == {"attention": ["sdpa"]}
    assert [row["matched_by"] for row in cli("speedup", "--format", "json").rows] == ["alias"]


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ("[aliases", "not valid TOML"),
        ("[aliases]\na = 1", "a list of names"),
        ('[aliases]\na = ["x"]\nb = ["x"]', "under both a and b"),
    ],
)
def test_bad_aliases_are_an_error(cli, toml, cause):
    write("benchhouse.toml", toml)
    outcome = cli("speedup")
    assert outcome.code == 2
    assert "benchhouse.toml" in outcome.err and cause in outcome.err
