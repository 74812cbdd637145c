"""What a suite's Python side is written with. A file in suites/ defines ROWS, a list of Row."""

import math

import torch

SCALE = 1.0


class Row:
    """`inputs()` returns the arguments of each peer's function; `more` are further PyTorch ways."""

    def __init__(self, id, inputs, torch=None, cupy=None, jax=None, warm_up=0.1, **more):
        self.id, self.inputs, self.warm_up = id, inputs, warm_up
        peers = {"torch": torch, "cupy": cupy, "jax.jit": jax, **more}
        self.peers = {name: function for name, function in peers.items() if function}


def scaled(extent):
    return math.ceil(extent * SCALE)


def normal(*shape, type="double"):
    """Standard normal values on the GPU. The extents are those of the full-size benchmark."""
    dtype = {"double": torch.float64, "float": torch.float32}[type]
    return torch.randn([scaled(extent) for extent in shape], dtype=dtype, device="cuda")
