"""Column names: how they are compared, and what is said when they are wrong."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from proofground.core.errors import quote

Columns = Sequence[Sequence[str]]
"""The required columns, as alternatives."""


def normal_name(name: str) -> str:
    """` Task ID ` is `task_id`."""
    return "_".join(name.replace("\ufeff", "").casefold().split())


def has_columns(names: Collection[str], columns: Columns) -> bool:
    return any(all(name in names for name in required) for required in columns)


def header_fault(names: Sequence[str], columns: Columns) -> str | None:
    """The cause and the cure, if these normal names will not do."""
    named = [name for name in names if name]
    if not has_columns(named, columns):
        nearest = min(columns, key=lambda required: len(set(required) - set(named)))
        missing = _listed(name for name in nearest if name not in named)
        found = _listed(named[:12]) + (", …" if len(named) > 12 else "")
        needed = "; or ".join(_listed(required) for required in columns)
        return f"no column {missing} (found: {found or 'none'}); the table needs {needed}"
    if len(set(named)) < len(named):
        return f"two columns are named {quote(Counter(named).most_common(1)[0][0])}; rename one"
    return None


def _listed(names: Iterable[str]) -> str:
    return ", ".join(quote(name, 30) for name in names)
