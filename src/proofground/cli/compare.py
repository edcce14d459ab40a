from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from proofground.cli import options
from proofground.cli.output import console, print_json, warn


def command(
    first: Annotated[Path, typer.Argument(metavar="RUN_A", help="A run's folder.")],
    second: Annotated[Path, typer.Argument(metavar="RUN_B", help="Another, on the same tasks.")],
    count: Annotated[
        int, typer.Option("-n", min=0, metavar="N", help="How many flipped tasks to list each way.")
    ] = 10,
    as_json: options.Json = False,
) -> None:
    """Pair two runs by task, and say whether they differ by more than noise."""
    from proofground.report.findings import comparison_view
    from proofground.runs.comparison import compare
    from proofground.runs.run import Run

    comparison = compare(Run(first), Run(second))
    if as_json:
        print_json(asdict(comparison))
    else:
        console().print(comparison_view(comparison, count))
    for warning in comparison.warnings:
        warn(warning)
