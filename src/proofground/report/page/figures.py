"""The pictures that an environment may supply. Only what fits one of these reaches the page."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

_Number = Annotated[float, Meta(gt=-1e100, lt=1e100)]


class _Figure(Struct, tag_field="kind", tag=str.lower, kw_only=True):
    pass


class _Chart(_Figure, kw_only=True):
    title: str = ""
    x_label: str = ""
    y_label: str = ""


class Mark(_Figure):
    start: Annotated[int, Meta(lt=0)]
    length: Annotated[int, Meta(gt=0)]


class _Line(Struct):
    name: str
    values: Annotated[list[_Number | None], Meta(min_length=1, max_length=10_000)]
    labels: list[str] = []


class Lines(_Chart):
    lines: Annotated[list[_Line], Meta(min_length=1, max_length=6)]


class Diff(_Figure):
    text: str
    title: str = ""


class Point(_Chart):
    group: str
    x: _Number
    y: _Number
    goal: _Number | None = None


def drawable(figures: Iterable[Mapping[str, Any]]) -> list[Mark | Lines | Diff | Point]:
    found = []
    for figure in figures:
        with suppress(msgspec.ValidationError):
            found.append(msgspec.convert(figure, Mark | Lines | Diff | Point))
    return found
