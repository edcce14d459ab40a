"""Applying a game's rules for a run: here, or wherever another referee sends them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

from proofground.core.environment import Environment
from proofground.core.episode import Episode, Score, Task
from proofground.core.threads import Threads
from proofground.models.model import Reply


class Moves(NamedTuple):
    """Replies to play, from a task's start or from an episode."""

    start: Task | Episode
    replies: Sequence[Reply]
    cut_off_as: str | None = None
    """The ending to give an episode that these replies leave unfinished."""


Ruling = tuple[Episode, Score | None]
"""The episode after the moves, with its score if it has ended."""


class Referee(Protocol):
    async def rule(self, moves: Moves) -> Ruling: ...

    def close(self) -> None: ...


def rule(env: Environment, moves: Moves) -> Ruling:
    episode = env.start(moves.start) if isinstance(moves.start, Task) else moves.start
    for reply in moves.replies:
        if not episode.done:
            episode = env.advance(episode, reply.text, reasoning=reply.reasoning)
    if moves.cut_off_as and not episode.done:
        episode = replace(episode, ending=moves.cut_off_as)
    return episode, env.score(episode) if episode.done else None


class LocalReferee:
    def __init__(self, env: Environment) -> None:
        self._env = env
        self._threads = Threads() if env.blocks else None

    async def rule(self, moves: Moves) -> Ruling:
        if self._threads is None:
            return rule(self._env, moves)
        return await self._threads.call(rule, self._env, moves)

    def close(self) -> None:
        if self._threads:
            self._threads.close()
