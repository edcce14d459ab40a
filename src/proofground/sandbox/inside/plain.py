"""Plain data as JSON: all that crosses the sandbox's wall. Decoding runs none of the sender's code.

Two values decode as equal exactly if Python finds their built-in parts equal. An instance of a
subclass travels as its base's value, and leaves its methods behind.
"""

import _json
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

_SCALARS = frozenset({float, bool, type(None)})
# Larger integers go as hex, which Python converts in linear time and without a limit.
_LARGE = 10**18
_MAX_RATIO_BITS = 20_000  # reducing a fraction takes quadratic time
_MAX_KEYS_PER_HASH = 1_000  # and so does filling a set with keys that collide


class NotPlainError(ValueError):
    """A value holds something other than plain data, or the bytes are no encoding of any."""


def encode(value: object) -> bytes:
    """One line of ASCII."""
    try:
        return "".join(_to_json(_tagged(value), 0)).encode()
    except RecursionError:
        raise NotPlainError("a value that is nested too deeply") from None


def encode_call(args: Sequence[object], kwargs: Mapping[str, object] | None = None) -> bytes:
    return encode([list(args), dict(kwargs)] if kwargs else [list(args)])


def decode(data: bytes) -> Any:
    try:
        value, end = _scan_json(data.decode("ascii"), 0)
        if end != len(data):
            raise ValueError("more follows")
        return value
    except (
        ValueError,
        TypeError,
        LookupError,
        ArithmeticError,
        RecursionError,
        StopIteration,
    ) as error:
        raise NotPlainError(f"not plain data ({type(error).__name__})") from None


def _tagged(value: Any) -> object:
    kind = type(value)
    if kind in _SCALARS or (kind is str and value.isascii()):
        return value
    if kind is int:
        return value if -_LARGE < value < _LARGE else {"int": hex(value)}
    if kind is str:
        return _text(value)
    if kind is list:
        return _each(value)
    for base, convert in _BY_BASE:
        if issubclass(kind, base):
            return convert(value)
    if kind.__module__ in ("fractions", "decimal") and kind.__name__ in ("Fraction", "Decimal"):
        if kind.__name__ == "Decimal" and not value.is_finite():
            return float(value)
        return {"ratio": [hex(part) for part in value.as_integer_ratio()]}
    if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.generic):
        return _tagged(value.item())
    raise NotPlainError(f"a {kind.__name__}")


def _text(value: str) -> object:
    try:
        value.encode()
    except UnicodeEncodeError:  # JSON would join two lone surrogates into another character
        return {"str": value.encode(errors="surrogatepass").hex()}
    return value


def _each(values: Iterable[object]) -> list[object]:
    return [
        each if type(each) is int and -_LARGE < each < _LARGE else _tagged(each) for each in values
    ]


_BY_BASE: list[tuple[type, Callable[[Any], object]]] = [
    (tuple, lambda value: {"tuple": _each(tuple.__iter__(value))}),
    (dict, lambda value: {"dict": [_each(pair) for pair in dict.items(value)]}),
    (set, lambda value: {"set": _each(set.__iter__(value))}),
    (frozenset, lambda value: {"frozenset": _each(frozenset.__iter__(value))}),
    (list, lambda value: _each(list.__iter__(value))),
    (int, lambda value: _tagged(int.__int__(value))),
    (float, float.__float__),
    (str, lambda value: _text(str.__str__(value))),
    (bytes, lambda value: {"bytes": bytes.hex(value)}),
    (bytearray, lambda value: {"bytes": bytearray.hex(value)}),
    (complex, lambda value: {"complex": [float(value.real), float(value.imag)]}),
    # A view of a dict's keys or items equals the set of them.
    (type({}.keys()), lambda value: {"set": _each(value)}),
    (type({}.items()), lambda value: {"set": _each(value)}),
]


def _ratio(parts: list[str]) -> object:
    from fractions import Fraction

    numerator, denominator = (int(part, 16) for part in parts)
    if max(numerator.bit_length(), denominator.bit_length()) > _MAX_RATIO_BITS:
        raise ValueError("too large")
    return Fraction(numerator, denominator)


def _spread(items: Any, key: Callable[[Any], object] = lambda item: item) -> Any:
    """`items`, unless the average one shares its hash with too many others."""
    if len(items) > _MAX_KEYS_PER_HASH:
        counts = Counter(map(hash, map(key, items))).values()
        if sum(count * count for count in counts) > _MAX_KEYS_PER_HASH * len(items):
            raise ValueError("too many collisions")
    return items


_BY_TAG: dict[str, Callable[[Any], object]] = {
    "int": lambda digits: int(digits, 16),
    "tuple": tuple,
    "str": lambda digits: bytes.fromhex(digits).decode(errors="surrogatepass"),
    "dict": lambda pairs: dict(_spread(pairs, key=lambda pair: pair[0])),
    "set": lambda items: set(_spread(items)),
    "frozenset": lambda items: frozenset(_spread(items)),
    "bytes": bytes.fromhex,
    "complex": lambda parts: complex(*parts),
    "ratio": _ratio,
}


def _untagged(pairs: list[tuple[str, Any]]) -> object:
    [(tag, content)] = pairs
    return _BY_TAG[tag](content)


# json's own C core. Its wrappers in Python would cost each child 0.4 ms in copied pages.
_to_json = _json.make_encoder(
    None, repr, _json.encode_basestring_ascii, None, ":", ",", False, False, True
)
_scan_json = _json.make_scanner(json.JSONDecoder(object_pairs_hook=_untagged))  # type: ignore[arg-type]
