"""Writes the tables beside this file from PyTorch and ml_dtypes, which the tests are held to.

Numbers are the hexadecimal bits of f64 values.
"""

import itertools
import math
import random
import struct
from collections.abc import Iterator
from pathlib import Path

import ml_dtypes
import numpy as np
import torch

TYPES = {
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
    "complex f32": torch.complex64,
    "complex f64": torch.complex128,
}
MIXED = [("f16", "f32"), ("bf16", "f16"), ("f32", "f64")]
SPECIAL = [0.0, 1.0, math.inf, -math.inf, math.nan]


def bits(value: float) -> str:
    """The bits of an f64."""
    return struct.pack(">d", value).hex()


def passes(a: torch.Tensor, b: torch.Tensor, equal_nan: bool) -> bool:
    """PyTorch's verdict."""
    try:
        torch.testing.assert_close(a, b, equal_nan=equal_nan, check_dtype=False)
    except AssertionError:
        return False
    return True


def edge(
    b: complex, direction: complex, dtypes: list[torch.dtype]
) -> Iterator[tuple[complex, complex]]:
    """The last result that passes and the first that fails, going from `b` in a direction."""

    def accepts(step: float) -> bool:
        return passes(*tensors(b + step * direction, b, dtypes), equal_nan=False)

    low, high = 0.0, 0.1 * abs(b) + 1e-3
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if accepts(middle) else (low, middle)
    yield from ((b + step * direction, b) for step in (low, high))


def tensors(a: complex, b: complex, dtypes: list[torch.dtype]) -> tuple[torch.Tensor, torch.Tensor]:
    """Both values in their types."""
    first, second = (
        torch.tensor([value if dtype.is_complex else value.real], dtype=dtype)
        for value, dtype in zip((a, b), dtypes, strict=True)
    )
    return first, second


def cases(dtypes: list[torch.dtype]) -> Iterator[tuple[complex, complex]]:
    """Special values, and pairs on both sides of the tolerance."""
    rng = random.Random(1)
    largest = min(torch.finfo(dtype).max for dtype in dtypes)
    yield from itertools.product(SPECIAL, SPECIAL)
    yield from [(largest, -largest), (largest, largest), (math.inf, largest)]
    if dtypes[0].is_complex:
        odd = [complex(math.inf, 1), complex(math.inf, 1 + 1e-7), complex(1, math.nan)]
        yield from itertools.product([*odd, math.nan], odd)
        yield from [(1000 + 0.001j, 1000), (9e-6 + 9e-6j, 0), (9e-8 + 9e-8j, 0)]
    for size in [0.0, 1e-7, 1e-5, 1e-3, 0.01, 0.3, 1.0, 8.0, 1000.0, largest / 4] * 2:
        turns = [rng.uniform(-math.pi, math.pi) for _ in range(2)]
        b, direction = (complex(math.cos(turn), math.sin(turn)) for turn in turns)
        if not dtypes[0].is_complex:
            b, direction = b.real, math.copysign(1, direction.real)
        yield from edge(size * b, direction, dtypes)


def torch_rows() -> Iterator[str]:
    """Two types, the parts of a and b, and the verdicts without and with `equal_nan`."""
    yield f"# torch.testing.assert_close of PyTorch {torch.__version__}, on the CPU"
    for names in [(name, name) for name in TYPES] + MIXED:
        dtypes = [TYPES[name] for name in names]
        for pair in cases(dtypes):
            a, b = tensors(*pair, dtypes)
            values = [complex(side.item()) for side in (a, b)]
            parts = [[v.real, v.imag][: 1 + a.is_complex()] for v in values]
            fields = [" ".join(map(bits, side)) for side in parts]
            verdicts = [str(int(passes(a, b, nan))) for nan in (False, True)]
            yield "\t".join([*names, *fields, *verdicts])


def fp8_rows() -> Iterator[str]:
    """For each type and code: its value, and the codes of three numbers around the tie above it."""
    yield f"# ml_dtypes {ml_dtypes.__version__}"
    for name in ["e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz"]:
        dtype = getattr(ml_dtypes, f"float8_{name}")
        info = ml_dtypes.finfo(dtype)
        for value in np.arange(256, dtype=np.uint8).view(dtype).astype(np.float32):
            size = max(float(info.smallest_normal), abs(float(value)))
            half = 2.0 ** (math.frexp(size)[1] - 2) * float(info.eps)
            tie = np.float32(value + math.copysign(half, value))
            near = np.array([np.nextafter(tie, -np.inf), tie, np.nextafter(tie, np.inf)])
            codes = near.astype(np.float32).astype(dtype).view(np.uint8).tobytes().hex()
            yield "\t".join([f"f8{name}", bits(value), bits(float(tie)), codes])


def main() -> None:
    """Writes both tables."""
    for name, rows in [("torch", torch_rows()), ("fp8", fp8_rows())]:
        Path(__file__).with_name(f"{name}.tsv").write_text("\n".join(rows) + "\n")


if __name__ == "__main__":
    main()
