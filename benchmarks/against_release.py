"""Runs a benchmark in this tree and in the last release, in turns, and prints the ratios."""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
TURNS = 9
TIME = re.compile(r"([A-Za-z+ ]*?) *([\d.]+)(ns|µs|ms|s)\b")
SECONDS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1.0}


def build(tree: Path, folder: str, benchmark: str) -> Path:
    target = REPOSITORY / "target" / folder
    command = ["cargo", "build", "-q", "--release", "-p", "benchmarks", "--bin", benchmark]
    subprocess.run([*command, "--target-dir", str(target)], cwd=tree, check=True)
    return target / "release" / benchmark


def measure(program: Path) -> dict[str, float]:
    runner = os.environ.get("CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER", "").split()
    # An empty cache folder keeps comgr from answering out of its own.
    with tempfile.TemporaryDirectory() as empty:
        text = subprocess.check_output(
            [*runner, str(program)], env=os.environ | {"XDG_CACHE_HOME": empty}, text=True
        )
    return {
        f"{case} {kind.strip()}".strip(): float(number) * SECONDS[unit]
        for case, _, figures in (line.partition(":") for line in text.splitlines())
        for kind, number, unit in TIME.findall(figures)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=["kernel_cache", "cpu_device"])
    benchmark = parser.parse_args().benchmark
    with tempfile.TemporaryDirectory() as old:
        subprocess.run([REPOSITORY / "scripts" / "released", old], check=True)
        for source in ["benchmarks/src/lib.rs", f"benchmarks/src/bin/{benchmark}.rs"]:
            shutil.copy(REPOSITORY / source, Path(old) / source)
        programs = [build(Path(old), "released", benchmark), build(REPOSITORY, ".", benchmark)]
    times: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for _ in range(TURNS):
        for side, program in enumerate(programs):
            for case, seconds in measure(program).items():
                times[case][side].append(seconds)
    for case, sides in times.items():
        before, now = map(statistics.median, sides)
        print(f"{case}: released {before:.3g} s, now {now:.3g} s; {now / before:.2f} times")


if __name__ == "__main__":
    main()
