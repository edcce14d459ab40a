"""The format of a run on disk."""

from typing import Any

from msgspec import Struct

from proofground.core.episode import Message
from proofground.models.model import Reply

FORMAT_VERSION = 1
SETTINGS_FILE = "run.json"
EPISODES_FILE = "episodes.jsonl"
ERRORS_FILE = "errors.jsonl"


class Settings(Struct, kw_only=True, frozen=True):
    """`run.json`: all that decides a run's results."""

    format_version: int = FORMAT_VERSION
    package_version: str
    environment: str
    environment_version: int
    arguments: dict[str, Any]
    conditions: dict[str, Any] = {}
    reward_weights: dict[str, float] = {}
    """Where the reward is a weighted sum of metrics, their weights."""
    data_fingerprint: str
    model: str
    model_settings: dict[str, Any] = {}
    sampling: dict[str, Any] = {}
    split: str | None = None
    rollouts: int | None = None
    """For each task; None where recorded rows decide."""
    episodes: int
    replies_fingerprint: str | None = None
    """Of the stored run that this one scores again."""


class EpisodeRecord(Struct, kw_only=True, omit_defaults=True, gc=False):
    """A line of `episodes.jsonl`."""

    index: int
    """The episode's place in the plan; for recorded rows, the row's, from 0."""
    task_id: str
    rollout: int
    reward: float
    success: bool
    metrics: dict[str, float]
    answer: str | None
    reason: str
    ending: str
    prompt_tokens: int | None
    completion_tokens: int | None
    finish_reasons: list[str | None]
    messages: list[Message]
    figures: list[dict[str, Any]] = []
    info: dict[str, Any] | None = None
    """The task itself, where a recorded row stated it and no data holds it."""


class ErrorRecord(Struct, kw_only=True, gc=False):
    """A line of `errors.jsonl`. A resumed run replays `replies` instead of buying them again."""

    index: int
    task_id: str
    rollout: int
    error: str
    traceback: str | None
    replies: list[Reply]
