import json
import warnings
from pathlib import Path

import benchhouse

FIXTURES = Path(__file__).parent / "fixtures"

BACKEND_OPS = """\
Backend 1/2: CUDA0
  Device description: NVIDIA L4

  MUL_MAT(type_a=f16,m=64,bs=[1,1]):   4000 runs -   250.50 us/run - 100.00 MFLOP/run - \x1b[1;34m399.20 GFLOPS\x1b[0m
  ADD(type=f32,ne=[4096,1,1,1]):     300000 runs -     3.25 us/run -       48 kB/run - \x1b[1;34m  14.00 GB/s\x1b[0m
  Backend CUDA0: \x1b[1;32mOK\x1b[0m
"""
TABLE = "benchmark,threads,value,unit\nfold,4,1.5,µs\nfold,4,2.5,µs\nscan,8,20.25,ms\n"


def fixture(name):
    return (FIXTURES / name).read_bytes().decode()


SAMPLES = {path.name: fixture(path.name) for path in sorted(FIXTURES.glob("[a-z]*.*"))}
SAMPLES |= {"test-backend-ops.txt": BACKEND_OPS, "table.csv": TABLE}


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
