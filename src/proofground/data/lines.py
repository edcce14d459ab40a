"""The text of a user's file, whatever its compression, encoding and line ends."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from proofground.core.errors import UsageError
from proofground.core.limits import MAX_ROW_BYTES

# Text shrinks about 5 times, and gzip cannot pass 1,032.
MAX_GZIP_RATIO = 200
ROW_TOO_LONG = f"the row is over {MAX_ROW_BYTES // 2**20} MiB; shorten or remove it"

_GZIP = b"\x1f\x8b"
_NOT_TEXT = {
    b"PK\x03\x04": "is a workbook (.xlsx, .ods) or a zip archive; save as CSV, or unpack it",
    b"\xd0\xcf\x11\xe0": "is an Excel workbook; save as CSV",
    b"\x28\xb5\x2f\xfd": "is compressed with Zstandard; unpack it",
    b"\xfd7zXZ": "is compressed with xz; unpack it",
    b"BZh91AY": "is compressed with bzip2; unpack it",
    b"PAR1": "is Parquet inside gzip; unpack it",
    _GZIP: "is compressed twice; unpack it",
}
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16, whose mark it starts with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_UNDECODED = re.compile("[\udc80-\udcff]")


def error_at(path: Path, line: int, cause: str) -> UsageError:
    return UsageError(f"{path}, line {line}: {cause}")


def read_lines(path: Path, longest: int = MAX_ROW_BYTES + 1) -> Iterator[str]:
    """Each line, ended by `\\n` alone. One of over `longest` characters comes in pieces."""
    with _open(path) as stream:
        encoding = _encoding(path, stream.read(512))
        stream.seek(0)
        errors = "surrogateescape" if encoding.startswith("utf-8") else "strict"
        with io.TextIOWrapper(stream, encoding, errors) as text:
            lines = iter(lambda: text.readline(longest), "")
            try:
                yield from _utf8_or_windows(path, lines, marked=encoding != "utf-8")
            except UnicodeError:
                raise UsageError(
                    f"{path} is cut off or is not valid {encoding.upper()}; save it again as UTF-8"
                ) from None


def _open(path: Path) -> IO[bytes]:
    with path.open("rb") as stream:
        if stream.read(2) != _GZIP:
            return path.open("rb")
    _check_gzip(path)
    return cast("IO[bytes]", gzip.open(path))


def _check_gzip(path: Path) -> None:
    """Gzip's checksum comes last, so no row can be trusted until all has been unpacked once."""
    allowed = max(MAX_ROW_BYTES, MAX_GZIP_RATIO * path.stat().st_size)
    try:
        with gzip.open(path) as stream:
            while stream.read(2**18):
                if stream.tell() > allowed:
                    raise UsageError(
                        f"{path} unpacks to over {MAX_GZIP_RATIO} times its size; "
                        "if that is right, unpack it first"
                    )
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise UsageError(f"{path} is a cut-off or damaged gzip file; copy it again") from None


def _encoding(path: Path, head: bytes) -> str:
    for magic, cause in _NOT_TEXT.items():
        if head.startswith(magic):
            raise UsageError(f"{path} {cause}")
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    if head[257:263] in (b"ustar\0", b"ustar "):
        raise UsageError(f"{path} is a tar archive; unpack it")
    # Without a mark, UTF-16 shows in the zero half of each ASCII character.
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if abs(even - odd) > len(head) // 8:
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


def _utf8_or_windows(path: Path, lines: Iterator[str], *, marked: bool) -> Iterator[str]:
    """Without a mark, the first line beyond ASCII settles which of the two the file is."""
    windows = False if marked else None
    number = 1
    for line in lines:
        if not line.isascii():
            undecoded = _UNDECODED.search(line) is not None
            if windows is None:
                windows = undecoded
            try:
                if undecoded != windows:
                    raise UnicodeError
                if windows:
                    line = line.encode("utf-8", "surrogateescape").decode("cp1252")
            except UnicodeError:
                cause = "the encoding is mixed or unknown; save the file as UTF-8 text"
                raise error_at(path, number, cause) from None
        yield line
        number += line.endswith("\n")
