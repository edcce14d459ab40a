import json
import math
from collections import Counter, defaultdict, namedtuple
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from proofground.sandbox.inside.plain import NotPlainError, decode, encode

scalars = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.integers(-(10**40), 10**40)
    | st.floats(allow_nan=False)
    | st.complex_numbers(allow_nan=False)
    | st.fractions()
    | st.text(st.characters() | st.sampled_from("\ud83d\ude00\n"), max_size=4)
    | st.binary(max_size=4)
)
keys = scalars | st.tuples(scalars) | st.frozensets(scalars, max_size=2)
values = st.recursive(
    keys | st.sets(keys, max_size=3),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(keys, inner),
    max_leaves=6,
)
tags = st.sampled_from(
    ["int", "str", "tuple", "dict", "set", "frozenset", "bytes", "complex", "ratio", "other"]
)
forgeries = st.recursive(
    st.none() | st.integers() | st.floats() | st.sampled_from(["", "0", "ff", "0x1", "j"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(tags, inner, max_size=2),
    max_leaves=6,
)


def carried(value):
    return decode(encode(value))


@given(values)
def test_a_value_arrives_equal_and_of_its_type_on_one_line(value):
    assert carried(value) == value
    assert type(carried(value)) is type(value)
    assert b"\n" not in encode(value)


ALIKE = [
    *(2, 2.0, 2 + 0j, Fraction(2), Decimal(2), "2", b"2", bytearray(b"2"), 1, True, 0, -0.0, None),
    *(0.1, Decimal("0.1"), Fraction(1, 10), math.inf, Decimal("Infinity"), math.nan),
    *(2**53 + 1, float(2**53), 10**5000, 10**5000 + 1, "\U0001f600", "\ud83d\ude00"),
    *([1, 2], (1, 2), namedtuple("Pair", "a b")(1, 2), {1, 2}, frozenset({1, 2}), [], (), {}),
    *({1: 2}, {"1": 2}, Counter([1, 1]), defaultdict(int, {1: 2}), {1: 0, 2: 0}.keys()),
    *({"tuple": [1, 2]}, {(1, 2)}, {1: 2}.items()),
]


def test_values_are_equal_after_the_trip_exactly_if_they_were_before():
    arrived = [carried(value) for value in ALIKE]
    assert [[a == b for a in arrived] for b in arrived] == [[a == b for a in ALIKE] for b in ALIKE]


@pytest.mark.parametrize("value", [1, 1.5, "a", b"a", [1], (1,), {1}, {1: 2}, 1j], ids=repr)
def test_a_subclass_leaves_its_methods_behind(value):
    lies = {"__eq__": lambda *_: True, "__iter__": lambda _: iter([9]), "__str__": lambda _: "9"}
    liar = type("Liar", (type(value),), lies)(value)
    assert liar == "anything"
    assert [(type(each), each) for each in carried([liar])] == [(type(value), value)]


def test_other_objects_and_cycles_are_refused():
    cycle = []
    cycle.append(cycle)
    for value in (object(), [len], iter([]), range(2), cycle):
        with pytest.raises(NotPlainError):
            encode(value)


@given(st.binary() | forgeries.map(lambda forgery: json.dumps(forgery).encode()))
def test_any_bytes_decode_to_plain_data_or_are_refused(data):
    with suppress(NotPlainError):
        assert encode(decode(data)).isascii()


COLLIDING = [number * (2**61 - 1) for number in range(3000)]


@pytest.mark.parametrize(
    "data",
    [
        b"[" * 100_000,
        b"9" * 100_000,
        b'{"ratio":["%s","3"]}' % (b"f" * 100_000),
        b'{"set":%s}' % encode(COLLIDING),
        b'{"frozenset":%s}' % encode(COLLIDING),
        b'{"dict":%s}' % encode([[key, 0] for key in COLLIDING]),
    ],
    ids=["deep", "digits", "ratio", "set", "frozenset", "dict"],
)
def test_what_would_stall_the_reader_is_refused(data):
    with pytest.raises(NotPlainError):
        decode(data)


def test_honest_collisions_are_kept():
    powers = {2**exponent for exponent in range(2000)}  # they share 61 hashes
    assert carried(powers) == powers
