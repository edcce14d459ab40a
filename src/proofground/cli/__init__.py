"""The command line. Each command parses, calls and prints, and imports its work when it runs."""

import sys
import warnings

import typer

from proofground.cli import (
    audit,
    calibrate,
    compare,
    demo,
    evaluate,
    listing,
    play,
    score,
    serve,
    show,
    view,
    wiki,
)
from proofground.cli.output import complain, warn
from proofground.core.errors import ProofgroundError, UsageError
from proofground.core.version import __version__

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit status 0: all was scored. 1: some episodes ended in errors. 2: the call is wrong.",
)
app.command("demo")(demo.command)
app.command("eval")(evaluate.command)
app.command("score")(score.command)
app.command("show")(show.command)
app.command("view")(view.command)
app.command("calibrate")(calibrate.command)
app.command("compare")(compare.command)
app.command("audit")(audit.command)
app.command("play")(play.command)
app.command("serve")(serve.command)
app.command("list")(listing.command)
app.add_typer(wiki.app, name="wiki")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"proofground {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    """Reinforcement-learning environments for language models, with rewards that can be trusted."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # a model may write what the terminal cannot encode
            stream.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: warn(str(message))
        try:
            app(prog_name="proofground")
        except ProofgroundError as error:
            complain(str(error))
            sys.exit(2 if isinstance(error, UsageError) else 1)
        except OSError as error:
            complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
            sys.exit(2 if error.filename else 1)
