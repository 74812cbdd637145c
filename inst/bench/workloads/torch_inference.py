"""bootstrap.R, cox.R, mcmc.R and mixture.R in PyTorch, by the rules in torch_workloads.py."""

import math

import torch
from torch import Tensor

DOUBLE = {"dtype": torch.float64}
LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


def quantiles(x: Tensor, *probs: float) -> Tensor:
    return x.quantile(x.new_tensor(probs), dim=0)


# Bootstrap intervals and a permutation test. A resample is a row. ---------------------


def bootstrap_inputs(n: int, resamples: int, permutations: int):
    income = torch.empty(n, **DOUBLE).log_normal_(10, 0.7)
    return {
        "income": income,
        "spending": income**0.02 * torch.empty(n, **DOUBLE).log_normal_(9, 0.5),
        "draws": torch.randint(n, (resamples, n), dtype=torch.int32),
        "shuffles": torch.rand(permutations, n).argsort(1).int(),
    }


def bootstrap_statistics(income: Tensor, spending: Tensor, draws: Tensor):
    """The four statistics of each resample, then its mean income and standard deviation."""
    n = len(income)
    X, Y = income[draws], spending[draws]
    (x_sd, x_mean), (y_sd, y_mean) = torch.std_mean(X, 1), torch.std_mean(Y, 1)
    covariance = (X - x_mean[:, None]).mul_(Y.sub_(y_mean[:, None])).sum(1) / (n - 1)

    ordered = X.sort(1).values
    median = ordered[:, (n - 1) // 2 : n // 2 + 1].mean(1)
    gini = ordered @ torch.arange(1 - n, n, 2, dtype=X.dtype, device=X.device) / (n * n * x_mean)
    statistics = torch.stack([median, gini, y_mean / x_mean, covariance / (x_sd * y_sd)], 1)
    return statistics, x_mean, x_sd


def bootstrap_null(income: Tensor, spending: Tensor, shuffles: Tensor) -> Tensor:
    permuted = spending[shuffles]
    sd, mean = torch.std_mean(permuted, 1)
    standard = (income - income.mean()) / income.std()
    return permuted.sub_(mean[:, None]) @ standard / (sd * (len(income) - 1))


def bootstrap(jit, income: Tensor, spending: Tensor, draws: Tensor, shuffles: Tensor):
    everyone = torch.arange(len(income), device=income.device)[None]
    (estimate,), mean, sd = bootstrap_statistics(income, spending, everyone)
    replicates, means, sds = jit(bootstrap_statistics)(income, spending, draws)
    null = jit(bootstrap_null)(income, spending, shuffles)

    se, centre = torch.std_mean(replicates, 0)
    return {
        "estimate": estimate,
        "bias": (centre - estimate) / se,
        "se": se,
        "percentile": quantiles(replicates, 0.025, 0.975),
        "mean_interval": mean - quantiles((means - mean) / sds, 0.975, 0.025) * sd,
        "p_value": (1 + (null.abs() >= estimate[3].abs()).sum(**DOUBLE)) / (1 + len(null)),
    }


# Cox regression -----------------------------------------------------------------------


def cox_inputs(n: int, p: int):
    X = torch.empty(n, p, **DOUBLE).uniform_(-1.7, 1.7)
    rate = (X @ torch.randn(p, **DOUBLE) * 0.8 / math.sqrt(p)).exp()
    death = 1000 * torch.empty(n, **DOUBLE).exponential_() / rate
    censoring = 3650 * torch.rand(n, **DOUBLE)
    return {
        "X": X,
        "time": torch.minimum(death, censoring).ceil().int(),
        "status": (death <= censoring).int(),
        "iterations": 6,
    }


def column_cumsums(X: Tensor, rows: Tensor) -> Tensor:
    """X.cumsum(0)[rows], in blocks: PyTorch gives a whole column to one thread."""
    block = math.gcd(len(X), 1000)
    inner = X.view(-1, block, X.shape[1]).cumsum(1)
    before = inner[:, -1].cumsum(0) - inner[:, -1]
    return inner.view_as(X)[rows].add_(before[rows // block])


def cox_step(X: Tensor, status: Tensor, first: Tensor, last: Tensor, events: Tensor, beta: Tensor):
    eta = X @ beta
    risk = eta.exp()
    S0 = risk.cumsum(0)[last]
    average = column_cumsums(risk[:, None] * X, last[events]).div_(S0[events, None])
    hazard = (status / S0).flip(0).cumsum(0).flip(0)[first]

    loglik = (eta[events] - S0[events].log()).sum()
    score = X[events].sub_(average).sum(0)
    information = X.T @ ((risk * hazard)[:, None] * X) - average.T @ average
    return loglik, score, information, risk, hazard


def cox(jit, X: Tensor, time: Tensor, status: Tensor, iterations: int):
    step = jit(cox_step)
    before, latest_first = (-time).sort(stable=True)
    X = X[latest_first]
    X -= X.mean(0)
    status = status[latest_first]
    first = torch.searchsorted(before, before)
    last = torch.searchsorted(before, before, right=True) - 1
    events = status.nonzero().squeeze(1)

    beta = X.new_zeros(X.shape[1])
    logliks = []
    for _ in range(iterations):
        loglik, score, information, risk, hazard = step(X, status, first, last, events, beta)
        logliks.append(loglik)
        beta = beta + torch.linalg.solve_ex(information, score).result

    se = torch.linalg.inv_ex(information).inverse.diagonal().sqrt()
    martingale = status - risk * hazard
    reached = [hazard.where(before >= -day, 0).max() for day in (365, 1825)]
    return {
        "coef": beta,
        "se": se,
        "p_value": ((beta / se).abs() / math.sqrt(2)).erfc(),
        "loglik": torch.stack(logliks),
        "survival": (-torch.stack(reached)).exp(),
        "deviance": martingale.sign() * (-2 * (martingale + status * (risk * hazard).log())).sqrt(),
    }


# Many Metropolis chains. A chain is a row. --------------------------------------------


def mcmc_inputs(n: int, p: int, chains: int, steps: int):
    X = torch.randn(n, p, **DOUBLE)
    X[:, 0] = 1
    errors = torch.randn(n, **DOUBLE) / torch.randn(4, n, **DOUBLE).square().mean(0).sqrt()
    return {
        "X": X,
        "y": X @ torch.randn(p, **DOUBLE) + 0.8 * errors,
        "jumps": torch.randn(steps, chains, p + 1, **DOUBLE),
        "u": torch.rand(steps, chains, **DOUBLE),
    }


def mcmc_log_posterior(X: Tensor, y: Tensor, theta: Tensor) -> Tensor:
    """Without the constants, which cancel in the acceptance ratio."""
    beta, log_sigma = theta[:, :-1], theta[:, -1]
    z2 = torch.addmm(y, beta, X.T, alpha=-1).square_().mul_((-2 * log_sigma).exp()[:, None] / 4)
    prior = beta.square().sum(1) / 200 + log_sigma.square() / 2
    return -2.5 * z2.log1p_().sum(1) - len(X) * log_sigma - prior


def mcmc_step(X: Tensor, y: Tensor, theta: Tensor, current: Tensor, jump: Tensor, u: Tensor):
    proposal = theta.add(jump, alpha=2 / math.sqrt(len(X) * theta.shape[1]))
    proposed = mcmc_log_posterior(X, y, proposal)
    accept = u.log() < proposed - current
    return proposal.where(accept[:, None], theta), proposed.where(accept, current), accept


def mcmc(jit, X: Tensor, y: Tensor, jumps: Tensor, u: Tensor):
    step = jit(mcmc_step)
    steps, chains = u.shape
    least_squares = torch.linalg.solve_ex(X.T @ X, y @ X).result
    theta = torch.cat([least_squares, y.new_zeros(1)]).repeat(chains, 1)
    current = mcmc_log_posterior(X, y, theta)

    burn_in = steps // 2
    accepted, total, squares = (torch.zeros_like(x) for x in (current, theta, theta))
    for s in range(steps):
        theta, current, accept = step(X, y, theta, current, jumps[s], u[s])
        accepted += accept
        if s >= burn_in:
            total += theta
            squares.addcmul_(theta, theta)

    kept = steps - burn_in
    chain_means = total / kept
    within = ((squares - kept * chain_means.square()) / (kept - 1)).mean(0)
    between, mean = torch.var_mean(chain_means, 0)
    return {
        "mean": mean,
        "sd": (within + between).sqrt(),
        "r_hat": ((kept - 1) / kept + between / within).sqrt(),
        "acceptance": accepted / steps,
        "last": theta,
    }


# Gaussian mixture by EM ---------------------------------------------------------------


def mixture_inputs(n: int, d: int, k: int, iterations: int):
    means = torch.randn(k, d, **DOUBLE) * 3 / math.sqrt(d)
    spread = torch.empty(k, 1, **DOUBLE).uniform_(0.7, 1.3)
    component = torch.arange(n) % k
    return {
        "X": means[component] + spread[component] * torch.randn(n, d, **DOUBLE),
        "start": torch.arange(k, dtype=torch.int32),
        "iterations": iterations,
    }


def mixture_distances(X: Tensor, mean: Tensor, whitener: Tensor) -> Tensor:
    return ((X - mean) @ whitener).square_().sum(1)


def mixture_posterior(distances: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
    L = offsets[:, None].sub(distances, alpha=0.5)
    total = L.logsumexp(0)
    return L.sub_(total).exp_(), total.sum()


def mixture_scatter(X: Tensor, mean: Tensor, weight: Tensor) -> Tensor:
    weighted = (X - mean).mul_(weight.sqrt()[:, None])
    return weighted.T @ weighted


def mixture(jit, X: Tensor, start: Tensor, iterations: int):
    distances, scatter = jit(mixture_distances), jit(mixture_scatter)
    (n, d), k = X.shape, len(start)
    identity = torch.eye(d, dtype=X.dtype, device=X.device)
    weights, means, covariances = X.new_full([k], 1 / k), X[start], identity.repeat(k, 1, 1)

    logliks = []
    for _ in range(iterations):
        R = torch.linalg.cholesky_ex(covariances, upper=True).L
        whiteners = torch.linalg.solve_triangular(R, identity, upper=True)
        offsets = weights.log() - R.diagonal(0, 1, 2).log().sum(1) - d * LOG_ROOT_TWO_PI
        D = torch.stack([distances(X, mean, W) for mean, W in zip(means, whiteners)])
        posterior, loglik = jit(mixture_posterior)(D, offsets)
        logliks.append(loglik)

        counts = posterior.sum(1)
        weights, means = counts / n, posterior @ X / counts[:, None]
        covariances = torch.stack([scatter(X, mean, w) for mean, w in zip(means, posterior)])
        covariances /= counts[:, None, None]

    certainty, best = posterior.max(0)
    return {
        "loglik": torch.stack(logliks),
        "bic": (k * (1 + d + d * (d + 1) / 2) - 1) * math.log(n) - 2 * loglik,
        "weights": weights,
        "means": means,
        "variances": covariances.diagonal(0, 1, 2),
        "class": best,
        "uncertainty": 1 - certainty.mean(),
    }


# Each analysis, the maker of its inputs, and that maker's arguments at the three sizes.
ANALYSES = [
    (bootstrap, bootstrap_inputs, (200, 199, 99), (4000, 1999, 999), (15_000, 9999, 1999)),
    (cox, cox_inputs, (1000, 8), (200_000, 40), (1_500_000, 100)),
    (mcmc, mcmc_inputs, (100, 3, 16, 100), (1000, 6, 256, 300), (4000, 10, 2048, 1000)),
    (mixture, mixture_inputs, (2000, 4, 3, 10), (100_000, 16, 6, 10), (1_000_000, 32, 10, 15)),
]
