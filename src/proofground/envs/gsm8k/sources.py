"""Where the problems come from: GSM8K, the built-in generator or a user's table."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import Any

import msgspec

from proofground.core.episode import Split, Task
from proofground.core.errors import UsageError, quote
from proofground.core.paths import user_path
from proofground.core.tasks import LazyTasks
from proofground.data.public import PublicFile
from proofground.data.splits import split_file
from proofground.data.tables import Row, read_table
from proofground.envs.gsm8k.numbers import parse_number

COLUMNS = ("question", "answer")

# GSM8K: Cobbe et al. 2021, by OpenAI, under the MIT licence.
_ADDRESS = (
    "https://raw.githubusercontent.com/openai/grade-school-math/"
    "3101c7d5072418e28b9008a6636bde82a006892c/grade_school_math/data"
)
_GSM8K = {
    "train": PublicFile(
        path="gsm8k/train.jsonl",
        sha256="17f347dc51477c50d4efb83959dbb7c56297aba886e5544ee2aaed3024813465",
        addresses=(f"{_ADDRESS}/train.jsonl",),
    ),
    "eval": PublicFile(
        path="gsm8k/test.jsonl",
        sha256="3730d312f6e3440559ace48831e51066acaca737f6eabec99bccb9e4b3c39d14",
        addresses=(f"{_ADDRESS}/test.jsonl",),
    ),
}
_BUILTIN_COUNTS = {"train": 1_000_000, "eval": 1_000}


def load(data: str, split: Split, count: int | None, seed: int) -> Sequence[Task]:
    if data == "builtin":
        indices = range(_BUILTIN_COUNTS[split] if count is None else count)
        return LazyTasks(f"builtin/{split}", indices, partial(_builtin_info, seed, split))
    if data == "gsm8k":
        return _published(split, count)
    if not (given := user_path(data)).exists():
        raise UsageError(
            f'there is no file or folder {quote(data, 200)}; data is "gsm8k", "builtin" or a path'
        )
    path = split_file(given, split)
    prefix = path.name.partition(".")[0]
    rows = islice(read_table(path, columns=[COLUMNS]), count)
    return [Task(f"{prefix}/{index}", info_from_row(row)) for index, row in enumerate(rows)]


def _published(split: Split, count: int | None) -> list[Task]:
    """Its checksum vouches for this file, which spares the checks of a user's table."""
    tasks = []
    for index, line in enumerate(_GSM8K[split].fetch().read_bytes().splitlines()[:count]):
        row = msgspec.json.decode(line)
        question, answer = row["question"].strip(), row["answer"].rpartition("####")[2].strip()
        tasks.append(Task(f"gsm8k/{split}/{index}", {"question": question, "answer": answer}))
    return tasks


def info_from_row(row: Row) -> dict[str, Any]:
    question = row.text("question").strip()
    if not question:
        raise row.error("the question is empty; write one or remove the row")
    answer = row.number_text("answer", after="####").strip()
    if parse_number(answer) is None:
        raise row.error(
            f"the answer {quote(answer)} is not one number; "
            "give a bare number, or working that ends in '#### N'"
        )
    return {"question": question, "answer": answer}


def _builtin_info(seed: int, split: Split, index: int) -> dict[str, Any]:
    from proofground.envs.gsm8k.problems import word_problem  # large, and GSM8K does without it

    problem = word_problem(seed, split, index)
    return {
        "question": problem.question,
        "answer": str(problem.answer),
        "working": problem.working,
        "steps": problem.steps,
    }
