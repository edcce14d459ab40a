from pathlib import Path
from typing import Annotated

import typer

from proofground.cli import options
from proofground.core.paths import user_path


def command(
    env: options.EnvName,
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="A table with `completion`, and `task_id` or the task's own columns "
            "(for maths, `question` and `answer`).",
        ),
    ],
    arguments: options.EnvArguments = None,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Score replies that were recorded elsewhere, and store them as a run.

    Example: `proofground score gsm8k-last-number replies.jsonl -a extract=stated`
    """
    from proofground.cli.running import run_and_report
    from proofground.runs.recorded import plan_scoring

    plan = plan_scoring(options.environment(env, arguments), user_path(file))
    run_and_report(plan, out, as_json)
