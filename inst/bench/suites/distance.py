"""Peers of distance.R. Euclidean distances come from products, and cancel for close points."""

import cupy as cp
import torch

from peer_rows import Row, normal


def points(n, d, type="double"):
    return lambda: [normal(n, d, type=type)]


def cdist(x):
    return torch.cdist(x, x)


def neighbours(x, k=10, chunk=4096):
    """One product and one selection for each chunk of queries, and roots of the winners alone."""
    norms = x.square().sum(1)
    squares, indices = [], []
    for first in range(0, len(x), chunk):
        scores = torch.addmm(norms, x[first : first + chunk], x.T, alpha=-2)
        scores.diagonal(first).fill_(torch.inf)
        best = scores.topk(k, largest=False)
        squares.append(best.values)
        indices.append(best.indices)
    return torch.cat(indices), (torch.cat(squares) + norms[:, None]).clamp_(min=0).sqrt_()


def neighbours_from_host(x):
    return [part.cpu() for part in neighbours(x.cuda())]


def nearest_centre(x, centres):
    best = torch.addmm(centres.square().sum(1), x, centres.T, alpha=-2).min(1)
    squares = best.values + torch.linalg.vector_norm(x, dim=1).square_()
    return best.indices, squares.clamp_(min=0).sqrt_()


def transforms(name):
    """PyTorch's and CuPy's, each with its download."""
    return lambda x: getattr(torch.fft, name)(x).cpu(), lambda x: getattr(cp.fft, name)(x).get()


def convolution(library):
    fft = library.fft
    return lambda x, y: fft.irfft2(fft.rfft2(x) * fft.rfft2(y).conj(), x.shape)


ROWS = [
    Row("dist", points(30000, 64), cdist),
    Row("dist_float", points(30000, 64, "float"), cdist),
    Row("dist_thin", points(30000, 3), cdist),
    Row("dist_wide", points(10000, 2000), cdist),
    Row("dist_small", points(501, 13), cdist),
    Row("dist_manhattan", points(10000, 64), lambda x: torch.pdist(x, 1)),
    Row("neighbours", lambda: [normal(200000, 64).cpu()], neighbours_from_host),
    Row("neighbours_thin", points(100000, 3), neighbours),
    Row("neighbours_wide", points(20000, 2000), neighbours),
    Row("nearest_centre", lambda: [normal(1000000, 96), normal(128, 96)], nearest_centre),
    Row("fft", points(4096, 4096), *transforms("fft2")),
    Row("mvfft", points(10000, 1009), *transforms("fft")),
    Row(
        "convolve",
        lambda: [normal(4096, 4096), normal(4096, 4096)],
        convolution(torch),
        convolution(cp),
    ),
]
