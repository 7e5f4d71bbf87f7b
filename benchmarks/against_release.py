"""Times compilation in this tree and in the last release, in turns, and prints the ratios."""

import os
import re
import shutil
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
SOURCE = "benchmarks/src/bin/kernel_cache.rs"
TURNS = 9
SECONDS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1.0}


def build(tree: Path, name: str) -> Path:
    target = REPOSITORY / "target" / name
    command = ["cargo", "build", "-q", "--release", "-p", "benchmarks", "--bin", "kernel_cache"]
    subprocess.run([*command, "--target-dir", str(target)], cwd=tree, check=True)
    return target / "release" / "kernel_cache"


def measure(program: Path) -> dict[str, float]:
    runner = os.environ.get("CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER", "").split()
    # An empty cache folder keeps comgr from answering out of its own.
    with tempfile.TemporaryDirectory() as empty:
        text = subprocess.check_output(
            [*runner, str(program)], env=os.environ | {"XDG_CACHE_HOME": empty}, text=True
        )
    return {
        f"{line.split(':')[0]}, {kind}": float(number) * SECONDS[unit]
        for line in text.splitlines()
        for kind, number, unit in re.findall(r"(compiled|first hit|later hits) ([\d.]+)(\w+)", line)
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as old:
        subprocess.run([REPOSITORY / "scripts" / "released", old], check=True)
        shutil.copy(REPOSITORY / SOURCE, Path(old) / SOURCE)
        programs = [build(Path(old), "released"), build(REPOSITORY, ".")]
    times: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for _ in range(TURNS):
        for side, program in enumerate(programs):
            for case, seconds in measure(program).items():
                times[case][side].append(seconds)
    for case, sides in times.items():
        before, now = map(statistics.median, sides)
        print(
            f"{case}: released {before * 1e3:.3f} ms, now {now * 1e3:.3f} ms; {now / before:.2f} times"
        )


if __name__ == "__main__":
    main()
