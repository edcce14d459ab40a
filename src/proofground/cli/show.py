from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer

from proofground.cli.output import console, tell
from proofground.core.errors import UsageError, quote


def command(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="RUN", help="A run's folder; by default the latest under `runs/`."),
    ] = None,
    count: Annotated[
        int, typer.Option("-n", min=0, metavar="N", help="How many transcripts to show.")
    ] = 3,
    task: Annotated[
        str | None, typer.Option("--task", metavar="ID", help="Only episodes of this task.")
    ] = None,
    failed: Annotated[bool, typer.Option("--failed", help="Only those without success.")] = False,
    errors: Annotated[bool, typer.Option("--errors", help="Show errors, not transcripts.")] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print only the summary, as one JSON object.")
    ] = False,
) -> None:
    """Print some transcripts of a stored run, and its summary."""
    from proofground.cli.running import print_summary
    from proofground.report.terminal import plain, print_episode
    from proofground.runs.folders import latest_run
    from proofground.runs.run import Run

    run = Run(folder or latest_run())
    if not as_json and count:
        terminal = console()
        wanted = (
            line
            for line in (run.errors() if errors else run.episodes())
            if task in (None, line["task_id"]) and not (failed and line.get("success"))
        )
        shown = list(islice(wanted, count))
        if not shown:
            lines = chain(run.episodes(), run.errors())
            if task is not None and not any(line["task_id"] == task for line in lines):
                raise UsageError(f"nothing in {run.path} matches task {quote(task)}; check the id")
            kind = "error" if errors else "failed episode" if failed else "scored episode"
            tell(f"There is no {kind} to show.")
        for line in shown:
            if errors:
                terminal.print(plain(f"{line['task_id']}, rollout {line['rollout']}", "bold"))
                terminal.print(plain(line["traceback"] or line["error"]), end="\n\n")
            else:
                print_episode(terminal, line)
    print_summary(run, as_json)
