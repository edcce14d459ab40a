"""A run from a table of replies that were recorded elsewhere."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from proofground.core.environment import SPLITS, Environment
from proofground.core.episode import Split, Task
from proofground.core.errors import quote
from proofground.core.randomness import stable_hash
from proofground.core.tasks import LazyTasks
from proofground.data.tables import Row, read_table
from proofground.models.model import FILTERED, GAVE_UP, Reply
from proofground.runs.plan import Job, Plan, make_settings


def plan_scoring(env: Environment, path: Path) -> Plan:
    """Every row is checked before any is scored, so that a bad one wastes nothing."""
    finder = TaskFinder(env)
    rollouts = Counter(job.task.id for job in _jobs(env, finder, path))
    with path.open("rb") as file:
        rows_digest = hashlib.file_digest(file, "sha256").hexdigest()
    settings = make_settings(
        env,
        rollouts.keys(),
        episodes=rollouts.total(),
        data_fingerprint=stable_hash(
            rows_digest, *map(env._fingerprint, [None, *finder.splits_read])
        ),
        model=f"recorded:{path.name}",
    )

    def jobs(wanted: Callable[[int], bool]) -> Iterator[Job]:
        return (job for job in _jobs(env, finder, path) if wanted(job.place))

    return Plan(env, None, settings, 2 * (os.cpu_count() or 1), jobs)


class TaskFinder:
    """Tasks by id. The training split is read only if an id is not an evaluation task's."""

    def __init__(self, env: Environment) -> None:
        self._env = env
        self.splits_read: dict[Split, Callable[[str], Task | None]] = {}

    def find(self, task_id: str) -> Task | None:
        for split in SPLITS:
            if split not in self.splits_read:
                self.splits_read[split] = _lookup(self._env.tasks(split))
            if task := self.splits_read[split](task_id):
                return task
        return None


def _lookup(tasks: Sequence[Task]) -> Callable[[str], Task | None]:
    return tasks._find if isinstance(tasks, LazyTasks) else {task.id: task for task in tasks}.get


def _jobs(env: Environment, finder: TaskFinder, path: Path) -> Iterator[Job]:
    own_columns = env._row_columns
    layouts = [("completion", *columns) for columns in (("task_id",), own_columns) if columns]
    rollouts: Counter[str] = Counter()
    stated: dict[str, str] = {}
    for place, row in enumerate(read_table(path, columns=layouts)):
        states_task = bool(own_columns) and (
            "task_id" not in row or all(column in row for column in own_columns)
        )
        task = _stated_task(env, row) if states_task else _named_task(env, finder, row)
        if states_task and "task_id" in row:
            digest = stable_hash(task.info)
            if stated.setdefault(task.id, digest) != digest:
                raise row.error(
                    f"an earlier row gave the id {quote(task.id)} to another task; rename one"
                )
        if isinstance(replies := _replies(row), str):
            yield Job(place, task, rollouts[task.id], failure=replies)
        else:
            yield Job(place, task, rollouts[task.id], replies, states_task)
        rollouts[task.id] += 1


def _stated_task(env: Environment, row: Row) -> Task:
    info = env._info_from_row(row)
    # Rows that state the same task are rollouts of it.
    return Task(row.text("task_id") if "task_id" in row else f"row/{stable_hash(info)[:16]}", info)


def _named_task(env: Environment, finder: TaskFinder, row: Row) -> Task:
    task_id = row.text("task_id").strip()
    if task := finder.find(task_id):
        return task
    example = "".join(f", whose ids look like {task.id!r}" for task in env.tasks("eval")[:1])
    raise row.error(f"there is no task {quote(task_id)}; check it against -a data={example}")


def _replies(row: Row) -> list[Reply] | str:
    """The replies, or why the endpoint gave none.

    `completion` is one reply, or a list of replies or of OpenAI-style messages.
    """
    beside = {name: row.text(name) for name in ("reasoning", "finish_reason") if name in row}
    if not isinstance(turns := row["completion"], list):
        turns = [None if turns is None and beside else row.text("completion")]
    messages = [turn if isinstance(turn, dict) else {"content": turn} for turn in turns]
    messages = [each for each in messages if each.get("role") not in ("system", "user", "tool")]
    if not messages:
        raise row.error("completion holds no reply; give the model's text")
    for finish in (each.get("finish_reason") for each in (beside, *messages)):
        if str(finish).strip().lower().startswith((*GAVE_UP, FILTERED)):
            return f"line {row.line} has the finish reason {quote(finish)}; record that reply again"
    messages[-1] = beside | messages[-1]
    return [_reply(row, message) for message in messages]


def _reply(row: Row, message: dict[str, Any]) -> Reply:
    text, finish_reason = message.get("content"), message.get("finish_reason")
    reasoning = message.get("reasoning") or message.get("reasoning_content")
    if text is None and (reasoning or finish_reason == "length"):
        text = ""  # as a server sends it when reasoning used up the cap
    if not (
        isinstance(text, str) and all(isinstance(x, str | None) for x in (reasoning, finish_reason))
    ):
        raise row.error("completion must be text, or a list of texts or of messages with text")
    return Reply(text, reasoning, finish_reason)
