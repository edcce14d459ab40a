"""What a run will play."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import msgspec

from proofground.core.arguments import Argument
from proofground.core.environment import Environment
from proofground.core.episode import Split, Task
from proofground.core.errors import UsageError
from proofground.core.limits import MAX_CONCURRENCY, MAX_EPISODES
from proofground.core.version import __version__
from proofground.models.model import Model, Reply, Sampling
from proofground.runs.records import Settings


class Job(NamedTuple):
    """One episode to play."""

    place: int
    task: Task
    rollout: int
    replies: Sequence[Reply] = ()
    """Recorded replies, where there is no model."""
    states_task: bool = False


@dataclass(frozen=True)
class Plan:
    env: Environment
    model: Model | None
    settings: Settings
    concurrency: int
    jobs: Callable[[bytearray], Iterator[Job]]
    """The episodes left to play, given which are done."""


def plan_evaluation(
    env: Environment,
    model: Model,
    sampling: Sampling,
    *,
    split: Split = "eval",
    num_examples: int = -1,
    rollouts: int = 1,
    concurrency: int | None = None,
) -> Plan:
    check_number("num_examples (-n)", num_examples, int, -1)
    check_number("rollouts (-r)", rollouts, int, 1)
    check_number("concurrency (-c)", concurrency, int | None, 1, MAX_CONCURRENCY)
    check_number("max_tokens (-t)", sampling.max_tokens, int | None, 1)
    check_number("temperature (-T)", sampling.temperature, float | None, 0)
    tasks = env.tasks(split)
    if num_examples != -1:
        tasks = tasks[:num_examples]

    def jobs(done: bytearray) -> Iterator[Job]:
        for position in range(len(tasks)):
            first = position * rollouts
            if left := [rollout for rollout in range(rollouts) if not done[first + rollout]]:
                task = tasks[position]
                yield from (Job(first + rollout, task, rollout) for rollout in left)

    settings = make_settings(
        env,
        episodes=len(tasks) * rollouts,
        data_fingerprint=env._fingerprint(split),
        model=model.name,
        model_settings=model.settings(),
        sampling=asdict(sampling),
        split=split,
        rollouts=rollouts,
    )
    return Plan(env, model, settings, concurrency or model.concurrency, jobs)


def make_settings(env: Environment, *, episodes: int, **rest: Any) -> Settings:
    if not 0 < episodes <= MAX_EPISODES:
        raise UsageError(
            f"this run would have {episodes:,} episodes; "
            f"choose data, -n and -r that give from 1 to {MAX_EPISODES:,}"
        )
    return Settings(
        package_version=__version__,
        environment=env.name,
        environment_version=env.version,
        arguments=msgspec.to_builtins(env.arguments),
        episodes=episodes,
        **rest,
    )


def check_number(name: str, value: object, kind: Any, least: int, most: float = math.inf) -> None:
    Argument(name, kind, None, minimum=least, maximum=most).check(value)
