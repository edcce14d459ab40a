"""Runs contenders on the same work, each in a process of its own, and compares their CPU time."""

import json
import statistics
import subprocess
import sys
import tempfile
import venv
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from proofground.data.public import cache_folder

WORKERS = Path(__file__).parent / "workers"


class Contender(NamedTuple):
    """`function` in `workers/MODULE.py` takes the items, and returns what does one of them."""

    module: str
    function: str
    requirements: tuple[str, ...] = ()
    """A peer, which gets an environment of its own."""
    every: int = 1
    """A slow contender does only every so-manyth item."""


class Timing(NamedTuple):
    seconds: list[float]
    """CPU time over all processes for one item, in each repeat."""
    verdicts: list[Any]

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


def python_with(requirements: Sequence[str]) -> str:
    if not requirements:
        return sys.executable
    folder = cache_folder() / "benchmark-peers" / "+".join(requirements)
    python = folder / "bin" / "python"
    if not (folder / "installed").exists():
        venv.create(folder, clear=True)
        pip = [sys.executable, "-m", "pip", "--quiet", "--python", str(python)]
        subprocess.run([*pip, "install", *requirements], check=True)
        (folder / "installed").touch()
    return str(python)


def compare(
    contenders: Mapping[str, Contender], items: list[Any], repeats: int
) -> dict[str, Timing]:
    """The contenders take turns, so that a busy spell hits them alike."""
    timings = {name: Timing([], []) for name in contenders}
    for _ in range(repeats):
        for name, contender in contenders.items():
            share = items[:: contender.every]
            command = [python_with(contender.requirements), WORKERS / "measure.py", *contender[:2]]
            with tempfile.TemporaryDirectory() as folder:
                done = subprocess.run(
                    command,
                    input=json.dumps(share).encode(),
                    stdout=subprocess.PIPE,
                    cwd=folder,
                    check=True,
                )
            seconds, verdicts = json.loads(done.stdout.splitlines()[-1])
            timings[name].seconds.append(seconds / len(share))
            timings[name].verdicts[:] = verdicts
    return timings


def print_timings(timings: Mapping[str, Timing], ours: str, unit: str = "ms") -> None:
    scale = {"s": 1, "ms": 1e3, "µs": 1e6}[unit]
    for name, timing in timings.items():
        low, high = min(timing.seconds) * scale, max(timing.seconds) * scale
        ratio = timing.median / timings[ours].median
        spread = f"({low:.2f} to {high:.2f})"
        print(f"{name:28}{timing.median * scale:10.2f} {unit} {spread:22}{ratio:8.2f} x {ours}")
