"""Options that several commands share."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from proofground.core.errors import UsageError, quote

if TYPE_CHECKING:
    from proofground.core.environment import Environment

EnvName = Annotated[
    str,
    typer.Argument(metavar="ENV", help="A name from `proofground list`, or a `.py` file."),
]
EnvArguments = Annotated[
    list[str] | None,
    typer.Option(
        "-a",
        "--env-args",
        metavar="KEY=VALUE",
        help="An argument of the environment, or a JSON object of them. May be repeated.",
    ),
]
Out = Annotated[
    Path | None,
    typer.Option(
        "--out",
        metavar="DIR",
        help="The run's folder; the same command resumes it. By default, one under `runs/`.",
    ),
]
Ray = Annotated[
    str | None,
    typer.Option("--ray", metavar="ADDRESS", help="Grade on this Ray cluster; `local` starts one."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
SplitName = Annotated[str, typer.Option("--split", metavar="SPLIT", help="`eval` or `train`.")]


def environment(name: str, typed: list[str] | None) -> "Environment":
    from proofground.envs.registry import find_environment, make_environment

    kind = find_environment(name)
    return make_environment(kind, typed_arguments(kind, typed))


def typed_arguments(kind: type["Environment"], typed: list[str] | None) -> dict[str, Any]:
    from proofground.core.arguments import arguments_of, check_names

    declared = arguments_of(kind)
    arguments: dict[str, Any] = {}
    for text in typed or []:
        if text.lstrip().startswith("{"):
            arguments |= json_object("-a", text)
            continue
        key, equals, value = text.partition("=")
        if not equals:
            raise UsageError(f"-a takes key=value or a JSON object, not {quote(text)}")
        key = key.strip().replace("-", "_")
        check_names(kind.name, [key], declared)
        arguments[key] = declared[key].parse(value)
    return arguments


def json_object(flag: str, text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{flag} is not valid JSON ({error}); mind the shell's quoting") from None
    if not isinstance(value, dict):
        raise UsageError(f'{flag} must be a JSON object, such as {{"key": 1}}')
    return value
