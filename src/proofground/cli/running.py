"""What `eval` and `score` do with a plan, and how a run's summary is printed."""

from dataclasses import asdict
from pathlib import Path

import typer

from proofground.cli.output import complain, console, print_json, tell, warn
from proofground.core.errors import OutageError
from proofground.core.paths import user_path
from proofground.runs.evaluation import execute
from proofground.runs.folders import default_folder
from proofground.runs.plan import Plan
from proofground.runs.run import Run

_INTERRUPTED = 130


def run_and_report(plan: Plan, out: Path | None, as_json: bool) -> None:
    folder = default_folder(plan.settings) if out is None else user_path(out)
    try:
        run = execute(plan, folder, progress=True)
    except KeyboardInterrupt:
        tell(f"Stopped. Finished episodes are in {folder}; the same command resumes.")
        raise typer.Exit(_INTERRUPTED) from None
    except OutageError as error:
        run = Run(folder)
        if run.summary.scored or as_json:
            print_summary(run, as_json)
        complain(f"{error}. Finished episodes are in {folder}; the same command resumes.")
        raise typer.Exit(1) from None
    print_summary(run, as_json)
    if run.summary.errors:
        raise typer.Exit(1)


def print_summary(run: Run, as_json: bool) -> None:
    if as_json:
        names = {key: run.settings[key] for key in ("environment", "model")}
        print_json(names | {"run": str(run.path)} | asdict(run.summary))
    else:
        from proofground.report.terminal import summary_view

        console().print(summary_view(run))
    for warning in run.summary.warnings:
        warn(warning)
