"""A run, from start to end."""

import asyncio
import shutil
import tempfile
import warnings
import weakref
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from proofground.core.environment import Environment
from proofground.core.episode import Split
from proofground.core.errors import ProofgroundWarning
from proofground.core.paths import user_path
from proofground.envs.registry import load_environment
from proofground.models.choose import Api, Connection
from proofground.models.model import Sampling
from proofground.models.policies import FunctionModel, ModelFunction
from proofground.runs.plan import Plan, plan_evaluation
from proofground.runs.progress import showing_progress
from proofground.runs.referee import LocalReferee, Referee
from proofground.runs.run import Run
from proofground.runs.runner import Runner
from proofground.runs.store import open_store


def evaluate(
    env: Environment | str,
    model: str | ModelFunction,
    *,
    split: Split = "eval",
    num_examples: int = -1,
    rollouts: int = 1,
    concurrency: int | None = None,
    max_tokens: int | None = None,
    temperature: float | None = None,
    base_url: str | None = None,
    key_variable: str | None = None,
    api: Api = "chat",
    extra_body: Mapping[str, Any] | None = None,
    timeout: float = Connection.timeout,
    retries: int = Connection.retries,
    out: str | Path | None = None,
    progress: bool = False,
) -> Run:
    """Play `rollouts` episodes of each of the first `num_examples` tasks (-1 is all).

    `model` is what `proofground eval -m` takes, or a function from messages to text, sync or
    async. The same call with the same `out` resumes. Without `out`, the run lives in a temporary
    folder for as long as the returned `Run` does.
    """
    if not isinstance(env, Environment):
        env = load_environment(env)
    sampling = Sampling(max_tokens, temperature)
    connection = Connection(base_url, key_variable, api, extra_body, timeout, retries)
    plan = plan_evaluation(
        env, model, sampling, connection, split, num_examples, rollouts, concurrency
    )
    folder = user_path(tempfile.mkdtemp(prefix="proofground-") if out is None else out)
    try:
        run = execute(plan, folder, progress=progress)
    except BaseException as error:
        if out is None:
            error.add_note(f"What was played is kept: resume with out={str(folder)!r}.")
        raise
    if out is None:
        weakref.finalize(run, shutil.rmtree, folder, ignore_errors=True)
    return run


def execute(plan: Plan, folder: Path, *, progress: bool, referee: Referee | None = None) -> Run:
    with (
        open_store(folder, plan.settings) as store,
        showing_progress(store.tally) if progress else nullcontext(),
    ):
        if store.tally.scored and isinstance(plan.model, FunctionModel):
            warnings.warn(
                f"{store.tally.scored:,} episodes in {folder} are kept. A function is known by its "
                "name alone, so if the model has changed, choose another out=",
                ProofgroundWarning,
                stacklevel=3,
            )
        wait_for(Runner(plan, store, referee or LocalReferee(plan.env)).run)
    run = Run(folder)
    run.summary = store.tally.summary()  # saves reading the file again
    return run


def wait_for(work: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """`asyncio.run`, also where a loop is running already, as in a notebook."""
    if not _in_event_loop():
        asyncio.run(work())
        return
    started: Future[asyncio.Task[None]] = Future()

    async def announced() -> None:
        task = asyncio.create_task(work())
        started.set_result(task)
        await task

    with ThreadPoolExecutor(1) as thread:
        try:
            thread.submit(asyncio.run, announced()).result()
        except KeyboardInterrupt:
            task = started.result()
            with suppress(RuntimeError):  # it has just ended by itself
                task.get_loop().call_soon_threadsafe(task.cancel)
            raise


def _in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
