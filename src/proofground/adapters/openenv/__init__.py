"""OpenEnv's protocol, spoken on aiohttp.

OpenEnv's own server has no token and no check of Origin or Host, and it sends the text of any
exception to the client, which may tell the answer. It also brings Gradio, FastAPI and more.
"""
