"""Peers of kernels.R. CuPy compiles the same file, and runs its CUDA C++ in the OpenCL rows too."""

from pathlib import Path

import cupy as cp
import numpy as np

from peer_rows import Row, normal

SOURCE = (Path(__file__).parents[2] / "kernels" / "examples.cu").read_text()
ADD = cp.RawKernel(SOURCE, "add")
PRODUCT = cp.RawKernel(SOURCE, "product")


def launches(a, total):
    n = np.int32(a.size)
    for _ in range(1000):
        ADD((1,), (256,), (a, a, total, n))
    return total


def add(a, b, total):
    ADD((-(-a.size // 256),), (256,), (a, b, total, np.int32(a.size)))
    return total


def product(a, c):
    n = np.int32(len(a))
    PRODUCT((-(-len(a) // 16),) * 2, (16, 16), (a, a, c, n, n, n))
    return c


def arrays(count, *shape):
    return lambda: [normal(*shape) for _ in range(count)]


ROWS = [
    row
    for suffix in ("", "_opencl")
    for row in (
        Row("launch" + suffix, arrays(2, 256), cupy=launches),
        Row("add" + suffix, arrays(3, 16384, 8192), cupy=add),
        Row("product" + suffix, arrays(2, 4096, 4096), cupy=product),
    )
]
