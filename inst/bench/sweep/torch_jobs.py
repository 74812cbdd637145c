"""Times the sweep's jobs with PyTorch, or with CuPy where a suite's row has no other peer.

Started by run.R: torch_jobs.py RESULTS CAP SECONDS, with the jobs as CSV on standard input.
The variables are those of jobs.R. Matrices other than the dense ones are mirrored.
"""

import csv
import functools
import itertools
import math
import sys
import time
from pathlib import Path

sys.path[0] = str(Path(__file__).parents[1])

import torch

from peers import bind, load_suite, seconds


def signed(type, *shape):
    """Logicals are int32, as R's are, so that both sides read as many bytes."""
    values = torch.randn(shape, dtype=torch.float32 if type == "float" else torch.float64)
    return {"int": lambda: (10 * values).int(), "logical": lambda: (values > 0).int()}.get(
        type, lambda: values
    )()


def positive_definite(type, m, n):
    h = signed(type, m, m)
    return h.T @ h / m + torch.eye(m, dtype=h.dtype)


MAKERS = {
    **dict.fromkeys("ab", lambda type, m, n: signed(type, m * n)),
    **dict.fromkeys("uw", lambda type, m, n: signed(type, m * n).uniform_()),
    **dict.fromkeys("xy", lambda type, m, n: signed(type, n, m)),
    **dict.fromkeys("zk", signed),
    "g": lambda type, m, n: torch.randint(100, [m * n]),
    "i": lambda type, m, n: torch.randint(m * n, [m * n]),
    "n": lambda type, m, n: m * n,
    "r": lambda type, m, n: signed(type, m),
    "v": lambda type, m, n: signed(type, n),
    "e": lambda type, m, n: torch.randint(min(100, m), [m]),
    "j": lambda type, m, n: torch.randint(m, [m]),
    "o": lambda type, m, n: signed(type, *[math.isqrt(m * n)] * 2),
    "d": lambda type, m, n: signed(type, math.isqrt(m * n)),
    "l": lambda type, m, n: signed(type, max(100, m * n // 100), 20),
    "q": lambda type, m, n: signed(type, max(100, m * n // 100)).bernoulli_(0.5),
    "h": lambda type, m, n: signed(type, m, m),
    "s": positive_definite,
    "f": lambda *job: torch.linalg.cholesky(positive_definite(*job), upper=True),
}


def real(x):
    return x if x.is_floating_point() else x.double()


def law(name, like, *parameters):
    parameters = [torch.as_tensor(value, dtype=like.dtype) for value in parameters]
    return getattr(torch.distributions, name)(*parameters, validate_args=False)


class Inputs(dict):
    """Made when first asked for."""

    def __init__(self, *shape):
        self.shape = shape

    def __missing__(self, name):
        return self.setdefault(name, MAKERS[name](*self.shape))


@functools.lru_cache(maxsize=2)
def inputs_for(type, rows, cols):
    return Inputs(type, int(rows), int(cols))


def action_for(peer, row, inputs):
    code = compile(peer, "peer", "eval")
    scope = {name: inputs[name] for name in code.co_names if name in MAKERS}
    if not row:
        return functools.partial(eval, code, {"torch": torch, "real": real, "law": law, **scope})
    suite, id = row.split("/")
    name, function = next(iter(load_suite(suite)[id].peers.items()))
    return bind(name, function, eval(code, scope))


SEEN = set()


@functools.cache
def milliseconds(peer, row, *shape):
    action = action_for(peer, row, inputs_for(*shape))
    # An operation's first call in each type may compile or load kernels.
    is_new = (peer, row, shape[0]) not in SEEN
    SEEN.add((peer, row, shape[0]))
    times = [seconds(action)]
    while (is_new or times[0] < 0.02) and len(times) < 5 and sum(times[1:]) < 0.004:
        times.append(seconds(action))
    return 1000 * min(times)


def time_job(job, cap, large):
    """Milliseconds and a note. `large` holds each case's time at the usual size."""
    case, variant = (job["peer"], job["row"]), job["variant"]
    expected = large.get(case, 0) * {"tenfold": 10, "tiny": 0, "thin": 0, "wide": 0}.get(variant, 1)
    if variant in ("thin", "wide") and job["dense"] == "FALSE":
        expected = 32 * milliseconds(*case, "double", job["pilot_rows"], job["pilot_cols"])
    if expected > 500 * cap:
        return expected, "estimated"
    ms = milliseconds(*case, job["type"], job["rows"], job["cols"])
    large.setdefault(case, ms)
    return ms, ""


def main(results, cap, limit):
    torch.set_default_device("cuda")
    torch.set_default_dtype(torch.float64)
    jobs = list(csv.DictReader(sys.stdin))
    deadline, large = time.perf_counter() + float(limit), {}
    with open(results, "a", newline="", buffering=1) as file:
        for job in itertools.takewhile(lambda _: time.perf_counter() < deadline, jobs):
            try:
                outcome = time_job(job, float(cap), large)
            except Exception as error:
                outcome = "NA", " ".join(f"{type(error).__name__}: {error}".split())
            csv.writer(file, lineterminator="\n").writerow([job["job"], *outcome])


if __name__ == "__main__":
    main(*sys.argv[1:])
