"""Times PyTorch and NumPy for the fill_compare benchmark, which runs this script.

Arguments: the base-2 logarithms of the device and the host size.
Each line of output has a method, a type and a median in microseconds, separated by tabs.
For the table of paths, it has the word "path" and the row in place of the first two.
"""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch


def report(
    method: str, dtype: str, runs: int, call: Callable[[], object], repeats: int = 1
) -> None:
    """Prints the median time of a call, after one that warms up."""
    call()
    samples = []
    for _ in range(runs):
        start = time.perf_counter()
        call()
        samples.append((time.perf_counter() - start) / repeats)
    print(f"{method}\t{dtype}\t{statistics.median(samples) * 1e6}", flush=True)


def largest_error(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """hipTensor's error. It stays in f32 for narrow types, which is faster and less exact."""
    work = torch.float64 if a.dtype == torch.float64 else torch.float32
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


def equal_lengths(log2: int, modes: int) -> list[int]:
    """Lengths that are as equal as powers of two can be."""
    return [1 << (log2 + modes - 1 - mode) // modes for mode in range(modes)]


def close_to_one(*lengths: int) -> torch.Tensor:
    """Values that are all within the tolerance of each other."""
    return torch.empty(lengths, device="cuda").uniform_(1, 1.00002)


def padded(log2: int, modes: int, padding: int) -> torch.Tensor:
    """A view that leaves out the end of each mode."""
    lengths = equal_lengths(log2, modes)[::-1]
    whole = close_to_one(*(length + padding for length in lengths))
    return whole[tuple(slice(length) for length in lengths)]


def report_path(row: str, call: Callable[[], object], repeats: int = 1) -> None:
    """Times work on the device. Repeats hide the wait for its end."""

    def run() -> None:
        for _ in range(repeats):
            call()
        torch.cuda.synchronize()

    report("path", row, 7, run, repeats)


def compare_paths(log2: int) -> None:
    """Times torch.testing against the host, and torch.compile's largest error on the device."""

    def compare(row: str, a: torch.Tensor, b: torch.Tensor) -> None:
        torch.compiler.reset()
        compiled = torch.compile(largest_error, dynamic=False)
        report_path(f"Compare, {row}", lambda: compiled(a, b).item())

    a, on_host = close_to_one(1 << log2), close_to_one(1 << log2).cpu()
    report_path(
        "f32 on the device against a host slice",
        lambda: torch.testing.assert_close(a, on_host.cuda(), rtol=1e-4, atol=0),
    )
    for name, modes, padding in [("rows", 2, 64), ("rows", 2, 1), ("6 modes", 6, 1)]:
        sides = [padded(log2, modes, padding) for _ in range(2)]
        compare(f"{name} padded by {padding}", *sides)
    m, n = equal_lengths(log2, 2)
    compare("transposed", close_to_one(m, n), close_to_one(n, m).T)
    images = close_to_one(*equal_lengths(log2, 4))
    compare("NCHW against NHWC", images, images.to(memory_format=torch.channels_last))
    integers = torch.randint(-100, 100, (4 << log2,), device="cuda", dtype=torch.int8)
    compare("dense i8", integers, integers.clone())
    floats = torch.randn(4 << log2, device="cuda")
    for row, shift in [("equal", 0), ("1% unequal", 0.0002), ("30% unequal", 0.01)]:
        sides = [side.to(torch.float8_e4m3fn) for side in (floats, floats + shift)]
        compare(f"dense fp8, {row}", *sides)


def fill_paths(log2: int) -> None:
    """Times PyTorch's random fills."""

    def empty(dtype: torch.dtype) -> torch.Tensor:
        return torch.empty((4 << log2) // dtype.itemsize, device="cuda", dtype=dtype)

    for padding in [64, 1]:
        fill = partial(padded(log2, 2, padding).uniform_, -1, 1)
        report_path(f"Fill, rows padded by {padding}", fill, 10)
    floats = {"f32": torch.float32, "bf16": torch.bfloat16}
    for name, dtype in (floats | {"f64": torch.float64}).items():
        report_path(f"`fast_normal`, {name}", empty(dtype).normal_, 10)
    for name, dtype in floats.items():
        fill = partial(empty(dtype).uniform_, -1, 1)
        report_path(f"`fast_uniform`, {name}", fill, 10)
    for name, dtype, end in [("i8", torch.int8, 100), ("i32", torch.int32, 1000)]:
        fill = partial(empty(dtype).random_, -end, end)
        report_path(f"`fast_uniform`, {name}", fill, 10)


def main() -> None:
    """Runs every baseline."""
    device_size, host_size = (1 << int(power) for power in sys.argv[1:])
    on_device("f16", torch.float16, torch.int16, device_size)
    on_device("bf16", torch.bfloat16, torch.int16, device_size)
    on_device("f32", torch.float32, torch.int32, device_size)
    on_device("f64", torch.float64, torch.int64, device_size)
    compare_paths(int(sys.argv[1]))
    fill_paths(int(sys.argv[1]))
    on_host("f32", np.float32, host_size)
    on_host("f64", np.float64, host_size)


if __name__ == "__main__":
    main()
