"""Calling code that waits, without holding up the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from proofground.core.limits import MAX_CONCURRENCY

P = ParamSpec("P")
T = TypeVar("T")


class Threads:
    """As many threads as there are calls under way, so that a slow call holds up no other."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(MAX_CONCURRENCY, "proofground")

    async def call(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        def guarded() -> T:
            try:
                return function(*args, **kwargs)
            except StopIteration as error:  # a future cannot carry it, and the run would hang
                raise RuntimeError("StopIteration was raised") from error

        return await asyncio.get_running_loop().run_in_executor(self._pool, guarded)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
