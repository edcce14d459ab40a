"""From titles and links in any order to a graph."""

import hashlib
from array import array
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, chain, pairwise

from proofground.envs.wiki.graph import Graph, Names, Rows


class GraphBuilder:
    """Takes 8 bytes for each link given, and 12 at its peak."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        """The articles so far, by readable title."""
        self.sources, self.targets = array("I"), array("I")
        """The links so far. Duplicates and self-links may be among them."""

    def article(self, title: str) -> int:
        return self.numbers.setdefault(title, len(self.numbers))

    def link(self, source: int, target: int) -> None:
        self.sources.append(source)
        self.targets.append(target)

    def build(self, redirects: Mapping[str, int] | None = None) -> Graph:
        """The graph, for which the builder gives up its links."""
        titles = sorted(self.numbers)
        rank = array("I", bytes(4 * len(titles)))
        for place, title in enumerate(titles):
            rank[self.numbers[title]] = place
        as_given = _grouped(self.sources, self.targets, len(titles))
        self.sources, self.targets = array("I"), array("I")

        starts, items = array("Q", [0]), array("I")
        for title in titles:
            source = self.numbers[title]
            items.extend(sorted({rank[target] for target in as_given[source] if target != source}))
            starts.append(len(items))
        del as_given
        links = Rows(memoryview(starts), memoryview(items))

        aliases = sorted(redirects or {})
        alias_targets = array("I", (rank[(redirects or {})[alias]] for alias in aliases))
        parts = (
            _names(titles),
            links,
            _reversed(links),
            _names(aliases),
            memoryview(alias_targets),
        )
        return Graph(*parts, fingerprint=_fingerprint(parts[0].rows, links))


def _grouped(keys: Sequence[int], values: Iterable[int], size: int) -> Rows:
    """A counting sort, which keeps the order of each key's values."""
    counts = [0] * size
    for key in keys:
        counts[key] += 1
    starts = array("Q", accumulate(counts, initial=0))
    items, free = array("I", [0]) * starts[-1], starts[:]
    for key, value in zip(keys, values, strict=True):
        items[free[key]] = value
        free[key] += 1
    return Rows(memoryview(starts), memoryview(items))


def _reversed(links: Rows) -> Rows:
    spans = enumerate(pairwise(links.starts))
    sources = chain.from_iterable([source] * (end - start) for source, (start, end) in spans)
    return _grouped(links.items, sources, len(links))


def _names(texts: Iterable[str]) -> Names:
    starts, joined = array("Q", [0]), bytearray()
    for text in texts:
        joined += text.encode()
        starts.append(len(joined))
    return Names(Rows(memoryview(starts), memoryview(joined)))


def _fingerprint(*parts: Rows) -> str:
    digest = hashlib.sha256()
    for rows in parts:
        digest.update(rows.starts)
        digest.update(rows.items)
    return digest.hexdigest()
