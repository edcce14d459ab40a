"""A pure game: tasks, a transition and a score. It calls no model and keeps no episode."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple, dataclass_transform, final

from proofground.core.arguments import argument, arguments_of
from proofground.core.episode import Episode, Score, Split, Step, Task, new_episode, new_step
from proofground.core.errors import ServiceError, UsageError, quote
from proofground.core.limits import MAX_REPLY_CHARS
from proofground.core.randomness import Rng, stable_hash
from proofground.core.tasks import LazyTasks
from proofground.core.text import after_reasoning, well_formed

Baseline = Callable[[Episode, Rng], str]

SPLITS: tuple[Split, ...] = ("eval", "train")
_GENERATED_TASKS_IN_FINGERPRINT = 8
_LARGEST_NUMBER = 1e100  # its square, which an interval needs, is still a float


class Screen(NamedTuple):
    """A turn for a person: numbered choices under a title, then a text and the prompt."""

    title: str
    choices: Sequence[str]
    text: str
    prompt: str


@dataclass_transform(frozen_default=True, kw_only_default=True)
class _FieldsAreArguments:
    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        dataclass(frozen=True, kw_only=True, eq=False)(cls)


class Environment(_FieldsAreArguments, ABC):
    """Subclass this: annotated attributes are its arguments, and the hooks are its rules."""

    name: ClassVar[str]
    version: ClassVar[int] = 1
    """Raised whenever the same arguments would give other tasks, prompts or scores."""

    system_prompt: str | None = argument(None, "an optional system message")
    thinking: bool = argument(
        False, "the chat template opens <think>, so a reply without </think> has no answer"
    )

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.name = vars(cls).get("name", cls.__name__)

    def __post_init__(self) -> None:
        for name, declared in arguments_of(type(self)).items():
            object.__setattr__(self, name, declared.check(getattr(self, name)))

    def __reduce__(self) -> tuple[Any, ...]:
        # Another process gets the arguments, not our caches and open files.
        return partial(type(self), **self.arguments), ()

    # The rules, which a subclass writes.

    @abstractmethod
    def load_tasks(self, split: Split) -> Sequence[Task]:
        """The tasks of a split. Called once, when they are first needed."""

    @abstractmethod
    def begin(self, task: Task) -> Step | str:
        """What the model is shown first."""

    def move(self, episode: Episode) -> Step:
        """The response to `episode.reply`. By default one reply ends the game."""
        return new_step("", episode.state, "answered", None)

    @abstractmethod
    def grade(self, episode: Episode) -> Score:
        """What an episode of at least one turn has earned."""

    @abstractmethod
    def oracle(self, episode: Episode) -> str:
        """A best reply. It may use the task's secrets."""

    def guess(self, episode: Episode, rng: Rng) -> str:
        """A reply that knows nothing."""
        return str(rng.integer(0, 100))

    def baselines(self) -> Mapping[str, Baseline]:
        """The policies that `baseline:NAME` plays."""
        return {"oracle": lambda episode, _: self.oracle(episode), "random": self.guess}

    def cheats(self) -> Mapping[str, Baseline]:
        """Policies that should earn little, for `audit` to try beside its own."""
        return {}

    def secrets(self, task: Task) -> Iterable[str]:
        """Texts that `audit` must find in no message to the model."""
        return ()

    def slack(self) -> Iterable[str]:
        """What the reward is known to pay for beyond a right answer, for `audit` to show."""
        return ()

    @property
    def blocks(self) -> bool:
        """Whether the rules may wait for something, so that a run should call them in threads."""
        return True

    # What players call.

    @property
    def arguments(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in arguments_of(type(self))}

    @final
    def tasks(self, split: Split = "eval") -> Sequence[Task]:
        if split not in SPLITS:
            raise UsageError(f"there is no split {quote(split)}; use 'train' or 'eval'")
        if split not in self._tasks:
            self._tasks[split] = _with_distinct_ids(self.load_tasks(split))
        return self._tasks[split]

    @final
    def start(self, task: Task) -> Episode:
        step = self.begin(task)
        text, state, alone = (
            (step, {}, None) if isinstance(step, str) else (step.text, step.state, step.alone)
        )
        system = (("system", self.system_prompt, None),) if self.system_prompt else ()
        log = (*system, ("user", well_formed(text), None))
        return new_episode(task, state, 0, "", None, None, log, alone)

    @final
    def advance(self, episode: Episode, reply: str, *, reasoning: str | None = None) -> Episode:
        """The episode after `reply`. `reasoning` is a server's separate field, if it sent one."""
        if episode.ending is not None:
            raise UsageError(
                f"episode {episode.task.id!r} ended on turn {episode.turns}; "
                "check episode.done before advance()"
            )
        if not isinstance(reply, str):
            raise UsageError(
                f"a reply must be text, not {quote(reply)}; pass the message's content"
            )
        # One character past the limit is kept, so that a replay finds the reply too long as well.
        reply = well_formed(reply[: MAX_REPLY_CHARS + 1])
        reasoning = reasoning and well_formed(reasoning[:MAX_REPLY_CHARS])
        counted, void = _what_counts(reply, opened=self.thinking and reasoning is None)
        task, turns = episode.task, episode.turns + 1
        log = (*episode._log, ("assistant", reply, reasoning))

        step = self.move(new_episode(task, episode.state, turns, counted, None, void, log, None))
        ending = step.ending or ("out_of_turns" if turns >= self._turn_limit else None)
        if ending:
            return new_episode(task, step.state, turns, counted, ending, void, log, None)
        log = (*log, ("user", well_formed(step.text), None))
        return new_episode(task, step.state, turns, counted, None, void, log, step.alone)

    @final
    def score(self, episode: Episode) -> Score:
        """What the episode has earned, as it stands."""
        if not episode.turns:
            raise UsageError(f"episode {episode.task.id!r} has no reply yet; call advance() first")
        score = self.grade(episode)
        if not abs(score.reward) + sum(map(abs, score.metrics.values())) < _LARGEST_NUMBER:
            raise ServiceError(f"{self.name} gave a number that is huge or not finite: {score}")
        if episode._void and score.answer is None:
            return replace(score, reason=f"{score.reason} ({episode._void})")
        return score

    # What runs and the command line call. A subclass may override these.

    def _fingerprint(self, split: Split | None) -> str:
        """Changes when the data does. None stands for tasks that came from recorded rows."""
        tasks = self.tasks(split) if split else ()
        if isinstance(tasks, LazyTasks):
            tasks = tasks[:_GENERATED_TASKS_IN_FINGERPRINT]
        try:
            return stable_hash([stable_hash(task.id, dict(task.info)) for task in tasks])
        except TypeError as error:
            raise UsageError(f"a task's info must be JSON-able, but: {error}") from error

    def _conditions(self) -> dict[str, Any]:
        """What, beside its arguments, this machine makes of it. A run records this."""
        return {}

    def _check_run(self, settings: Mapping[str, Any], task_ids: Iterable[str]) -> None:
        """A chance to warn before a run starts. `settings` is its `run.json`."""

    @property
    def _metric_names(self) -> tuple[str, ...]:
        """All that a score may have. An episode may lack some."""
        return ()

    @property
    def _reward_weights(self) -> Mapping[str, float]:
        """Where the reward is a weighted sum of metrics, their weights."""
        return {}

    _of_this_machine: ClassVar[tuple[str, ...]] = ()
    """Arguments that are never taken over from a stored run."""

    _row_columns: ClassVar[tuple[str, ...]] = ()
    """The columns with which a recorded row can state its own task, for `_info_from_row`."""

    def _info_from_row(self, row: Any) -> Mapping[str, Any]:
        raise NotImplementedError

    _typed_in_lines: ClassVar[bool] = False
    """Whether a person's reply takes several lines."""

    def _screen(self, episode: Episode) -> Screen | None:
        """What a person who plays is shown, if not what a model is."""
        return None

    def _typed_reply(self, episode: Episode, typed: str) -> str:
        """The reply that a person means. A UsageError has them type again."""
        return typed

    def _debrief(self, episode: Episode) -> str:
        """What a person learns at the end. It may tell secrets."""
        return ""

    @cached_property
    def _tasks(self) -> dict[Split, Sequence[Task]]:
        return {}

    @cached_property
    def _turn_limit(self) -> int:
        return int(getattr(self, "max_turns", 1))


def _what_counts(reply: str, *, opened: bool) -> tuple[str, str | None]:
    """The part of a reply that the rules may read, and why there is none if so."""
    if len(reply) > MAX_REPLY_CHARS:
        return "", f"the reply is longer than {MAX_REPLY_CHARS:,} characters"
    counted = after_reasoning(reply, opened=opened)
    return ("", "the reply ends inside its reasoning") if counted is None else (counted, None)


def _with_distinct_ids(tasks: Sequence[Task]) -> Sequence[Task]:
    if isinstance(tasks, LazyTasks):
        return tasks
    tasks = tuple(tasks)
    for task_id, count in Counter(task.id for task in tasks).items():
        if not isinstance(task_id, str):
            raise UsageError(f"a task's id must be text, not {quote(task_id)}")
        if count > 1:
            raise UsageError(f"{count} tasks have the id {quote(task_id)}; give each its own")
    return tasks
