"""CPU time to grade HumanEval's 164 references: python -m benchmarks.code_grading"""

import gzip
import json

from benchmarks.harness import Contender, compare, print_timings
from proofground.envs.code.sources import PUBLIC_SETS

CONTENDERS = {
    "proofground": Contender("code_graders", "ours"),
    "proofground, first sight": Contender("code_graders", "ours_first_sight"),
    "bare fork": Contender("code_graders", "bare_fork"),
    "human-eval": Contender("code_graders", "human_eval", ("human-eval==1.0.3",)),
    "pytest": Contender("code_graders", "pytest", ("pytest==9.2.0",), every=8),
}


def main() -> None:
    with gzip.open(PUBLIC_SETS["humaneval"].fetch()) as lines:
        rows = [json.loads(line) for line in lines]
    timings = compare(CONTENDERS, rows, repeats=5)
    print_timings(timings, "proofground")
    if failed := [name for name, timing in timings.items() if not all(timing.verdicts)]:
        raise SystemExit(f"a reference failed under: {', '.join(failed)}")


if __name__ == "__main__":
    main()
