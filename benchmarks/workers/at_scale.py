"""Proofground alone, on much work. Each gives what it measured in place of a verdict."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from code_graders import Row, bare_fork
from measure import descendants

# Wrong, raising, exiting, printing, and leaving a file open.
_FAULTS = ("return None", "raise ValueError", "import os; os._exit(1)", "print(1)", "open('a','w')")


def command(items: list[list[str]]) -> Callable[[list[str]], int]:
    """The command's peak memory. It starts from this small process, whose peak it inherits."""

    def run(arguments: list[str]) -> int:
        line = [sys.executable, "-m", "proofground", *arguments]
        subprocess.run(line, stdout=subprocess.DEVNULL, check=True)
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024

    return run


def _run(cores: int, items: list[int], rows: list[Row]) -> Callable[[int], float]:
    """Wall seconds for each episode of a run with so many rollouts."""
    _hold_to(cores)
    from proofground import evaluate, load_environment

    env = load_environment("code-humaneval", data="humaneval")

    def run(rollouts: int) -> float:
        start = time.perf_counter()
        summary = evaluate(env, "baseline:oracle", rollouts=rollouts).summary
        if summary.successes != summary.episodes:
            raise SystemExit("a reference failed")
        return (time.perf_counter() - start) / summary.episodes

    run(1)
    return run


def _forks(cores: int, items: list[int], rows: list[Row]) -> Callable[[int], float]:
    """What this machine's cores allow: a process for each, sharing nothing, with bare forks."""
    _hold_to(cores)
    grade = bare_fork(rows)
    references = [row | {"completion": row["canonical_solution"]} for row in rows]

    def run(rollouts: int) -> float:
        start = time.perf_counter()
        for _ in range(cores):
            if os.fork() == 0:
                os._exit(not all(map(grade, references * (rollouts // cores))))
        if any([os.wait()[1] for _ in range(cores)]):  # noqa: C419
            raise SystemExit("a reference failed")
        return (time.perf_counter() - start) / (rollouts * len(rows))

    return run


def _hold_to(cores: int) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])


run_on_one, run_on_two = partial(_run, 1), partial(_run, 2)
forks_on_one, forks_on_two = partial(_forks, 1), partial(_forks, 2)


def submissions(items: list[int]) -> Callable[[int], list[int]]:
    """What this process and its descendants hold after so many more distinct submissions."""
    from proofground import load_environment

    env = load_environment("code-humaneval", data="humaneval")
    tasks, numbers = env.tasks("eval")[:20], iter(range(sum(items)))

    def submit(number: int) -> None:
        task, faulty = tasks[number // 2 % len(tasks)], number % 2
        fault = _FAULTS[number // 40 % len(_FAULTS)]
        code = f"def {task.info['entry_point']}(*args):\n    {fault}"
        reply = f"```python\n{code if faulty else task.info['solution']}\n# {number}\n```"
        if env.score(env.advance(env.start(task), reply)).success == faulty:
            raise SystemExit(f"the wrong verdict on {task.id}: {reply}")

    def run(count: int) -> list[int]:
        with ThreadPoolExecutor(2) as threads:
            for _ in range(count // 100):
                list(threads.map(submit, [next(numbers) for _ in range(100)]))
        time.sleep(0.5)  # for the sandbox to settle
        pids = [os.getpid(), *descendants(os.getpid())]
        descriptors = sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in pids)
        return [sum(map(_resident_bytes, pids)), descriptors, len(pids)]

    return run


def _resident_bytes(pid: int) -> int:
    with open(f"/proc/{pid}/statm") as file:
        return int(file.read().split()[1]) * resource.getpagesize()
