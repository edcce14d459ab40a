"""A split as a dataset. It stores only places, so it holds no secret and is made at once."""

from functools import partial
from typing import Any

from datasets import Dataset

from proofground.adapters.trl.playing import PLACE, Failure, each, task_at
from proofground.core.environment import Environment
from proofground.core.episode import Message, Split
from proofground.core.errors import UsageError


def dataset(env: Environment, split: Split) -> Any:
    count = len(env.tasks(split))
    if not count:
        raise UsageError(f"{env.name} has no {split} tasks with these arguments; give it some")
    places = Dataset.from_dict({PLACE: [f"{split}:{position}" for position in range(count)]})
    return places.with_transform(partial(_rows, env))


def _rows(env: Environment, batch: dict[str, list[str]]) -> dict[str, list[Any]]:
    places = batch[PLACE]
    distinct = list(dict.fromkeys(places))  # the trainer asks for each once a generation
    started = each(env, lambda place: env.start(task_at(env, place)).messages, distinct)
    openings = dict(zip(distinct, started, strict=True))
    return {
        PLACE: places,
        "prompt": [_prompt(env, place, openings[place]) for place in places],
        "start_error": [getattr(openings[place], "reason", None) for place in places],
    }


def _prompt(env: Environment, place: str, opening: list[Message] | Failure) -> list[Message]:
    messages = [{"role": "user", "content": ""}] if isinstance(opening, Failure) else opening
    # A rollout function is given prompts without their rows, and two tasks may share a prompt.
    label = {PLACE: place} if env._turn_limit > 1 else {}
    return [{**message, **label} for message in messages]
