from dataclasses import asdict
from typing import Annotated

import typer

from proofground.cli import options
from proofground.cli.output import console, print_json


def command(
    env: options.EnvName,
    arguments: options.EnvArguments = None,
    num_examples: Annotated[
        int, typer.Option("-n", "--num-examples", metavar="N", help="How many tasks; -1 is all.")
    ] = 100,
    as_json: options.Json = False,
) -> None:
    """Find out what a reward pays for, before training on it. Exits 1 if a check fails."""
    from rich.console import Console

    from proofground.auditing.auditor import audit
    from proofground.report.findings import audit_view

    environment = options.environment(env, arguments)
    with Console(stderr=True).status("Playing the oracle, lazy policies and cheats"):
        result = audit(environment, num_examples=num_examples)
    if as_json:
        print_json({"passed": result.passed} | asdict(result))
    else:
        console().print(audit_view(result))
    if not result.passed:
        raise typer.Exit(1)
