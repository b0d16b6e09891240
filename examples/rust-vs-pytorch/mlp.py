"""A small multilayer perceptron in f32, on one thread. src/lib.rs is the same model in Rust."""

import math
from itertools import pairwise

import torch
from torch import nn

SIZES = (8, 64, 512, 4096)
WIDTHS = (16, 64, 64, 8)
LEARNING_RATE = 0.05

torch.set_num_threads(1)


def pattern(rows: int, columns: int, seed: int) -> torch.Tensor:
    """Values in [-1, 1) from integer arithmetic, so that both languages start from the same bits."""
    index = torch.arange(rows * columns) + seed
    return ((index * index * 7919 % 65521).float() / 32768 - 1).reshape(rows, columns)


def network() -> nn.Sequential:
    layers: list[nn.Module] = []
    for seed, (inputs, outputs) in enumerate(pairwise(WIDTHS), start=1):
        layer = nn.Linear(inputs, outputs)
        layer.weight.data = pattern(outputs, inputs, 1000 * seed) / math.sqrt(inputs)
        layer.bias.data = pattern(1, outputs, 77 * seed)[0] / 8
        layers += [layer, nn.ReLU(inplace=True)]
    return nn.Sequential(*layers[:-1])


class Workload:
    """A fresh model with one batch of `size` rows, and the three things that are measured."""

    def __init__(self, size: int) -> None:
        self.input = pattern(size, WIDTHS[0], 101)
        self.target = pattern(size, WIDTHS[-1], 202)
        self.model = network()
        self.optimizer = torch.optim.SGD(self.model.parameters(), lr=LEARNING_RATE)
        self.prediction = self.forward_pass()

    def forward_pass(self) -> torch.Tensor:
        with torch.no_grad():
            return self.model(self.input)

    def mse_loss(self) -> torch.Tensor:
        return nn.functional.mse_loss(self.prediction, self.target)

    def training_step(self) -> torch.Tensor:
        """One step of gradient descent. Returns the loss before it."""
        self.optimizer.zero_grad()
        loss = nn.functional.mse_loss(self.model(self.input), self.target)
        loss.backward()
        self.optimizer.step()
        return loss.detach()
