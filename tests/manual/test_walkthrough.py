"""The first suite, typed into one shell as the manual has it, with the real cargo."""

import re
import shutil
from pathlib import Path

import pytest

from tests.manual.pages import texts
from tests.manual.terminal import in_bash

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")]


def test_the_first_suite_goes_from_init_to_the_guilty_commit(reader):
    script = "".join(texts("docs/first-suite.md", "sh")).replace("serve &", "serve --port 0 &")
    output = in_bash(f"{script}\nkill %1; wait %1")

    assert "Log in with admin:" in output
    assert "the gate said 1" in output
    assert re.search(r"total got slower by \S+ at \w+ Keep the sum small\n", output)
    assert Path("sums/.benchhouse/dashboard/index.html").exists()
