import sys
from collections.abc import Sequence
from dataclasses import asdict

import click

from proofground.cli import options
from proofground.cli.output import console, print_json


@click.command("audit")
@options.env
@options.env_arguments
@options.num_examples(default=100)
@options.as_json
def command(env: str, arguments: Sequence[str], num_examples: int, as_json: bool) -> None:
    """Find out what a reward pays for, before training on it.

    ENV is a name from `proofground list`, or a .py file. Exits 1 if a check fails.
    """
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
        sys.exit(1)
