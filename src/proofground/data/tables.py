"""The one reader of users' tables: JSON Lines, a JSON array, CSV, TSV, gzip of those, Parquet."""

import math
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from proofground.core.errors import ProofgroundWarning, UsageError, quote
from proofground.core.text import well_formed
from proofground.data.columns import Columns, normal_name
from proofground.data.delimited import MAX_TITLE_LINES, Delimited
from proofground.data.json_rows import ASIDES, json_records
from proofground.data.lines import read_lines
from proofground.data.numbers import readings
from proofground.data.parquet import parquet_records

_JSON_START = re.compile(r'\{\s*("|$)|\[\s*([{\[\]"]|$)')
_TOTAL = re.compile(r"\s*(grand |sub)?(totals?|sum):?\s*", re.IGNORECASE)


def read_table(path: Path, *, columns: Columns, optional_header: bool = False) -> Iterator["Row"]:
    """The rows of a file, one at a time.

    `columns` lists the sets of columns that would do, such as `[("question", "answer")]`.
    With `optional_header`, as for an edge list, a CSV or TSV file may go without a header: the
    first set then names its cells in order. Its lines that start with `#` are comments.
    """
    columns = [[normal_name(name) for name in required] for required in columns]
    row = None
    try:
        table = _Table(path, columns, optional_header)
        for line, cells in table.records():
            yield (row := Row(line, cells, table))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}; check the path") from None
    if row is None:
        raise UsageError(f"{path} has no rows; add at least one")
    if isinstance(label := next(iter(cells.values()), None), str) and _TOTAL.fullmatch(label):
        doubt = row.error("the last row looks like a total, and is read as data; if so, remove it")
        warnings.warn(str(doubt), ProofgroundWarning, stacklevel=2)


@dataclass(frozen=True, slots=True)
class Row:
    """One row, which starts on `line` (in Parquet, that is its number). Names are lower-case."""

    line: int
    _cells: Mapping[str, Any]
    _table: "_Table" = field(repr=False, compare=False)

    def __contains__(self, name: str) -> bool:
        """Whether the cell is there, and neither null nor blank."""
        value = self._cells.get(normal_name(name))
        if isinstance(value, str):
            return bool(value.strip())
        return value is not None and not (isinstance(value, float) and math.isnan(value))

    def __getitem__(self, name: str) -> Any:
        try:
            return self._cells[normal_name(name)]
        except KeyError:
            raise self.error(f"the row has no {name!r} cell; add one") from None

    def text(self, name: str) -> str:
        """The cell as text. A number is written out, without an exponent."""
        value = self[name]
        if isinstance(value, str):
            return well_formed(value)
        if name not in self:
            raise self.error(f"{name!r} is null; fill it in or remove the row")
        if isinstance(value, (int, float, Decimal)) and not isinstance(value, bool):
            number = Decimal(repr(value) if isinstance(value, float) else value)
            if number.is_finite():
                return format(number, "f")
        found = f"a {type(value).__name__}" if isinstance(value, (list, dict)) else quote(value)
        raise self.error(f"{name!r} is {found}; make it text or a number")

    def number_text(self, name: str, *, after: str | None = None) -> str:
        """Like `text`, but a bare number gets a decimal point, whatever the file's convention.

        With `after`, only what follows the last such mark counts.
        """
        text = self.text(name) if after is None else self.text(name).rpartition(after)[2]
        if not isinstance(self[name], str):
            return text
        number = readings(text)
        point, comma = number.point, number.comma
        if point and comma and point != comma and self._table.may_use_commas(normal_name(name)):
            raise self.error(
                f"{name!r} is {quote(text)}, which is ambiguous in a file with decimal commas or "
                "semicolons; write thousands without a separator, and add a 0 to three decimals"
            )
        return point or comma or text

    def error(self, cause: str) -> UsageError:
        """An error to raise, which names this row's file and line."""
        unit = "row" if self._table.format == "parquet" else "line"
        return UsageError(f"{self._table.path}, {unit} {self.line}: {cause}")


class _Table:
    """What the rows of one file share."""

    def __init__(self, path: Path, columns: Columns, optional_header: bool) -> None:
        self.path = path
        self.format = _format(path)
        self._columns = columns
        self._delimited = (
            Delimited(path, columns, optional_header) if self.format == "delimited" else None
        )
        self._commas: dict[str, bool] = {}

    def records(self) -> Iterator[tuple[int, dict[str, object]]]:
        if self._delimited:
            return iter(self._delimited)
        read = parquet_records if self.format == "parquet" else json_records
        return read(self.path, self._columns)

    def may_use_commas(self, name: str) -> bool:
        """Whether this column's decimal mark may be a comma. Any row can tell, so all are read."""
        if name not in self._commas:
            self._commas[name] = self._scan_for_commas(name)
        return self._commas[name]

    def _scan_for_commas(self, name: str) -> bool:
        points = False
        for _, cells in self.records():
            if isinstance(cell := cells.get(name), str):
                number = readings(cell)
                if number.comma and not number.point:
                    return True
                points |= bool(number.point and not number.comma)
        # Spreadsheets write semicolons where the comma is the decimal mark.
        return not points and self._delimited is not None and self._delimited.delimiter == ";"


def _format(path: Path) -> str:
    """Told by the content, since names mislead."""
    if path.is_dir():
        raise UsageError(f"{path} is a folder; name a file in it")
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is a pipe or a device; save it to a file first")
    with path.open("rb") as stream:
        if stream.read(4) == b"PAR1":
            return "parquet"
    lines = map(str.strip, islice(read_lines(path, 1024), MAX_TITLE_LINES + 1))
    start = next((line for line in lines if line and not line.startswith(ASIDES)), "")
    named_json = path.name.lower().removesuffix(".gz").endswith((".json", ".jsonl", ".ndjson"))
    if _JSON_START.match(start) or (named_json and start.startswith(("{", "["))):
        return "json"
    return "delimited"
