"""The peers of subscripts.R. Arrays are R's transposed, so that both sides walk memory alike.

R's assignment leaves the argument as it was, so those rows start from a copy.
"""

import cupy as cp
import torch

from peer_rows import Row, normal

SIZES = {"1e3": (25, 40), "1e6": (1000, 1000), "1e8": (10000, 10000)}


def picks(count):
    return torch.randint(count, (count,), device="cuda")


def assign_scatter(x, i):
    x.reshape(-1)[i] = 0
    return x


def assign_rows(x, v):
    for k in range(20):
        x[:, k] = v
    return x


def assign_elements(x):
    for k in range(20):
        x[k, k] = 0
    return x


# For each row: what it takes after the matrix, then PyTorch's way and CuPy's.
OPERATIONS = {
    "block": (None, lambda x: x[1:, 1:].clone(), lambda x: x[1:, 1:].copy()),
    "row": (None, lambda x: x[:, 1].clone(), lambda x: x[:, 1].copy()),
    "element": (None, lambda x: x[2, 1].item(), lambda x: x[2, 1].item()),
    "rows": (lambda x: picks(x.shape[1]), lambda x, i: x[:, i], lambda x, i: x[:, i]),
    "columns": (lambda x: picks(x.shape[0]), lambda x, i: x[i], lambda x, i: x[i]),
    "gather": (lambda x: picks(x.numel()), torch.take, cp.take),
    "mask": (None, lambda x: x[x > 0], lambda x: x[x > 0]),
    "assign_mask": (None, lambda x: torch.where(x < 0, 0, x), lambda x: cp.where(x < 0, 0, x)),
    "assign_scatter": (
        lambda x: picks(x.numel()),
        lambda x, i: assign_scatter(x.clone(), i),
        lambda x, i: assign_scatter(x.copy(), i),
    ),
    "assign_rows": (
        lambda x: x[:, 0].clone(),
        lambda x, v: assign_rows(x.clone(), v),
        lambda x, v: assign_rows(x.copy(), v),
    ),
    "assign_elements": (
        None,
        lambda x: assign_elements(x.clone()),
        lambda x: assign_elements(x.copy()),
    ),
    "c": (None, lambda x: torch.cat([x, x]), lambda x: cp.concatenate([x, x])),
    "cbind": (
        None,
        lambda x: torch.cat([x.new_ones(1, x.shape[1]), x]),
        lambda x: cp.concatenate([cp.ones((1, x.shape[1])), x]),
    ),
    "rbind": (None, lambda x: torch.cat([x, x], 1), lambda x: cp.concatenate([x, x], 1)),
    "rep": (None, lambda x: x.repeat_interleave(2), lambda x: x.repeat(2)),
    "rev": (None, lambda x: x.reshape(-1).flip(0), lambda x: x.ravel()[::-1].copy()),
    "diff": (None, torch.diff, cp.diff),
    "by_row": (None, lambda x: x.T.contiguous(), lambda x: cp.ascontiguousarray(x.T)),
    "triangle": (
        None,
        lambda x: x[torch.ones_like(x, dtype=torch.bool).tril(-1)],
        lambda x: x[cp.tri(*x.shape, k=-1, dtype=bool)],
    ),
    "outer": (lambda x: x[0].clone(), lambda x, v: v[:, None] + v, lambda x, v: v[:, None] + v),
}


def inputs(shape, second):
    x = normal(*shape)
    return [x, second(x)] if second else [x]


ROWS = [
    Row(f"{name}_{size}", lambda shape=shape, second=second: inputs(shape, second), *peers)
    for name, (second, *peers) in OPERATIONS.items()
    for size, shape in SIZES.items()
]
