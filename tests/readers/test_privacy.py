"""Nothing private from llama-bench output reaches any file of the warehouse."""

from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.readers.inputs import edited, fixture, read

SECRETS = ("alice", "secret-tune", "EPYC", "10.1.2.3")
PRIVATE_COLUMNS = """\
| model | CPU | rpc | notes | test | t/s |
| - | - | - | - | - | - |
| /home/alice/secret-tune.gguf | AMD EPYC | 10.1.2.3:50052 | from C:\\alice | pp8 | 1.00 ± 0.10 |
| /home/alice/other.gguf | AMD EPYC | 10.1.2.3:50052 | from C:\\alice | pp8 | 2.00 ± 0.10 |
| /home/alice/secret-tune.gguf | AMD EPYC | pp8 | 3.00 ± 0.10 |
"""


def leaks(home):
    files = [path for path in home.rglob("*") if path.is_file()]
    assert any(path.suffix == ".parquet" for path in files)
    stored = "".join(
        str(pq.read_table(path, partitioning=None).to_pylist() if path.suffix == ".parquet" else path.read_bytes())
        for path in files
    )
    return [secret for secret in SECRETS if secret in stored]


def test_no_form_leaves_a_trace_even_where_it_is_damaged(cli, home):
    texts = [fixture(f"llama-bench{form}") for form in (".json", ".csv", ".sql", "-both.log")]
    texts += [text + text[: text.rindex("secret-tune") + 11] for text in texts]
    rpc = {"gpu_info": "RPC[10.1.2.3:50052], AMD EPYC (RADV)", "model_path": "alice", "devices": "10.1.2.3:50052"}
    texts += [PRIVATE_COLUMNS, edited("llama-bench.json", lambda results: results[0].update(rpc))]
    for number, text in enumerate(texts):
        Path(str(number)).write_text(text)
    assert cli("ingest", *range(len(texts)), "--keep-source").code == 0
    assert leaks(home) == []


@pytest.mark.parametrize("flags", [[], ["--as", "go"]])
def test_other_readers_of_the_same_log_do_not_quote_it(cli, sql, home, flags):
    go = "model: /home/alice/secret-tune.gguf\n" + fixture("go.txt").replace("BenchmarkBroken", "BenchmarkEPYC")
    Path("log").write_text(go + fixture("llama-bench.md"))
    assert cli("ingest", "log", *flags).code == 0
    assert sql("SELECT line FROM diagnostics") == [{"line": 27}]
    assert leaks(home) == []


def test_the_search_for_traces_finds_them_in_a_log_that_is_not_private(cli, home):
    Path("log").write_text("/home/alice\n" + fixture("go.txt"))
    cli("ingest", "log")
    assert leaks(home) == ["alice", "EPYC"]


def test_rows_that_differ_only_in_private_values_stay_apart():
    assert [row["model_type"] for row in read(PRIVATE_COLUMNS)] == ["withheld-1", "withheld-2"]


def test_a_table_with_a_model_filename_column_is_not_llama_bench(cli, sql):
    Path("table").write_text("benchmark,value,unit,model_filename\nload,1,s,a.gguf\n")
    cli("ingest", "table")
    assert len(sql("FROM stored_sources")) == 1


@pytest.mark.parametrize("flags", [[], ["--as", "go"]])
@pytest.mark.parametrize(
    "line", ["llama_model_loader: loaded meta data from /home/alice/a.gguf", "$ ./llama-bench -v -m /home/alice/a.gguf"]
)
def test_a_log_with_only_the_stderr_or_the_command_is_private(cli, home, line, flags):
    Path("log").write_text(f"{line}\n{fixture('go.txt')}")
    assert cli("ingest", "log", *flags).code == 0
    assert leaks(home) == []


@pytest.mark.parametrize(
    "fields",
    [
        {"cpu_info": "Unreleased alice", "gpu_info": "Unreleased alice, Tesla T4"},
        {"cpu_brand": "alice"},
        {"extra": {"who": "alice"}},
        {"model_type": "alice/tune"},
        {"model": "Users\\alice\\tune"},
    ],
)
def test_what_scripts_and_integrated_gpus_repeat_is_withheld(fields):
    assert "alice" not in str(read(edited("llama-bench.json", lambda results: results[0].update(fields))))
