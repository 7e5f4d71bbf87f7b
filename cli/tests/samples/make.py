"""Saves the sample files beside this script."""

import json
from pathlib import Path

import ml_dtypes
import numpy as np
import safetensors.numpy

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

folder = Path(__file__).parent
floats = [
    *("float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"),
    *("bfloat16", "float16", "float32", "float64"),
]
integers = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
every_type = {
    **{name: values.astype(name) for name in floats},
    **{name: np.arange(6).reshape(2, 3).astype(name) for name in integers},
    "bool": values > 2,
    "complex64": (values * (1 - 2j)).astype("complex64"),
}
safetensors.numpy.save_file(every_type, folder / "every_type.safetensors")
every_type["complex32"] = every_type["complex64"].astype(ml_dtypes.complex32)
every_type["bcomplex32"] = every_type["complex64"].astype(ml_dtypes.bcomplex32)
np.savez(folder / "every_type.npz", allow_pickle=False, **every_type)

widest = {"f": "float64", "c": "complex128", "i": "int64"}
kinds = {name: "f" if name in floats else "c" if "complex" in name else "i" for name in every_type}
wide = {
    name: np.asfortranarray(array.astype(widest[kinds[name]])) for name, array in every_type.items()
}
np.savez_compressed(folder / "widest_fortran.npz", allow_pickle=False, **wide)

# Every code of each MX type. safetensors' own writer takes none of them from NumPy.
microscaling = {
    "float4_e2m1fn": ("F4", 4),
    "float6_e2m3fn": ("F6_E2M3", 6),
    "float6_e3m2fn": ("F6_E3M2", 6),
    "float8_e8m0fnu": ("F8_E8M0", 8),
}
arrays, header, data = {}, {}, b""
for name, (dtype, bits) in microscaling.items():
    codes = np.arange(1 << bits, dtype="u1").reshape(4, -1)
    arrays[name] = codes.view(name)
    stream = np.unpackbits(codes.reshape(-1, 1), axis=1, count=bits, bitorder="little")
    packed = np.packbits(stream, bitorder="little").tobytes()
    offsets = [len(data), len(data) + len(packed)]
    header[name] = {"dtype": dtype, "shape": codes.shape, "data_offsets": offsets}
    data += packed
text = json.dumps(header).encode()
(folder / "microscaling.safetensors").write_bytes(len(text).to_bytes(8, "little") + text + data)
np.savez(folder / "microscaling.npz", allow_pickle=False, **arrays)
wide = {name: np.asfortranarray(array.astype("float64")) for name, array in arrays.items()}
np.savez_compressed(folder / "microscaling_values.npz", allow_pickle=False, **wide)
