"""The values of a game: a task, an episode of it, one step in that, and its score."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, make_dataclass
from typing import Any, Literal, Self, TypeVar

import msgspec

from proofground.core.errors import UsageError

T = TypeVar("T")
Message = dict[str, str]
Figure = Mapping[str, Any]
Split = Literal["train", "eval"]

_FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True)
class Task:
    """One problem. `info` is JSON-able and may hold secrets, such as the answer."""

    id: str
    info: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Step:
    """A game's response: the `text` that the model is shown next, or the name of an `ending`.

    `state` is JSON-able, and comes back as `episode.state`. If `alone` is given, the model is
    sent that text in place of the whole conversation, which the transcript still keeps.
    """

    text: str = ""
    state: Mapping[str, Any] = field(default_factory=dict)
    ending: str | None = None
    alone: str | None = None


@dataclass(frozen=True, slots=True)
class Score:
    """What an episode earned, with the evidence: the text that was read, and why."""

    reward: float
    success: bool
    metrics: Mapping[str, float] = field(default_factory=dict)
    answer: str | None = None
    reason: str = ""
    figures: Sequence[Figure] = ()
    """JSON-able pictures of the episode, which `proofground view` draws."""


@dataclass(frozen=True, slots=True)
class Episode:
    """A game so far. It never changes: `env.advance` returns a new one."""

    task: Task
    state: Mapping[str, Any]
    turns: int
    reply: str
    """The last reply without its reasoning; empty if nothing of it counts."""
    ending: str | None
    _void: str | None  # why nothing of the last reply counts
    _log: tuple[tuple[str, str, str | None], ...]  # role, content, separate reasoning
    _alone: str | None

    @property
    def done(self) -> bool:
        return self.ending is not None

    @property
    def messages(self) -> list[Message]:
        """What to send to the model, as OpenAI-style dicts."""
        log = self._log
        if self._alone is not None and not self.done:
            log = (
                *(entry for entry in log[:1] if entry[0] == "system"),
                ("user", self._alone, None),
            )
        return [{"role": role, "content": content} for role, content, _ in log]

    @property
    def transcript(self) -> list[Message]:
        """All that was said, with a server's separate reasoning under `reasoning`."""
        return [
            {"role": role, "content": content}
            if reasoning is None
            else {"role": role, "content": content, "reasoning": reasoning}
            for role, content, reasoning in self._log
        ]

    def to_json(self) -> str:
        """The episode as text. It holds the task's secrets: keep it from the model."""
        return msgspec.json.encode({"format_version": _FORMAT_VERSION, "episode": self}).decode()

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            stored = msgspec.json.decode(text, type=_Stored)
            if stored.format_version != _FORMAT_VERSION:
                raise UsageError(
                    f"this episode has format {stored.format_version}; upgrade proofground"
                )
            return msgspec.json.decode(stored.episode, type=cls)
        except (msgspec.DecodeError, RecursionError) as error:
            raise UsageError(f"not an episode ({error}); pass what to_json() gave") from None


def _maker(kind: type[T]) -> Callable[..., T]:
    """`kind(*values)`, without the call of `object.__setattr__` that each frozen field costs."""
    unfrozen = make_dataclass(kind.__name__, kind.__slots__, slots=True)  # type: ignore[attr-defined]

    def make(*values: Any) -> T:
        made: T = unfrozen(*values)
        made.__class__ = kind
        return made

    return make


new_episode, new_step, new_score = _maker(Episode), _maker(Step), _maker(Score)


class _Stored(msgspec.Struct):
    format_version: int
    episode: msgspec.Raw
