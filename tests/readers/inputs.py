import json
import warnings
from pathlib import Path

import benchhouse

FIXTURES = Path(__file__).parent / "fixtures"
EXAMPLES = sorted(path for path in FIXTURES.glob("[!.]*") if path.name != "README.md")


def fixture(name):
    return (FIXTURES / name).read_bytes().decode()


SAMPLES = {path.name: fixture(path.name) for path in EXAMPLES if path.is_file() and b"\0" not in path.read_bytes()}
BACKEND_OPS, TABLE = SAMPLES["test-backend-ops.txt"], SAMPLES["table.csv"]


def read(content, **options):
    """Bytes go through a file, as they would for a user."""
    if isinstance(content, bytes):
        Path("input").write_bytes(content)
        content = Path("input")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*see .diagnostics")
        return benchhouse.read(content, **options)


def values(content):
    return [(row["benchmark"], row["value"]) for row in read(content)]


def messages(reading):
    return [diagnostic["message"] for diagnostic in reading.diagnostics]


def edited(name, change):
    document = json.loads(fixture(name))
    change(document)
    return json.dumps(document, indent=1)
