"""Serves the stdio server that the arguments name over HTTP, on one shared connection."""

import socket
import sys

import uvicorn
import uvloop
from fastmcp import Client
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy


async def main() -> None:
    async with Client(StdioTransport(sys.argv[1], sys.argv[2:])) as client:
        app = create_proxy(client).http_app(json_response=True)
        listener = socket.create_server(("127.0.0.1", 0))
        print(f"bound to {listener.getsockname()[1]}", flush=True)
        await uvicorn.Server(uvicorn.Config(app, log_level="error")).serve([listener])


uvloop.run(main())
