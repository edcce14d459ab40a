"""A score as the older API's rubric: one function a metric, and one grading an episode."""

import asyncio
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import verifiers as vf

from proofground.adapters.metrics import metric_names
from proofground.adapters.verifiers.game import WHOLE_REWARD, Reply, call, play, reply_of
from proofground.core.environment import Environment
from proofground.core.episode import Score
from proofground.core.errors import ServiceError

State = dict[str, Any]

EPISODE = "proofground_episode"
_SCORE = "proofground_score"

# A trainer may call one function on its whole batch, and only then the next.
_REMEMBERED_SCORES = 4096


@contextmanager
def as_their_error() -> Iterator[None]:
    """verifiers stores its own errors with the rollout, and can retry an InfraError."""
    try:
        yield
    except Exception as error:
        kind = vf.InfraError if isinstance(error, ServiceError) else vf.Error
        raise kind(f"{type(error).__name__}: {error}") from error


class GameRubric(vf.Rubric):
    def __init__(self, env: Environment, parser: Any) -> None:
        self._env = env
        self._replayed = lru_cache(_REMEMBERED_SCORES)(self._replay)
        weights = dict(env._reward_weights or {WHOLE_REWARD: 1.0})
        weights |= {name: 0.0 for name in metric_names(env) if name not in weights}
        super().__init__([self._function(name) for name in weights], [*weights.values()], parser)

    async def score_rollout(self, state: State) -> None:
        if await self._grade(state):
            await super().score_rollout(state)

    async def score_group(self, states: list[State]) -> None:
        graded = await asyncio.gather(*map(self._grade, states))
        if scored := [state for state, ok in zip(states, graded, strict=True) if ok]:
            await super().score_group(scored)

    async def _grade(self, state: State) -> bool:
        """Ahead of the functions, where verifiers would turn an exception into a 0."""
        state.setdefault("trajectory", [])
        state.setdefault("prompt", [])
        if state.get("error") is None:
            try:
                with as_their_error():
                    state[_SCORE] = await call(self._env, self._score_state, state)
                state["reason"] = state[_SCORE].reason
                return True
            except vf.Error as error:
                if EPISODE not in state:  # a direct caller might never look at state["error"]
                    raise
                self.logger.error("Left unscored: %s", error)
                state["error"] = error
        # Beside an error, verifiers needs a placeholder: None and NaN both crash vf-eval.
        metrics = {function.__name__: 0.0 for function in self.funcs}
        state.update(reward=0.0, advantage=0.0, metrics=metrics)
        for step in state["trajectory"]:
            step.update(reward=0.0, advantage=0.0)
        return False

    def _function(self, name: str) -> Callable[..., float]:
        def function(completion: Any, info: Any, state: State | None = None, **_: Any) -> float:
            score = (state or {}).get(_SCORE) or self._score_completion(completion, info)
            return float(score.reward if name == WHOLE_REWARD else score.metrics.get(name, 0))

        function.__name__ = name
        return function

    def _score_state(self, state: State) -> Score:
        if EPISODE in state:
            return self._env.score(state[EPISODE])
        return self._score_completion(state["completion"], state.get("info"))

    def _score_completion(self, completion: Any, info: Any) -> Score:
        if isinstance(completion, str):
            completion = [{"role": "assistant", "content": completion}]
        messages = (each if isinstance(each, Mapping) else each.model_dump() for each in completion)
        replies = tuple(reply_of(each) for each in messages if each["role"] == "assistant")
        return self._replayed(info if isinstance(info, str) else json.dumps(info), replies)

    def _replay(self, info: str, replies: tuple[Reply, ...]) -> Score:
        return self._env.score(play(self._env, json.loads(info), replies))
