"""Fails unless PyTorch computes what `cargo run --release` printed on standard input."""

import sys

import torch
from mlp import SIZES, Workload

# The two sides add in different orders, which costs a few bits of an f32.
TOLERANCE = 1e-5


def pytorch_numbers() -> dict[str, torch.Tensor]:
    numbers = {}
    for size in SIZES:
        workload = Workload(size)
        numbers[f"forward_pass/{size}"] = workload.forward_pass().flatten()
        numbers[f"mse_loss/{size}"] = workload.mse_loss().flatten()
        loss = workload.training_step()
        numbers[f"training_step/{size}"] = torch.cat([workload.forward_pass().flatten(), loss.flatten()])
    return numbers


def main() -> None:
    rust = {name: torch.tensor([float(value) for value in values]) for name, *values in map(str.split, sys.stdin)}
    pytorch = pytorch_numbers()
    if rust.keys() != pytorch.keys():
        sys.exit(f"only one side has {', '.join(sorted(rust.keys() ^ pytorch.keys()))}")
    for name, expected in pytorch.items():
        if rust[name].shape != expected.shape:
            sys.exit(f"{name}: Rust gives {len(rust[name])} values and PyTorch {len(expected)}")
        gap = (rust[name] - expected).abs().max().item()
        if not gap <= TOLERANCE:
            sys.exit(f"{name}: Rust and PyTorch differ by {gap:.2g}, so they no longer do the same work")
    print(f"Rust and PyTorch agree within {TOLERANCE:g} on all {len(pytorch)} cases")


if __name__ == "__main__":
    main()
