from typing import Annotated, Any, Literal, cast

import typer

from proofground.cli import options


def _endpoint_option(*flags: str, metavar: str, help: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=help, rich_help_panel="Endpoint")


def command(
    env: options.EnvName,
    model: Annotated[
        str,
        typer.Option(
            "-m",
            "--model",
            metavar="MODEL",
            help="A name at the endpoint, `local`, `local:HUB_ID_OR_FOLDER` or `baseline:NAME`.",
        ),
    ],
    arguments: options.EnvArguments = None,
    num_examples: Annotated[
        int, typer.Option("-n", "--num-examples", metavar="N", help="How many tasks; -1 is all.")
    ] = -1,
    rollouts: Annotated[
        int,
        typer.Option("-r", "--rollouts-per-example", metavar="N", help="Episodes of each task."),
    ] = 1,
    concurrency: Annotated[
        int | None,
        typer.Option(
            "-c",
            "--max-concurrent",
            metavar="N",
            help="Episodes at once; by default 32, or 16 for a local model.",
        ),
    ] = None,
    max_tokens: Annotated[
        int | None, typer.Option("-t", "--max-tokens", metavar="N", help="The cap on one reply.")
    ] = None,
    temperature: Annotated[
        float | None, typer.Option("-T", "--temperature", metavar="T", help="0 is greedy.")
    ] = None,
    split: options.SplitName = "eval",
    out: options.Out = None,
    as_json: options.Json = False,
    ray: options.Ray = None,
    base_url: Annotated[
        str | None,
        _endpoint_option(
            "-b",
            "--api-base-url",
            metavar="URL",
            help="Such as `http://localhost:8000/v1`. By default `OPENAI_BASE_URL`, or OpenAI.",
        ),
    ] = None,
    key_variable: Annotated[
        str | None,
        _endpoint_option(
            "-k",
            "--api-key-var",
            metavar="NAME",
            help="The environment variable that holds the key.",
        ),
    ] = None,
    api: Annotated[
        Literal["chat", "completions"],
        _endpoint_option("--api", metavar="API", help="`chat`, or `completions` for base models."),
    ] = "chat",
    extra_body: Annotated[
        str | None,
        _endpoint_option("--extra-body", metavar="JSON", help="More fields for each request."),
    ] = None,
    timeout: Annotated[
        float, _endpoint_option("--timeout", metavar="SECONDS", help="The wait for one attempt.")
    ] = 600,
    retries: Annotated[
        int, _endpoint_option("--retries", metavar="N", help="Further tries of a failed request.")
    ] = 5,
) -> None:
    """Play a model on an environment, store the run and sum it up.

    Example: `proofground eval gsm8k-last-number -m local -n 32`
    """
    from proofground.cli.running import run_and_report
    from proofground.core.episode import Split
    from proofground.models.choose import Connection
    from proofground.models.model import Sampling
    from proofground.runs.plan import plan_evaluation

    environment = options.environment(env, arguments)
    body = None if extra_body is None else options.json_object("--extra-body", extra_body)
    sampling = Sampling(max_tokens, temperature)
    connection = Connection(base_url, key_variable, api, body, timeout, retries)
    plan = plan_evaluation(
        environment,
        model,
        sampling,
        connection,
        cast(Split, split),
        num_examples,
        rollouts,
        concurrency,
    )
    run_and_report(plan, out, as_json, ray)
