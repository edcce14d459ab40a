"""One actor for each of the cluster's cores. Ray restarts them, and retries their calls."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import Any, Self

from proofground.adapters.ray.actor import Actor, Recipe
from proofground.adapters.ray.cluster import connected
from proofground.core.environment import Environment
from proofground.core.episode import Episode, Score, Task
from proofground.core.errors import OutageError, ServiceError, UsageError
from proofground.models.model import Reply
from proofground.runs.evaluation import wait_for
from proofground.runs.referee import Moves, Ruling

# One call is on its way while the other runs, so that an actor never waits for the network.
_CALLS_PER_ACTOR = 2
# Calls fail for some seconds before Ray declares a node dead and moves its actors.
_RETRIES = 50


class RayPool:
    """`address` is a cluster's, "local" to start one, or None for the one already joined."""

    def __init__(self, env: Environment, address: str | None = None) -> None:
        recipe = Recipe.of(env)
        with ExitStack() as stack:
            stack.enter_context(connected(address))
            self._actors = _start_actors(recipe, stack)
            self._resources = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._resources.close()
        self._actors = []

    def advance(
        self, episodes: Sequence[Task | Episode], replies: Sequence[str]
    ) -> list[tuple[Episode, Score | None] | Exception]:
        """Play one reply in each episode, or from the start of each task, all at once.

        Each result is the new episode, with its score if it has ended, or else the fault that
        left it unplayed. A fault is never the model's, so it must not become a reward.
        """
        if len(episodes) != len(replies):
            raise UsageError(f"there are {len(episodes)} episodes and {len(replies)} replies")
        if any(isinstance(episode, Episode) and episode.done for episode in episodes):
            raise UsageError("an episode has ended already; check episode.done before advance()")
        results: list[Ruling | Exception] = []

        async def play() -> None:
            referee = self._referee()
            moves = (
                Moves(start, [Reply(text)]) for start, text in zip(episodes, replies, strict=True)
            )
            for result in await asyncio.gather(*map(referee.rule, moves), return_exceptions=True):
                if isinstance(result, UsageError) or not isinstance(result, tuple | Exception):
                    raise result
                results.append(result)

        wait_for(play)
        return results

    def _referee(self) -> "_RayReferee":
        if not self._actors:
            raise UsageError("the pool is closed; make a new one")
        return _RayReferee(self._actors)

    @property
    def _capacity(self) -> int:
        return _CALLS_PER_ACTOR * len(self._actors)


class _RayReferee:
    def __init__(self, actors: Iterable[Any]) -> None:
        self._free: asyncio.Queue[Any] = asyncio.Queue()
        for actor in [*actors] * _CALLS_PER_ACTOR:
            self._free.put_nowait(actor)

    async def rule(self, moves: Moves) -> Ruling:
        from ray.exceptions import RayError

        actor = await self._free.get()
        try:
            ruling: Ruling = await actor.rule.remote(moves)
        except RayError as error:
            raise _ours(error) from error
        finally:
            self._free.put_nowait(actor)
        return ruling

    def close(self) -> None:
        """The actors are the pool's."""


def _start_actors(recipe: Recipe, stack: ExitStack) -> list[Any]:
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    # They reserve no CPU, or those of a lost node would find no room to restart in.
    remote = ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=_RETRIES)(Actor)
    actors = [
        remote.options(
            scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=True)
        ).remote(recipe)
        for node in ray.nodes()
        if node["Alive"]
        for _ in range(int(node["Resources"].get("CPU", 0)))
    ]
    for actor in actors:
        stack.callback(ray.kill, actor)
    if not actors:
        raise OutageError("the Ray cluster has no CPU; add a node")
    try:
        ray.get([actor.check.remote() for actor in actors])
    except ray.exceptions.RayError as error:
        raise _ours(error) from error
    return actors


def _ours(error: Exception) -> Exception:
    """What the rules raised, or else a failure of the cluster."""
    from ray.exceptions import RayTaskError

    if isinstance(error, RayTaskError) and isinstance(error.cause, Exception):
        return error.cause
    last_words = str(error).strip().rpartition("\n")[2][:200]
    return ServiceError(
        f"a Ray actor failed ({last_words}); check the cluster's nodes and installs"
    )
