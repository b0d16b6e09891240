"""Which values are secrets, and that `ingest` keeps none."""

import json
from pathlib import Path

import pytest

from warehouse.errors import RunError
from warehouse.masking import Mask, masked, secrets_in_command


@pytest.mark.parametrize(
    ("name", "value", "is_secret"),
    [
        ("HF_TOKEN", "hf_madeUp", True),
        ("npm_config__authToken", "madeUpValue", True),
        ("PGPASSWORD", "123456", True),
        ("AWS_SECRET_ACCESS_KEY", "made/up+value", True),
        ("OPENAI_KEY", "sk-madeUp0123456789abc", True),
        ("ALERTS", "https://hooks.slack.com/services/T0/B0/madeUp", True),
        ("SERVICE_KEY", "madeUpWithoutAnyDigit", True),
        ("DB_PASSWORD", "benchmark", False),
        ("SORT_KEY", "timestamp_descending", False),
        ("TOKENIZERS_PARALLELISM", "disabled", False),
        ("EOS_TOKEN", "128009", False),
        ("SORT_KEY", "matmul", False),
        ("SSH_AUTH_SOCK", "/tmp/agent.1", False),
        ("GIT_AUTHOR_NAME", "Someone", False),
        ("USE_AUTH", "true", False),
    ],
)
def test_what_is_a_secret(monkeypatch, name, value, is_secret):
    monkeypatch.setenv(name, value)
    assert masked(f"got {value} here") == f"got {'***' if is_secret else value} here"


def test_other_spellings_and_parts_of_a_secret_are_masked(monkeypatch):
    monkeypatch.setenv("DEPLOY_KEY", "first-line\nsecond/line")
    monkeypatch.setenv("INDEX_URL", "https://user:madeUpWord@example.org")
    monkeypatch.setenv("DB_PASSWORD", "123456")
    assert masked("first-line second%2Fline user:madeUpWord 0.1234567 123456") == "*** *** user:*** 0.1234567 ***"
    assert "madeUpWord" not in str(RunError("fetch madeUpWord", remedy="madeUpWord"))


@pytest.mark.parametrize("size", [1, 5, 11, 100])
def test_a_secret_that_is_cut_between_blocks_is_masked(monkeypatch, size):
    monkeypatch.setenv("MY_TOKEN", "madeUpValue")
    text = b"a madeUpValue, and madeUpValue"
    blocks = (text[start : start + size] for start in range(0, len(text), size))
    assert b"".join(Mask().blocks(blocks)) == b"a ***, and ***"


def test_ingest_keeps_no_secret(cli, sql, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "madeUpValue")
    result = {
        "command": "fetch --token madeUpValue",
        "mean": 1,
        "exit_codes": [1],
        "parameters": {"key": "madeUpValue"},
    }
    Path("out.json").write_text(json.dumps({"results": [result]}))
    assert "madeUpValue" not in cli("ingest", "out.json").err
    stored = str([sql(f"FROM stored_{table}") for table in ("runs", "results", "diagnostics", "sources")])
    assert ("madeUpValue" in stored, "fetch --token ***" in stored) == (False, True)


def test_urls_shells_and_wide_logs(monkeypatch):
    monkeypatch.setenv("REMOTE", "https://ghp_madeUp0123456789@example.org/x.git")
    monkeypatch.setenv("DATABASE_URL", "mysql://kernels:kernels@localhost/db")
    monkeypatch.setenv("DB_PASSWORD", "it's $made")
    monkeypatch.setenv("BLOB_URL", "https://example.org/c?sv=2026&sig=madeUpSignature")
    assert masked("sv=2026&sig=madeUpSignature") == "sv=2026&sig=***"
    shown = r"""ghp_madeUp0123456789 kernels 'it'\''s $made' 'it'"'"'s $made' "it's \$made" """
    assert masked(shown) == """*** kernels '***' '***' "***" """
    assert Mask().output("a it's $made b".encode("utf-16")).decode("utf-16") == "a *** b"
    assert secrets_in_command("N=123456789 API_TOKEN='made up' HF_TOKEN=$OTHER ./bench") == {"made up"}


def test_labels_and_tags_are_masked_and_a_renamed_benchmark_does_not_pass_the_gate(monkeypatch, cli, sql):
    for side, slow in (("a", 1), ("b", 3)):
        for repeat in range(3):
            Path("r.csv").write_text(f"benchmark,value,unit\nswordfish/get,{slow}.0{repeat},s\nb,1.0{repeat},s\n")
            assert cli("ingest", "r.csv", "--label", f"{side}-swordfish", "--tag", f"key={side}-swordfish").code == 0
        monkeypatch.setenv("DB_PASSWORD", "swordfish")
    assert len(sql("FROM runs WHERE label = 'b-***' AND tags['key'] = 'b-***'")) == 3
    gated = cli("compare", "label=a-swordfish", "label=b-***", "--fail-on-regression", 5)
    assert (gated.code, "lost its partner" in gated.out) == (2, True)
