"""What the model is shown. Of a run of its code it learns two counts, and nothing else."""

import re
from collections.abc import Sequence

_REPLY = "Reply with the whole function in one Python code block."


def fenced(code: str) -> str:
    longest = max((len(run) for run in re.findall("`{3,}", code)), default=2)
    fence = "`" * (longest + 1)
    return f"{fence}python\n{code.strip(chr(10))}\n{fence}"


def opening(prompt: str, shown: Sequence[str], max_turns: int) -> str:
    parts = ["Complete this Python function.", fenced(prompt)]
    if shown:
        parts += ["It must pass these tests, and hidden ones:", fenced("\n".join(shown))]
    if shown and max_turns > 1:
        parts.append(
            f"You have up to {max_turns} tries, and are told how many of these tests pass."
        )
    return "\n\n".join([*parts, _REPLY])


def feedback(passed: int, failed: int) -> str:
    return f"Visible tests: {passed} passed, {failed} failed. Try again. {_REPLY}"
