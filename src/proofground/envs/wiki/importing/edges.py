"""A table of two columns: an article, and one that it links to."""

from pathlib import Path

from proofground.core.errors import quote
from proofground.data.tables import Row, read_table
from proofground.envs.wiki.building import GraphBuilder, Progress
from proofground.envs.wiki.titles import MAX_TITLE_CHARS, readable, spellings

_HEADERS = (
    ("source", "target"),
    ("from", "to"),
    ("start", "end"),
    ("start", "target"),
    ("src", "dst"),
    ("src", "dest"),
    ("source", "destination"),
    ("source_title", "target_title"),
    ("from_title", "to_title"),
    ("page_title_from", "page_title_to"),
    ("linksource", "linktarget"),
    ("article", "link"),
)


def read_edges(path: Path, builder: GraphBuilder, progress: Progress = lambda *_: None) -> None:
    """Adds the links to the builder, and any article that it does not have."""
    numbers: dict[str, int] = {}

    def number(row: Row, column: str) -> int:
        if (found := numbers.get(cell := row.text(column))) is None:
            found = numbers[cell] = _article(_title(row, cell), builder)
        return found

    header = None
    for row in read_table(path, columns=_HEADERS, optional_header=True):
        source, target = header = header or _header(row)
        builder.link(number(row, source), number(row, target))
        progress("reading links", len(builder.sources), None)


def _header(row: Row) -> tuple[str, str]:
    return max(_HEADERS, key=lambda names: sum(name in row for name in names))


def _title(row: Row, cell: str) -> str:
    if len(cell) > MAX_TITLE_CHARS:
        raise row.error(f"{quote(cell)} is over {MAX_TITLE_CHARS:,} characters; shorten the title")
    if not (title := readable(cell)):
        raise row.error("a title is empty; fill it in or remove the row")
    return title


def _article(title: str, builder: GraphBuilder) -> int:
    """The first spelling met is the one shown."""
    # The capital of ß is SS, which starts other titles.
    known = (each for each in spellings(title) if len(each) == len(title))
    return builder.article(next(filter(builder.numbers.__contains__, known), title))
