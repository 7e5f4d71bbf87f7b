"""Times `hiprs compare` beside loading the files and numpy.testing.assert_allclose.

    python3 benchmarks/compare_files.py target/release/hiprs

It needs numpy and safetensors, 8 GiB in the temporary folder and 12 GiB of memory.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

ROUNDS = 3
TOLERANCE = 1e-5
CASES = {
    ".npy": ("result.npy", "reference.npy"),
    ".safetensors": ("result.safetensors", "reference.safetensors"),
    ".npz": ("result.npz", "reference.npz"),
    "C against Fortran order": ("result.npy", "fortran.npy"),
}


# Only a worker imports NumPy, since a child's peak memory starts from its parent's.
def save(folder: Path) -> None:
    import numpy as np
    from safetensors.numpy import save_file

    random = np.random.default_rng(1)
    reference = random.standard_normal((1 << 14, 1 << 14), np.float32)
    result = reference * (1 + random.random(reference.shape, np.float32) / 1e6)
    np.save(folder / "fortran.npy", np.asfortranarray(reference))
    for name, array in [("result", result), ("reference", reference)]:
        np.save(folder / f"{name}.npy", array)
        np.savez(folder / f"{name}.npz", x=array)
        save_file({"x": array}, folder / f"{name}.safetensors")
    os.sync()


def numpy_seconds(files: list[Path]) -> float:
    import numpy as np
    from safetensors.numpy import load_file

    def load(file: Path) -> Any:
        held = load_file(file) if file.suffix == ".safetensors" else np.load(file)
        return held if file.suffix == ".npy" else held["x"]

    start = time.perf_counter()
    np.testing.assert_allclose(load(files[0]), load(files[1]), TOLERANCE, TOLERANCE)
    return time.perf_counter() - start


def hiprs_seconds_and_mebibytes(hiprs: str, files: list[Path]) -> tuple[float, float]:
    limits = [f"--atol={TOLERANCE}", f"--rtol={TOLERANCE}"]
    start = time.perf_counter()
    child = subprocess.Popen([hiprs, "compare", *limits, *files], stdout=subprocess.PIPE)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit("hiprs did not pass the files")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main(hiprs: str) -> None:
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as worker:
        worker.submit(save, Path(folder)).result()
        for case, names in CASES.items():
            files = [Path(folder, name) for name in names]
            theirs, ours = [], []
            for _ in range(ROUNDS):
                theirs.append(worker.submit(numpy_seconds, files).result())
                ours.append(hiprs_seconds_and_mebibytes(hiprs, files))
            slow = statistics.median(theirs)
            fast = statistics.median(seconds for seconds, _ in ours)
            peak = max(mebibytes for _, mebibytes in ours)
            print(
                f"{case}: NumPy {slow:.2f} s, hiprs {fast:.3f} s "
                f"in at most {peak:.0f} MiB, ratio {slow / fast:.1f}"
            )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
