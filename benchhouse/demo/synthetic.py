"""Made-up data for the parts of the demo that need an NPU or months of history. It lands labelled as synthetic."""

import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

MHZ = 1800
LAYERS = 4
TOKENS = 6

# Op, weight, dims, types, kernel, microseconds.
_LAYER = (
    ("RMS_NORM", "norm", "1536:1 -> 1536:1", "f32 -> f32", "----", 5),
    ("MUL_MAT", "qkv", "1536:2048 x 1536:1 -> 2048:1", "q4_0 x f32 -> f32", "hvx-tiled vtcm 1048576", 48),
    ("ROPE", "rope", "128:12 x 1:1 -> 128:12", "f32 x i32 -> f32", "----", 7),
    ("SOFT_MAX", "scores", "512:12 -> 512:12", "f32 -> f32", "----", 21),
    ("MUL_MAT", "up", "1536:8960 x 1536:1 -> 8960:1", "q4_0 x f32 -> f32", "hvx-tiled vtcm 1048576", 170),
    ("SILU", "gate", "8960:1 -> 8960:1", "f32 -> f32", "----", 12),
    ("MUL_MAT", "down", "8960:1536 x 8960:1 -> 1536:1", "q8_0 x f32 -> f32", "hvx-tiled vtcm 1048576", 260),
)
# Benchmark, milliseconds, run-to-run noise, and the night and size of its step.
_NIGHTLY = (
    ("attention/2048", 4.1, 0.008, 41, 1.12),
    ("layer_norm/2048", 0.23, 0.01, 23, 0.85),
    ("dequantize/q4_0", 0.087, 0.009, 30, 1.06),
    ("gelu/4096", 0.034, 0.012, 36, 0.91),
    ("matmul/1024", 11.5, 0.006, 0, 1),
    ("rope/2048", 0.19, 0.015, 12, 0.72),
    ("softmax/2048", 0.61, 0.025, 0, 1),
)
# Kernel, and nanoseconds an element on the CPU and on the GPU.
_SWEPT = (("softmax", 2.4, 0.11), ("prefix_sum", 0.7, 0.16))
GPU_LAUNCH_S = 1.6e-4


def hexagon_log(seed: int, slower: dict[str, float]) -> str:
    """A trace-mode profile. `slower` stretches the named ops."""
    return "".join(hexagon_batches(seed, slower, TOKENS, LAYERS, traced=True))


def hexagon_batches(seed: int, slower: dict[str, float], tokens: int, layers: int, *, traced: bool) -> Iterator[str]:
    """A profile of any length, in pieces. Each token is a batch of seven ops a layer."""
    noise, clock = random.Random(seed), 1 << 33
    for _ in range(tokens):
        began, ops, events = clock, [], []
        for layer, (op, weight, dims, types, kernel, usual) in ((n, entry) for n in range(layers) for entry in _LAYER):
            usec = round(usual * slower.get(op, 1) * noise.gauss(1, 0.03))
            cycles, clock = usec * MHZ, clock + 900
            names = f"blk.{layer}.{weight}.weight x in-{layer} -> {weight}-{layer}"
            timing = f"usec {usec} cycles {cycles} start {clock % 2**32} mhz {MHZ}.0"
            ops.append(f"profile-op {op}|{names}|{dims}|{types}|4:6144 -> 4:6144|{kernel}|{timing}")
            for thread in range((4 if op == "MUL_MAT" else 1) if traced else 0):
                loaded, done = (clock + int(cycles * noise.uniform(*part)) for part in ((0.1, 0.3), (0.8, 1)))
                for event, start, stop in (("DMA", clock + 50, loaded), ("HVX_COMP", loaded + 20, done)):
                    events += [
                        (thread, f"trace-evt {event}: thread {thread} info 0 {edge} {cycle % 2**32}")
                        for edge, cycle in (("start", start), ("stop", stop))
                    ]
            clock += cycles
        timing = f"usec {(clock - began) // MHZ} cycles {clock - began} start {began} mhz {MHZ}.0"
        lines = [f"profile-op OPBATCH|----|n-ops {len(ops)}|----|----|----|{timing}", *ops]
        lines += [line for _, line in sorted(events, key=lambda event: event[0])]
        yield "".join(f"ggml-hex: HTP0 {line}\n" for line in lines)
    yield "common_perf_print: synthetic\n"


def nights(count: int) -> list[tuple[str, datetime]]:
    """A commit and a time for each night up to the last."""
    last_night = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    return [
        (f"{random.Random(ago).getrandbits(160):040x}", last_night - timedelta(days=ago))
        for ago in reversed(range(count))
    ]


def nightly_history() -> str:
    """A `table` file."""
    noise, lines = random.Random(7), ["benchmark,value,unit,backend,commit,time"]
    for night, (commit, time) in enumerate(nights(48)):
        for name, usual, spread, step_night, step in _NIGHTLY:
            value = usual * (step if night >= step_night else 1) * noise.gauss(1, spread)
            lines.append(f"{name},{value:.6f},ms,kernels,{commit},{time.isoformat()}")
    return "\n".join(lines) + "\n"


def size_sweep() -> str:
    """A `kernel-sweep` file, in which an accelerator pays for each launch."""
    noise, lines = random.Random(11), []
    for kernel, cpu_ns, gpu_ns in _SWEPT:
        for n in (4**power for power in range(5, 13)):
            for backend, precision, seconds in (
                ("cpu", "f32", 2e-6 + n * cpu_ns / 1e9),
                ("metal", "f32", GPU_LAUNCH_S + n * gpu_ns / 1e9),
                ("npu", "f16", 5 * GPU_LAUNCH_S + n * gpu_ns / 4e9),
            ):
                case = {"kernel": kernel, "S": 1, "n": n, "backend": backend, "threads": 8, "precision": precision}
                lines += [json.dumps(case | {"wall_seconds": seconds * noise.gauss(1, 0.03)}) for _ in range(7)]
    return "\n".join(lines) + "\n"
