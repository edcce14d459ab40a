"""Titles as people read them, and the spellings that mean the same article."""

import unicodedata
from contextlib import suppress
from urllib.parse import unquote

from proofground.core.text import well_formed

# MediaWiki allows 255 bytes, which percent-encoding can treble.
MAX_TITLE_CHARS = 1_000


def readable(title: str) -> str:
    """`%C3%81ed%C3%A1n_mac_Gabr%C3%A1in` as `Áedán mac Gabráin`, always on one line."""
    if "%" in title:  # MediaWiki forbids %XX in a title, so it is always an escape
        with suppress(UnicodeError):
            title = unquote(title, errors="strict")
    return " ".join(unicodedata.normalize("NFC", well_formed(title)).replace("_", " ").split())


def spellings(title: str) -> tuple[str, str, str]:
    """A readable title as it is, and with its first letter raised and lowered."""
    return title, title[:1].upper() + title[1:], title[:1].lower() + title[1:]


def likeness(title: str, other: str) -> float:
    """The share of letter triples that they have in common, from 0 to 1."""
    ours, theirs = _triples(title), _triples(other)
    return len(ours & theirs) / len(ours | theirs)


def _triples(title: str) -> set[str]:
    padded = f" {title.casefold()} "
    return {padded[start : start + 3] for start in range(len(padded) - 2)}
