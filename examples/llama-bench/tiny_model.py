"""Writes a two-layer llama model with random weights, which can be timed but cannot write text."""

import math
import random
import struct
import sys
from array import array
from pathlib import Path

LAYERS, WIDTH, HEADS, HIDDEN, TOKENS = 2, 128, 4, 384, 256
GGUF_VERSION, ALIGNMENT = 3, 32
UINT32, FLOAT32, STRING = 4, 6, 8
TENSOR_F32 = 0

SETTINGS = {
    "general.architecture": "llama",
    "tokenizer.ggml.model": "no_vocab",
    "llama.vocab_size": TOKENS,
    "llama.block_count": LAYERS,
    "llama.context_length": 4096,
    "llama.embedding_length": WIDTH,
    "llama.feed_forward_length": HIDDEN,
    "llama.attention.head_count": HEADS,
    "llama.attention.layer_norm_rms_epsilon": 1e-6,
}
# Innermost dimension first.
LAYER_SHAPES = {
    **dict.fromkeys(("attn_norm", "ffn_norm"), (WIDTH,)),
    **dict.fromkeys(("attn_q", "attn_k", "attn_v", "attn_output"), (WIDTH, WIDTH)),
    **dict.fromkeys(("ffn_gate", "ffn_up"), (WIDTH, HIDDEN)),
    "ffn_down": (HIDDEN, WIDTH),
}
SHAPES = {"token_embd": (WIDTH, TOKENS), "output_norm": (WIDTH,), "output": (WIDTH, TOKENS)}
SHAPES |= {f"blk.{layer}.{name}": shape for layer in range(LAYERS) for name, shape in LAYER_SHAPES.items()}


def text(value):
    return struct.pack("<Q", len(value)) + value.encode()


def typed(value):
    if isinstance(value, str):
        return struct.pack("<I", STRING) + text(value)
    return struct.pack("<II", UINT32, value) if isinstance(value, int) else struct.pack("<If", FLOAT32, value)


def model():
    header = b"GGUF" + struct.pack("<IQQ", GGUF_VERSION, len(SHAPES), len(SETTINGS))
    header += b"".join(text(key) + typed(value) for key, value in SETTINGS.items())
    weights, noise = array("f"), random.Random(1)
    # Every tensor's size is a multiple of the alignment, so they need no padding.
    for name, shape in SHAPES.items():
        header += text(f"{name}.weight") + struct.pack(f"<I{len(shape)}Q", len(shape), *shape)
        header += struct.pack("<IQ", TENSOR_F32, len(weights) * weights.itemsize)
        weights.extend(noise.gauss(0, 0.02) for _ in range(math.prod(shape)))
    return header + bytes(-len(header) % ALIGNMENT) + weights.tobytes()


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(model())
