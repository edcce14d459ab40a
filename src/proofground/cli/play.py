import random
from typing import TYPE_CHECKING, Annotated, cast

import typer

from proofground.cli import options
from proofground.cli.output import console, tell
from proofground.core.errors import UsageError, quote

if TYPE_CHECKING:
    from proofground.core.environment import Environment
    from proofground.core.episode import Split, Task


def command(
    env: options.EnvName,
    arguments: options.EnvArguments = None,
    task: Annotated[
        str | None,
        typer.Option("--task", metavar="ID", help="A task's id or position; by default any."),
    ] = None,
    split: options.SplitName = "eval",
) -> None:
    """Play one episode yourself."""
    from proofground.report.terminal import plain, print_message, print_verdict

    environment = options.environment(env, arguments)
    terminal = console()
    episode = environment.start(_choose(environment, cast("Split", split), task))
    terminal.print(plain(episode.task.id, "bold"))
    shown = 0
    while not episode.done:
        transcript = episode.transcript
        for message in transcript[shown:]:
            print_message(terminal, message)
        shown = len(transcript) + 1
        try:
            typed = input("> ")
        except EOFError:
            tell("Left before the end, so there is no score.")
            raise typer.Exit(1) from None
        episode = environment.advance(
            episode, f"</think>{typed}" if environment.thinking else typed
        )
    score = environment.score(episode)
    print_verdict(terminal, score.reward, score.success, score.reason)


def _choose(env: "Environment", split: "Split", wanted: str | None) -> "Task":
    from proofground.runs.recorded import TaskFinder

    tasks = env.tasks(split)
    if not tasks:
        raise UsageError(f"the {split} split has no tasks; check the arguments")
    if wanted is None:
        return random.choice(tasks)
    if wanted.isdecimal() and len(wanted) < 20 and int(wanted) < len(tasks):
        return tasks[int(wanted)]
    if task := TaskFinder(env).find(wanted):
        return task
    raise UsageError(
        f"there is no task {quote(wanted)}; "
        f"give an id such as {tasks[0].id!r}, or a position below {len(tasks):,}"
    )
