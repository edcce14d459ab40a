"""An instant OpenAI-compatible endpoint. It runs in the harness, so its time counts for nobody."""

import asyncio
import resource
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from aiohttp import web


@contextmanager
def endpoint(reply_to: Callable[[str], Awaitable[str]]) -> Iterator[str]:
    """Yields the base URL. `reply_to` gets a request's last message."""

    async def complete(request: web.Request) -> web.Response:
        text = await reply_to((await request.json())["messages"][-1]["content"])
        message = {"role": "assistant", "content": text}
        return web.json_response(
            {
                "id": "reply",
                "object": "chat.completion",
                "created": 0,
                "model": "instant",
                "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": 60, "completion_tokens": 90, "total_tokens": 150},
            }
        )

    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    runner, loop = web.AppRunner(app, handler_cancellation=True), asyncio.new_event_loop()
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0, backlog=2048).start())
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.run_until_complete(runner.cleanup())
        loop.close()
