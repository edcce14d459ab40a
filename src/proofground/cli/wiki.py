from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from proofground.cli import options
from proofground.cli.output import complain, print_json, tell
from proofground.core.errors import quote
from proofground.core.paths import user_path
from proofground.core.text import printable

app = typer.Typer(no_args_is_help=True, help="Import and search the link graphs of wiki-race.")


@app.command("import")
def import_command(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE",
            help="SQL dumps (page, pagelinks, redirect, and linktarget if there is one), "
            "an edge list, or wikirace-llms' SQLite file.",
        ),
    ],
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="A new folder for the graph.")],
) -> None:
    """Make a graph to play on with `-a data=DIR`."""
    from proofground.envs.wiki.importing import import_graph

    with _progress() as report:
        graph = import_graph([user_path(file) for file in files], user_path(out), report)
    print(printable(f"{out}: {len(graph):,} articles and {graph.link_count:,} links"))


@app.command("path")
def path_command(
    start: Annotated[str, typer.Argument(metavar="START", help="An article's title.")],
    target: Annotated[str, typer.Argument(metavar="TARGET", help="The title to reach.")],
    arguments: options.EnvArguments = None,
    as_json: options.Json = False,
) -> None:
    """Print a shortest path between two articles.

    Example: `proofground wiki path Zebra "Isaac Newton"`

    The graph is Wikispeedia's, unless `-a data=` names another.
    """
    from proofground.envs.wiki.environment import WikiRace

    env = options.environment(WikiRace.name, arguments)
    assert isinstance(env, WikiRace)
    path = env._needed_atlas("for a path; choose other data=").path(start, target)
    if as_json:
        print_json({"path": path})
    elif path:
        print(printable(" → ".join(path)))
    if path is None:
        complain(f"no links lead from {quote(start)} to {quote(target)}")
        raise typer.Exit(1)


@contextmanager
def _progress() -> Iterator[Callable[[str, int, int | None], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn

    terminal = Console(stderr=True)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    stages: dict[str, TaskID] = {}
    with Progress(*columns, console=terminal, disable=not terminal.is_terminal) as bars:

        def report(stage: str, done: int, total: int | None) -> None:
            if stage not in stages:
                for earlier in stages.values():
                    bars.update(earlier, completed=1, total=1)
                stages[stage] = bars.add_task(printable(stage), total=total)
                if not terminal.is_terminal:
                    tell(stage)
            bars.update(stages[stage], completed=done)

        yield report
