"""Calling the rules on a batch, where one episode's failure spares the rest."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from proofground.core.environment import Environment
from proofground.core.episode import Task
from proofground.core.errors import OutageError, ServiceError, UsageError, quote
from proofground.core.limits import MAX_CONCURRENCY

T = TypeVar("T")
R = TypeVar("R")

PLACE = "proofground_task"
"""The column, and the key in a prompt, that says where a task is: `SPLIT:POSITION`."""


@dataclass(frozen=True)
class Failure:
    """Stands for an episode that cannot be scored, through no fault of the model."""

    reason: str


def task_at(env: Environment, place: str) -> Task:
    split, _, position = place.partition(":")
    return env.tasks("train" if split == "train" else "eval")[int(position)]


def each(env: Environment, function: Callable[[T], R], items: Sequence[T]) -> list[R | Failure]:
    """`function` of every item, all at once if the rules may wait."""

    def attempt(item: T) -> R | Failure:
        try:
            return function(item)
        except (UsageError, OutageError):  # every later episode would meet these too
            raise
        except ServiceError as error:
            return Failure(str(error))
        except Exception as error:
            return Failure(f"{env.name} raised {quote(error, 200)}")

    if not env.blocks:
        return [attempt(item) for item in items]
    with ThreadPoolExecutor(MAX_CONCURRENCY, "proofground") as pool:
        return list(pool.map(attempt, items))
