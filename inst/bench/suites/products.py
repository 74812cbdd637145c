"""Peers of products.R."""

import torch

from peer_rows import Row, normal, scaled


def product(a, b):
    return a @ b


def crossprod(a):
    return a.T @ a


def squares(n, type):
    return lambda: [normal(n, n, type=type), normal(n, n, type=type)]


def whole(rows, cols, low, high):
    """As double, the peers' quickest exact type: CuPy's int32 product takes three times as long."""
    return torch.randint(low, high + 1, (scaled(rows), scaled(cols)), device="cuda").double()


ROWS = [
    *[
        Row(f"{type}_{n}", squares(n, type), product, product)
        for type in ("float", "double")
        for n in (4096, 8192, 16384)
    ],
    Row("int", lambda: [whole(8192, 8192, -100, 100) for _ in range(2)], product, product),
    Row("crossprod", lambda: [normal(100000, 4096)], *[crossprod] * 3),
    *[
        Row(f"genotypes_{type}", lambda: [whole(100000, 4096, 0, 2)], crossprod, crossprod)
        for type in ("int", "double")
    ],
]
