"""JSON Lines and JSON arrays, an object at a time."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from proofground.core.errors import UsageError, quote
from proofground.core.limits import MAX_NESTING, MAX_ROW_BYTES
from proofground.data.columns import Columns, header_fault, normal_name
from proofground.data.lines import ROW_TOO_LONG, error_at, read_lines

# Converting digits takes more than linear time.
MAX_DIGITS = 1_000_000

# Lines that people put around pasted JSON.
ASIDES = ("//", "#", "```")

_PIECE = 2**16
# Joined files bring byte-order marks to the middle.
_CONTENT = re.compile(r"[^\s\ufeff]")
_TOO_DEEP = f"lists and objects are nested over {MAX_NESTING} deep; flatten them"


def json_records(path: Path, columns: Columns) -> Iterator[tuple[int, dict[str, object]]]:
    """Each row's line and cells."""
    keys, names = None, []
    for line, pairs in _objects(_Cursor(path)):
        if keys != (keys := [key for key, _ in pairs]):
            names = [normal_name(key) for key in keys]
            if fault := header_fault(names, columns):
                raise error_at(path, line, fault)
        yield line, {name: value for name, (_, value) in zip(names, pairs, strict=True)}


class _Cursor:
    """A place in the file, with only the text around it in memory."""

    def __init__(self, path: Path) -> None:
        self.line = 1
        self._path = path
        self._pieces = read_lines(path, _PIECE)
        self._text, self._at = "", 0
        self._pairs: list[tuple[str, object]] = []
        self._decoder = json.JSONDecoder(object_pairs_hook=self._object, parse_int=_integer)

    def error(self, cause: str) -> UsageError:
        return error_at(self._path, self.line, cause)

    def peek(self) -> str:
        """The next character that is no space and starts no aside, or "" at the end."""
        while (character := self._skip_space()) and self._text.startswith(ASIDES, self._at):
            while (end := self._text.find("\n", self._at)) < 0:
                self._move(len(self._text))
                if not self._read_more():
                    return ""
            self._move(end)
        return character

    def _skip_space(self) -> str:
        while not (content := _CONTENT.search(self._text, self._at)):
            self._move(len(self._text))
            if not self._read_more():
                return ""
        self._move(content.start())
        return content[0]

    def take(self, character: str) -> bool:
        found = self.peek() == character
        self._at += found
        return found

    def row(self) -> tuple[int, list[tuple[str, object]]]:
        """The line and the pairs of the next object, with any key that is given twice."""
        if not self.peek():
            raise self.error("the file ends inside its array; copy or write it again")
        if self.peek() != "{":
            found = quote(self._text[self._at : self._at + 30].partition("\n")[0])
            raise self.error(f"found {found}; each row must be a JSON object, {{...}}")
        line, (value, end) = self.line, self._decode()
        if end - self._at > MAX_ROW_BYTES:
            raise self.error(ROW_TOO_LONG)
        if _too_deep(value):
            raise self.error(_TOO_DEEP)
        self._move(end)
        return line, self._pairs

    def _decode(self) -> tuple[object, int]:
        while True:
            try:
                return self._decoder.raw_decode(self._text, self._at)
            except RecursionError:
                raise self.error(_TOO_DEEP) from None
            except OverflowError:
                cause = f"an integer has over {MAX_DIGITS:,} digits; write it as a string"
                raise self.error(cause) from None
            except json.JSONDecodeError as error:
                # More text can mend only an open string, or a token cut short at the very end.
                mendable = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if mendable and len(self._text) - self._at > MAX_ROW_BYTES:
                    raise self.error(ROW_TOO_LONG) from None
                if not (mendable and self._read_more()):
                    raise self._broken(error) from None

    def _broken(self, error: json.JSONDecodeError) -> UsageError:
        line = self.line + self._text.count("\n", self._at, error.pos)
        cause = f"{error.msg.removesuffix(' at')} at line {line}"
        return self.error(f"the row is cut off or is not valid JSON ({cause}); mend or remove it")

    def _object(self, pairs: list[tuple[str, object]]) -> dict[str, object]:
        self._pairs = pairs  # the outermost object is the last to end
        return dict(pairs)

    def _move(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        """Double what is held, so that decoding a long row afresh stays linear in all."""
        rest = self._text[self._at :]
        pieces, size = [rest], 0
        for piece in self._pieces:
            pieces.append(piece)
            size += len(piece)
            if size >= min(len(rest), MAX_ROW_BYTES - len(rest)):
                break
        if size:
            self._text, self._at = "".join(pieces), 0
        return size > 0


def _objects(cursor: _Cursor) -> Iterator[tuple[int, list[tuple[str, object]]]]:
    while cursor.peek():
        if not cursor.take("["):
            yield cursor.row()
            continue
        while not cursor.take("]"):
            yield cursor.row()
            if not cursor.take(",") and cursor.peek() not in ("]", ""):
                raise cursor.error("a comma is missing between two rows of the array; add it")


def _integer(digits: str) -> int:
    """`int`, without Python's limit on digits, which is 640 at its lowest."""
    if len(digits) <= 640:
        return int(digits)
    if digits.startswith("-"):
        return -_integer(digits[1:])
    if len(digits) > MAX_DIGITS:
        raise OverflowError
    half = len(digits) // 2
    scale: int = 10**half
    return _integer(digits[:-half]) * scale + _integer(digits[-half:])


def _too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            if isinstance(parent, (dict, list))
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
        if not level:
            return False
    return True
