"""Small dynamic programmes, on inputs that brute force could also solve."""

from proofground.envs.code.generator.draft import Draft, Function, Parts
from proofground.envs.code.generator.parts.elements import Items
from proofground.envs.code.generator.parts.steps import prepare

SHAPES: Parts[Function] = Parts("shape.dynamic")


@SHAPES.level(4)
def spaced(draft: Draft) -> Function:
    items = Items(draft)
    prepare(draft, items, draft.difficulty - 3)
    worth, gap = items.measure("worth"), draft.rng.integer(2, 3)
    draft.say(
        f"Choose some positions in {items.subject}, such that any two differ by at least {gap}.",
        f"Return the largest possible sum of the worths of the chosen {items.noun}s. Choosing "
        "none gives 0.",
    )
    draft.write(
        f"best = [0] * {gap}",
        f"for x in {items.name}:",
        f"    best.append(max(best[-1], best[-{gap}] + {worth.of('x')}))",
        "return best[-1]",
    )
    return items.function(f"best_spaced_{worth.name}_total", "int")


@SHAPES.level(4)
def chain(draft: Draft) -> Function:
    items = Items(draft)
    prepare(draft, items, draft.difficulty - 4)
    score = items.measure("score")
    name, trend, sign = draft.option(
        "trend",
        rising=("rising", "strictly increase", "<"),
        falling=("falling", "strictly decrease", ">"),
        steady=("steady", "never decrease", "<="),
    )
    draft.say(
        f"A chain is a subsequence of {items.subject}, not necessarily consecutive, whose "
        f"scores {trend}.",
        "Return, for each position, the length of the longest chain that ends there.",
    )
    draft.write(
        f"scores, lengths = [{score.of('x')} for x in {items.name}], []",
        "for score in scores:",
        f"    before = [size for size, other in zip(lengths, scores) if other {sign} score]",
        "    lengths.append(1 + max(before, default=0))",
        "return lengths",
    )
    return items.function(f"{name}_chain_lengths", "list[int]")


@SHAPES.level(4)
def hops(draft: Draft) -> Function:
    items, rng = Items(draft), draft.rng
    prepare(draft, items, draft.difficulty - 4)
    rule, jumps = items.condition(), sorted(rng.sample([1, 2, 3, 4], 3))
    draft.say(
        f"A frog crosses {items.subject} from just before its first position (index -1) to "
        "just after its last (the index that equals its length).",
        f"Each jump goes forward by exactly {jumps[0]}, {jumps[1]} or {jumps[2]} positions, "
        "and it may not overshoot.",
        f"It may not land on a {items.noun} that {rule.phrase}.",
        "Return how many different sequences of jumps take it across.",
    )
    draft.write(
        "ways = [1]",
        f"for blocked in [{rule.of('x')} for x in {items.name}] + [False]:",
        f"    ways.append(0 if blocked else sum(ways[-jump] for jump in {tuple(jumps)} if jump "
        "<= len(ways)))",
        "return ways[-1]",
    )
    return items.function(f"count_crossings_avoiding_{rule.name}", "int")


@SHAPES.level(4)
def subsets(draft: Draft) -> Function:
    items = Items(draft)
    prepare(draft, items, draft.difficulty - 4, order_matters=False)
    worth, divisor = items.measure("worth"), draft.rng.integer(3, 9)
    draft.say(
        f"Count the non-empty sets of positions in {items.subject} whose {items.noun}s have a "
        f"total worth that is divisible by {divisor}.",
        "Return the count.",
    )
    draft.write(
        f"ways = [1] + [0] * {divisor - 1}",
        f"for x in {items.name}:",
        f"    ways = [count + ways[(i - {worth.of('x')}) % {divisor}] for i, count in "
        "enumerate(ways)]",
        "return ways[0] - 1",
    )
    return items.function("count_divisible_subsets", "int")
