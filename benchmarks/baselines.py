"""Times PyTorch's and NumPy's comparisons for the fill_compare benchmark, which runs this script.

Arguments: the base-2 logarithms of the device and the host size.
Each line of output has a method, a type and a median in microseconds, separated by tabs.
"""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch


def report(method: str, dtype: str, runs: int, call: Callable[[], object]) -> None:
    """Prints the median time of a call, after one that warms up."""
    call()
    samples = []
    for _ in range(runs):
        start = time.perf_counter()
        call()
        samples.append(time.perf_counter() - start)
    print(f"{method}\t{dtype}\t{statistics.median(samples) * 1e6}", flush=True)


def largest_error(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """hipTensor's error. It stays in f32 for narrow types, which is faster and less exact."""
    work = torch.promote_types(a.dtype, torch.float32)
    a, b = a.to(work), b.to(work)
    return ((a - b).abs() / (a.abs() + b.abs() + 1)).amax()


def on_device(name: str, dtype: torch.dtype, bits: torch.dtype, size: int) -> None:
    """Times PyTorch on data that differs by up to two units in the last place."""
    b = (torch.rand(size, device="cuda") * 2 - 1).to(dtype)
    steps = torch.randint(3, (size,), device="cuda", dtype=bits)
    a = (b.view(bits) + steps).view(dtype)
    compiled = torch.compile(largest_error, dynamic=False)
    report(
        "torch.compile, the largest error alone",
        name,
        21,
        lambda: compiled(a, b).item(),
    )
    close = partial(torch.testing.assert_close, a, b, rtol=0.02, atol=1e-5)
    report("torch.testing.assert_close", name, 5, close)


def on_host(name: str, dtype: type[np.floating], size: int) -> None:
    """Times NumPy on data that differs by one unit in the last place."""
    b = np.random.default_rng(1).uniform(-1, 1, size).astype(dtype)
    a = np.nextafter(b, dtype(2))
    close = partial(np.testing.assert_allclose, a, b, rtol=1e-5, atol=1e-5)
    report("numpy.testing.assert_allclose", name, 3, close)


def main() -> None:
    """Runs every baseline."""
    device_size, host_size = (1 << int(power) for power in sys.argv[1:])
    on_device("f16", torch.float16, torch.int16, device_size)
    on_device("bf16", torch.bfloat16, torch.int16, device_size)
    on_device("f32", torch.float32, torch.int32, device_size)
    on_device("f64", torch.float64, torch.int64, device_size)
    on_host("f32", np.float32, host_size)
    on_host("f64", np.float64, host_size)


if __name__ == "__main__":
    main()
