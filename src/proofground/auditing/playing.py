"""Playing policies for an audit, on an environment that may raise, hang or never end."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import TypeVar

from proofground.core.environment import Baseline, Environment
from proofground.core.episode import Episode, Score, Task
from proofground.core.errors import OutageError, UsageError
from proofground.core.randomness import Rng
from proofground.sandbox.pool import cores

T = TypeVar("T")
R = TypeVar("R")

MOST_TURNS = 1_000
PATIENCE_SECONDS = 300.0


class EndlessError(Exception):
    """The game did not end."""


@dataclass(frozen=True)
class Played:
    """An episode with its score, or else what was raised."""

    task: Task
    shown: list[str]
    """The last message before each reply, which need not be in the transcript."""
    replies: list[str]
    episode: Episode | None = None
    score: Score | None = None
    error: str | None = None


def play(env: Environment, policy: Baseline, task: Task, name: str = "") -> Played:
    shown: list[str] = []
    replies: list[str] = []
    try:
        episode = env.start(task)
        while not episode.done:
            if episode.turns == MOST_TURNS:
                raise EndlessError(f"{task.id} was still going after {MOST_TURNS:,} turns")
            shown.append(episode.messages[-1]["content"])
            replies.append(policy(episode, Rng(name, task.id, episode.turns)))
            episode = env.advance(episode, replies[-1], reasoning="")
        return Played(task, shown, replies, episode, env.score(episode))
    except (EndlessError, OutageError):
        raise
    except Exception as error:
        if isinstance(error, UsageError) and not replies:
            raise
        return Played(task, shown, replies, error=f"{type(error).__name__}: {error}")


def each(env: Environment, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`work` on each item, in threads that are left behind if the environment hangs."""
    waiting, stop = iter(list(enumerate(items))), threading.Event()
    finished: SimpleQueue[tuple[int, R] | BaseException] = SimpleQueue()

    def worker() -> None:
        try:
            for place, item in waiting:
                if stop.is_set():
                    return
                finished.put((place, work(item)))
        except BaseException as error:
            finished.put(error)

    for _ in range(cores() if env.blocks else 1):
        threading.Thread(target=worker, daemon=True).start()
    results: dict[int, R] = {}
    try:
        while len(results) < len(items):
            if isinstance(outcome := finished.get(timeout=PATIENCE_SECONDS), BaseException):
                raise outcome
            results[outcome[0]] = outcome[1]
    except Empty:
        raise EndlessError(f"the rules gave no answer in {PATIENCE_SECONDS:.0f} s") from None
    finally:
        stop.set()
    return [results[place] for place in range(len(items))]
