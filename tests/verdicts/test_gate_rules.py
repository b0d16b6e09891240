"""[[gate]] rules, and regressions that `accept` has waived."""

import pytest

from tests.lab.support import commit, git, write_suite
from tests.verdicts.landing import case

BACKEND = '[backends.x]\nrun = "true"\n'


@pytest.fixture
def gate(lab, cli):
    """attention/small is 3% slower, attention/large has tripled its memory, and sort is 20% slower."""
    for wobble in (1, 1.001, 0.999):
        for label, small, memory, sort in (("a", 1, 1, 1), ("b", 1.03, 3, 1.2)):
            large = case("attention/large", wobble)
            large.metrics.append(case("", float(memory), name="peak_memory", unit="B").metrics[0])
            others = {"attention/small": small, "sort": sort, "sort_stable": 1}
            lab.run(large, *(case(name, time * wobble) for name, time in others.items()), label=label)

    def judge(*rules):
        write_suite(BACKEND + "".join(f"[[gate]]\n{rule}\n" for rule in rules))
        done = cli("compare", "a", "b", "--fail-on-regression", 5)
        return done.code, (done.out or done.err).splitlines()[0]

    return judge


IGNORE_SORT = 'benchmark = "sort"\nignore = true'


def test_without_a_rule_memory_is_not_gated_and_the_gate_says_so(gate):
    assert gate(IGNORE_SORT) == (
        0,
        "Gate passed: none of 3 judged benchmarks is slower by 5% or more. Slower, but ignored by a [[gate]] rule: "
        "sort +20.0%. Worse, but not gated unless a [[gate]] rule names the metric: "
        "attention/large (peak_memory) +200.0%.",
    )


@pytest.mark.parametrize(
    ("rules", "code", "said"),
    [
        ([], 1, "1 benchmark slower by 5% or more: sort +20.0%"),
        (["pct = 25"], 0, "none of 4 judged benchmarks is slower by 25%"),
        (['benchmark = "sort"\npct = 25'], 0, "slower by its limit"),
        ([IGNORE_SORT, 'benchmark = "ATTENTION/*"\npct = 2'], 1, "slower by 2% or more: attention/small +3.0%."),
        ([IGNORE_SORT, 'metric = "peak_memory"'], 1, "5% or more: attention/large (peak_memory) +200.0%"),
        ([IGNORE_SORT, 'metric = "peak_memory"', 'benchmark = "large"\nignore = true'], 0, "none of 2"),
        ([IGNORE_SORT, 'benchmark = "sort"\npct = 10'], 1, "10% or more: sort +20.0%"),
        ([IGNORE_SORT, 'metric = "peak_memroy"'], 0, "Nothing here matches [[gate]] rule 2"),
        (["ignore = true"], 2, "rules ignore every benchmark"),
    ],
)
def test_the_last_rule_that_matches_holds(gate, rules, code, said):
    found, line = gate(*rules)
    assert (found, said in line) == (code, True), line


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ("percent = 2", "unknown key 'percent'"),
        ('pct = "2%"', "pct must be a number"),
        ("pct = -1", "pct must be a number"),
        ("pct = 2\nignore = true", "both pct and ignore"),
        ('benchmark = "sort"', "it needs pct"),
        ("benchmark = 1\npct = 1", "benchmark must be a name"),
    ],
)
def test_a_bad_rule_is_refused_with_its_line_by_compare_and_run(gate, cli, rule, said):
    code, line = gate("pct = 1", rule)
    assert (code, "benchhouse.toml:6" in line, said in line) == (2, True, True), line
    assert line == cli("run").err.splitlines()[0]


@pytest.fixture
def measure(cli, tmp_path_factory):
    """Commits, and lands three quiet runs of `kernel` and `other`."""

    def at_new_commit(kernel, other=1):
        sha = commit({})
        for wobble in (1, 1.001, 0.999):
            rows = f"kernel,{kernel * wobble},ms,{sha}\nother,{other * wobble},ms,{sha}\n"
            (path := tmp_path_factory.mktemp("output") / "out.csv").write_text(f"benchmark,value,unit,commit\n{rows}")
            assert cli("ingest", path).code == 0
        return sha

    return at_new_commit


def test_an_accepted_regression_passes_in_the_code_that_has_it_and_no_further(cli, measure):
    def gate(a, b):
        return cli("compare", f"commit={a}", f"commit={b}", "--fail-on-regression", 5)

    base = measure(1)
    git("switch", "-c", "idea")
    slow = measure(1.2)
    assert gate(base, slow).code == 1
    accepted = cli("accept", "HEAD", "--note", "worth it", "--format", "json")
    assert [(row["benchmark"], row["commit_sha"], row["note"]) for row in accepted.rows] == [
        ("kernel", slow, "worth it")
    ]
    assert (gate(base, slow).code, "Accepted: kernel +20.0%" in gate(base, slow).out) == (0, True)

    same, slower, elsewhere = measure(1.2), measure(1.4), measure(1.2, other=1.2)
    assert [gate(base, sha).code for sha in (same, slower, elsewhere)] == [0, 1, 1]
    assert gate(slow, slower).code == 1
    git("switch", "-c", "rival", base)
    assert gate(base, measure(1.2)).code == 1

    assert cli("accept", slow, "--undo").code == 0
    assert gate(base, slow).code == 1


def test_a_commit_that_is_not_slower_cannot_be_accepted(cli, measure):
    measure(1)
    refused = cli("accept", measure(1))
    assert (refused.code, "nothing was measured as slower there" in refused.err) == (2, True)
