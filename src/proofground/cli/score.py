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
            help="A run's folder, or a table with `completion`, and `task_id` or the task's "
            "own columns (for maths, `question` and `answer`).",
        ),
    ],
    arguments: options.EnvArguments = None,
    out: options.Out = None,
    as_json: options.Json = False,
    ray: options.Ray = None,
) -> None:
    """Score recorded replies, or a stored run under other arguments, into a new run.

    Example: `proofground score gsm8k-last-number replies.jsonl -a extract=stated`
    """
    from proofground.cli.running import run_and_report
    from proofground.envs.registry import find_environment
    from proofground.runs.recorded import plan_scoring
    from proofground.runs.rescoring import plan_rescoring
    from proofground.runs.run import Run, is_run

    if is_run(path := user_path(file)):
        kind = find_environment(env)
        plan = plan_rescoring(kind, options.typed_arguments(kind, arguments), Run(path))
    else:
        plan = plan_scoring(options.environment(env, arguments), path)
    run_and_report(plan, out, as_json, ray)
