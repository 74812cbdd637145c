"""Peers of linalg.R, each on its own library's natural layout."""

import functools

import cupy as cp
import jax.numpy as jnp
import torch

from peer_rows import Row, normal


def each(name, **options):
    """The routine of that name in PyTorch, CuPy and JAX."""
    return [functools.partial(getattr(x.linalg, name), **options) for x in (torch, cp, jnp)]


def general(m, n):
    return lambda: [normal(m, n)]


def positive_definite(n):
    def inputs():
        x = normal(n, n)
        return [x @ x.T / len(x) + torch.eye(len(x), device="cuda")]

    return inputs


ROWS = [
    Row("crossprod_thin", general(4000000, 64), *[lambda a: a.T @ a] * 3),
    Row("chol_8192", positive_definite(8192), *each("cholesky")),
    Row("chol_16384", positive_definite(16384), *each("cholesky")),
    Row("solve", lambda: [normal(16384, 16384), normal(16384, 1)], *each("solve")),
    Row("inverse", general(8192, 8192), *each("inv")),
    Row(
        "chol2inv",
        lambda: [torch.linalg.cholesky(*positive_definite(8192)())],
        torch.cholesky_inverse,
    ),
    Row("qr_tall", general(1000000, 256), *each("qr")),
    Row("svd", general(4096, 4096), *each("svd", full_matrices=False)),
    Row("svd_tall", general(200000, 1000), *each("svd", full_matrices=False)),
    *[Row(f"eigen_{n}", positive_definite(n), *each("eigh")) for n in (500, 1000, 2000, 4000)],
    Row("eigen", positive_definite(8192), *each("eigh")),
    Row("eigen_values", positive_definite(8192), *each("eigvalsh")),
    Row("eigen_top", positive_definite(8192), *each("eigh")),
]
