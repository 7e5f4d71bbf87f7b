"""Times PyTorch for the references benchmark, which runs this script.

The first argument is the number of runs. Each further one is a case: its operation, labels, type
and device, then the length of each label, as in "sum mn->m f32 cuda m=4 n=8".
Each line of output has the median time of a case in microseconds.
"""

import statistics
import sys
import time
from collections.abc import Callable

import torch

TYPES = {"bf16": torch.bfloat16, "f32": torch.float32, "f64": torch.float64}


def in_f64(operation: str, labels: str, inputs: list[torch.Tensor]) -> Callable[[], torch.Tensor]:
    """The operation with a packed result in f64. A maximum is exact, so it is cast last."""
    source, result = labels.split("->")
    first = inputs[0]
    lost = [mode for mode, label in enumerate(source) if label not in result]
    if operation == "sum":
        return lambda: first.double().sum(lost)
    if operation == "max":
        return lambda: first.amax(lost).double()
    if operation == "permute":
        view = first.permute([source.index(label) for label in result])
        return lambda: view.to(torch.float64, memory_format=torch.contiguous_format)
    return lambda: torch.einsum(labels, *(tensor.double() for tensor in inputs))


def median_time(case: str, runs: int) -> float:
    """The median time of a case by the host's clock, after two runs that warm up."""
    operation, labels, dtype, device, *sizes = case.split()
    lengths = {size[0]: int(size[2:]) for size in sizes}
    inputs = [
        torch.randn([lengths[label] for label in modes], device=device).to(TYPES[dtype])
        for modes in labels.split("->")[0].split(",")
    ]
    compute = in_f64(operation, labels, inputs)
    samples = []
    for _ in range(runs + 2):
        start = time.perf_counter()
        compute()
        if device == "cuda":
            torch.cuda.synchronize()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples[2:]) * 1e6


if __name__ == "__main__":
    for argument in sys.argv[2:]:
        print(median_time(argument, int(sys.argv[1])))
