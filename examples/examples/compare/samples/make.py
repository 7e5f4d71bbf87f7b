"""Saves the sample files beside this script."""

from pathlib import Path

import numpy as np

values = np.array([[1.5, -2, 3], [4, 0.25, 6]], dtype="<f4")
wrong = values.copy()
wrong[0, 2] = 3.5
samples = {
    "f16": values.astype("<f2"),
    "f32": values,
    "f32_wrong": wrong,
    "f64_fortran_big": np.asfortranarray(values.astype(">f8")),
    "bf16_as_int16": (values.view("<i4") >> 16).astype("<i2"),
    "complex64_big": (values * (1 - 2j)).astype(">c8"),
    "complex128_fortran": np.asfortranarray((values * (1 - 2j)).astype("<c16")),
    "int64": values.astype("<i8"),
    "int64_big": values.astype(">i8"),
    "scalar": np.array(1, dtype="<f4"),
}
for name, array in samples.items():
    np.save(Path(__file__).with_name(f"{name}.npy"), np.asarray(array))
