"""Peers of core.R. A row-major n x m array has the bytes of R's m x n matrix, so shapes and
products are mirrored: both sides read the same layout and make the same cuBLAS call."""

import cupy as cp
import jax.numpy as jnp
import numpy as np
import torch

from peer_rows import Row, normal, scaled

LIBRARIES = (torch, cp, jnp)


def big(type="double"):
    return normal(16384, 8192, type=type)


def many_small(a):
    for _ in range(1000):
        a = a * 0.5 + a
    return a


def chain(library):
    return lambda a, b: library.exp(-0.5 * (a - b) ** 2) * library.sign(a) + 2 * b


def axpy(a, b):
    return 2 * a + b


def elementwise_rows(type):
    def row(id, arity, *peers):
        return Row(f"{id}_{type}", lambda: [big(type) for _ in range(arity)], *peers)

    return [
        row("sign", 1, torch.sign, cp.sign, jnp.sign),
        row("axpy", 2, lambda a, b: torch.add(b, a, alpha=2), axpy, axpy),
        row("chain", 2, *map(chain, LIBRARIES)),
        row("sum", 2, *[lambda a, b: ((a - b) ** 2).sum()] * 3),
        row("cumsum", 1, *[lambda a: a.ravel().cumsum(0)] * 3),
    ]


def shape_rows(shape, m, n, type="double"):
    def row(name, *peers):
        return Row(f"{name}_{shape}_{type}", lambda: [normal(n, m, type=type)], *peers)

    return [
        row("t", lambda a: a.T.contiguous(), lambda a: cp.ascontiguousarray(a.T), lambda a: a.T),
        row("rowSums", *[lambda a: a.sum(0)] * 3),
        row("colSums", *[lambda a: a.sum(1)] * 3),
    ]


def product_rows(shape, m, k, n):
    def row(type):
        def inputs():
            b = normal(k, type=type) if n == 1 else normal(n, k, type=type)
            return [b, normal(k, m, type=type)]

        # As long a warm-up as ours: sustained products lower the clock.
        return Row(f"product_{shape}_{type}", inputs, torch.matmul, warm_up=0.5)

    return [row("double"), row("float")]


ROWS = [
    Row(
        "upload",
        lambda: [np.random.rand(scaled(16384), scaled(8192))],
        lambda h: torch.from_numpy(h).cuda(),
        cp.asarray,
    ),
    Row("download", lambda: [big()], lambda a: a.cpu(), cp.asnumpy),
    Row("small", lambda: [normal(32, 32)], many_small, many_small),
    *elementwise_rows("double"),
    *elementwise_rows("float"),
    *shape_rows("tall", 4000000, 32),
    *shape_rows("wide", 32, 4000000),
    *shape_rows("odd", 11587, 11579),
    *shape_rows("odd", 11587, 11579, "float"),
    *product_rows("1024", 1024, 1024, 1024),
    *product_rows("4096", 4096, 4096, 4096),
    *product_rows("8192", 8192, 8192, 8192),
    *product_rows("odd", 4099, 3001, 5003),
    *product_rows("thin", 1000000, 128, 64),
    *product_rows("vector", 16384, 16384, 1),
]
