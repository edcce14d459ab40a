"""CPU a request for an endpoint, and tokens a second for the local model.

From the checkout: python -m benchmarks.models endpoint|local
"""

import asyncio
import sys
import time
from types import SimpleNamespace

import aiohttp

from proofground.models.endpoint import Endpoint
from proofground.models.local import DEFAULT_LOCAL_MODEL, LocalModel
from proofground.models.model import Sampling
from tests.fake_endpoint import FakeEndpoint


def episode(number):
    text = f"Write a long story about a farmer who owns {number + 2} goats."
    messages = [{"role": "user", "content": text}]
    return SimpleNamespace(task=SimpleNamespace(id=number), turns=0, messages=messages)


async def cpu_ms(request):
    """This thread's time alone: the server runs in another."""

    async def repeat():
        for _ in range(100):
            await request()

    start = time.thread_time()
    await asyncio.gather(*(repeat() for _ in range(32)))
    return (time.thread_time() - start) / 3200 * 1000


async def endpoint(url):
    options = {"key_variable": None, "api": "chat", "extra_body": None, "timeout": 60, "retries": 0}
    model, first = Endpoint("m", Sampling(), base_url=url, **options), episode(0)
    await model.open()
    print(f"Endpoint: {await cpu_ms(lambda: model.reply(first, 0)):.2f} ms")
    await model.close()

    async def bare():
        body = {"model": "m", "messages": first.messages}
        async with session.post(f"{url}/chat/completions", json=body) as response:
            await response.json()

    async with aiohttp.ClientSession() as session:
        print(f"bare aiohttp: {await cpu_ms(bare):.2f} ms")


async def local():
    model = LocalModel(DEFAULT_LOCAL_MODEL, Sampling(max_tokens=64))
    await model.open()
    start = time.perf_counter()
    replies = await asyncio.gather(*(model.reply(episode(number), 0) for number in range(8)))
    seconds = time.perf_counter() - start
    await model.close()
    tokens = sum(reply.completion_tokens for reply in replies)
    print(f"{tokens} tokens in {seconds:.1f} s: {tokens / seconds:.1f} a second")


if __name__ == "__main__":
    if sys.argv[1:] == ["local"]:
        asyncio.run(local())
    else:
        with FakeEndpoint(lambda body: "word " * 200) as server:
            asyncio.run(endpoint(server.url))
