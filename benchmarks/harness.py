"""Runs contenders on the same work, each in a process of its own, and compares their CPU time."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from proofground.data.public import cache_folder, data_folders

WORKERS = Path(__file__).parent / "workers"
OURS = "Proofground"
_TURNS = 12

_Do = Callable[[int, int], tuple[float, list[Any]]]


class Contender(NamedTuple):
    """`function` in `workers/MODULE.py` takes the items, and returns what does one of them."""

    module: str
    function: str
    requirements: tuple[str, ...] = ()
    """A peer, which gets an environment of its own."""
    every: int = 1
    """A slow contender does only every so-manyth item."""

    @property
    def command(self) -> list[str]:
        return [python_with(self.requirements), str(WORKERS / "measure.py"), *self[:2]]


class Timing(NamedTuple):
    seconds: list[float]
    """CPU time over all processes for one unit of work, in each repeat."""
    verdicts: dict[int, Any]
    """By the item's place."""


def python_with(requirements: Sequence[str]) -> str:
    if not requirements:
        return sys.executable
    folder = cache_folder() / "benchmark-peers" / "+".join(requirements)
    python = str(folder / "bin" / "python")
    if not (folder / "installed").exists():
        subprocess.run(
            [sys.executable, "-m", "venv", "--clear", "--without-pip", folder], check=True
        )
        uv = shutil.which("uv", path=Path(sys.executable).parent) or shutil.which("uv")
        installer = [uv, "pip", "install"] if uv else [sys.executable, "-m", "pip"]
        action = [] if uv else ["install"]
        subprocess.run(
            [*installer, "--quiet", "--python", python, *action, *requirements], check=True
        )
        (folder / "installed").touch()
    return python


def variables(home: str) -> dict[str, str]:
    """None of the user's: no key, no proxy, and nothing that stops bytecode from being cached."""
    switches = ("DO_NOT_TRACK", "HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY", "HF_DATASETS_OFFLINE")
    return dict.fromkeys(switches, "1") | {
        "HOME": home,
        "PATH": os.defpath,
        "LANG": "C.UTF-8",
        "LOOPBACK_API_KEY": "none",
        "OPENBLAS_NUM_THREADS": "1",  # idle threads would spin, and count against a peer
        "PROOFGROUND_CACHE": str(cache_folder()),
        "PROOFGROUND_DATA": str(data_folders()[0].resolve()),
    }


@contextmanager
def _started(contender: Contender, items: list[Any], shared: Mapping[str, Any]) -> Iterator[_Do]:
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(
            contender.command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            cwd=folder,
            env=variables(folder),
        ) as worker,
    ):

        def do(start: int, stop: int) -> tuple[float, list[Any]]:
            print(json.dumps([start, stop]), file=worker.stdin, flush=True)
            if not (answer := worker.stdout.readline()):
                log.seek(0)
                raise SystemExit(f"{contender.function} failed:\n{log.read()}")
            return json.loads(answer)

        print(json.dumps([items, shared]), file=worker.stdin)
        do(0, 0)  # waits until it is set up
        yield do


def run(contender: Contender, items: list[Any], **shared: Any) -> tuple[float, list[Any]]:
    """The CPU seconds for all the items, and the verdict on each."""
    with _started(contender, items, shared) as do:
        return do(0, len(items))


def compare(
    contenders: Mapping[str, Contender],
    items: list[Any],
    repeats: int,
    units: Sequence[int] | None = None,
    **shared: Any,
) -> dict[str, Timing]:
    """`units` says how much work each item holds, if not 1."""
    timings = {name: Timing([], {}) for name in contenders}
    for _ in range(repeats):
        for name, (seconds, verdicts) in in_turns(contenders, items, shared).items():
            places = range(0, len(items), contenders[name].every)
            timings[name].seconds.append(seconds / sum(units[at] if units else 1 for at in places))
            for place, verdict in zip(places, verdicts, strict=True):
                first = timings[name].verdicts.setdefault(place, verdict)
                require(verdict == first, f"{name} changed its verdict on item {place}")
    return timings


def in_turns(
    contenders: Mapping[Any, Contender], items: list[Any], shared: Mapping[str, Any]
) -> dict[Any, tuple[float, list[Any]]]:
    """Each does a portion at a time, so that a slow spell of a shared host hits them alike."""
    shares = {name: items[:: contender.every] for name, contender in contenders.items()}
    done = {name: (0.0, []) for name in contenders}
    with ExitStack() as stack:
        workers = {
            name: stack.enter_context(_started(contender, shares[name], shared))
            for name, contender in contenders.items()
        }
        for turn in range(_TURNS):
            for name, do in workers.items():
                start, stop = (len(shares[name]) * each // _TURNS for each in (turn, turn + 1))
                if start < stop:
                    seconds, verdicts = do(start, stop)
                    done[name] = done[name][0] + seconds, done[name][1] + verdicts
    return done


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise SystemExit(complaint)


def require_verdicts(timings: Mapping[str, Timing], expected: Sequence[Any]) -> None:
    for name, timing in timings.items():
        wrong = [place for place, verdict in timing.verdicts.items() if verdict != expected[place]]
        require(not wrong, f"{name} has the wrong verdict on items {wrong[:10]}")


def spread(values: Sequence[float], scale: float = 1) -> str:
    """The median, and the range."""
    low, middle, high = (scale * of(values) for of in (min, statistics.median, max))
    places = 0 if middle >= 100 else 1 if middle >= 10 else 2
    return f"{middle:,.{places}f} ({low:,.{places}f} to {high:,.{places}f})"


def ratios(these: Sequence[float], those: Sequence[float]) -> list[float]:
    """Within each repeat, whose measurements are neighbours in time."""
    return [this / that for this, that in zip(these, those, strict=True)]


def print_timings(title: str, timings: Mapping[str, Timing], unit: str) -> None:
    """Beside the first contender, which is ours."""
    scale, ours = {"ms": 1e3, "µs": 1e6}[unit], next(iter(timings.values()))
    print(f"\n{title:44}{unit:30}times ours")
    for name, timing in timings.items():
        times = spread(ratios(timing.seconds, ours.seconds))
        print(f"  {name:42}{spread(timing.seconds, scale):30}{times}")
