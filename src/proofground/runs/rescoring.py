"""A stored run, scored again under other arguments and without a model."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from typing import Any, cast

from proofground.core.environment import Environment
from proofground.core.episode import Split, Task
from proofground.core.errors import ProofgroundWarning, UsageError, quote
from proofground.core.randomness import stable_hash
from proofground.envs.registry import make_environment
from proofground.models.model import Reply
from proofground.runs.plan import Job, Plan, make_settings
from proofground.runs.recorded import TaskFinder
from proofground.runs.records import EpisodeRecord
from proofground.runs.run import Run

# The runner gave these, not the game.
_CUT_SHORT = ("context_overflow", "out_of_replies")
_CHECKED_AT_ONCE = 64


def plan_rescoring(kind: type[Environment], changes: Mapping[str, Any], run: Run) -> Plan:
    """The run's own arguments hold, but for `changes`. All is checked before anything is scored."""
    stored = run._settings
    if stored.environment != kind.name:
        raise UsageError(
            f"{run.path} is a run of {quote(stored.environment)}; name that environment"
        )
    # Someone else's run must not choose how its code is confined here.
    inherited = {
        name: value for name, value in stored.arguments.items() if name not in kind._of_this_machine
    }
    local = {name: value for name, value in changes.items() if name in kind._of_this_machine}
    before, env = (
        make_environment(kind, inherited | local),
        make_environment(kind, {**inherited, **changes}),
    )
    finder, scored = TaskFinder(env), run.summary.scored

    def games() -> Iterator[tuple[Job, EpisodeRecord]]:
        for place, record in enumerate(run._records()):
            yield _job(record.index if scored == stored.episodes else place, record, finder), record

    threads = (os.cpu_count() or 1) if env.blocks else 1
    task_ids, digest, pending = set[str](), "", games()
    with ThreadPoolExecutor(threads) as pool:
        while batch := list(islice(pending, _CHECKED_AT_ONCE)):
            list(pool.map(lambda game: _check(before, env, *game), batch))
            task_ids |= {job.task.id for job, _ in batch}
            digest = stable_hash(digest, [record.messages for _, record in batch])

    if scored < stored.episodes:
        message = f"{run.path} has only {scored:,} of its {stored.episodes:,} episodes scored"
        warnings.warn(f"{message}; the rest are left out", ProofgroundWarning, stacklevel=2)
    split = cast(Split | None, stored.split)
    settings = make_settings(
        env,
        task_ids,
        episodes=scored,
        data_fingerprint=env._fingerprint(split) if split else stored.data_fingerprint,
        model=stored.model,
        model_settings=stored.model_settings,
        sampling=stored.sampling,
        split=stored.split,
        rollouts=stored.rollouts,
        replies_fingerprint=digest,
    )

    def jobs(wanted: Callable[[int], bool]) -> Iterator[Job]:
        return (job for job, _ in games() if wanted(job.place))

    return Plan(env, None, settings, 2 * threads, jobs)


def _job(place: int, record: EpisodeRecord, finder: TaskFinder) -> Job:
    task = Task(record.task_id, record.info) if record.info else finder.find(record.task_id)
    if task is None:
        raise UsageError(
            f"these arguments give no task {quote(record.task_id)}; keep the run's data"
        )
    messages = [message for message in record.messages if message.get("role") == "assistant"]
    if not messages or len(messages) != len(record.finish_reasons):
        raise UsageError(
            f"the stored episode of {quote(record.task_id)} is damaged; delete its line"
        )
    replies = [
        Reply(message.get("content", ""), message.get("reasoning"), finish_reason)
        for message, finish_reason in zip(messages, record.finish_reasons, strict=True)
    ]
    replies[0] = replace(
        replies[0], prompt_tokens=record.prompt_tokens, completion_tokens=record.completion_tokens
    )
    return Job(place, task, record.rollout, replies, record.info is not None, record.ending)


def _check(before: Environment, env: Environment, job: Job, record: EpisodeRecord) -> None:
    """Play both side by side: a transcript does not show text that was sent in its place."""
    old, new, cause = before.start(job.task), env.start(job.task), None
    if new.transcript != record.messages[: len(new.transcript)]:
        raise _refusal(job, "its first message would be another")
    for turn, reply in enumerate(job.replies, 1):
        if old.done or new.done or old.messages != new.messages:
            cause = (
                f"the model would {'have no' if new.done else 'see another message on'} turn {turn}"
            )
            break
        old = before.advance(old, reply.text, reasoning=reply.reasoning)
        new = env.advance(new, reply.text, reasoning=reply.reasoning)
    else:
        if new.transcript != record.messages:
            goes_on = not new.done and record.ending not in _CUT_SHORT
            cause = (
                "the model would get another turn" if goes_on else "the messages would be others"
            )
    if cause:
        raise _refusal(job, cause)


def _refusal(job: Job, cause: str) -> UsageError:
    return UsageError(
        f"cannot score {quote(job.task.id)} again, since {cause}; change only arguments "
        "that affect the score, keep the run's data, or play again with eval"
    )
