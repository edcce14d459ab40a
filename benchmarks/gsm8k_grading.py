"""CPU time to grade real replies to GSM8K."""

import json

from benchmarks.harness import OURS, Contender, compare, print_timings, require
from proofground.data.public import data_folders

CONTENDERS = {
    f'{OURS}, "last"': Contender("gsm8k_graders", "last"),
    f'{OURS}, "stated"': Contender("gsm8k_graders", "stated"),
    "one regex": Contender("gsm8k_graders", "regex"),
    "Math-Verify": Contender("gsm8k_graders", "math_verify", ("math-verify==0.9.0",), every=7),
}


def main(repeats: int) -> None:
    files = sorted((data_folders()[0] / "completions").glob("*.jsonl"))
    require(files, "put replies in $PROOFGROUND_DATA/completions; see docs/performance.md")
    rows = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    timings = compare(CONTENDERS, rows, repeats)
    print_timings(f"Grade a GSM8K reply ({len(rows):,})", timings, "µs")

    # The graders' rules differ, so only OpenAI's labels, of rows that name a model, must hold.
    labels = {place: row["label"] for place, row in enumerate(rows) if "model" in row}
    stated = timings[f'{OURS}, "stated"'].verdicts
    for name, (_, verdicts) in timings.items():
        same = sum(verdict == stated[place] for place, verdict in verdicts.items())
        right = [verdicts[place] == labels[place] for place in labels if place in verdicts]
        print(
            f'  {name} agrees with "stated" on {same:,} of {len(verdicts):,}, '
            f"and with OpenAI's labels on {sum(right):,} of {len(right):,}"
        )
        require(all(right) or OURS not in name, f"{name} contradicts OpenAI's labels")
