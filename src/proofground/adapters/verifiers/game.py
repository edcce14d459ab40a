"""What both of verifiers' APIs need: rows that name a task, and rules that can be awaited."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, ParamSpec, TypeVar

from proofground.core.environment import Environment
from proofground.core.episode import Episode, Split, Task
from proofground.core.errors import UsageError, quote
from proofground.core.threads import Threads

P = ParamSpec("P")
T = TypeVar("T")

Reply = tuple[str, str | None]
"""A reply's text, and the server's separate reasoning."""

WHOLE_REWARD = "episode_reward"
"""The name of a reward that is no weighted sum of metrics."""

_threads = Threads()


def pointer(split: Split, position: int, task: Task) -> dict[str, Any]:
    """What a row holds in place of the task, whose info may be secret."""
    return {"split": split, "position": position, "task_id": task.id}


def task_at(env: Environment, info: object) -> Task:
    if not (isinstance(info, Mapping) and {"split", "position", "task_id"} <= info.keys()):
        raise UsageError(f"{quote(info)} names no task; pass the dataset row's info")
    tasks, position = env.tasks(info["split"]), info["position"]
    if 0 <= position < len(tasks) and (task := tasks[position]).id == info["task_id"]:
        return task
    raise UsageError(
        f"{env.name} has no task {quote(info['task_id'])} at position {position}; "
        "load it with the arguments that made this row"
    )


def play(env: Environment, info: object, replies: Iterable[Reply] = ()) -> Episode:
    episode = env.start(task_at(env, info))
    for text, reasoning in replies:
        episode = env.advance(episode, text, reasoning=reasoning)
    return episode


def reply_of(message: Mapping[str, Any]) -> Reply:
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part.get("text") or "" for part in content)
    return content, message.get("reasoning_content") or message.get("reasoning") or None


async def call(env: Environment, rule: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """In a thread if the rules may wait, so that they hold up no other rollout."""
    return await _threads.call(rule, *args, **kwargs) if env.blocks else rule(*args, **kwargs)
