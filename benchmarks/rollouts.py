"""CPU time for a stored rollout against an instant endpoint, and until the first request."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from benchmarks.harness import (
    OURS,
    Contender,
    Timing,
    compare,
    print_timings,
    require,
    require_verdicts,
    variables,
)
from benchmarks.loopback import endpoint
from benchmarks.workers.measure import seconds_of
from proofground import load_environment

_INSPECT = ("inspect-ai==0.3.298", "openai==3.76.1")
CONTENDERS = {
    OURS: Contender("evaluators", "ours"),
    "bare aiohttp": Contender("evaluators", "bare_aiohttp"),
    "verifiers": Contender("evaluators", "verifiers", ("verifiers==0.3.1",), every=8),
    "Inspect": Contender("evaluators", "inspect", _INSPECT, every=8),
}
_WORKING = "First we find what each part comes to, and then we add the parts up. " * 5
_LONGEST_START_SECONDS = 300


def main(repeats: int) -> None:
    rows = _rows()
    # Every third reply is wrong.
    replies = {
        row["question"]: f"{_WORKING}\nThe answer is {int(row['answer']) + (place % 3 == 0)}"
        for place, row in enumerate(rows)
    }

    async def reply_to(question: str) -> str:
        return replies[question]

    runs = [rows] * 8
    with endpoint(reply_to) as url:
        timings = compare(CONTENDERS, runs, repeats, [len(rows)] * len(runs), url=url)
    print_timings("One stored rollout, 64 at once", timings, "ms")
    require_verdicts(timings, [[len(rows), len(rows) - len(rows[::3])]] * len(runs))


def start_up(repeats: int) -> None:
    rows = _rows()
    timings = {name: Timing([], {}) for name in (OURS, "verifiers", "Inspect")}
    for _ in range(1 + repeats):
        for name, timing in timings.items():
            timing.seconds.append(_seconds_to_request(name, rows))
    for timing in timings.values():
        del timing.seconds[0]  # it cached the bytecode
    print_timings("Start-up, to the first request", timings, "ms")


def _seconds_to_request(name: str, rows: list[dict[str, str]]) -> float:
    """Ours is the whole command, on all of GSM8K. A peer is called from the shortest script."""
    asked, seconds = threading.Event(), []

    async def reply_to(question: str) -> str:
        if not asked.is_set():
            seconds.append(seconds_of(process.pid))
            asked.set()
        return await asyncio.Future()

    with endpoint(reply_to) as url, tempfile.TemporaryDirectory() as folder:
        ours = [sys.executable, "-m", "proofground", "eval", "gsm8k-last-number", "-n", "1"]
        work = Path(folder, "work.json")
        work.write_text(json.dumps([[rows[:1]], {"url": url}]))
        with work.open() as stdin:
            process = subprocess.Popen(
                [*ours, "-m", "instant", "-b", url] if name == OURS else CONTENDERS[name].command,
                stdin=stdin,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=folder,
                env=variables(folder),
                start_new_session=True,
            )
        try:
            require(asked.wait(_LONGEST_START_SECONDS), f"{name} sent no request")
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    return seconds[0]


def _rows() -> list[dict[str, str]]:
    """Those whose answer is bare digits, which every peer reads alike."""
    tasks = load_environment("gsm8k-last-number").tasks("eval")
    return [dict(task.info) for task in tasks if task.info["answer"].isdecimal()][:384]
