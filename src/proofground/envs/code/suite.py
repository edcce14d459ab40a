"""Each task's suite of tests, made when it is first needed."""

import threading
from collections import OrderedDict
from typing import TYPE_CHECKING

from proofground.core.episode import Task
from proofground.core.errors import ServiceError, quote
from proofground.envs.code.suites.checks import suite_from_check
from proofground.envs.code.suites.grading import BrokenTaskError, Suite, Test, Verdict
from proofground.envs.code.suites.inputs import suite_from_inputs
from proofground.sandbox.inside.plain import decode

if TYPE_CHECKING:
    from proofground.sandbox.runner import Sandbox

__all__ = ["Suite", "Suites", "Test", "Verdict"]

_MAX_BYTES = 512 * 2**20
_BYTES_PER_TEST = 300  # Python's own, beside the encoded values
_SOURCES = ("prompt", "entry_point", "solution", "test", "inputs", "atol", "cases")


class _Entry:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.made: Suite | str | None = None
        """The suite, or why the task can have none."""
        self.size = 0


class Suites:
    """Keeps the suites that were used last. Safe to call from many threads."""

    def __init__(self, sandbox: "Sandbox") -> None:
        self._sandbox = sandbox
        self._lock = threading.Lock()
        self._entries: OrderedDict[tuple[object, ...], _Entry] = OrderedDict()
        self._size = 0

    def of(self, task: Task) -> Suite:
        # By content, since two files may share an id. A string remembers its hash.
        key = tuple(map(task.info.get, _SOURCES))
        with self._lock:
            entry = self._entries.get(key) or self._entries.setdefault(key, _Entry())
            self._entries.move_to_end(key)
        with entry.lock:
            if entry.made is None:
                entry.made = self._make(task)
                self._count(key, entry)
        if isinstance(entry.made, str):
            raise ServiceError(
                f"task {quote(task.id)} cannot be graded: {entry.made}; mend or remove its row"
            )
        return entry.made

    def _make(self, task: Task) -> Suite | str:
        if "cases" in task.info:
            return Suite.from_pairs(task.info["entry_point"], decode(task.info["cases"].encode()))
        make = suite_from_inputs if "inputs" in task.info else suite_from_check
        try:
            return make(self._sandbox, task.info)
        except BrokenTaskError as error:
            return str(error)

    def _count(self, key: tuple[object, ...], entry: _Entry) -> None:
        size = sum(len(part) for part in key if isinstance(part, str))
        if isinstance(suite := entry.made, Suite):
            size += suite.result_bytes + sum(map(len, suite.calls))
            size += _BYTES_PER_TEST * len(suite.tests)
        with self._lock:
            if self._entries.get(key) is entry:
                entry.size = size
                self._size += size
                self._entries.move_to_end(key)
            while self._size > _MAX_BYTES and len(self._entries) > 1:
                self._size -= self._entries.popitem(last=False)[1].size
