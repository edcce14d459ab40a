"""One number: a formula, its digits, its divisors, or a rule applied again and again."""

from proofground.envs.code.generator.draft import Arguments, Draft, Function, Parts
from proofground.envs.code.generator.inputs import Inputs
from proofground.envs.code.generator.parts.elements import NUMBER, Items
from proofground.envs.code.generator.parts.steps import prepare
from proofground.envs.code.generator.parts.totals import TOTALS

SHAPES: Parts[Function] = Parts("shape.digits")


def _of_number(draft: Draft, name: str, returns: str, low: int, high: int) -> Function:
    """Small arguments are as likely as large ones."""
    inputs, rng = Inputs(draft), draft.rng

    def draw() -> Arguments:
        if low < 0 and rng.chance(0.6):
            return (inputs.number(),)
        return (rng.integer(low, max(high // rng.choice((1, 3, 10)), 60)),)

    return Function(name, "n: int", returns, draw, [(max(low, 0),), (max(low, 0) + 1,)])


@SHAPES.level(1)
def piecewise(draft: Draft) -> Function:
    values = Items(draft, NUMBER)
    whens = [values.condition() for _ in range((draft.difficulty + 2) // 2)]
    for place, when in enumerate(whens):
        then = values.change()
        draft.say(
            f"{'Otherwise, if it' if place else 'If `n`'} {when.phrase}, return {then.phrase}."
        )
        draft.write(f"if {when.of('n')}:", f"    return {then.of('n')}")
    last = values.change()
    draft.say(f"Otherwise, return {last.phrase}.")
    draft.write(f"return {last.of('n')}")
    return _of_number(draft, f"adjust_{whens[0].name}_number", "int", -60, 200)


@SHAPES.level(2)
def derived(draft: Draft) -> Function:
    items, base = Items(draft, NUMBER), draft.rng.integer(3, 9)
    name, what, lines, high = draft.option(
        "derived",
        digits=(
            "digits",
            "the digits of `n`, from the left",
            ["numbers = [int(c) for c in str(n)]"],
            10**7,
        ),
        divisors=(
            "divisors",
            "the positive divisors of `n`, with 1 and `n` itself, in increasing order",
            ["numbers = [d for d in range(1, n + 1) if n % d == 0]"],
            300,
        ),
        base=(
            f"base_{base}_digits",
            f"the digits of `n` in base {base}, from the most significant",
            [
                "numbers = []",
                "while n:",
                f"    n, digit = divmod(n, {base})",
                "    numbers.insert(0, digit)",
            ],
            5000,
        ),
    )
    draft.say(f"Make a list of numbers: {what}.")
    draft.note("`n` is at least 1.")
    if "base" in name:
        draft.note("Any later mention of a number's digits means its decimal ones.")
    draft.write(*lines)
    items.subject = "the list"
    prepare(draft, items, draft.difficulty - 1, order_matters=False)
    summary = draft.use(TOTALS)
    draft.say(
        f"Return {summary.phrase} of the resulting list, or {summary.if_empty} if it is empty."
    )
    draft.write(f"return {summary.of('numbers')}")
    return _of_number(draft, f"{summary.name}_of_{name}", "int", 1, high)


@SHAPES.level(3)
def orbit(draft: Draft) -> Function:
    values, rng = Items(draft, NUMBER), draft.rng
    when, then, otherwise = values.condition(), values.change(), values.change()
    added, modulus = rng.integer(1, 9), rng.integer(20, 99)
    draft.note("A remainder is never negative, as with Python's % operator.")
    draft.say(
        "The first term of a sequence is `n`, which may be negative, and each term gives the next.",
        f"If the term {when.phrase}, take {then.phrase}; otherwise take {otherwise.phrase}.",
        f"Add {added} to that; the remainder when the sum is divided by {modulus} is the next "
        "term.",
    )
    taken = f"{then.of('n')} if {when.of('n')} else {otherwise.of('n')}"
    advance = f"    n = (({taken}) + {added}) % {modulus}"
    if draft.difficulty > 3 and draft.option("orbit", cycle=True, terms=False):
        draft.say(
            "Return the terms up to, but not including, the first that repeats an earlier one."
        )
        draft.write(
            "terms = []", "while n not in terms:", "    terms.append(n)", advance, "return terms"
        )
        return _of_number(draft, "terms_until_repeat", "list[int]", -60, 200)
    count = rng.integer(3, 6)
    draft.say(f"Return the first {count} terms, `n` among them.")
    draft.write(
        "terms = []", f"for _ in range({count}):", "    terms.append(n)", advance, "return terms"
    )
    return _of_number(draft, "first_terms", "list[int]", -60, 200)
