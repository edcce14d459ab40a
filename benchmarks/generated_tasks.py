"""How varied and how well tested the generated coding tasks are.

python -m benchmarks.generated_tasks quality
python -m benchmarks.generated_tasks behaviours
"""

import re
import sys
import time
from collections import Counter
from collections.abc import Callable
from itertools import count

from benchmarks.mutants import behaviour_changing_mutants
from proofground import load_environment
from proofground.envs.code.generator.draft import Arguments, Function
from proofground.envs.code.generator.tasks import compiled, compose
from proofground.envs.code.generator.writing import bare_program

_PROBES = 24


def quality() -> None:
    began = time.process_time()
    infos = [task.info for task in load_environment("code-humaneval").tasks("train")[:5_000]]
    print(f"{(time.process_time() - began) / 5:.2f} ms a task")
    parts = {part for info in infos for part in info["parts"]}
    shapes = sum(part.startswith("shape.") for part in parts)
    print(f"{shapes} shapes and {len(parts) - shapes} other parts")
    docstrings = {" ".join(info["prompt"].split('"""')[1].split()) for info in infos}
    print(f"{len(docstrings):,} different docstrings in 5,000 tasks")
    caught = [each.caught for index in range(500) for each in behaviour_changing_mutants(0, index)]
    print(f"{sum(caught):,} of {len(caught):,} behaviour-changing mutants of 500 tasks are caught")


def behaviours(enough: int = 1_000_000) -> None:
    """A lower bound: functions of one type count once unless they differ on fixed inputs."""
    probes: dict[str, list[Arguments]] = {}
    seen: Counter[int] = Counter()
    for index in count():
        draft, function, _ = compose(0, "train", 5, index)
        types = re.sub(r"\w+: ", "", function.parameters)
        inputs = probes.get(types) or probes.setdefault(types, _probes(function, types))
        reference = compiled(bare_program(draft, function), function.name)
        seen[hash((types, repr([_result(reference, each) for each in inputs])))] += 1
        if len(seen) == enough or index % 20_000 == 19_999:
            # Chao's lower bound on all that there are, from those seen once and twice.
            times = Counter(seen.values())
            estimate = len(seen) + times[1] * (times[1] - 1) // (2 * (times[2] + 1))
            found = f"{len(seen):,} behaviours in {index + 1:,} tasks of difficulty 5"
            print(f"{found}; estimated in all: {estimate:,}", flush=True)
        if len(seen) == enough:
            return


def _probes(function: Function, types: str) -> list[Arguments]:
    if types == "int":  # within every task's domain
        return [(1 + 13 * step,) for step in range(_PROBES)]
    if types == "str":
        texts = (
            "A big dog, 12 Eggs-and 75 hams!",
            "noon  quiz a kayak jump idea",
            "3 -8 apply 41 dup add",
        )
        entries = (f"a{k}4{j}be{k}27{j}a{k}-13{j}be{k}60" for j in ";,|&" for k in "=:@")
        others = (
            "x-7 19.30 4;255 8 -61",
            "9 16 sub 5 swap max drop apply",
            "tree ocean fizz be lamp",
        )
        return [(text,) for text in (*texts, *entries, *others, "([{<>}]) (]")]
    return [function.draw() for _ in range(_PROBES)]


def _result(reference: Callable[..., object], arguments: Arguments) -> object:
    try:
        result = reference(*arguments)
    except ValueError:  # a stack machine, given prose
        return None
    return sorted(result.items()) if isinstance(result, dict) else result


if __name__ == "__main__":
    {"quality": quality, "behaviours": behaviours}[sys.argv[1]]()
