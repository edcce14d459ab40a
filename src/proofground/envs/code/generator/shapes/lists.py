"""Filtering, mapping, searching and summing up a list."""

from proofground.envs.code.generator.draft import Draft, Function, Parts
from proofground.envs.code.generator.parts.elements import NUMBER, Items
from proofground.envs.code.generator.parts.steps import prepare
from proofground.envs.code.generator.parts.totals import TOTALS

SHAPES: Parts[Function] = Parts("shape.lists")


@SHAPES.level(1)
def select(draft: Draft) -> Function:
    items = Items(draft)
    prepare(draft, items, draft.difficulty - 1)
    rule, noun, subject = items.condition(), items.noun, items.subject
    verb, test = draft.option("select", keep=("keep", "{}"), drop=("drop", "not {}"))
    if verb == "keep":
        draft.say_one(
            f"Return a list, in order, of every {noun} in {subject} that {rule.phrase}.",
            f"Return a copy of {subject} in which a {noun} stays only if it {rule.phrase}.",
            f"Filter {subject}: return, in the same order, each {noun} that {rule.phrase}.",
        )
    else:
        draft.say_one(
            f"Return a copy of {subject} without any {noun} that {rule.phrase}.",
            f"Return the {noun}s in {subject}, in order, leaving out each that {rule.phrase}.",
            f"Remove from {subject} every {noun} that {rule.phrase}, and return what is left.",
        )
    draft.write(f"return [x for x in {items.name} if {test.format(rule.of('x'))}]")
    return items.function(f"{verb}_{rule.name}_{items.name}", f"list[{items.type}]")


@SHAPES.level(1)
def convert(draft: Draft) -> Function:
    items = Items(draft)
    prepare(draft, items, draft.difficulty - 1)
    rule, noun, subject = items.change(), items.noun, items.subject
    draft.say_one(
        f"Return a list that holds, for each {noun} in {subject}, {rule.phrase}.",
        f"Return a copy of {subject} in which each {noun} is replaced with {rule.phrase}.",
        f"Turn every {noun} in {subject} into {rule.phrase}, and return the new list.",
    )
    draft.write(f"return [{rule.of('x')} for x in {items.name}]")
    return items.function(f"{rule.name}_{items.name}", f"list[{items.type}]")


@SHAPES.level(1)
def convert_selected(draft: Draft) -> Function:
    items = Items(draft)
    prepare(draft, items, max(draft.difficulty - 2, 0))
    when, rule, noun, subject = items.condition(), items.change(), items.noun, items.subject
    draft.say(f"Take, in order, every {noun} in {subject} that {when.phrase}.")
    draft.say(f"Return a list that holds, for each {noun} taken, {rule.phrase}.")
    draft.write(f"return [{rule.of('x')} for x in {items.name} if {when.of('x')}]")
    return items.function(f"{rule.name}_{when.name}_{items.name}", f"list[{items.type}]")


@SHAPES.level(1)
def count(draft: Draft) -> Function:
    items = Items(draft)
    prepare(draft, items, draft.difficulty - 1, order_matters=False)
    rule, noun, subject = items.condition(), items.noun, items.subject
    draft.say_one(
        f"Count every {noun} in {subject} that {rule.phrase}, and return the count.",
        f"Return how many times {subject} holds a {noun} that {rule.phrase}.",
        f"Return the number of positions in {subject} with a {noun} that {rule.phrase}.",
    )
    draft.write(f"return sum(1 for x in {items.name} if {rule.of('x')})")
    return items.function(f"count_{rule.name}_{items.name}", "int")


@SHAPES.level(1)
def total(draft: Draft) -> Function:
    items = Items(draft, NUMBER)
    prepare(draft, items, draft.difficulty - 1, order_matters=False)
    rule, summary = items.condition(), draft.use(TOTALS)
    draft.say(
        f"{draft.rng.choice(('Take', 'Find', 'Consider'))} every number in {items.subject} "
        f"that {rule.phrase}.",
        f"Return {summary.phrase} of these, or {summary.if_empty} if there are none.",
    )
    draft.write(f"taken = [x for x in numbers if {rule.of('x')}]", f"return {summary.of('taken')}")
    return items.function(f"{summary.name}_of_{rule.name}_numbers", "int")


@SHAPES.level(1)
def locate(draft: Draft) -> Function:
    items = Items(draft)
    prepare(draft, items, draft.difficulty - 1)
    rule, subject = items.condition(), items.subject
    which, index = draft.option("which", first=("first", 0), last=("last", -1))
    wanted = f"the {which} {items.noun} in {subject} that {rule.phrase}"
    draft.say_one(
        f"Return the index, counting from 0, of {wanted}. Return -1 if there is none.",
        f"Find {wanted}. Return its zero-based index, or -1 if there is none.",
        f"Return the zero-based position of {wanted}. If there is none, return -1.",
    )
    draft.write(
        f"found = [i for i, x in enumerate({items.name}) if {rule.of('x')}]",
        f"return found[{index}] if found else -1",
    )
    return items.function(f"{which}_{rule.name}_index", "int")
