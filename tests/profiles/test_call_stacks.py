"""`perf script` output and folded stacks. The inputs are written, after what perf 6 and py-spy 0.4 print."""

import pytest

from tests.profiles.logs import write
from warehouse.errors import InputError
from warehouse.readers.parsing.call_stacks import function_name, program_name

PERF = """\
mlp-1a2b3c4d5e6  4242  100.000001:    1000000 cpu-clock:u:
\t            55d0 mlp::loss+0x12 (/work/target/mlp-1a2b3c4d5e6f7a8b)
\t            5600 main+0x8 (/work/target/mlp-1a2b3c4d5e6f7a8b)

mlp-1a2b3c4d5e6  4242  100.001001:    1000000 cpu-clock:u:
\t            55e4 mlp::loss+0x26 (/work/target/mlp-1a2b3c4d5e6f7a8b)
\t            5600 main+0x8 (/work/target/mlp-1a2b3c4d5e6f7a8b)

pool worker 1  4242/4243 [001]  100.002001:     500000 cpu-clock:u:
\t    7f0012345678 [unknown] (/usr/lib/libblas.so.3)
\t            5700 void run<int>(int (*)(), char const*)+0x4 (/work/my bench (deleted))
"""


def test_perf_samples_are_summed_by_stack(read):
    parsed = read(write(PERF))
    assert parsed.columns("stack", "op", "calls", "usec") == [
        ("mlp;main;mlp::loss", "mlp::loss", 2, 2000),
        ("pool worker 1;void run<int>(int (*)(), char const*);[libblas.so.3]", "[libblas.so.3]", 1, 500),
    ]
    assert not parsed.diagnostics


def test_cycles_are_no_time_and_a_second_event_is_counted(read):
    lines = [
        "   dd  7 [000]  1.5:  300 cpu_core/cycles/:  ffff81 copy+0x1 ([kernel.kallsyms])",
        "   dd  7 [009]  1.6:  200 cpu_atom/cycles/:  ffff82 copy+0x2 ([kernel.kallsyms])",
        "   dd  7 [000]  1.7:   11 cache-misses:  ffff82 copy+0x2 ([kernel.kallsyms])",
    ]
    parsed = read(write(*lines))
    assert parsed.columns("stack", "calls", "usec", "cycles") == [("dd;copy", 2, None, 500)]
    assert parsed.diagnostics == [(None, "1 samples of cache-misses are left out: only those of cycles are read")]


def test_a_sample_that_is_cut_off_is_not_filed_under_half_a_stack(read):
    parsed = read(write(PERF[:-60], end=""))
    assert parsed.columns("op") == [("mlp::loss",)]
    assert "cut off" in parsed.diagnostics[0][1]


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("_ZN3mlp8mse_loss17h0123456789abcdefE", "mlp::mse_loss"),
        ("_ZN3mlp8mse_loss17h0123456789abcdefE.llvm.123456", "mlp::mse_loss"),
        ("mlp::mse_loss::hfedcba9876543210+0x1f", "mlp::mse_loss"),
        ("_RNvCs1234_3mlp8mse_loss", "mlp::mse_loss"),
        ("mlp[3c1c0]::mse_loss", "mlp::mse_loss"),
        ("_$LT$mlp..Mlp$u20$as$u20$core..ops..Drop$GT$::drop", "<mlp::Mlp as core::ops::Drop>::drop"),
        ("mlp::cases::_$u7b$$u7b$closure$u7d$$u7d$", "mlp::cases::{{closure}}"),
        ("_ZN4ggml3dotEPKfi.constprop.0", "ggml::dot(float const*, int)"),
        ("ggml::dot(float const*, int) [clone .isra.0] [clone .cold]", "ggml::dot(float const*, int)"),
        ("quantize.part.0", "quantize"),
        ("memcpy@@GLIBC_2.14+0x1c", "memcpy"),
        ("clear_page_[k]", "clear_page"),
        ("forward (model/mlp.py:41)", "forward (model/mlp.py)"),
        ("<[u8; 32] as Hash>::hash", "<[u8, 32] as Hash>::hash"),
        ("log(char const*, ...)", "log(char const*, ...)"),
        ("_Znot_a_symbol", "_Znot_a_symbol"),
    ],
)
def test_a_name_is_the_same_in_every_build(symbol, name):
    assert function_name(symbol) == name


def test_only_cargos_hash_is_taken_off_a_program():
    names = ["mlp-1a2b3c4d5e6f7a8b", "mlp-1a2b3c4d5e6", "long_benchname-", "worker-12", "llama-bench"]
    assert list(map(program_name, names)) == ["mlp", "mlp", "long_benchname", "worker-12", "llama-bench"]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_folded_stacks_lose_ids_command_lines_and_line_numbers(read, end):
    process = 'process 7:"sh run";process 8:"python -c "a;b" --token hunter2"'
    lines = ["My profile", f"{process};main (a.py:3);f (a.py:9) 5", "", f"{process};main (a.py:4);f (a.py:8) 2"]
    parsed = read(write(end.join([*lines, f"{process} 1", "main;g 1.5", ""]), end=""))
    assert parsed.columns("stack", "calls", "usec") == [("python;main (a.py);f (a.py)", 7, None), ("python", 1, None)]
    assert parsed.diagnostics == [(6, "1 of the stacks, from this one on, end in no whole count; skipped")]


def test_a_difference_of_profiles_is_refused(read):
    with pytest.raises(InputError, match="two counts"):
        read(write("main;f 3 4", "main;g 5 1"))


def test_a_table_with_semicolons_is_no_profile(read):
    assert not read(write("benchmark;unit;value", "a;ms;1 234", "b;ms;2 345")).ops
