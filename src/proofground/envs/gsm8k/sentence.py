"""Which of the numbers in one sentence it puts forward as the answer to a question."""

import re
import sys
from itertools import islice
from typing import NamedTuple

from proofground.envs.gsm8k.number_words import SCALES, spelled_numbers
from proofground.envs.gsm8k.numbers import Number, Value, evaluate, numerals


class Mention(NamedTuple):
    """A number in a sentence. Its value is None if it has none, as with 3/0."""

    value: Value | None
    start: int
    end: int


# Only a model stuck in a loop writes more numbers than this in one sentence.
_MAX_MENTIONS = 100

_SCALE = re.compile(rf"[ *]{{1,3}}(?:\\text\{{ ?)?({'|'.join(SCALES)})\b")
_LIST_MARKER = re.compile(r"[ #*]*+\d{1,2}[.)]\**+ +(?=[^\s\d])")
_NO_QUANTITY = re.compile(r"(?<=\b[Ss]tep )\d|(?<=\d:)00\b")  # "Step 2", the end of "5:00"
_PRONOUN = re.compile(
    r"(?:(?<=\b[Tt]h(?:is|at) )|(?<=\b[Ee]ach )|(?<=\b(?:[Tt]he|any) )|(?<=\b[Nn]o ))one\Z"
)
_BRACKETS = re.compile(r"(?<!\\)\([^()]*+\)")
_REASON = re.compile(r" (?:because|since) ")
_WORD = re.compile(r"[A-Za-z]{2}")
_EQUALS = re.compile(r"=|≈|\\approx| equals ")
_OPENING_CLAUSE = re.compile(
    r"\W*+(?:\w++, )?(?:since|because|if|after|given|when) .*?, ", re.IGNORECASE
)
_RESULT = re.compile(
    r"\b(?:total of|is|are|be|gives|results in|equal to|equivalent to)"
    r"(?: about| approximately| exactly| only)? [\\($* ]*\Z"
)
_SETTING = re.compile(
    r"\b(?:after|(?<!results )in|over|during|within|per|every|all|the|these|those|not"
    r"|[Dd]ay|[Ww]eek|[Yy]ear) \$?\Z"
)
_ORDINAL = re.compile(r"(?:st|nd|rd|th)\b")
_ASKED_UNIT = re.compile(r"(?:[Hh]ow many|, in) (?:more |total )?([a-z]+?)s?\b")


def answer_in(
    text: str, start: int, end: int, question: str, *, announced: bool = False
) -> Mention | None:
    """The answer that the sentence `text[start:end]` gives, or None if it holds no number.

    Each preference narrows the choice unless it would leave nothing; the first left wins.
    `announced` says that the sentence starts just after "the answer is" or the like.
    """
    if not announced and (marker := _LIST_MARKER.match(text, start, end)):
        start = marker.end()
    if text.startswith(".", start) and text[start - 1 : start].isalpha():
        start += 1  # in "is.18" the point is a full stop
    sentence = text[start:end]
    found = _mentions(sentence)
    for prefer in _IN_ANNOUNCEMENT if announced else _IN_CONCLUSION:
        if len(found) < 2:
            break
        found = prefer(found, sentence, question) or found
    return Mention(found[0].value, start + found[0].start, start + found[0].end) if found else None


def as_number(text: str, mention: Mention, question: str) -> Number | None:
    """The mention with its scale ('2.5 million'), unless the question counts in that scale."""
    value, start, end = mention
    if value is None:
        return None
    scale = _SCALE.match(text, end)
    if scale and not re.search(rf"\b(?:in|many) {scale[1]}", question):
        value, end = value * SCALES[scale[1]], scale.end()
        if not -sys.float_info.max <= value <= sys.float_info.max:
            return None
    return Number(value, start, end)


def _mentions(sentence: str) -> list[Mention]:
    found = []
    for match in islice(numerals(sentence, 0, len(sentence)), _MAX_MENTIONS):
        if not _NO_QUANTITY.match(sentence, match.start()):
            number = evaluate(match)
            found.append(Mention(number.value if number else None, *match.span()))
    for number in islice(spelled_numbers(sentence), _MAX_MENTIONS):
        if not _PRONOUN.match(sentence, number.start, number.end):
            found.append(Mention(*number))
            found.sort(key=lambda mention: mention.start)
    return found


def _outside_brackets(found: list[Mention], sentence: str, question: str) -> list[Mention]:
    outside = _blank_brackets(sentence)
    return [m for m in found if outside[m.start] != " "]


def _before_reason(found: list[Mention], sentence: str, question: str) -> list[Mention]:
    reason = _REASON.search(sentence)
    return [m for m in found if m.start < reason.start()] if reason else found


def _before_any_word(found: list[Mention], sentence: str, question: str) -> list[Mention]:
    return [] if _WORD.search(sentence, 0, found[0].start) else found[:1]


def _after_working(found: list[Mention], sentence: str, question: str) -> list[Mention]:
    """What follows the last equals sign."""
    last = max((sign.end() for sign in _EQUALS.finditer(_blank_brackets(sentence))), default=0)
    return [m for m in found if m.start >= last]


def _in_bold(found: list[Mention], sentence: str, question: str) -> list[Mention]:
    return [m for m in found if sentence.count("**", 0, m.start) % 2]


def _not_supplied(found: list[Mention], sentence: str, question: str) -> list[Mention]:
    written = (evaluate(match) for match in numerals(question, 0, len(question)))
    supplied = {number.value for number in (*written, *spelled_numbers(question)) if number}
    return [m for m in found if m.value not in supplied]


def _in_digits(found: list[Mention], sentence: str, question: str) -> list[Mention]:
    return [m for m in found if not sentence[m.end - 1].isalpha()]


def _outside_setting(found: list[Mention], sentence: str, question: str) -> list[Mention]:
    """Leaves out 'after 3 weeks', 'all 96 eggs', 'not 20' and 'her 4th day'."""
    return [
        m
        for m in found
        if not _follows(_SETTING, sentence, m) and not _ORDINAL.match(sentence, m.end)
    ]


def _in_main_clause(found: list[Mention], sentence: str, question: str) -> list[Mention]:
    opening = _OPENING_CLAUSE.match(sentence)
    return [m for m in found if m.start >= opening.end()] if opening else found


def _in_asked_unit(found: list[Mention], sentence: str, question: str) -> list[Mention]:
    units = tuple(_ASKED_UNIT.findall(question)[-1:])
    return [m for m in found if sentence[m.end : m.end + 30].lstrip(" *").startswith(units)]


def _called_a_result(found: list[Mention], sentence: str, question: str) -> list[Mention]:
    """The last that follows 'is', 'a total of' or the like."""
    return [m for m in found if _follows(_RESULT, sentence, m)][-1:]


def _follows(words: re.Pattern[str], sentence: str, mention: Mention) -> bool:
    return bool(words.search(sentence, max(0, mention.start - 32), mention.start))


def _blank_brackets(sentence: str) -> str:
    return _BRACKETS.sub(lambda aside: " " * len(aside[0]), sentence)


_WITHOUT_WORKING = (_outside_brackets, _before_reason, _after_working)
_BY_WORDING = (
    _in_bold,
    _in_main_clause,
    _outside_setting,
    _not_supplied,
    _in_digits,
    _called_a_result,
    _in_asked_unit,
)
_IN_CONCLUSION = (*_WITHOUT_WORKING, *_BY_WORDING)
_IN_ANNOUNCEMENT = (*_WITHOUT_WORKING, _before_any_word, *_BY_WORDING)
