"""Times one analysis, eager and compiled, when its turn comes. Started by ../analyses.R."""

import sys

import torch

import torch_workloads as analyses


def await_turn() -> None:
    torch.cuda.synchronize()
    torch.cuda.empty_cache()
    print("ready", flush=True)
    input()


def main(name: str) -> None:
    device = torch.zeros(1, device="cuda").device
    analyses.configure()
    workload = analyses.WORKLOADS[name]
    host = analyses.host_inputs(workload, "large", device)
    jits = {"eager": analyses.make_jit(False), "compiled": analyses.make_jit(True)}
    workload.run(jits["compiled"], **analyses.upload(host, workload.dtype, device))

    for by, jit in jits.items():
        await_turn()
        _, whole, compute, peak = analyses.measure(workload, host, device, jit)
        print(name, by, "NA", whole, compute, peak, f"PyTorch {torch.__version__}", sep=",")
    await_turn()  # Ending now would slow the next worker down.


if __name__ == "__main__":
    main(sys.argv[1])
