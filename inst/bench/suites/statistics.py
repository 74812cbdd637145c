"""Peers of statistics.R. The fits start from a NumPy array and end with NumPy arrays.

They solve by the cross product, which is quicker than a QR and accurate enough for this data.
"""

import math

import cupy as cp
import jax.numpy as jnp
import torch
import torch.nn.functional as F

from peer_rows import Row, normal


def end_to_end(fit):
    def run(*arrays):
        results = fit(*[torch.from_numpy(array).cuda() for array in arrays])
        return [result.cpu().numpy() for result in results]

    return run


def in_numpy(*tensors):
    return [tensor.cpu().numpy() for tensor in tensors]


def correlated():
    x = normal(1000000, 256)
    return in_numpy(x + 0.8 * x.roll(-1, 1) + 3)


def prcomp(x):
    x -= x.mean(0)
    values, vectors = torch.linalg.eigh(x.T @ x / (len(x) - 1))
    rotation = vectors.flip(1)[:, :16]
    return values.flip(0).sqrt(), rotation, x @ rotation


def logistic_data():
    x = normal(2000000, 199)
    x = torch.cat([x.new_ones(len(x), 1), x], dim=1)
    beta = torch.randn_like(x[0]) * 1.2 / math.sqrt(x.shape[1])
    return in_numpy(x, (x @ beta).sigmoid().bernoulli())


def logistic(x, y):
    """Iteratively reweighted least squares, with the start and the stopping rule of glm.fit()."""
    mu = (y + 0.5) / 2
    eta = mu.logit()
    deviance = 2 * F.binary_cross_entropy(mu, y, reduction="sum").item()
    for _ in range(25):
        w = mu * (1 - mu)
        factor = torch.linalg.cholesky(x.T @ (w[:, None] * x))
        beta = torch.cholesky_solve((x.T @ (w * eta + y - mu))[:, None], factor)[:, 0]
        eta = x @ beta
        mu = eta.sigmoid()
        before, deviance = deviance, 2 * F.binary_cross_entropy(mu, y, reduction="sum").item()
        if abs(deviance - before) / (0.1 + abs(deviance)) < 1e-8:
            break
    return beta, factor, mu


def cluster_data():
    x = normal(1000000, 96)
    means = normal(128, 96) * 4 / math.sqrt(x.shape[1])
    x += means[torch.arange(len(x)) % len(means)]
    return in_numpy(x, x[torch.randperm(len(x))[: len(means)]])


def kmeans(x, centres):
    for _ in range(20):
        cluster = torch.addmm(centres.square().sum(1), x, centres.T, alpha=-2).argmin(1)
        sizes = cluster.new_zeros(len(centres)).index_add_(0, cluster, torch.ones_like(cluster))
        centres = torch.zeros_like(centres).index_add_(0, cluster, x) / sizes[:, None]
    squares = (x - centres[cluster]).square_().sum(1)
    within = x.new_zeros(len(centres)).index_add_(0, cluster, squares)
    return centres, within, cluster.int(), x.var(0, correction=0).sum() * len(x)


COVARIANCES = [
    lambda x: torch.cov(x.T),
    lambda x: cp.cov(x, rowvar=False),
    lambda x: jnp.cov(x, rowvar=False),
]

ROWS = [
    Row("cov", lambda: [normal(200000, 2000)], *COVARIANCES),
    Row("cov_shifted", lambda: [normal(200000, 2000) + 1000], *COVARIANCES),
    Row("prcomp", correlated, end_to_end(prcomp)),
    Row("glm", logistic_data, end_to_end(logistic)),
    Row("kmeans", cluster_data, end_to_end(kmeans)),
]
