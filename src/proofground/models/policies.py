"""Models that are Python code: an environment's baselines, and users' functions."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable

from proofground.core.environment import Environment
from proofground.core.episode import Episode, Message
from proofground.core.errors import UsageError, quote, suggest
from proofground.core.randomness import Rng
from proofground.core.threads import Threads
from proofground.models.model import Model, Reply

ModelFunction = Callable[[list[Message]], str | Awaitable[str]]


class BaselineModel(Model):
    def __init__(self, env: Environment, name: str) -> None:
        baselines = env.baselines()
        if name not in baselines:
            raise UsageError(
                f"{env.name} has no baseline {quote(name)}; {suggest(name, baselines)}"
            )
        self.name = f"baseline:{name}"
        self._env = env
        self._policy = baselines[name]

    def play(self, episode: Episode, rollout: int) -> str:
        text = self._policy(episode, Rng(self.name, episode.task.id, rollout, episode.turns))
        return f"</think>{text}" if self._env.thinking else text

    async def reply(self, episode: Episode, rollout: int) -> Reply:
        if self._env.blocks:
            return Reply(await asyncio.to_thread(self.play, episode, rollout))
        return Reply(self.play(episode, rollout))


class FunctionModel(Model):
    """A function from messages to text. One that is not async is called in threads."""

    def __init__(self, function: ModelFunction) -> None:
        self.name = f"function:{getattr(function, '__qualname__', type(function).__name__)}"
        self._function = function
        self._threads = Threads()

    async def close(self) -> None:
        self._threads.close()

    async def reply(self, episode: Episode, rollout: int) -> Reply:
        text: object
        if inspect.iscoroutinefunction(self._function):
            text = self._function(episode.messages)
        else:
            text = await self._threads.call(self._function, episode.messages)
        if inspect.isawaitable(text):
            text = await text
        if not isinstance(text, str):
            raise TypeError(f"{self.name} must return text, but returned {quote(text)}")
        return Reply(text)
