"""What must hold as the cores, the episodes and the submissions grow."""

import asyncio
import os
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.code_grading import public_rows
from benchmarks.harness import OURS, WORKERS, Contender, in_turns, ratios, require, run, spread
from benchmarks.loopback import endpoint
from proofground import Run

_COMMAND = Contender("at_scale", "command")
_EVAL = ["eval", str(WORKERS / "counting.py")]
_SIZES = (20_000, 200_000)


def cores(repeats: int) -> None:
    require(len(os.sched_getaffinity(0)) > 1, "this benchmark needs two cores")
    contenders = {
        (name, count): Contender("at_scale", f"{function}_on_{count}")
        for name, function in ((OURS, "run"), ("bare forks", "forks"))
        for count in ("one", "two")
    }
    rows = public_rows("humaneval")
    walls = defaultdict(list)
    for _ in range(repeats):
        for key, (_, seconds) in in_turns(contenders, [2] * 6, {"rows": rows}).items():
            walls[key].append(statistics.fmean(seconds))
    print(
        f"\n{'ms of wall time for a HumanEval reference':44}{'one core':24}{'two':24}times as fast"
    )
    for name in (OURS, "bare forks"):
        one, two = walls[name, "one"], walls[name, "two"]
        print(f"  {name:42}{spread(one, 1e3):24}{spread(two, 1e3):24}{spread(ratios(one, two))}")


def episodes(repeats: int) -> None:
    seconds, memory = defaultdict(list), defaultdict(list)
    _costs(2)  # caches the bytecode
    for _ in range(repeats):
        start_up = _costs(2)
        for size in _SIZES:
            for name, (cpu, peak) in _costs(size).items():
                seconds[name, size].append((cpu - start_up[name][0]) / size)
                memory[name, size].append(peak)
    for title, figures, scale in (
        ("µs for each episode, without start-up", seconds, 1e6),
        ("Peak memory in MB", memory, 1e-6),
    ):
        print(f"\n{title:44}{_SIZES[0]:<24,}{_SIZES[1]:<24,}growth")
        for name in start_up:
            few, many = (figures[name, size] for size in _SIZES)
            growth = spread(ratios(many, few))
            print(f"  {name:42}{spread(few, scale):24}{spread(many, scale):24}{growth}")


def _costs(size: int) -> dict[str, tuple[float, int]]:
    """CPU seconds and peak bytes of each command, on a run of `size` tasks."""
    with tempfile.TemporaryDirectory() as folder:
        play = [*_EVAL, "-m", "baseline:oracle", "-n", str(size), "--out", folder]
        costs = {"eval": _cost(play)}
        stored = Path(folder, "episodes.jsonl")
        os.truncate(stored, stored.stat().st_size - 10)  # as if killed in its last write
        costs |= {"resuming": _cost(play), "show": _cost(["show", folder])}
        require(Run(folder).summary.scored == size, "episodes were lost")
    return costs


def _cost(arguments: list[str]) -> tuple[float, int]:
    seconds, (peak,) = run(_COMMAND, [arguments])
    return seconds, peak


def concurrency(repeats: int) -> None:
    at_once, total = 1_000, 10_000
    for _ in range(repeats):
        crowd = asyncio.Barrier(at_once)

        async def reply_to(question: str, crowd: asyncio.Barrier = crowd) -> str:
            await crowd.wait()
            return question

        with endpoint(reply_to) as url, tempfile.TemporaryDirectory() as folder:
            model = ["-m", "instant", "-b", url, "--timeout", "60", "--retries", "0"]
            _cost([*_EVAL, *model, "-n", str(total), "-c", str(at_once), "--out", folder])
            lines = list(Run(folder).episodes())
        require(sorted(line["index"] for line in lines) == [*range(total)], "episodes were lost")
        require(
            all(line["messages"][0]["content"] == line["messages"][1]["content"] for line in lines),
            "an episode got another's reply",
        )
    print(f"\n{total:,} episodes, answered only when {at_once:,} wait at once")
    print(f"  each is stored once, with its own reply, in {repeats} of {repeats} runs")


def leaks(repeats: int) -> None:
    """One long run, whatever the repeats."""
    batches = [10_000] * 10
    _, held = run(Contender("at_scale", "submissions"), batches)
    print(f"\n{'Held after code submissions':44}{'MB':10}{'descriptors':14}processes")
    for number, (memory, descriptors, processes) in enumerate(held, 1):
        print(f"  {sum(batches[:number]):<42,}{memory / 1e6:<10.1f}{descriptors:<14}{processes}")
    first, last = held[0], held[-1]
    require(last[0] < 1.05 * first[0] and last[1:] == first[1:], "something leaks")
