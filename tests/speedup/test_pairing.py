"""Which names pair. Every example is a suite of its own in one warehouse."""

import pytest

from tests.speedup.inputs import criterion_text, entry, land_together, pytorch_json
from warehouse.loading.run import Run
from warehouse.store.database import Database

# PyTorch's name and n_points, Criterion's id, and the benchmark and size that they pair as.
PAIRS = [
    ("forward_pass_200", None, "forward_pass/lffn_mlp/200", "forward_pass", "200"),
    ("forward_pass_200", 200, "forward_pass/lffn_mlp/200", "forward_pass", "200"),
    ("forward_pass", 200, "forward_pass/lffn_mlp/200", "forward_pass", "200"),
    ("LFFN-MLP Forward", 200, "forward_pass/lffn_mlp/200", "forward_pass", "200"),
    ("pde_residual", 1000, "pde_residual/analytical/1000", "pde_residual", "1000"),
    ("training_step", 200, "training_step/200", "training_step", "200"),
    ("training_100_epochs", None, "training/100_epochs", "training_100_epochs", None),
    ("training_100_epochs", 200, "training/100_epochs", "training_100_epochs", "200"),
    ("data_generation", 500, "data_generation/500", "data_generation", "500"),
    ("data_generation", 500, "data_generation/synthesize/500", "data_generation", "500"),
    ("wave_number", None, "wave_number/calculate_k", "calculate_k", None),
    ("calculate_k", None, "calculate_k", "calculate_k", None),
    ("mse_loss_1000", None, "mse/1000", "mse_loss", "1000"),
    ("matmul_256", None, "matmul/256", "matmul", "256"),
    # A size that holds 100 is no epoch count, and an epoch count is no size.
    ("training_step", 1000, "training_step/1000", "training_step", "1000"),
    ("training_step", 100, "training_step/100", "training_step", "100"),
    ("training_10_epochs", 1000, "training/10_epochs/1000", "training_10_epochs", "1000"),
    # Other spellings of one thing.
    ("calculate_k", None, "wave_number", "calculate_k", None),
    ("train_step", 8, "training/single_step/8", "training_step", "8"),
    ("train_100_epochs", 8, "training_loop/100_epochs/8", "training_100_epochs", "8"),
    ("data_gen", 8, "generate_data/8", "data_generation", "8"),
    ("compute_pde_residual", 8, "pde_residual/8", "pde_residual", "8"),
    ("Matmul/256", None, "matmul/256", "matmul", "256"),
    ("MatMul", 256, "mat_mul/256", "matmul", "256"),
    ("softmax", 200, "softmax/n=200", "softmax", "200"),
    ("softmax n=200", None, "softmax/200", "softmax", "200"),
    ("Softmax (200 points)", None, "softmax/200", "softmax", "200"),
    ("softmax", 1000000, "softmax/1_000_000", "softmax", "1000000"),
    ("matmul_256x256", None, "matmul/256x256", "matmul", "256x256"),
    ("matmul_256x256", 65536, "matmul/256x256", "matmul_256x256", "65536"),
    ("layers_4", 200, "layers_4/200", "layers_4", "200"),
    ("layers_4/200", None, "layers_4/200", "layers_4", "200"),
    ("matmul_256_f32", None, "matmul/f32/256", "matmul_f32", "256"),
    ("tests/bench.py::test_sort[64]", None, "BM_sort/64/min_time:0.5/real_time", "sort", "64"),
    ("sort", 64, "BenchmarkSort/size=64-8", "sort", "64"),
    ("sort", None, "BenchmarkSort-8", "sort", None),
    ("mlp_256_layernorm", None, "mlp/layernorm/256", "mlp_layernorm", "256"),
    ("gelu_1k", 1000, "gelu/1000", "gelu", "1000"),
    ("gelu_4K", 4096, "gelu/4096", "gelu", "4096"),
    ("gelu_1k", 1000, "gelu/1k", "gelu", "1000"),
    ("pytorch_relu", 8, "relu_cpu/rust/8", "relu", "8"),
    ("свёртка", 8, "Свёртка/8", "свёртка", "8"),
]
STRANGERS = [
    ("forward_pass", 200, "forward_backward/200", "no such name"),
    ("forward_pass", 200, "lffn_backward/200", "no such name"),
    ("forward_pass", 200, "lffn/backward/200", "no such name"),
    ("llama_135m", 8, "llama/8", "no such name"),
    ("mse_loss", 200, "rmse/200", "no such name"),
    ("mse_loss", 200, "mse_loss_backward/200", "no such name"),
    ("matmul_f32", 256, "matmul_f64/256", "no such name"),
    ("conv_forward", 8, "linear/forward/8", "no such name"),
    ("matmul/f32", 8, "matmul/f64/8", "no such name"),
    ("training_100_epochs", 1000, "training/10_epochs/1000", "no such name"),
    ("gemm_1_23", 8, "gemm/12/3/8", "no such name"),
    ("dropout_0.5", 8, "dropout/0.1/8", "no such name"),
    ("свёртка", 8, "сумма/8", "no such name"),
    ("matmul", 256, "matmul/512", "other sizes only"),
    ("matmul", 256, "matmul", "other sizes only"),
]
# Several cases a side, and the names that pair.
CROWDS = {
    "epoch counts keep their sizes apart": (
        [entry("training_100_epochs", 200), entry("training_100_epochs", 1000)],
        ["training_100_epochs/200", "training_100_epochs/1000"],
        [("training_100_epochs", "training_100_epochs/200"), ("training_100_epochs", "training_100_epochs/1000")],
    ),
    "one case without a size is not guessed to be one of two": (
        [entry("training_100_epochs", 200), entry("training_100_epochs", 1000)],
        ["training/100_epochs"],
        [],
    ),
    "variants of a group each pair with the plain name": (
        [entry("matmul", 8)],
        ["matmul/blocked/8", "matmul/naive/8"],
        [("matmul", "matmul/blocked/8"), ("matmul", "matmul/naive/8")],
    ),
    "a variant with a partner of its own leaves the plain name alone": (
        [entry("matmul", 8), entry("matmul_f64", 8)],
        ["matmul/f64/8"],
        [("matmul_f64", "matmul/f64/8")],
    ),
    "equal names go before aliases": (
        [entry("lffn_forward", 8), entry("mlp_forward", 8)],
        ["lffn_forward/8", "mlp_forward/8"],
        [("lffn_forward", "lffn_forward/8"), ("mlp_forward", "mlp_forward/8")],
    ),
    "names that differ in signs alone pair as written": (
        [entry("a+b"), entry("a-b")],
        ["a+b", "a-b"],
        [("a+b", "a+b"), ("a-b", "a-b")],
    ),
    "a name reported twice on one side gives two rows": ([entry("sum")], ["sum", "sum"], [("sum", "sum")] * 2),
    "a name reported twice on both sides pairs in order": ([entry("sum")] * 2, ["sum", "sum"], [("sum", "sum")] * 2),
}


@pytest.fixture(scope="module")
def views(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairing")
    suites = {str(case[:3]): ([entry(*case[:2])], [case[2]]) for case in PAIRS + STRANGERS}
    runs = [
        (Run(f"{number}-{side}", "invocation", suite=suite), text)
        for number, (suite, (entries, ids, *_)) in enumerate((suites | CROWDS).items())
        for side, text in enumerate((pytorch_json(*entries), criterion_text(*ids)))
    ]
    land_together(folder / "home", runs)
    with Database(folder / "home") as database:
        pairs = list(database.query("FROM rust_vs_pytorch"))
        unpaired = list(database.query("FROM speedup_unpaired('pytorch', 'rust')"))
    return lambda suite: ([row for row in rows if row["suite"] == suite] for rows in (pairs, unpaired))


@pytest.mark.parametrize("case", PAIRS, ids=str)
def test_one_benchmark_under_two_names_pairs(views, case):
    pairs, unpaired = views(str(case[:3]))
    assert [(row["benchmark"], row["size"], row["speedup"]) for row in pairs] == [(*case[3:], pytest.approx(2))]
    assert (pairs[0]["baseline_name"], pairs[0]["contender_name"], pairs[0]["params"]) == (case[0], case[2], {})
    assert not unpaired


@pytest.mark.parametrize("case", STRANGERS, ids=str)
def test_different_benchmarks_stay_apart_and_are_listed(views, case):
    pairs, unpaired = views(str(case[:3]))
    assert not pairs
    assert sorted((row["side"], row["name"], row["reason"]) for row in unpaired) == [
        ("baseline", case[0], case[3]),
        ("contender", case[2], case[3]),
    ]


@pytest.mark.parametrize("crowd", CROWDS)
def test_among_several_candidates(views, crowd):
    entries, ids, expected = CROWDS[crowd]
    pairs, unpaired = views(crowd)
    assert [(row["baseline_name"], row["contender_name"]) for row in pairs] == expected
    shown = {row[name] for row in pairs for name in ("baseline_name", "contender_name")}
    assert shown | {row["name"] for row in unpaired} == {*ids, *(case["name"] for case in entries)}
