"""Times PyTorch for the inference benchmark, which runs this script and takes turns with it.

Each line of input is a case, its size and a number of calls, as in "upload 4096 100".
Each line of output is the time of one such call in seconds.
"""

import sys
import time
from collections.abc import Callable
from functools import lru_cache

import torch


@lru_cache(maxsize=1)
def prepare(case: str, size: int) -> Callable[[], object]:
    """The call of a case, which has finished when it returns."""
    if case == "zeros":

        def zeros() -> None:
            torch.zeros(size, dtype=torch.uint8, device="cuda")
            torch.cuda.synchronize()

        return zeros
    if case == "upload":
        on_host = torch.ones(size, dtype=torch.uint8)
        return lambda: on_host.cuda()
    if case == "to_vec":
        on_device = torch.ones(size, dtype=torch.uint8, device="cuda")
        return lambda: on_device.cpu()
    x, y = (torch.randn(size, dtype=torch.bfloat16, device="cuda") for _ in range(2))
    if case == "dot":
        return lambda: torch.dot(x, y).item()
    if case == "nrm2":
        return lambda: torch.linalg.vector_norm(x).item()
    weights, out = torch.randn(size, size, dtype=torch.bfloat16, device="cuda"), y
    matrix = weights.T if case == "gemv_by_columns" else weights

    def gemv() -> None:
        torch.mv(matrix, x, out=out)
        torch.cuda.synchronize()

    return gemv


def main() -> None:
    """Answers until the input ends."""
    for line in sys.stdin:
        case, size, calls = line.split()
        call = prepare(case, int(size))
        call()
        start = time.perf_counter()
        for _ in range(int(calls)):
            call()
        print((time.perf_counter() - start) / int(calls), flush=True)


if __name__ == "__main__":
    main()
