from collections.abc import Sequence
from pathlib import Path

import click

from proofground.cli import options


@click.command("score")
@options.env
@click.argument("file", type=options.path)
@options.env_arguments
@options.out
@options.as_json
@options.ray
def command(
    env: str, file: Path, arguments: Sequence[str], out: Path | None, as_json: bool, ray: str | None
) -> None:
    """Score recorded replies or a stored run, into a new run.

    ENV is a name from `proofground list`, or a .py file. FILE is a run's folder, to score under
    other arguments, or a table with `completion`, and `task_id` or the task's own columns (for
    maths, `question` and `answer`).

    \b
        proofground score gsm8k-last-number replies.jsonl -a extract=stated
    """
    from proofground.cli.running import run_and_report
    from proofground.envs.registry import find_environment
    from proofground.runs.recorded import plan_scoring
    from proofground.runs.rescoring import plan_rescoring
    from proofground.runs.run import Run, is_run

    if is_run(file):
        kind = find_environment(env)
        plan = plan_rescoring(kind, options.typed_arguments(kind, arguments), Run(file))
    else:
        plan = plan_scoring(options.environment(env, arguments), file)
    run_and_report(plan, out, as_json, ray)
