"""Times PyTorch on the processor for the cpu_products benchmark, which runs this script.

The first argument is the seconds to spend on a case. Each further one is a case: the call, the
type, how the right side is stored, and m, k and n, as in "gemm f32 rows 1 576 3072".
Each line of output has the least time of a case in seconds.
"""

import math
import sys
import time
from functools import partial

import torch

TYPES = {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32, "f64": torch.float64}


def least_time(case: str, seconds: float) -> float:
    """The least time of as many runs as fit, into a result that exists."""
    call, dtype, order, *sizes = case.split()
    m, k, n = map(int, sizes)
    a, b, c = (torch.randn(shape).to(TYPES[dtype]) for shape in [(m, k), (k, n), (m, n)])
    if order == "columns":
        b = b.T.contiguous().T
    if call == "gemv":
        run = partial(torch.mv, b.T, a[0], out=c[0])
    else:
        run = partial(torch.mm, a, b, out=c)
    least, end = math.inf, time.perf_counter() + seconds
    while (start := time.perf_counter()) < end:
        run()
        least = min(least, time.perf_counter() - start)
    return least


if __name__ == "__main__":
    for argument in sys.argv[2:]:
        print(least_time(argument, float(sys.argv[1])))
