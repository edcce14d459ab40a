"""Tasks that are made only when they are asked for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, overload

from proofground.core.episode import Task


@dataclass(frozen=True)
class LazyTasks(Sequence[Task]):
    """Task `i` of `indices` has the id `prefix/i` and the info `make_info(i)`."""

    prefix: str
    indices: range
    make_info: Callable[[int], Mapping[str, Any]]

    def __len__(self) -> int:
        return len(self.indices)

    @overload
    def __getitem__(self, position: int) -> Task: ...
    @overload
    def __getitem__(self, position: slice) -> "LazyTasks": ...
    def __getitem__(self, position: int | slice) -> "Task | LazyTasks":
        if isinstance(position, slice):
            return replace(self, indices=self.indices[position])
        if not -len(self) <= position < len(self):
            raise IndexError(f"no task at position {position}: there are {len(self):,}")
        index = self.indices[position]
        return Task(f"{self.prefix}/{index}", self.make_info(index))

    def _find(self, task_id: str) -> Task | None:
        prefix, _, digits = task_id.rpartition("/")
        is_index = digits.isdecimal() and len(digits) < 20 and str(int(digits)) == digits
        if prefix == self.prefix and is_index and int(digits) in self.indices:
            return Task(task_id, self.make_info(int(digits)))
        return None


def ids_of(tasks: Sequence[Task]) -> Iterator[str]:
    """Without making any lazy task."""
    if isinstance(tasks, LazyTasks):
        return (f"{tasks.prefix}/{index}" for index in tasks.indices)
    return (task.id for task in tasks)
