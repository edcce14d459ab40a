"""Reward functions. There is one to a trainer, so an episode is graded once."""

import warnings
from collections.abc import Sequence
from typing import Any

from proofground.adapters.trl.playing import PLACE, Failure, each, task_at
from proofground.adapters.trl.tokens import Replies
from proofground.core.environment import Environment
from proofground.core.episode import Score
from proofground.core.errors import ProofgroundWarning, ServiceError
from proofground.core.text import printable


class OneTurnReward:
    def __init__(self, env: Environment, tokenizer: Any) -> None:
        self._env = env
        self._replies = Replies(tokenizer)

    def reward(self, completion_ids: list[list[int]], **columns: Any) -> list[float | None]:
        # TRL's own text has lost its special tokens, and `</think>` may be one.
        replies = map(self._replies.text, completion_ids)
        rows = list(zip(columns[PLACE], columns["start_error"], replies, strict=True))
        return _reported(each(self._env, self._score, rows), columns)

    def _score(self, row: tuple[str, str | None, str]) -> Score:
        place, start_error, reply = row
        if start_error is not None:  # so the model never saw the task
            raise ServiceError(start_error)
        env = self._env
        return env.score(env.advance(env.start(task_at(env, place)), reply))


def rollout_reward(outcome: list[Score | Failure], **columns: Any) -> list[float | None]:
    return _reported(outcome, columns)


def _reported(outcomes: Sequence[Score | Failure], columns: dict[str, Any]) -> list[float | None]:
    """The rewards, with the rest in the trainer's logs. TRL leaves a None out of its group."""
    log = columns["log_metric"]
    for outcome in outcomes:
        log("episodes/unscored", float(isinstance(outcome, Failure)))
        if isinstance(outcome, Failure):
            message = f"an episode is left out of training: {printable(outcome.reason)}"
            warnings.warn(message, ProofgroundWarning, stacklevel=2)
            continue
        log("episodes/success", float(outcome.success))
        for name, value in outcome.metrics.items():
            log(f"metrics/{name}", float(value))
    columns["log_extra"]("reason", [outcome.reason for outcome in outcomes])
    return [None if isinstance(outcome, Failure) else outcome.reward for outcome in outcomes]
