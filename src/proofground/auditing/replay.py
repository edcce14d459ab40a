"""Whether the same task and replies give the same episode: here, through JSON, and elsewhere."""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from proofground.auditing.playing import PATIENCE_SECONDS
from proofground.core.arguments import as_json
from proofground.core.environment import Environment
from proofground.core.episode import Episode, Score, Task
from proofground.core.randomness import stable_hash

Game = tuple[int, list[str]]
"""A task's position, and the replies to it."""


class CannotReplayError(Exception):
    """Why another process cannot make this environment."""


def digest(episode: Episode, score: Score) -> str:
    numbers = {name: float(value) for name, value in score.metrics.items()}
    return stable_hash(
        episode.transcript, episode.ending, float(score.reward), bool(score.success), numbers
    )


def replay(env: Environment, task: Task, replies: Sequence[str], *, through_json: bool) -> str:
    """The digest of the episode, or what went wrong."""
    try:
        episode = env.start(task)
        for reply in replies:
            episode = Episode.from_json(episode.to_json()) if through_json else episode
            episode = env.advance(episode, reply, reasoning="")
        episode = Episode.from_json(episode.to_json()) if through_json else episode
        return digest(episode, env.score(episode))
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def replay_elsewhere(env: Environment, games: Sequence[Game]) -> list[str]:
    """In a new interpreter, which loads the tasks again and hashes strings differently."""
    kind = type(env)
    source = getattr(sys.modules.get(kind.__module__), "__file__", None)
    if source is None or kind.__module__ == "__main__" or "<locals>" in kind.__qualname__:
        raise CannotReplayError("define the class at the top of a module, and import it")
    seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.json")
        orders = [
            sys.path,
            kind.__module__,
            source,
            kind.__qualname__,
            as_json(env.arguments),
            games,
        ]
        program = "import sys, json; orders = json.load(sys.stdin); sys.path[:] = orders.pop(0); "
        program += f"from {__name__} import _serve; _serve(sys.argv[1], *orders)"
        done = subprocess.run(
            [sys.executable, "-c", program, results],
            input=json.dumps(orders).encode(),
            capture_output=True,
            env=os.environ | {"PYTHONHASHSEED": seed},
            timeout=PATIENCE_SECONDS * 4,
        )
        if done.returncode:
            last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            return [f"it failed with {last_words}"] * len(games)
        return list(json.loads(results.read_text()))


def _serve(
    results: str,
    module_name: str,
    source: str,
    name: str,
    arguments: dict[str, Any],
    games: list[Game],
) -> None:
    try:
        module = importlib.import_module(module_name)
    except ImportError:  # it was loaded from a file
        spec = importlib.util.spec_from_file_location(module_name, source)
        assert spec and spec.loader
        module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    kind: Any = reduce(getattr, name.split("."), module)
    env = kind(**arguments)
    tasks = env.tasks("eval")
    digests = [replay(env, tasks[place], replies, through_json=False) for place, replies in games]
    Path(results).write_text(json.dumps(digests))
