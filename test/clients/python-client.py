"""Signs in to the MCP server at the given URL with the Python SDK, and prints the result of one call."""

import asyncio
import sys
import webbrowser
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlparse

from mcp import ClientSession
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamablehttp_client
from mcp.shared.auth import OAuthClientMetadata


class Storage:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


class Callback(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.query = parse_qs(urlparse(self.path).query)
        self.send_response(204)
        self.end_headers()


async def main(url):
    server = HTTPServer(("127.0.0.1", 0), Callback)

    async def open_browser(page):
        webbrowser.open(page)

    async def wait_for_callback():
        await asyncio.to_thread(server.handle_request)
        return server.query["code"][0], server.query["state"][0]

    redirect_uri = f"http://127.0.0.1:{server.server_port}/callback"
    metadata = OAuthClientMetadata(client_name="Python SDK", redirect_uris=[redirect_uri])
    auth = OAuthClientProvider(url, metadata, Storage(), open_browser, wait_for_callback)
    async with streamablehttp_client(url, auth=auth) as (read, write, _):
        async with ClientSession(read, write) as session:
            await session.initialize()
            # This makes the next request refresh its token first.
            auth.context.token_expiry_time = 1
            result = await session.call_tool("everything__get-sum", {"a": 2, "b": 3})
            print(result.content[0].text)


asyncio.run(main(sys.argv[1]))
