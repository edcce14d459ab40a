import random
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from proofground.cli import options
from proofground.cli.output import INTERRUPTED, console, tell
from proofground.core.errors import UsageError, quote
from proofground.core.text import printable

if TYPE_CHECKING:
    from proofground.core.environment import Environment
    from proofground.core.episode import Episode, Split, Task


@click.command("play")
@options.env
@options.env_arguments
@click.option("--task", metavar="ID", help="A task's id or position; by default a random one.")
@options.split
def command(env: str, arguments: Sequence[str], task: str | None, split: "Split") -> None:
    """Play one episode yourself.

    ENV is a name from `proofground list`, or a .py file. Ctrl-D gives up.
    """
    from proofground.report.terminal import plain, print_message, print_screen, print_verdict

    environment = options.environment(env, arguments)
    terminal = console()
    episode = environment.start(_choose(environment, split, task))
    terminal.print(plain(episode.task.id, "bold"))
    shown = 0
    while not episode.done:
        screen, transcript = environment._screen(episode), episode.transcript
        if screen:
            print_screen(terminal, screen)
        else:
            for message in transcript[shown:]:
                print_message(terminal, message)
        shown = len(transcript) + 1
        reply = _ask(environment, episode, screen.prompt if screen else "> ")
        episode = environment.advance(episode, reply, reasoning="")
    score = environment.score(episode)
    print_verdict(terminal, score.reward, score.success, score.reason)
    if debrief := environment._debrief(episode):
        terminal.print(plain(debrief))


def _ask(env: "Environment", episode: "Episode", prompt: str) -> str:
    while True:
        try:
            return env._typed_reply(episode, _lines() if env._typed_in_lines else input(prompt))
        except UsageError as slip:
            tell(str(slip))
        except (EOFError, KeyboardInterrupt) as left:
            print(f"\n{printable(env._debrief(episode))}")
            tell("Left before the end, so there is no score.")
            sys.exit(1 if isinstance(left, EOFError) else INTERRUPTED)


def _lines() -> str:
    tell("Type your reply, and end it with a line that holds only a full stop.")
    lines = [input()]
    with suppress(EOFError):
        while lines[-1].strip() != ".":
            lines.append(input())
        lines.pop()
    return "\n".join(lines)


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
