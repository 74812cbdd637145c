"""Peers of vocabulary.R. Matrices are mirrored, so R's columns are axis 0's entries. Where R's
result is a plain value, the peer's is read back too."""

import cupy as cp
import cupyx
import torch
from cupyx.scipy import special

from peer_rows import Row, normal, scaled

GROUPS = 100
PROBS = [0.05, 0.5, 0.95]
DOUBLE = {"dtype": torch.float64, "device": "cuda"}


def columns(n):
    return 100 if n > 1e3 else 10


def group(n):
    return torch.randint(GROUPS, [scaled(n)], device="cuda")


MAKERS = {
    "normal": normal,
    "uniform": lambda n: torch.rand(scaled(n), **DOUBLE),
    "matrix": lambda n: normal(columns(n), n / columns(n)),
    "per_column": lambda n: normal(columns(n)),
    "group": group,
    "row_group": lambda n: group(n / columns(n)),
    "size": scaled,
    "shape": lambda n: torch.tensor(2.5, **DOUBLE),
}


def rows_of(id, kinds, torch=None, cupy=None, torch_up_to=8):
    def row(power):
        def inputs():
            return [MAKERS[kind](10**power) for kind in kinds.split()]

        return Row(f"{id}_1e{power}", inputs, torch if power <= torch_up_to else None, cupy)

    return [row(power) for power in (3, 6, 8)]


def on_host(x):
    return x.cpu() if isinstance(x, torch.Tensor) else cp.asnumpy(x)


def sweep(x, v):
    return x - v[:, None]


def torch_scale(x):
    sd, mean = torch.std_mean(x, 1, keepdim=True)
    return (x - mean) / sd


def cupy_scale(x):
    return (x - x.mean(1, keepdims=True)) / x.std(1, ddof=1, keepdims=True)


def torch_rank(a):
    places = torch.arange(len(a), device="cuda")
    return torch.empty_like(places).scatter_(0, a.argsort(stable=True), places)


def torch_rowsum(x, g):
    return torch.zeros(len(x), GROUPS, **DOUBLE).index_add_(1, g, x)


def cupy_rowsum(x, g):
    totals = cp.zeros((GROUPS, len(x)))
    cupyx.scatter_add(totals, g, x.T)
    return totals


def group_means(library):
    return lambda a, g: library.bincount(g, a, GROUPS) / library.bincount(g, minlength=GROUPS)


def torch_sort(a):
    return a.sort().values


ROWS = [
    *rows_of(
        "ifelse", "normal normal",
        lambda a, b: torch.where(a > 0, a, b), lambda a, b: cp.where(a > 0, a, b),
    ),
    *rows_of("pmax", "normal normal", torch.maximum, cp.maximum),
    *rows_of("round", "normal", lambda a: a.round(decimals=2), lambda a: cp.round(a, 2)),
    *rows_of("atan2", "normal normal", torch.atan2, cp.arctan2),
    *rows_of("lgamma", "uniform", torch.lgamma, special.gammaln),
    *rows_of("plogis", "normal", torch.sigmoid, special.expit),
    *rows_of("pnorm", "normal", torch.special.ndtr, special.ndtr),
    *rows_of("qnorm", "uniform", torch.special.ndtri, special.ndtri),
    *rows_of(
        "pgamma", "uniform shape",
        lambda u, a: torch.special.gammainc(a, 8 * u), lambda u, a: special.gammainc(a, 8 * u),
    ),
    *rows_of("pbeta", "uniform", cupy=lambda u: special.betainc(2.5, 4.5, u)),
    *rows_of("sweep", "matrix per_column", sweep, sweep),
    *rows_of("scale", "matrix", torch_scale, cupy_scale),
    *rows_of("max.col", "matrix", lambda x: x.argmax(0), lambda x: x.argmax(0)),
    *rows_of("apply_max", "matrix", lambda x: x.amax(0), lambda x: x.max(0)),
    *rows_of("apply_softmax", "matrix", lambda x: x.softmax(1)),
    *rows_of("rowVars", "matrix", lambda x: x.var(0), lambda x: x.var(0, ddof=1)),
    *rows_of("colSds", "matrix", lambda x: x.std(1), lambda x: x.std(1, ddof=1)),
    # PyTorch's median is the lower middle value, which is less work than R's.
    *rows_of("rowMedians", "matrix", lambda x: x.median(0).values, lambda x: cp.median(x, 0)),
    *rows_of("colMedians", "matrix", lambda x: x.median(1).values, lambda x: cp.median(x, 1)),
    *rows_of("sort", "normal", torch_sort, cp.sort),
    *rows_of("order", "normal", lambda a: a.argsort(stable=True), cp.argsort),
    *rows_of("rank", "normal", torch_rank, lambda a: cp.argsort(cp.argsort(a))),
    *rows_of("median", "normal", lambda a: on_host(a.median()), lambda a: on_host(cp.median(a))),
    # torch.quantile refuses more than 2^24 elements.
    *rows_of(
        "quantile", "normal",
        lambda a: on_host(a.quantile(torch.tensor(PROBS, **DOUBLE))),
        lambda a: on_host(cp.quantile(a, cp.asarray(PROBS))), torch_up_to=6,
    ),
    *rows_of("which", "normal", lambda a: (a > 1).nonzero(), lambda a: cp.flatnonzero(a > 1)),
    *rows_of("which.max", "normal", *[lambda a: on_host(a.argmax())] * 2),
    *rows_of("var", "normal", lambda a: on_host(a.var()), lambda a: on_host(a.var(ddof=1))),
    *rows_of(
        "tabulate", "group",
        lambda g: g.bincount(minlength=GROUPS), lambda g: cp.bincount(g, minlength=GROUPS),
    ),
    *rows_of("rowsum", "matrix row_group", torch_rowsum, cupy_rowsum),
    *rows_of("tapply", "normal group", group_means(torch), group_means(cp)),
    *rows_of("runif", "size", lambda n: torch.rand(n, **DOUBLE), cp.random.random),
    *rows_of("rnorm", "size", lambda n: torch.randn(n, **DOUBLE), cp.random.standard_normal),
    *rows_of("sample", "size", lambda n: torch.randperm(n, device="cuda"), cp.random.permutation),
    Row("sort_2^27", lambda: [normal(2**27)], torch_sort, cp.sort),
]
