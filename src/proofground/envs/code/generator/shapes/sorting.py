"""Sorting, ranking and picking a winner, always with a rule for ties."""

from proofground.envs.code.generator.draft import Draft, Function, Parts, Rule
from proofground.envs.code.generator.parts.elements import NUMBER, Items
from proofground.envs.code.generator.parts.steps import prepare

SHAPES: Parts[Function] = Parts("shape.sorting")


def _order(draft: Draft, items: Items) -> tuple[Rule, str]:
    """Defines an order in the docstring, and gives its measure and its key function."""
    score = items.measure("score")
    first, sign = draft.option("direction", rising=("lowest", ""), falling=("highest", "-"))
    least = "the smaller number" if items.element is NUMBER else "the alphabetically earlier word"
    tie, more = draft.option(
        "tie", stable=(f"the one that stands earlier in {items.subject}", ""), value=(least, ", x")
    )
    if draft.difficulty > 3 and draft.rng.chance(0.5):
        weight = items.measure("weight")
        tie = f"the one with the higher weight goes first, and if those are equal too, {tie}"
        more = f", -{weight.of('x')}{more}"
    draft.say(
        f"{items.noun.title()}s are ranked by score, {first} first.",
        f"Of two with equal scores, {tie} goes first.",
    )
    return score, f"lambda x: ({sign}{score.of('x')}{more})"


@SHAPES.level(2)
def ranked(draft: Draft) -> Function:
    items = Items(draft)
    prepare(draft, items, draft.difficulty - 2)
    score, key = _order(draft, items)
    count = draft.rng.integer(2, 5)
    verb, what, span = draft.option(
        "ranked",
        whole=("sort", "", ""),
        top=(f"first_{count}", f", cut to the first {count} if there are more", f"[:{count}]"),
    )
    draft.say(f"Return the {items.noun}s of {items.subject} in ranked order{what}.")
    draft.write(f"return sorted({items.name}, key={key}){span}")
    return items.function(f"{verb}_by_{score.name}", f"list[{items.type}]")


@SHAPES.level(3)
def in_place(draft: Draft) -> Function:
    items = Items(draft)
    prepare(draft, items, draft.difficulty - 3)
    _, key = _order(draft, items)
    rule = items.condition()
    draft.say(
        f"In {items.subject}, a {items.noun} may move only if it {rule.phrase}.",
        "Rearrange those that may move into ranked order, among the positions that they hold.",
        "Return the whole list.",
    )
    draft.write(
        f"moving = iter(sorted((x for x in {items.name} if {rule.of('x')}), key={key}))",
        f"return [next(moving) if {rule.of('x')} else x for x in {items.name}]",
    )
    name = f"sort_only_{rule.name}_{items.name}"
    return items.function(name, f"list[{items.type}]")


@SHAPES.level(3)
def places(draft: Draft) -> Function:
    items = Items(draft)
    prepare(draft, items, draft.difficulty - 3)
    score = items.measure("score")
    side, sign = draft.option("direction", rising=("lower", "<"), falling=("higher", ">"))
    what, pool = draft.option(
        "places",
        shared=(
            f"{items.noun}s in the list (repeats included) with a strictly {side} score",
            "scores",
        ),
        dense=(
            f"different scores in the list that are strictly {side} than its own",
            "set(scores)",
        ),
    )
    draft.say(
        f"The place of a {items.noun} in a list is 1 plus the number of {what}.",
        f"Return the place of each {items.noun} in {items.subject}, in order.",
    )
    draft.write(
        f"scores = [{score.of('x')} for x in {items.name}]",
        f"return [1 + sum(other {sign} score for other in {pool}) for score in scores]",
    )
    return items.function(f"places_by_{score.name}", "list[int]")
