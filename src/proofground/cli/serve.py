import signal
from contextlib import AbstractAsyncContextManager, suppress
from typing import Annotated, cast

import typer

from proofground.cli import options
from proofground.cli.output import complain, tell
from proofground.core.errors import UsageError
from proofground.core.limits import MAX_CONCURRENCY, MAX_ROW_BYTES


def command(
    env: options.EnvName,
    arguments: options.EnvArguments = None,
    split: Annotated[
        str,
        typer.Option(
            "--split", metavar="SPLIT", help="`eval` or `train`, for a reset that names none."
        ),
    ] = "train",
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free one.")
    ] = 8000,
    token_variable: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The environment variable with the token that clients must send."
        ),
    ] = None,
    max_episodes: Annotated[
        int, typer.Option(min=1, max=MAX_CONCURRENCY, metavar="N", help="Connections at once.")
    ] = 512,
    max_message_bytes: Annotated[
        int,
        typer.Option(
            min=1, max=MAX_ROW_BYTES, metavar="N", help="A larger message closes its connection."
        ),
    ] = 4 * 2**20,
    idle_seconds: Annotated[
        int,
        typer.Option(
            min=1, max=10**6, metavar="N", help="A client that is silent for longer is dropped."
        ),
    ] = 900,
) -> None:
    """Serve an environment to any trainer, by OpenEnv's protocol. Ctrl-C stops it."""
    import asyncio

    from proofground.adapters.openenv.access import Access
    from proofground.adapters.openenv.server import Limits, listening
    from proofground.core.episode import Split

    access = Access.read(host, token_variable)
    environment, default = options.environment(env, arguments), cast(Split, split)
    # Missing data or a missing sandbox is said now, and not to the first client.
    if not (tasks := environment.tasks(default)):
        raise UsageError(f"the {split} split has no tasks; check the arguments and --split")
    environment.start(tasks[0])

    limits = Limits(max_message_bytes, max_episodes, idle_seconds)
    server = listening(environment, default, access, port, limits, complain)
    try:
        asyncio.run(_until_stopped(server, f"{environment.name} ({len(tasks):,} {split} tasks)"))
    except KeyboardInterrupt:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # or a second one would print a traceback
        tell("Stopping once no step is under way. Ctrl-C again stops at once.")


async def _until_stopped(server: AbstractAsyncContextManager[str], what: str) -> None:
    import asyncio

    stopped = asyncio.Event()
    with suppress(NotImplementedError):  # Windows
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopped.set)
    async with server as url:
        tell(f"Serving {what}. Ctrl-C stops it.")
        print(url, flush=True)
        await stopped.wait()
