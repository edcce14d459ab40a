"""What the page shows beyond a run's summary, counted over every episode."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from proofground.report.page.figures import Point

_MOST_VALUES = 8
_BINS = 20
_MOST_GROUPS = 40


class Bar(NamedTuple):
    low: float
    high: float
    episodes: int


class Histogram:
    """A bar for each reward if there are few, else equal bins from the least to the greatest."""

    def __init__(self) -> None:
        self._values: Counter[float] = Counter()
        self._low, self._high = math.inf, -math.inf

    def add(self, reward: float) -> None:
        self._low, self._high = min(self._low, reward), max(self._high, reward)
        if len(self._values) <= _MOST_VALUES:
            self._values[reward] += 1

    def bars(self, rewards_again: Iterable[float]) -> list[Bar]:
        """Bins need the range first, so only they read the rewards a second time."""
        if len(self._values) <= _MOST_VALUES:
            return [Bar(value, value, count) for value, count in sorted(self._values.items())]
        edges = [self._low + (self._high - self._low) * at / _BINS for at in range(_BINS + 1)]
        counts = Counter(bisect_right(edges, reward, 1, _BINS) - 1 for reward in rewards_again)
        return [Bar(edges[at], edges[at + 1], counts[at]) for at in range(_BINS)]


@dataclass
class _Group:
    first: Point
    episodes: int = 0
    x: float = 0
    y: float = 0


class GroupMeans:
    """The mean of the `point` figures in each group, with a chart for each title."""

    def __init__(self) -> None:
        self._groups: dict[tuple[str, str], _Group] = {}
        self.left_out = 0

    def add(self, point: Point) -> None:
        key = point.title, point.group
        if key not in self._groups and len(self._groups) == _MOST_GROUPS:
            self.left_out += 1
            return
        group = self._groups.setdefault(key, _Group(point))
        group.episodes += 1
        group.x += point.x
        group.y += point.y

    def charts(self) -> list[dict[str, Any]]:
        charts: dict[str, dict[str, Any]] = {}
        for (title, name), group in sorted(self._groups.items()):
            labels = {key: getattr(group.first, key) for key in ("x_label", "y_label", "goal")}
            chart = charts.setdefault(title, {"title": title, **labels, "groups": []})
            count = group.episodes
            chart["groups"].append(
                {"name": name, "episodes": count, "x": group.x / count, "y": group.y / count}
            )
        return list(charts.values())
