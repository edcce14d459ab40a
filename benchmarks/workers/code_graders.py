"""Each grades a HumanEval row's reference, and says whether it passed."""

import os
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

Row = dict[str, Any]
Grader = Callable[[Row], bool]


def ours(rows: list[Row]) -> Grader:
    """From `start` to `score`, with each task's tests recorded beforehand, as in training."""
    grade = ours_first_sight(rows)
    for row in rows:
        grade(row)
    return grade


def ours_first_sight(rows: list[Row]) -> Grader:
    from proofground import load_environment

    env = load_environment("code-humaneval", data="humaneval")
    tasks = {task.id: task for task in env.tasks("eval")}

    def grade(row: Row) -> bool:
        episode = env.start(tasks[row["task_id"]])
        return env.score(env.advance(episode, env.oracle(episode))).success

    return grade


def bare_fork(rows: list[Row]) -> Grader:
    """The floor: no confinement, and the modules that the tests use already imported."""
    for name in ("collections", "copy", "math", "random", "re", "string", "typing"):
        import_module(name)

    def grade(row: Row) -> bool:
        if (pid := os.fork()) == 0:
            status = 1
            try:
                os.close(1)
                exec(f"{_program(row)}\ncheck({row['entry_point']})", {})
                status = 0
            finally:
                os._exit(status)
        return os.waitpid(pid, 0)[1] == 0

    return grade


def human_eval(rows: list[Row]) -> Grader:
    from human_eval.execution import check_correctness

    return lambda row: check_correctness(row, row["canonical_solution"], 3.0)["passed"]


def pytest(rows: list[Row]) -> Grader:
    import subprocess

    def grade(row: Row) -> bool:
        with open("test_it.py", "w") as file:
            file.write(f"{_program(row)}\ndef test_it():\n    check({row['entry_point']})\n")
        command = [sys.executable, "-B", "-m", "pytest", "-q", "test_it.py::test_it"]
        return subprocess.run(command, stdout=subprocess.DEVNULL).returncode == 0

    return grade


def _program(row: Row) -> str:
    return f"{row['prompt']}{row['canonical_solution']}\n{row['test']}"
