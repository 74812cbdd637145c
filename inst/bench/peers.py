"""Times rows with PyTorch, CuPy and JAX. Started by run.R: peers.py RECORDS SCALE BUDGET ID...

A peer's time is the median of single synchronised calls, without freeing their results.
"""

import csv
import functools
import importlib
import os
import statistics
import sys
import time
from pathlib import Path

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import cupy as cp
import jax
import jax.numpy as jnp
import numpy as np
import torch

import peer_rows

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_default_matmul_precision", "highest")

ENOUGH_CALLS = 200
SOFTWARE = f"PyTorch {torch.__version__}, CuPy {cp.__version__}, JAX {jax.__version__}"


def seconds(action):
    start = time.perf_counter()
    result = action()
    torch.cuda.synchronize()
    if not isinstance(result, (torch.Tensor, cp.ndarray, np.ndarray)):
        jax.block_until_ready(result)
    return time.perf_counter() - start


def median_ms(action, warm_up, budget):
    warmed = seconds(action)
    while warmed < warm_up:
        warmed += seconds(action)
    times = [seconds(action)]
    while sum(times) < budget and len(times) < ENOUGH_CALLS:
        times.append(seconds(action))
    return 1000 * statistics.median(times)


def bind(peer, function, inputs):
    """Hands the input tensors to the peer's library, without a copy."""
    if peer == "cupy":
        inputs = [cp.asarray(x) if isinstance(x, torch.Tensor) else x for x in inputs]
    elif peer == "jax.jit":
        inputs = [jnp.from_dlpack(x.contiguous()) for x in inputs]
        function = jax.jit(function)
    torch.cuda.synchronize()
    return lambda: function(*inputs)


def time_row(row, budget, record):
    inputs = functools.cache(row.inputs)
    for peer, function in row.peers.items():
        record(peer, error="the process ended")
        try:
            action = bind(peer, function, inputs())
            torch.cuda.reset_peak_memory_stats()
            held = torch.cuda.memory_allocated()
            ms = median_ms(action, row.warm_up, budget)
            peak = (torch.cuda.max_memory_allocated() - held) / 2**20
            record(peer, ms=ms, peak_mb=peak if peer == "torch" else "NA")
            del action
        except Exception as error:
            record(peer, error=" ".join(f"{type(error).__name__}: {error}".split()))
        # A dead context ends this process here, and run.R starts another for the remaining rows.
        torch.cuda.synchronize()
        cp.get_default_memory_pool().free_all_blocks()
        torch.cuda.empty_cache()


def load_suite(name):
    if not (Path(__file__).parent / "suites" / f"{name}.py").exists():
        return {}
    return {row.id: row for row in importlib.import_module(f"suites.{name}").ROWS}


def main(records, scale, budget, *ids):
    peer_rows.SCALE = float(scale)

    def record(full_id, peer, ms="NA", peak_mb="NA", error=""):
        fields = [full_id, peer, ms, ms, "NA", peak_mb, error, "", SOFTWARE]
        with open(records, "a", newline="") as file:
            csv.writer(file, lineterminator="\n").writerow(fields)

    for full_id in ids:
        suite, row_id = full_id.split("/", 1)
        if row := load_suite(suite).get(row_id):
            torch.manual_seed(1)
            time_row(row, float(budget), functools.partial(record, full_id))


if __name__ == "__main__":
    main(*sys.argv[1:])
